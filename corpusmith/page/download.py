"""A fetched page, as the workers get it."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol, Self

from corpusmith.core.content_coding import decompress
from corpusmith.core.outcomes import Outcome, PageError

MAX_PAGE_BYTES = 10_000_000
# A stored source can be larger than its page was: a byte may take three in UTF-8, and 0x04 takes four.
MAX_SOURCE_BYTES = 4 * MAX_PAGE_BYTES
# The limits of the sitemap protocol.
MAX_LIST_BYTES, MAX_LINKS = 50 * 2**20, 50_000
HTML_TYPES = ("text/html", "application/xhtml+xml", "")
_READABLE_TYPES = (*HTML_TYPES, "text/plain")
PDF, DOC = "application/pdf", "application/msword"
DOCX = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
_DOCUMENT_TYPES = (PDF, DOC, DOCX, "application/x-pdf")
_UNKNOWN_TYPE = re.compile(r"(application|binary)/(octet-stream|(x-|force-)?download|zip)")
_DOCUMENT_NAME = re.compile(r"\.(pdf|docx?)\b", re.IGNORECASE)
_SIGNATURES = {b"%PDF": PDF, b"PK\3\4": DOCX, b"\xd0\xcf\x11\xe0": DOC}


class Headers(Protocol):
    """HTTP headers that can give all the values of a name."""

    def getall(self, key: str, default: list[str], /) -> list[str]: ...


class Download(NamedTuple):
    """A response's raw body, with the headers and site rules that a worker needs to process it."""

    url: str
    body: bytes
    content_type: str = "text/html"
    content_encoding: str = ""
    robots_tags: tuple[str, ...] = ()
    tdm_headers: tuple[str, ...] = ()
    reserved_by_tdm_file: bool = False
    reservation: Outcome | None = None
    """A reservation that nothing in the page can override."""
    is_url_list: bool = False
    wants_feeds: bool = False
    rendered_from: tuple["Download", ...] = ()
    """If a browser made this body, the downloads that it was given. What they ask of robots holds too."""
    usage_headers: tuple[str, ...] = ()
    """The values of Content-Signal and Content-Usage."""
    stored_charset: str = ""
    """If the body is a source from a corpus, which is in UTF-8, the charset that it came in."""
    refresh_headers: tuple[str, ...] = ()

    @classmethod
    def of(cls, url: str, headers: Headers, body: bytes, **known: Any) -> Self:
        """`known` sets the fields that do not come from the response."""
        content_type = next(iter(headers.getall("Content-Type", [])), "")
        encoding = ",".join(headers.getall("Content-Encoding", []))
        robots_tags, tdm_headers = (tuple(headers.getall(name, [])) for name in ("X-Robots-Tag", "TDM-Reservation"))
        usage = (*headers.getall("Content-Signal", []), *headers.getall("Content-Usage", []))
        known["refresh_headers"] = tuple(headers.getall("Refresh", []))
        return cls(url, body, content_type, encoding, robots_tags, tdm_headers, usage_headers=usage, **known)

    def content(self, limit: int) -> bytes:
        """The body without its Content-Encoding. Raises PageError if it is over the limit or broken."""
        content, ended = decompress(self.body, self.content_encoding, limit)
        if len(content) > limit:
            raise PageError(Outcome.TOO_LARGE, "when decompressed")
        if not ended:
            raise PageError(Outcome.CUT_SHORT, "its compression is broken")
        return content


def media_type(content_type: str) -> str:
    return content_type.replace(",", ";").partition(";")[0].strip().lower()


def is_readable_type(content_type: str) -> bool:
    return media_type(content_type) in _READABLE_TYPES


def may_be_document(content_type: str, *names: str) -> bool:
    """Servers often send documents as bytes of no type. Then their URL or their file's name tells."""
    kind = media_type(content_type)
    return kind in _DOCUMENT_TYPES or (bool(_UNKNOWN_TYPE.fullmatch(kind)) and any(map(_DOCUMENT_NAME.search, names)))


def has_text(url: str, headers: Mapping[str, str], with_documents: bool) -> bool:
    content_type = headers.get("Content-Type", "")
    return is_readable_type(content_type) or (
        with_documents and may_be_document(content_type, url, headers.get("Content-Disposition", ""))
    )


def document_type(content: bytes) -> str | None:
    """PDF, DOC, DOCX or None, by the first bytes, as servers often send the wrong Content-Type."""
    return _SIGNATURES.get(content[:64].lstrip(b"\xef\xbb\xbf \t\r\n")[:4])
