"""WARC: the responses that a crawl keeps, and those of other crawlers."""

import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from io import BufferedIOBase, BufferedReader
from pathlib import Path
from typing import Any

from corpusmith.core.clock import UTC_FORMAT
from corpusmith.core.errors import CorpusmithError

_GZIP_MAGIC = b"\x1f\x8b"
_SKIPPED_BYTES = 1 << 20
# How a body begins that some crawlers unpacked, leaving the header as it was. No brotli stream begins with <.
_UNPACKED = {"gzip": rb"(?!\x1f\x8b)", "x-gzip": rb"(?!\x1f\x8b)", "zstd": rb"\s*<", "br": rb"<"}


@dataclass(frozen=True, slots=True)
class ArchivedResponse:
    """One successful response out of a WARC file."""

    url: str
    date: str
    """Empty if the record has no valid one."""
    headers: list[tuple[str, str]]
    body: bytes
    offset: int
    """How many bytes of the file have been read."""
    stored_charset: str = ""
    reservation: str = ""
    """These two come from the headers that Corpusmith's own export writes."""


class DamagedArchiveError(CorpusmithError):
    """A WARC file could be read only up to some damage."""


def is_warc(path: Path) -> bool:
    """Goes by the file's first bytes. An empty file is a WARC file with no records."""
    with path.open("rb") as file:
        try:
            return b"WARC/".startswith(_unpacked(file).read(5))
        except (EOFError, OSError, zlib.error):
            return False


def read_responses(path: Path, body_limit: int) -> Iterator[ArchivedResponse]:
    """The whole, successful responses of a WARC file, up to any damage. A long body ends just past the limit."""
    from warcio.archiveiterator import WARCIterator
    from warcio.exceptions import ArchiveLoadFailed
    from warcio.statusandheaders import StatusAndHeadersParserException

    faults = ArchiveLoadFailed, StatusAndHeadersParserException, EOFError, OSError, ValueError, zlib.error
    # A gzip member's checksum follows its content, so each response waits until the next record has begun.
    waiting: ArchivedResponse | None = None
    with path.open("rb") as file:
        try:
            # warcio's own reading of HTTP headers fails on a record that has no WARC-Target-URI.
            for record in WARCIterator(_Strict(_unpacked(file)), no_record_parse=True):
                if waiting:
                    yield waiting
                waiting = _response(record, body_limit, file.tell())
        except faults as error:
            is_truncated = isinstance(error, _TruncatedError | EOFError)
            cause = "it ends in the middle of a record" if is_truncated else " ".join(str(error)[:200].split())
            raise DamagedArchiveError(f"{path} was read only up to its damage: {cause}") from error
    if waiting:
        yield waiting


def _unpacked(file: BufferedReader) -> BufferedIOBase:
    """Through gzip, a file that was compressed as a whole reads too, and one that was cut short raises."""
    return gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file


class _TruncatedError(ValueError):
    pass


@dataclass(frozen=True, slots=True)
class _Strict:
    """A stream that reports truncation as an error, as warcio takes an EOFError for the regular end of a file."""

    stream: Any

    def read(self, size: int = -1) -> Any:
        try:
            return self.stream.read1(size)
        except EOFError as error:
            raise _TruncatedError from error

    def tell(self) -> Any:
        return self.stream.tell()


def _response(record: Any, body_limit: int, offset: int) -> ArchivedResponse | None:
    fields, stream = record.rec_headers, record.raw_stream
    if not (fields.get_header("Content-Length") or "").isdecimal():
        raise ValueError("a record does not give its length")
    url = fields.get_header("WARC-Target-URI", "").strip("<>")
    content = _content(record, body_limit) if url.lower().startswith(("http:", "https:")) else None
    while stream.read(_SKIPPED_BYTES):
        pass
    if stream.limit:
        raise _TruncatedError
    if content is None or fields.get_header("WARC-Truncated"):
        return None
    exported = (fields.get_header(f"Corpusmith-{name}", "") for name in ("Original-Charset", "Reservation"))
    return ArchivedResponse(url, _in_utc(fields.get_header("WARC-Date", "")), *content, offset, *exported)


def _content(record: Any, body_limit: int) -> tuple[list[tuple[str, str]], bytes] | None:
    """The HTTP headers and the body of a success."""
    from warcio.bufferedreaders import ChunkedDataReader
    from warcio.statusandheaders import StatusAndHeadersParser

    stream = record.raw_stream
    if record.rec_type == "resource":
        return [("Content-Type", record.content_type or "")], stream.read(body_limit + 1)
    if record.rec_type != "response" or not record.length:
        return None
    http = StatusAndHeadersParser([], verify=False).parse(stream)
    if http.get_statuscode() not in ("200", "203"):
        return None
    is_chunked = "chunked" in http.get_header("Transfer-Encoding", "").lower()
    body = (ChunkedDataReader(stream) if is_chunked else stream).read(body_limit + 1)
    if (start := _UNPACKED.get(http.get_header("Content-Encoding", "").lower())) and re.match(start, body):
        http.remove_header("Content-Encoding")
    return http.headers, body


def _in_utc(text: str) -> str:
    try:
        date = datetime.fromisoformat(text)
        return f"{date.astimezone(UTC) if date.tzinfo else date:{UTC_FORMAT}}"
    except (ValueError, OverflowError):
        return ""
