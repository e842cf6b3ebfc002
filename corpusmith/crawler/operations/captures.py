"""Reads the pages that `reprocess` is given: a corpus's originals, or the responses in WARC files."""

import re
import threading
import zlib
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np
from multidict import CIMultiDict

from corpusmith.core.content_coding import decompress
from corpusmith.core.counters import Count, CountBy
from corpusmith.core.outcomes import Outcome
from corpusmith.core.records import BASE64, Series
from corpusmith.core.urls import MAX_URL_LENGTH, normalise, origin_of, signed_hash
from corpusmith.corpus_io.database.base import MySQLLogin
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.series_reader import SeriesReader
from corpusmith.corpus_io.files.warc import ArchivedResponse, DamagedArchiveError, read_responses
from corpusmith.corpus_io.state.inspection import inspect
from corpusmith.corpus_io.state.store import Store
from corpusmith.fetch import tdmrep
from corpusmith.fetch.robots import MAX_FILE_BYTES, rules_in
from corpusmith.page.download import MAX_PAGE_BYTES, MAX_SOURCE_BYTES, Download, has_text

_ROBOTS_PATH = "/robots.txt"
_SITE_FILES = (_ROBOTS_PATH, tdmrep.PATH)
_CHARSET_NAME = re.compile(r"[\w-]{1,20}", re.ASCII)
_WHAT_IS_READ = (
    "Pages are read from a corpus's originals, or from the successful responses in a WARC file "
    "(PDF and Word with --documents on). WET and WAT files hold none."
)
# Tells the reading thread of a Ctrl-C, as it may be minutes from the next page.
has_ended: ContextVar[threading.Event | None] = ContextVar("has_ended", default=None)


@dataclass(frozen=True, slots=True)
class Capture:
    """A page as it was once fetched."""

    download: Download
    saved: str
    progress: int
    """How many bytes of the sources are read with this one."""


def total_bytes(sources: Sequence[CorpusFolder | Path]) -> int:
    return sum(
        source.stat().st_size if isinstance(source, Path) else source.manifest().bytes_of(Series.ORIGINAL)
        for source in sources
    )


def captures_in(
    sources: Sequence[CorpusFolder | Path],
    on_fault: Callable[[str], None],
    *,
    with_documents: bool,
    folders: Sequence[Path] = (),
) -> Iterator[Capture]:
    """A source that is damaged or gives no page is reported, and the others are still read.

    The files under one of `folders`, or of a crawl's WARC series, need only give a page between them.
    """
    records = _records_in(sources, on_fault, with_documents, folders)
    return filter(None, takewhile(lambda _: not ((ended := has_ended.get()) and ended.is_set()), records))


def _records_in(
    sources: Sequence[CorpusFolder | Path],
    on_fault: Callable[[str], None],
    with_documents: bool,
    folders: Sequence[Path],
) -> Iterator[Capture | None]:
    """None for a record that gives no page."""
    before, site_files = 0, _SiteFiles()
    for path in (source for source in sources if isinstance(source, Path)):
        yield from site_files.look_ahead(path)
    is_accounted_for: dict[Path, bool] = {}
    for source in sources:
        if isinstance(source, Path):
            is_of_series = Series.WARC.number_of(f"WARC/{source.name}") is not None
            name = next(filter(source.is_relative_to, folders), source.parent if is_of_series else source)
            captures = _from_warc(source, before, site_files, with_documents)
        else:
            name, captures = source.path, _from_corpus(source, before)
            is_accounted_for[name] = bool(source.manifest().count(CountBy.OUTCOME.of(Outcome.REMOVED)))
        is_accounted_for.setdefault(name, False)
        try:
            for capture in captures:
                is_accounted_for[name] |= capture is not None
                yield capture
        except DamagedArchiveError as error:
            is_accounted_for[name] = True
            on_fault(str(error))
        before += total_bytes([source])
    for name in (name for name, accounted in is_accounted_for.items() if not accounted):
        on_fault(f"{name} gave no page. {_WHAT_IS_READ}")


def _from_corpus(folder: CorpusFolder, progress: int) -> Iterator[Capture | None]:
    files = SeriesReader(folder.path)
    for info in files.pages(folder.manifest()):
        progress += info.original.length
        content_type, source = files.source(info)
        download = _as_stored(
            Download(info.url, source, content_type), info.page_info.charset, info.page_info.reservation
        )
        yield Capture(download, info.saved, progress)


