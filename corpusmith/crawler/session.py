"""A crawl session in this process: begun or resumed, paused and stopped on order, and always reporting."""

import asyncio
import errno
import logging
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from corpusmith.core import clock
from corpusmith.core.counters import Count, CountBy
from corpusmith.core.errors import CorpusmithError, first_error
from corpusmith.core.outcomes import Outcome
from corpusmith.corpus_io.database.base import DatabaseAwayError
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.locks import is_taken
from corpusmith.corpus_io.state.store import open_store
from corpusmith.crawler.pipeline.page_workers import PageWorkers, require_working_filters
from corpusmith.crawler.reports.activity import (
    RESUME_NOTE,
    Activity,
    History,
    Order,
    State,
    database_note,
    give_order,
    publish,
    read_activity,
    standing_order,
)
from corpusmith.crawler.reports.growth import GrowthLog
from corpusmith.crawler.reports.statistics import failure_note
from corpusmith.crawler.seeding import add_moved_sites, saved_start_sites, seed
from corpusmith.settings.model import Settings

if TYPE_CHECKING:
    from corpusmith.crawler.cluster.actors import Nodes
    from corpusmith.crawler.cluster.coordinator import Cluster
    from corpusmith.crawler.engine.loop import Engine

log = logging.getLogger(__name__)

_REPORT_SECONDS = 0.25
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS)


