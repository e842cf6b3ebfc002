"""Builds a corpus offline, from another's originals or from WARC files, with the judge and the commit of a crawl."""

import asyncio
import re
import threading
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from multidict import CIMultiDict

from corpusmith.core.content_coding import decompress
from corpusmith.core.counters import CountBy
from corpusmith.core.outcomes import Outcome
from corpusmith.core.records import BASE64, Series
from corpusmith.core.urls import MAX_URL_LENGTH, normalise, origin_of, signed_hash
from corpusmith.core.visits import Batch, Discovery, Visit, leading_batch
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.series_reader import SeriesReader
from corpusmith.corpus_io.files.warc import ArchivedResponse, DamagedArchiveError, read_responses
from corpusmith.corpus_io.state.store import Store
from corpusmith.crawler.pipeline.policy import PageResult, process
from corpusmith.crawler.pipeline.workers import WorkerPool
from corpusmith.fetch import tdmrep
from corpusmith.fetch.robots import MAX_FILE_BYTES, rules_in
from corpusmith.page.download import MAX_PAGE_BYTES, MAX_SOURCE_BYTES, Download, has_text

_GROUP_PAGES, _GROUP_BYTES = 500, 16_000_000
_ROBOTS_PATH = "/robots.txt"
_SITE_FILES = (_ROBOTS_PATH, tdmrep.PATH)
_CHARSET_NAME = re.compile(r"[\w-]{1,20}", re.ASCII)
_FINAL = (Outcome.STORED, Outcome.REMOVED, Outcome.BLOCKED)
_WHAT_IS_READ = (
    "Pages are read from a corpus's originals, or from the successful responses in a WARC file "
    "(PDF and Word with --documents on). WET and WAT files hold none."
)
# Tells the reading thread of a Ctrl-C, as it may be minutes from the next page.
_has_ended: ContextVar[threading.Event | None] = ContextVar("has_ended", default=None)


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
    return filter(None, takewhile(lambda _: not ((ended := _has_ended.get()) and ended.is_set()), records))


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


async def reprocess(
    captures: Iterator[Capture],
    store: Store,
    workers: WorkerPool[Download, PageResult],
    on_progress: Callable[[int], None],
) -> None:
    """One group is read, and one committed, while the workers parse another.

    Of one URL the first capture that is kept counts, as an earlier one may show a ban or a maintenance notice.
    """
    judging: list[tuple[Capture, asyncio.Task[PageResult]]] = []
    async with asyncio.TaskGroup() as tasks:
        while True:
            group = await _read_group(captures)
            known = await store.look_up([capture.download.url for capture in group])
            fresh = [c for c in group if (status := known.get(c.download.url)) is None or status.outcome not in _FINAL]
            upcoming = [(capture, tasks.create_task(process(workers, capture.download))) for capture in fresh]
            results = [(capture, await task) for capture, task in judging]
            while results:
                results = await _commit(store, results)
            if not group:
                return
            judging = upcoming
            on_progress(group[0].progress)


async def _read_group(captures: Iterator[Capture]) -> list[Capture]:
    _has_ended.set(ended := threading.Event())
    try:
        return await asyncio.to_thread(_next_group, captures)
    finally:
        ended.set()
        _has_ended.set(None)


def _next_group(captures: Iterator[Capture]) -> list[Capture]:
    group: list[Capture] = []
    size = 0
    while len(group) < _GROUP_PAGES and size < _GROUP_BYTES and (capture := next(captures, None)):
        group.append(capture)
        size += len(capture.download.body)
    return group


async def _commit(store: Store, results: Sequence[tuple[Capture, PageResult]]) -> list[tuple[Capture, PageResult]]:
    """Commits the first capture of each URL, and returns the later ones.

    The pages pass through the queue, so that the new session's tables are those of a crawl.
    """
    known = await store.look_up([capture.download.url for capture, _ in results])
    outcomes = {url: status.outcome for url, status in known.items() if status.outcome != Outcome.QUEUED}
    first: dict[str, tuple[Capture, PageResult]] = {}
    later = []
    for capture, result in results:
        if (url := capture.download.url) in first:
            later.append((capture, result))
        elif url not in outcomes or (result.document and outcomes[url] not in _FINAL):
            first[url] = capture, result
    await store.commit(Batch(discoveries=[Discovery(url, 0, again=url in outcomes) for url in first]))
    visits = deque[Visit]()
    links = await store.queued_links(list(first))
    for url, (capture, result) in first.items():
        if link := links.get(url):
            document = result.document and result.document._replace(saved=capture.saved)
            visits.append(Visit(link, result.outcome, result.detail, requested=url not in outcomes, document=document))
    while visits:
        await store.commit(Batch(leading_batch(visits)))
    return later