def _as_stored(download: Download, charset: str, reservation: str) -> Download:
    """With what a corpus knows of a page besides its source."""
    return download._replace(
        stored_charset=charset if charset != BASE64 and _CHARSET_NAME.fullmatch(charset) else "",
        reservation=next((outcome for outcome in Outcome if outcome == reservation), None),
    )


class _SiteFiles:
    """The robots.txt and tdmrep.json files in the archives. A page is under the last one before it, else the first."""

    def __init__(self) -> None:
        self._compressed: dict[str, bytes] = {}
        """Only those that may reserve pages."""
        self._first_seen: set[int] = set()

    def look_ahead(self, path: Path) -> Iterator[None]:
        """Archives come in any order, so a site's rules may lie after its pages."""
        with suppress(DamagedArchiveError):  # reported when the pages are read
            for response in read_responses(path, MAX_PAGE_BYTES):
                file = _download_of(response) if response.url.endswith(_SITE_FILES) else None
                if file and (key := signed_hash(file.url)) not in self._first_seen:
                    self._first_seen.add(key)
                    self.note(file)
                yield None

    def note(self, file: Download) -> None:
        body = decompress(file.body, file.content_encoding, MAX_FILE_BYTES)[0][:MAX_FILE_BYTES]
        compressed = zlib.compress(body, 1)
        if b"tdm-reservation" in body if file.url.endswith(tdmrep.PATH) else rules_in(compressed).has_reservations:
            self._compressed[file.url] = compressed
        else:
            self._compressed.pop(file.url, None)

    def applied_to(self, page: Download) -> Download:
        origin = origin_of(page.url)
        if (robots := self._compressed.get(origin + _ROBOTS_PATH)) and not rules_in(robots).allows_training(page.url):
            page = page._replace(reservation=Outcome.CONTENT_SIGNAL)
        if rules := self._compressed.get(origin + tdmrep.PATH):
            page = page._replace(reserved_by_tdm_file=tdmrep.is_reserved(rules, page.url))
        return page


def _from_warc(path: Path, before: int, site_files: _SiteFiles, with_documents: bool) -> Iterator[Capture | None]:
    for response in read_responses(path, MAX_SOURCE_BYTES):
        download, capture = _download_of(response), None
        if download and download.url.endswith(_SITE_FILES):
            site_files.note(download)
        elif download and has_text(download.url, CIMultiDict(response.headers), with_documents):
            capture = Capture(site_files.applied_to(download), response.date, before + response.offset)
        yield capture


def _download_of(response: ArchivedResponse) -> Download | None:
    url = normalise(response.url)
    if not url or len(url) > MAX_URL_LENGTH:
        return None
    download = Download.of(url, CIMultiDict(response.headers), response.body)
    return _as_stored(download, response.stored_charset, response.reservation) if response.stored_charset else download


class OfferedPages:
    """The URLs that the sources have in this run. The store may hold more, from an earlier run."""

    def __init__(self, store: Store) -> None:
        self._store, self._is_continued = store, bool(store.count(Count.VISITED))
        self._hashes = array("q")

    def among(self, captures: Iterator[Capture]) -> Iterator[Capture]:
        for capture in captures:
            if self._is_continued:
                self._hashes.append(signed_hash(capture.download.url))
            yield capture

    async def remove_the_rest(
        self, corpora: Sequence[tuple[CorpusFolder, Callable[[], MySQLLogin | None]]]
    ) -> list[str]:
        """Those that a source corpus knows as removed. Returns the others, which only the user can decide on."""
        rest = await self._not_offered() if self._is_continued else []
        removed: set[str] = set()
        for folder, login in corpora if rest else ():
            async with inspect(folder, login()) as database:
                removed.update(
                    url for url, status in (await database.statuses(rest)).items() if status.outcome == Outcome.REMOVED
                )
        if removed:
            await self._store.remove(sorted(removed))
        return [url for url in rest if url not in removed]

    async def _not_offered(self) -> list[str]:
        offered = np.sort(np.frombuffer(self._hashes, np.int64))
        outcomes = [outcome for outcome in self._store.state.counted(CountBy.OUTCOME) if outcome != Outcome.REMOVED]
        rest = []
        async for statuses in self._store.statuses(outcomes or [Outcome.STORED], None):
            hashes = np.array([signed_hash(status.url) for status in statuses])
            counts = offered.searchsorted(hashes, "right") - offered.searchsorted(hashes, "left")
            rest += [status.url for status, count in zip(statuses, counts, strict=True) if not count]
        return rest
