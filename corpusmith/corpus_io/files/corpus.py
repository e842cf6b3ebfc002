"""The public reader of a corpus."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from os import PathLike
from pathlib import Path

from corpusmith.core.errors import PageErasedError
from corpusmith.core.records import Info
from corpusmith.core.urls import normalise, without_session
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.series_reader import SeriesReader


@dataclass(frozen=True, slots=True)
class Record:
    """One stored page, as `Corpus` gives it. Its text is in memory; its source is read from disk on request."""

    url: str
    """The URL, in normal form."""
    title: str
    """One line of at most 1,000 bytes. It may be empty."""
    text: str
    """The main text in NFC, one paragraph a line."""
    language: str
    """The text's ISO 639 code, or "und" if it is unknown."""
    words: int
    """The text's length in words, which is an estimate in scripts without spaces."""
    charset: str
    """The charset that the source came in, or "base64" for a PDF or Word file."""
    reservation: str | None
    """For a page that `KeepReserved` let in: "noai", "tdm-reserved" or "content-signal". Otherwise None."""
    saved: datetime
    """When the page was saved, in UTC."""
    published: str | None
    """The publication date that the page declares: "2026-04-03", "2026-04" or "2026"."""
    author: str | None
    """The authors that the page declares, separated by "; "."""
    licence: str | None
    """The URL or name of the licence that the page declares."""
    _info: Info = field(repr=False)
    _files: SeriesReader = field(repr=False, compare=False)

    @property
    def media_type(self) -> str:
        """The source's media type, such as "text/html" or "application/pdf"."""
        return self._info.page_info.media_type

    @property
    def paragraphs(self) -> list[str]:
        """The lines of `text`."""
        return self.text.split("\n")

    def original(self) -> str:
        """The source as it is stored: HTML or plain text, or a PDF or Word file in base64.

        Each call reads the disk. Raises CorpusmithError if the page has since been removed or replaced.
        """
        return self._files.original(self._info).decode(errors="replace")

    def original_bytes(self) -> bytes:
        """A PDF or Word file as it was sent, or any other source in UTF-8. Reads and raises as `original` does."""
        return self._files.source(self._info)[1]


class Corpus:
    """Reads the committed pages of a corpus folder, with no database, also while a crawl is writing it.

    Raises CorpusmithError if `path` holds no corpus, and from any method that meets a damaged file.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self._folder = CorpusFolder(Path(path))
        self._folder.require_whole()
        self._files = SeriesReader(self._folder.path)

    def __len__(self) -> int:
        """The number of pages at the latest commit."""
        return max(self._folder.manifest().stored_pages, 0)

    def __iter__(self) -> Iterator[Record]:
        """Streams the pages of the latest commit in the order they were stored, skipping any removed meanwhile."""
        for info in self._files.pages(self._folder.manifest()):
            if record := self._record(info):
                yield record

    def get(self, url: str) -> Record | None:
        """The page stored under any spelling of `url`, or None. The first call builds an index of the URLs."""
        url = normalise(url) or url
        info = self._files.find(url) or self._files.find(without_session(url))
        return self._record(info) if info else None

    def _record(self, info: Info) -> Record | None:
        try:
            title, text = self._files.title_and_text(info)
        except PageErasedError:
            return None
        saved = datetime.fromisoformat(info.saved)
        page_info = info.page_info
        described = page_info.language, page_info.words, page_info.charset, page_info.reservation or None
        published, author, licence = (value or None for value in page_info.declared)
        return Record(info.url, title, text, *described, saved, published, author, licence, info, self._files)
