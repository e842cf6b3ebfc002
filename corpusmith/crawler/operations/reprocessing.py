"""Builds a corpus offline, from another's originals or from WARC files, with the workers and the commit of a crawl."""

import asyncio
import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import uvloop

from corpusmith.core.display import counted
from corpusmith.core.errors import CorpusmithError, UsageError, first_error
from corpusmith.core.outcomes import Outcome
from corpusmith.core.visits import Batch, Discovery, Visit, leading_batch
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.warc import is_warc
from corpusmith.corpus_io.state.store import Store, open_store
from corpusmith.crawler.logs import logging_to
from corpusmith.crawler.operations.captures import Capture, OfferedPages, captures_in, has_ended, total_bytes
from corpusmith.crawler.operations.crawls import Crawl, locate
from corpusmith.crawler.operations.new_session import check_new, record_session, save_settings
from corpusmith.crawler.pipeline.page_workers import PageWorkers, require_working_filters
from corpusmith.crawler.pipeline.policy import PageResult
from corpusmith.crawler.reports.activity import Activity, State, publish
from corpusmith.settings.history import filters_used
from corpusmith.settings.model import CLEANING_SETTINGS, Options, Settings
from corpusmith.settings.xml import load, load_some

log = logging.getLogger(__name__)

# The new session's XML file must name a start URL, though none is ever fetched.
_NO_URL = "http://reprocessed.invalid/"
_GROUP_PAGES, _GROUP_BYTES = 500, 16_000_000
_FINAL = (Outcome.STORED, Outcome.REMOVED, Outcome.BLOCKED)

Progress = Callable[[int, int], None]


def reprocess(paths: Sequence[Path], options: Options, on_progress: Progress) -> list[str]:
    """`paths` are corpora, WARC files or folders of those. The first corpus lends the settings that `options` lacks.

    It goes on where the same call was interrupted. Returns a line for each problem with the sources.
    """
    found = [source for path in paths for source in _sources_at(path)]
    lent = next((_settings_of(source) for source in found if isinstance(source, Crawl)), {})
    settings = Settings.model_validate({"urls": _NO_URL, **lent, **options})
    for one in settings.filters:
        one.load()
    folder = CorpusFolder(settings.to)
    names = [str((source.folder.path if isinstance(source, Crawl) else source).resolve()) for source in found]
    if not folder.has_session():
        uvloop.run(check_new(folder, None))
    elif folder.identity().reprocessed_from != names or not _has_settings(folder, settings):
        raise UsageError(f"{folder.path} already holds a corpus. Choose another folder, or discard that one.")
    with folder.locked(), logging_to(folder.log):
        record_session(folder, save_settings(folder, settings), settings, names)
        publish(folder, Activity(State.RUNNING, "Reprocessing.", os.getpid()))
        ending = Activity(State.STOPPED, "Run the same `reprocess` again to go on.")
        try:
            problems = uvloop.run(_run(found, paths, folder, settings, on_progress))
            require_working_filters(folder.manifest())
            ending = Activity(State.FINISHED)
        except Exception as group:
            raise first_error(group) from None
        finally:
            publish(folder, ending)
    return problems


def _settings_of(corpus: Crawl) -> dict[str, Any]:
    """Those that bear on cleaning, whatever mistakes the others have."""
    try:
        config = corpus.config_path()
    except CorpusmithError:
        log.warning("The corpus's configuration file is gone, so the defaults and the options apply.")
        if lost := filters_used(corpus.folder):
            log.warning("Filters were run on its pages, which --filter can name again: %s.", ", ".join(lost))
        return {}
    return load_some(config, CLEANING_SETTINGS)


def _has_settings(folder: CorpusFolder, settings: Settings) -> bool:
    kept = load(folder.own_config).settings
    return all(getattr(kept, name) == getattr(settings, name) for name in CLEANING_SETTINGS)


async def _run(
    found: Sequence[Crawl | Path],
    paths: Sequence[Path],
    folder: CorpusFolder,
    settings: Settings,
    on_progress: Progress,
) -> list[str]:
    """Returns a line for each problem."""
    sources = [source.folder if isinstance(source, Crawl) else source for source in found]
    workers, total = PageWorkers(settings, None), total_bytes(sources)
    corpora = [(source.folder, source.login) for source in found if isinstance(source, Crawl)]
    async with open_store(folder, None, settings.file_size) as store, workers.running():
        while True:
            faults: list[str] = []
            offered = OfferedPages(store)
            captures = captures_in(sources, faults.append, with_documents=settings.documents, folders=paths)
            await store_captures(offered.among(captures), store, workers, lambda done: on_progress(done, total))
            if faults:
                return [*faults, "All that could be read is in the corpus."]
            stored = store.state.stored_pages
            unexplained = await offered.remove_the_rest(corpora)
            if store.state.stored_pages == stored:  # or else the duplicates of those pages get another turn
                break
    if not unexplained:
        return []
    return [
        f"{folder.path} holds {counted(len(unexplained), 'page')} that its sources no longer have, such as "
        f"{unexplained[0]}. Take them out with `corpusmith remove`, or discard it and reprocess anew."
    ]


def _sources_at(path: Path) -> Sequence[Crawl | Path]:
    if path.suffix.lower() == ".xml" or CorpusFolder(path).has_session():
        return [locate(path)]
    if not (path.is_dir() or is_warc(path)):
        raise UsageError(f"{path} is no WARC file. Name a corpus, WARC files or a folder of them.")
    archives = sorted([*path.rglob("*.warc"), *path.rglob("*.warc.gz")]) if path.is_dir() else [path]
    if not archives:
        raise UsageError(f"{path} holds neither a corpus nor .warc or .warc.gz files.")
    for corpus in map(CorpusFolder, {archive.absolute().parent.parent for archive in archives}):
        if corpus.has_session() and corpus.manifest().removed:
            log.warning("The WARC files of %s still hold removed pages. Erasing those first.", corpus.path)
            Crawl(corpus).change(lambda store: store.compact())
    return [archive for archive in archives if archive.exists()]


async def store_captures(
    captures: Iterator[Capture],
    store: Store,
    workers: PageWorkers,
    on_progress: Callable[[int], None],
) -> None:
    """One group is read, and one committed, while the workers parse another.

    Of one URL the first capture that is kept counts, as an earlier one may show a ban or a maintenance notice.
    """
    processing: list[tuple[Capture, asyncio.Task[PageResult]]] = []
    async with asyncio.TaskGroup() as tasks:
        while True:
            group = await _read_group(captures)
            known = await store.look_up([capture.download.url for capture in group])
            fresh = [c for c in group if (status := known.get(c.download.url)) is None or status.outcome not in _FINAL]
            upcoming = [(capture, tasks.create_task(workers.run(capture.download))) for capture in fresh]
            results = [(capture, await task) for capture, task in processing]
            while results:
                results = await _commit(store, results)
            if not group:
                return
            processing = upcoming
            on_progress(group[0].progress)


async def _read_group(captures: Iterator[Capture]) -> list[Capture]:
    has_ended.set(ended := threading.Event())
    try:
        return await asyncio.to_thread(_next_group, captures)
    finally:
        ended.set()
        has_ended.set(None)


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
