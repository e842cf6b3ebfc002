"""Builds a corpus offline, from another's originals or from WARC files, with the judge and the commit of a crawl."""

import asyncio
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from multidict import CIMultiDict

from corpusmith.corpus_io.folder import CorpusFolder
from corpusmith.corpus_io.outcomes import Outcome
from corpusmith.corpus_io.records import Series
from corpusmith.corpus_io.series_reader import SeriesReader
from corpusmith.corpus_io.store import Store
from corpusmith.corpus_io.urls import MAX_URL_LENGTH, normalise, origin_of
from corpusmith.corpus_io.warc import DamagedArchiveError, read_responses
from corpusmith.corpus_io.work import Batch, Discovery, Visit, leading_batch
from corpusmith.crawler.hosts import tdmrep
from corpusmith.crawler.hosts.robots import MAX_FILE_BYTES, rules_in
from corpusmith.crawler.judging.policy import Judgement, judged
from corpusmith.crawler.judging.workers import WorkerPool
from corpusmith.crawler.page.decoding import decompress
from corpusmith.crawler.page.download import MAX_PAGE_BYTES, Download, has_text

_GROUP_PAGES, _GROUP_BYTES = 500, 16_000_000
_ROBOTS_PATH = "/robots.txt"
_RESERVING = re.compile(b"ai-train|tdm-reservation", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Capture:
    """A page as it was once fetched."""

    download: Download
    saved: str
    progress: int
    """How many bytes of the sources are read with this one."""
    charset: str = ""
    """What it came in, if `download` holds it decoded."""


def total_bytes(sources: Sequence[CorpusFolder | Path]) -> int:
    return sum(
        source.stat().st_size if isinstance(source, Path) else source.manifest().bytes_of(Series.ORIGINAL)
        for source in sources
    )


def captures_in(
    sources: Sequence[CorpusFolder | Path], on_damage: Callable[[str], None], *, with_documents: bool
) -> Iterator[Capture]:
    """A damaged WARC file gives the pages before its damage, and the other sources are still read."""
    before, site_files = 0, _SiteFiles()
    for source in sources:
        try:
            yield from (
                _from_warc(source, before, site_files, with_documents)
                if isinstance(source, Path)
                else _from_corpus(source, before)
            )
        except DamagedArchiveError as error:
            on_damage(str(error))
        before += total_bytes([source])


def _from_corpus(folder: CorpusFolder, progress: int) -> Iterator[Capture]:
    files = SeriesReader(folder.path)
    for info in files.pages(folder.manifest()):
        facts = info.facts
        progress += info.original.length
        # The header's charset outranks what the source itself still declares.
        content_type, source = files.source(info)
        download = Download(
            info.url,
            source,
            content_type,
            reservation=next((outcome for outcome in Outcome if outcome == facts.reservation), None),
        )
        yield Capture(download, info.saved, progress, facts.charset)


class _SiteFiles:
    """The robots.txt and tdmrep.json files that the archives have shown so far, if they may reserve pages."""

    def __init__(self) -> None:
        self._compressed: dict[str, bytes] = {}

    def note(self, file: Download) -> None:
        body = decompress(file.body, file.content_encoding, MAX_FILE_BYTES)[0][:MAX_FILE_BYTES]
        if _RESERVING.search(body):
            self._compressed[file.url] = zlib.compress(body)
        else:
            self._compressed.pop(file.url, None)

    def applied_to(self, page: Download) -> Download:
        origin = origin_of(page.url)
        if (robots := self._compressed.get(origin + _ROBOTS_PATH)) and not rules_in(robots).allows_training(page.url):
            page = page._replace(reservation=Outcome.CONTENT_SIGNAL)
        if rules := self._compressed.get(origin + tdmrep.PATH):
            page = page._replace(reserved_by_tdm_file=tdmrep.is_reserved(rules, page.url))
        return page


def _from_warc(path: Path, before: int, site_files: _SiteFiles, with_documents: bool) -> Iterator[Capture]:
    for response in read_responses(path, MAX_PAGE_BYTES):
        url = normalise(response.url)
        if not url or len(url) > MAX_URL_LENGTH:
            continue
        download = Download.of(url, headers := CIMultiDict(response.headers), response.body)
        if url.endswith((_ROBOTS_PATH, tdmrep.PATH)):
            site_files.note(download)
        elif has_text(url, headers, with_documents):
            yield Capture(site_files.applied_to(download), response.date, before + response.offset)


async def reprocess(
    captures: Iterator[Capture],
    store: Store,
    workers: WorkerPool[Download, Judgement],
    on_progress: Callable[[int], None],
) -> None:
    """One group is read, and one committed, while the workers parse another. Of one URL the first capture counts."""
    judging: list[tuple[Capture, asyncio.Task[Judgement]]] = []
    async with asyncio.TaskGroup() as tasks:
        while True:
            group = await asyncio.to_thread(_next_group, captures)
            known = await store.look_up([capture.download.url for capture in group])
            fresh = [c for c in group if (fate := known.get(c.download.url)) is None or fate.outcome == Outcome.QUEUED]
            upcoming = [(capture, tasks.create_task(judged(workers, capture.download))) for capture in fresh]
            if judging:
                await _commit(store, [capture for capture, _ in judging], [await task for _, task in judging])
            if not group:
                return
            judging = upcoming
            on_progress(group[0].progress)


def _next_group(captures: Iterator[Capture]) -> list[Capture]:
    group: list[Capture] = []
    size = 0
    while len(group) < _GROUP_PAGES and size < _GROUP_BYTES and (capture := next(captures, None)):
        group.append(capture)
        size += len(capture.download.body)
    return group


async def _commit(store: Store, captures: Sequence[Capture], judgements: Sequence[Judgement]) -> None:
    """The pages pass through the queue, so that the new session's tables are those of a crawl."""
    await store.commit(Batch(discoveries=[Discovery(capture.download.url, 0) for capture in captures]))
    links = await store.queued_links([capture.download.url for capture in captures])
    visits = deque[Visit]()
    for capture, judgement in zip(captures, judgements, strict=True):
        if link := links.pop(capture.download.url, None):
            if document := judgement.document:
                facts = document.facts._replace(charset=capture.charset or document.facts.charset)
                document = document._replace(facts=facts, saved=capture.saved)
            visits.append(Visit(link, judgement.outcome, judgement.detail, document=document))
    while visits:
        await store.commit(Batch(leading_batch(visits)))