class Session:
    """Runs a crawl until it ends or is stopped, and holds it while it is paused or another command writes.

    The caller holds the folder's lock, and has cleared the orders that earlier runs were given.
    """

    def __init__(
        self,
        folder: CorpusFolder,
        reload_settings: Callable[[], Settings],
        on_crawling: Callable[[], None],
        nodes: "Nodes | None",
    ) -> None:
        self._nodes = nodes
        self._folder, self._reload_settings, self._on_crawling = folder, reload_settings, on_crawling
        self._signalled = self._has_crawled = False
        self._engine: Engine | Cluster | None = None
        last = read_activity(folder)
        self._parked, self._had_failed = last.parked, last.state is State.FAILED
        self._activity = Activity(State.STARTING, parked=self._parked)
        self._resumed_at, self._is_fresh = clock.now(), True
        self._quiet_since = 0.0
        self._growth = GrowthLog(folder)
        if folder.activity.exists():  # the last run wrote it until moments before its end
            self._quiet_since = min(clock.now(), folder.activity.stat().st_mtime + 2)
        self._show(self._activity)

    async def run(self, settings: Settings) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                asyncio.get_running_loop().add_signal_handler(number, self._on_signal)
        try:
            ending = await self._supervised(settings)
            while ending.state is State.STOPPED and (again := await self._pause(ending, settings)):
                ending = await self._supervised(settings := again)
            if ending.state is State.FINISHED and settings.filters:
                require_working_filters(self._folder.manifest())
        except Exception as group:
            error = first_error(group)
            if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
                error = CorpusmithError(
                    f"Cannot write to {self._folder.path}: {error.strerror}. Mend that and resume; no page is lost."
                )
            log.info("The crawl failed: %s", error, exc_info=None if isinstance(error, CorpusmithError) else error)
            self._show(self._with_failures(Activity(State.FAILED, str(error), parked=self._parked)))
            raise error from None
        ending = self._with_failures(ending)
        log.info("The crawl has %s. %s", ending.state, ending.note)
        self._show(ending)

    async def _supervised(self, settings: Settings) -> Activity:
        """Runs the engine once, passing orders in and reports out."""
        if self._order() is Order.STOP:
            return Activity(State.STOPPED, RESUME_NOTE, parked=self._parked)
        self._activity = Activity(State.STARTING, parked=self._parked)
        running = asyncio.create_task(self._run_engine(settings))
        try:
            while not (await asyncio.wait([running], timeout=_REPORT_SECONDS))[0]:
                if self._order() is not Order.RUN or is_taken(self._folder.operator_lock):
                    outage = self._engine.database_outage if self._engine else ""
                    if outage and self._order() is Order.STOP:
                        raise CorpusmithError(f"{outage} Stopped without a last commit; resume loses nothing.")
                    if outage or not self._engine:
                        return Activity(State.STOPPED, RESUME_NOTE, parked=self._parked)
                    self._engine.stop()
                await asyncio.to_thread(self._show, self._engine.activity() if self._engine else self._activity)
            return running.result()
        finally:
            running.cancel()
            await asyncio.wait([running])
            self._engine, self._quiet_since = None, clock.now()

    async def _run_engine(self, settings: Settings) -> Activity:
        """A crawl that has run before waits for its database. At its start, the user is there to be told."""
        while True:
            try:
                ending = await self._open_and_crawl(settings)
                if not await self._has_moved_sites(ending, settings):
                    return ending
                continue
            except DatabaseAwayError as error:
                if not self._has_crawled:
                    raise
                self._activity = Activity(State.STARTING, database_note(str(error)))
            await asyncio.sleep(1)

    async def _has_moved_sites(self, ending: Activity, settings: Settings) -> bool:
        """Workers and nodes get the crawl's sites when they start, so a new one is added between two runs."""
        counters = self._folder.manifest().counters
        has_refused = counters.get(CountBy.OUTCOME.of(Outcome.OUT_OF_SCOPE))
        if ending.state is not State.FINISHED or settings.limit_reached(counters) or not has_refused:
            return False
        self._engine, self._parked, self._quiet_since = None, ending.parked, clock.now()
        async with open_store(self._folder, settings.login, settings.file_size) as store:
            return await add_moved_sites(settings, self._folder, store)

    async def _open_and_crawl(self, settings: Settings) -> Activity:
        async with open_store(self._folder, settings.login, settings.file_size) as store:
            if self._is_fresh:
                start_sites = await seed(settings, self._folder, store, self._on_seeded)
                if self._had_failed and settings.filters:
                    await store.queue_again([Outcome.FILTER_FAILED, Outcome.PARSER_FAILED])
            else:  # it only stepped aside for a command
                start_sites = saved_start_sites(self._folder)
            log.info("Crawling: %d visited, %d queued.", store.count(Count.VISITED), store.count(Count.QUEUED))
            self._on_crawling()
            scope = settings.scope(start_sites)
            await store.reclaim_hosts(with_parked=self._is_fresh)
            self._is_fresh, self._has_crawled = False, True
            history = History(self._quiet_since, self._resumed_at)
            if self._nodes:
                from corpusmith.crawler.cluster.coordinator import Cluster

                self._engine = Cluster(settings, self._nodes, store, history)
                return await self._engine.run()
            async with PageWorkers(settings, scope).running() as workers:
                # Only now, so that the HTTP client loads while the workers load the parser.
                from corpusmith.crawler.engine.loop import open_engine

                async with open_engine(settings, scope, store, workers, history) as self._engine:
                    return await self._engine.run()

    async def _pause(self, stopped: Activity, settings: Settings) -> Settings | None:
        """Holds while paused, or while another command changes the session. Returns what to go on with, if at all."""
        was_paused, note = False, RESUME_NOTE
        while (order := self._order()) is not Order.STOP:
            if order is Order.PAUSE:
                was_paused, self._resumed_at, self._is_fresh = True, clock.now(), True
                self._show(Activity(State.PAUSED, note, parked=stopped.parked))
            elif is_taken(self._folder.operator_lock):
                self._show(Activity(State.STARTING, "Waiting for another command to finish.", parked=stopped.parked))
            else:
                try:
                    return self._reload_settings() if was_paused else settings
                except CorpusmithError:  # its message may quote the file, and the file holds a password
                    note = "The configuration has mistakes, which `corpusmith resume` lists."
                    give_order(self._folder, Order.PAUSE)
            await asyncio.sleep(_REPORT_SECONDS)
        return None

    def _order(self) -> Order:
        return Order.STOP if self._signalled else standing_order(self._folder)

    def _on_signal(self) -> None:
        self._signalled = True

    def _on_seeded(self, count: int) -> None:
        self._activity = Activity(State.STARTING, f"Loading start URLs: {count:,} so far.")

    def _with_failures(self, ending: Activity) -> Activity:
        with suppress(CorpusmithError, OSError):  # a crawl may have failed for want of its manifest
            failures = failure_note(self._folder.manifest().counted(CountBy.OUTCOME), ending.parked, self._folder.path)
            return replace(ending, note=f"{ending.note} {failures}".strip())
        return ending

    def _show(self, activity: Activity) -> None:
        if activity.state is not State.STARTING:
            self._parked = activity.parked
        publish(self._folder, replace(activity, pid=os.getpid()))
        self._growth.note(activity.state)
