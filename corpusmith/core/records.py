"""The records of the three series, as docs/formats.md describes them.

They are named tuples, which are made and pickled several times as fast as frozen dataclasses.
"""

import re
from collections.abc import Iterable
from datetime import datetime
from enum import Enum
from typing import NamedTuple, Self

import xxhash

_RECORD_START = b"\x04"
SKETCH_BYTES = 128
MAX_DECLARED_BYTES = 500
BASE64 = "base64"
"""The charset of a source that is no text."""
_NUMBERED = re.compile(r"\D+(\d{3,15})\D+")


class Series(Enum):
    """A numbered sequence of corpus files. Its value is the name of its folder."""

    FILTERED = "ODFILTROVANO"
    ORIGINAL = "ORIGINAL"
    INFO = "INFO"
    WARC = "WARC"  # optional, and not one of the three

    def file_name(self, number: int, is_packed: bool = False) -> str:
        """Relative to the corpus folder."""
        suffix = ".warc.gz" if self is Series.WARC else ".txt.zst" if is_packed else ".txt"
        return f"{self.value}/{self.value.lower()}{number:03}{suffix}"

    def number_of(self, file_name: str) -> int | None:
        """None for a file that is not of this series."""
        match = _NUMBERED.fullmatch(file_name)
        if match and file_name == self.file_name(int(match[1]), is_packed_file(file_name)):
            return int(match[1])
        return None

    def among(self, file_names: Iterable[str]) -> list[str]:
        """This series' files, in order."""
        numbered = ((self.number_of(name), name) for name in file_names)
        return [name for _, name in sorted(pair for pair in numbered if pair[0] is not None)]


def is_packed_file(file_name: str) -> bool:
    return file_name.endswith(".zst")


class PageMetadata(NamedTuple):
    """The publication date, author and licence that a page declares: each a clean line, or empty."""

    published: str = ""
    author: str = ""
    licence: str = ""


NO_METADATA = PageMetadata()


class PageInfo(NamedTuple):
    """What INFO says of a page's content."""

    language: str
    words: int
    charset: str
    media_type: str
    reservation: str
    """The outcome that the page would have had without `KeepReserved`, or nothing."""
    declared: PageMetadata = NO_METADATA


class Fingerprint(NamedTuple):
    """What deduplication compares of a text: keys that find candidates, and a sketch that estimates similarity."""

    keys: tuple[int, ...]
    """The text's hash, then a hash of each band of its MinHash."""
    sketch: bytes
    """One byte of each minimum."""


class Document(NamedTuple):
    """A kept page, encoded and ready to be appended."""

    url: str
    filtered: bytes
    original: bytes
    text_bytes: int
    page_info: PageInfo
    checksum: str
    fingerprint: Fingerprint | None = None
    saved: str = ""
    """Set for a page that was fetched earlier."""
    is_packed: bool = False
    """Its records are zstd frames."""

    @classmethod
    def encode(
        cls, url: str, title: str, text: str, source: bytes, page_info: PageInfo, fingerprint: Fingerprint | None = None
    ) -> Self:
        """`source` is UTF-8; `title` is a clean line, and `text` one for each paragraph."""
        filtered = b"%b%b\n%b\n%b\n" % (_RECORD_START, url.encode(), title.encode(), text.encode())
        original = b"%b%b\n%b\n" % (_RECORD_START, url.encode(), source.replace(_RECORD_START, b"&#4;"))
        return cls(url, filtered, original, len(filtered), page_info, checksum_of(filtered, original), fingerprint)

    def packed(self) -> Self:
        from corpusmith.core.compression import pack

        return self._replace(filtered=pack(self.filtered), original=pack(self.original), is_packed=True)

    @property
    def size(self) -> int:
        return len(self.filtered) + len(self.original)


def checksum_of(filtered: bytes, original: bytes) -> str:
    return f"{xxhash.xxh3_64_intdigest(original, seed=xxhash.xxh3_64_intdigest(filtered)):016x}"


def record_key(url: str, saved: str, checksum: str) -> int:
    """Identifies one version of a page, wherever in the files it lies. Databases hold these."""
    return xxhash.xxh3_64_intdigest(f"{url} {saved} {checksum}".encode()) - 2**63


class Span(NamedTuple):
    """Where a record lies: its file, relative to the corpus folder, and its bytes there."""

    file: str
    offset: int
    length: int


class Info(NamedTuple):
    """One line of the INFO series."""

    url: str
    filtered: Span
    original: Span
    saved: str
    page_info: PageInfo
    checksum: str

    @property
    def key(self) -> int:
        return record_key(self.url, self.saved, self.checksum)

    def line(self) -> bytes:
        filtered, original, page = self.filtered, self.original, self.page_info
        columns = (
            *(self.url, filtered.file, original.file, self.saved),
            *(filtered.offset, filtered.length, original.offset, original.length),
            *(page.language, page.words, page.charset, page.media_type, page.reservation or "-", self.checksum),
            *(value or "-" for value in page.declared),
        )
        return "\t".join(map(str, columns)).encode() + b"\n"

    @classmethod
    def parse(cls, line: bytes) -> Self:
        """Raises ValueError for what is no INFO line."""
        columns = line.decode().removesuffix("\n").split("\t")
        url, filtered_file, original_file, saved = columns[:4]
        filtered_offset, filtered_length, original_offset, original_length = map(int, columns[4:8])
        language, words, charset, media_type, reservation, checksum = columns[8:14]
        datetime.fromisoformat(saved)
        filtered = Span(filtered_file, filtered_offset, filtered_length)
        original = Span(original_file, original_offset, original_length)
        published, author, licence = ("" if value == "-" else value for value in columns[14:17])
        declared = PageMetadata(published, author, licence)
        page_info = PageInfo(language, int(words), charset, media_type, reservation.removeprefix("-"), declared)
        return cls(url, filtered, original, saved, page_info, checksum)


def body_of(record: bytes, url: str) -> bytes:
    """A record without its first line and last newline. Raises ValueError unless it is the whole record of `url`."""
    head = b"%b%b\n" % (_RECORD_START, url.encode())
    if not (record.startswith(head) and record.endswith(b"\n")) or record.find(_RECORD_START, 1) >= 0:
        raise ValueError(f"no whole record of {url}")
    return record[len(head) : -1]
