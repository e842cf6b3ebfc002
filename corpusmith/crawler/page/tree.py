"""Decodes and parses HTML, unless it is nested so deeply that this would take time in its square."""

from codecs import BOM_UTF8

import numpy as np
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import html_to_unicode

from corpusmith.corpus_io.outcomes import Outcome
from corpusmith.crawler.page.download import Download, UnreadableError, is_readable_type

MAX_NESTING = 10_000
_SNIFFED_CHARACTERS = 1024
# Elements that the parser does not close by itself.
_CONTAINERS = "div span section article ul ol dl table blockquote center font b i u em strong"
# A name is known by its first three characters. White space and > are 0, and end it.
_FOLDED = np.array([0 if byte in b" \t\n\f\r>" else bytes([byte]).lower()[0] for byte in range(256)])
_STARTS = [int.from_bytes(name[:3].encode(), "little") for name in _CONTAINERS.split()]


def decode(download: Download, body: bytes) -> tuple[str, str, bytes]:
    """The charset, the text, and the text in UTF-8. Raises UnreadableError."""
    if not is_readable_type(download.content_type):
        raise UnreadableError(Outcome.MEDIA_TYPE, download.content_type)
    charset, text = html_to_unicode(download.content_type, body, url=download.url)
    start = text[:_SNIFFED_CHARACTERS]
    if start.startswith("%PDF-") or ("\0" in start and not start.lstrip().startswith("<")):
        raise UnreadableError(Outcome.MEDIA_TYPE, "binary data sent as text")
    is_unchanged = charset == "utf-8" and "\ufffd" not in text
    return charset, text, body.removeprefix(BOM_UTF8) if is_unchanged else text.encode("utf-8", "replace")


def parse_html(source: str | bytes) -> LexborHTMLParser:
    """Bytes are UTF-8. Raises UnreadableError."""
    source = source.encode(errors="replace") if isinstance(source, str) else source
    if _is_nested_too_deeply(source):
        raise UnreadableError(Outcome.TOO_LARGE, f"its elements are nested over {MAX_NESTING:,} deep")
    return LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)


def _is_nested_too_deeply(source: bytes) -> bool:
    characters = np.frombuffer(source, np.uint8)
    opens_tag = characters[:-4] == ord("<")
    if np.count_nonzero(opens_tag) <= MAX_NESTING:
        return False
    names = opens_tag.nonzero()[0] + 1
    closes = characters.take(names) == ord("/")
    first, second, third = (_FOLDED.take(characters.take(names + closes + offset)) for offset in range(3))
    is_container = np.isin(first | second << 8 | third * (second > 0) << 16, _STARTS, kind="sort")
    return bool((1 - 2 * closes[is_container]).cumsum().max(initial=0) > MAX_NESTING)
