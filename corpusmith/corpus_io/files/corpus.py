"""Reads a corpus, beside a running crawl too, with no database."""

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
    """One page of the corpus."""

    url: str
    title: str
    text: str
    language: str
    words: int
    charset: str
    reservation: str | None
    saved: datetime
    published: str | None
    author: str | None
    licence: str | None
    _info: Info = field(repr=False)
    _files: SeriesReader = field(repr=False, compare=False)

    @property
    def media_type(self) -> str:
        return self._info.page_info.media_type

    @property
    def paragraphs(self) -> list[str]:
        return self.text.split("\n")

    def original(self) -> str:
        """The page's source, read from disk on each call."""
        return self._files.original(self._info).decode(errors="replace")

    def original_bytes(self) -> bytes:
        """A PDF or Word file as it was sent, or a page's source in UTF-8."""
        return self._files.source(self._info)[1]


class Corpus:
    """The committed pages of a corpus folder, in the order they were stored."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self._folder = CorpusFolder(Path(path))
        self._folder.require_whole()
        self._files = SeriesReader(self._folder.path)

    def __len__(self) -> int:
        return max(self._folder.manifest().stored_pages, 0)

    def __iter__(self) -> Iterator[Record]:
        for info in self._files.pages(self._folder.manifest()):
            if record := self._record(info):
                yield record

    def get(self, url: str) -> Record | None:
        """The page stored under any spelling of `url`."""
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
