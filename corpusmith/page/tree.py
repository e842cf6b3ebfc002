"""Decodes and parses HTML."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.page.charsets import read_again, to_utf8
from corpusmith.page.download import Download, is_readable_type, media_type
from corpusmith.page.nesting import bounded

_SNIFFED_BYTES = 1024


def decode(download: Download, body: bytes) -> tuple[str, str, bytes]:
    """The charset, the media type, and the text in UTF-8. Raises PageError."""
    if not is_readable_type(download.content_type):
        raise PageError(Outcome.MEDIA_TYPE, download.content_type)
    if download.stored_charset:
        charset, source = read_again(body, download.stored_charset, download.url)
    else:
        charset, source = to_utf8(body, download.content_type, download.url)
    start = source[:_SNIFFED_BYTES]
    if start.startswith(b"%PDF-") or (b"\0" in start and not start.lstrip().startswith(b"<")):
        raise PageError(Outcome.MEDIA_TYPE, "binary data sent as text")
    return charset, media_type(download.content_type) or "text/html", source


def parse_html(source: str | bytes) -> LexborHTMLParser:
    """Bytes are UTF-8. Raises PageError."""
    source = source.encode(errors="replace") if isinstance(source, str) else source
    return LexborHTMLParser(bounded(source), options=LexborDocumentOptions.WO_EVENTS)
