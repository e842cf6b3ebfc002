"""One run of a crawl: hosts fetch and workers parse on their own, while this loop commits and refills.

    queue (SQL) -> scheduler -> visitor: rules, fetcher, workers -> backlog -> commit -> queue

visitor.py has the life of one URL.
"""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from corpusmith.core import clock
from corpusmith.core.concurrency import PrioritySemaphore
from corpusmith.core.counters import Count
from corpusmith.core.visits import Batch, ReleasedHost, Visit
from corpusmith.corpus_io.state.store import Store
from corpusmith.crawler.engine.backpressure import Disk, RequestWindow
from corpusmith.crawler.engine.cookie_chains import CookieChains
from corpusmith.crawler.engine.downloader import Downloader
from corpusmith.crawler.engine.monitor import Monitor
from corpusmith.crawler.engine.prober import Prober
from corpusmith.crawler.engine.removed_urls import RemovedUrls
from corpusmith.crawler.engine.visitor import Visitor
from corpusmith.crawler.frontier.admission import Admission
from corpusmith.crawler.frontier.commit_buffer import CommitBuffer, Retraction
from corpusmith.crawler.frontier.host_records import HostRecords, Requeue
from corpusmith.crawler.frontier.host_robots import RobotsCache
from corpusmith.crawler.frontier.scheduler import Scheduler
from corpusmith.crawler.frontier.traps import shape_of_trap
from corpusmith.crawler.pipeline.policy import PageResult
from corpusmith.crawler.pipeline.workers import WorkerPool
from corpusmith.crawler.reports.activity import RESUME_NOTE, Activity, History, State
from corpusmith.fetch.client import Client
from corpusmith.fetch.fetcher import Fetcher
from corpusmith.fetch.network import open_fetcher
from corpusmith.page.download import Download
from corpusmith.settings.model import Settings
from corpusmith.settings.scope import Scope

if TYPE_CHECKING:
    from corpusmith.crawler.cluster.quota import NodeQuota
    from corpusmith.fetch.rendering.renderer import Renderer

log = logging.getLogger(__name__)

_COMMIT_SECONDS = 1.0
_TICK_SECONDS, _SLOW_TICK_SECONDS = 0.005, 0.02
# Early commits may take a quarter of the time at most.
_REST_AFTER_COMMIT = 3
_GRACE_SECONDS = 3.0
# With more than this waiting for the workers, no new request starts.
_UNPARSED_BYTES = 32_000_000


class Engine:
    def __init__(
        self,
        admission: Admission,
        store: Store,
        client: Client,
        workers: WorkerPool[Download, PageResult],
        history: History,
        quota: "NodeQuota | None",
        renderer: "Renderer | None",
    ) -> None:
        self._settings = settings = admission.settings
        fetcher, scope = client.fetcher, admission.scope
        self._store, self._fetcher, self._workers = store, fetcher, workers
        self._disk = Disk(store.folder.path, settings.min_free_space)
        self._window = RequestWindow(workers.size, fetcher.politeness.most_open)
        self._stopping = False
        self._tasks = asyncio.TaskGroup()
        self._parsing: set[asyncio.Task[None]] = set()
        self._buffer = buffer = CommitBuffer(settings.max_depth, scope)
        robots_cache = RobotsCache(fetcher, buffer, scope, settings.delay, history.resumed_at)
        self._quota = quota
        self._budget = budget = PrioritySemaphore(0 if quota and settings.max_pages else self._pages_wanted)
        self._removed = RemovedUrls(store)
        chains = CookieChains(client, scope, self._removed, settings.documents)
        downloader = Downloader(settings, scope, chains, workers, buffer, renderer)
        prober = Prober(downloader, robots_cache, scope)
        visitor = Visitor(
            settings, admission, budget, robots_cache, downloader, prober, buffer, self._spawn, self._finished
        )
        self._records = HostRecords(settings, fetcher.politeness, robots_cache, history.quiet_since)
        self._scheduler = Scheduler(
            store, self._tasks, self._records, visitor, fetcher.wait_for_address, history.resumed_at
        )
        self._monitor = Monitor(store, self._scheduler, fetcher, self._disk)

    async def run(self) -> Activity:
        """Crawls until there is nothing more to do, or `stop` is called."""
        async with self._tasks:
            self._regulate()
            self._tasks.create_task(self._keep_regulating())
            grown: set[int] = set()
            began = clock.now()
            while not (self._stopping or self._limit_reached()):
                await self._scheduler.refill(grown)
                if self._quota:
                    await self._quota.settle(self._budget, self._records.sites, bool(self._scheduler.busy_hosts))
                if self._scheduler.is_finished and not self._buffer:
                    break
                await self._monitor.count_parked()
                await self._removed.answer()
                await self._until_commit_is_due(last_cost=clock.now() - began)
                began = clock.now()
                grown = await self._commit()
            interrupted = self._stopping and not self._scheduler.is_finished
            await self._wind_down()
        if interrupted:
            return Activity(State.STOPPED, RESUME_NOTE, parked=self._monitor.parked)
        return Activity(State.FINISHED, self._limit_reached(), parked=self._monitor.parked)

    @property
    def database_outage(self) -> str:
        """While there is one, `stop` cannot commit. Cancelling `run` is safe at any moment."""
        return self._store.outage

    def stop(self) -> None:
        self._stopping = True
        self._regulate()

    def activity(self) -> Activity:
        return self._monitor.activity(State.STOPPING if self._stopping else State.RUNNING)

    @property
    def _words_wanted(self) -> float:
        return (self._settings.max_words or math.inf) - self._store.count(Count.WORDS)

    @property
    def _pages_wanted(self) -> float:
        return (self._settings.max_pages or math.inf) - self._store.count(Count.VISITED)

    def _limit_reached(self) -> str:
        return self._settings.limit_reached(self._store.state.counters)

    @property
    def _buffer_is_full(self) -> bool:
        return self._buffer.fill >= 1 or self._buffer.words >= self._words_wanted

    @property
    def _buffer_overflows(self) -> bool:
        """A second batch may gather while a slow commit runs."""
        return self._buffer.fill >= 2 or self._buffer.words >= self._words_wanted

    async def _until_commit_is_due(self, last_cost: float) -> None:
        """Each second, or sooner if the backlog is full, or hosts need links while the workers have time."""
        began = clock.now()
        while not (self._stopping or self._buffer_is_full) and (waited := clock.now() - began) < _COMMIT_SECONDS:
            await asyncio.sleep(_TICK_SECONDS if self._workers.runs_short else _SLOW_TICK_SECONDS)
            await self._removed.answer()
            if self._buffer.is_urgent and waited > _REST_AFTER_COMMIT * last_cost:
                return
            if self._workers.runs_short and (self._buffer or self._scheduler.ran_dry):
                all_idle = not self._scheduler.busy_hosts and not self._workers.pending
                if all_idle or (self._scheduler.ran_dry and waited > _REST_AFTER_COMMIT * last_cost):
                    return

    async def _commit(self) -> set[int]:
        """Returns the ids of the hosts whose queue got links."""
        grown, requeues = await self._commit_batch()
        for _ in range(math.ceil(self._buffer.fill) if requeues else 0):  # refusals that were made meanwhile
            more_grown, more_requeues = await self._commit_batch()
            grown, requeues = grown | more_grown, requeues | more_requeues
        for case in requeues:
            for host in await self._store.hosts_under(case.host) if case.with_hosts_under_it else [case.host]:
                grown |= await self._store.queue_again(
                    [case.outcome], host, lambda status: not shape_of_trap(status.url)
                )
        return grown

    async def _commit_batch(self) -> tuple[set[int], set[Requeue]]:
        if not self._buffer:
            return set(), set()
        hosts = self._scheduler.hosts
        batch = self._buffer.take_batch(self._words_wanted)
        retractions = self._buffer.take_retractions()
        kept = filter(None, map(hosts.get, self._buffer.take_checkpoints()))
        checkpoints, yield_scores = list(map(self._records.checkpoint, kept)), self._records.yield_scores(hosts, batch)
        # Until a retraction is committed, its host's last checkpoint is what knows of those URLs.
        committed = await self._store.commit(
            replace(batch, yield_scores=yield_scores, checkpoints=() if retractions else checkpoints)
        )
        grown = committed.grown | await self._retract(retractions, checkpoints) if retractions else committed.grown
        self._disk.wrote(sum(visit.size for visit in committed.visits))
        self._regulate()
        if batch.visits:
            log.info("\n".join(map(_log_line, committed.visits)))
        return grown, self._records.learn(hosts, batch, committed)

    async def _retract(self, retractions: Sequence[Retraction], checkpoints: Sequence[ReleasedHost]) -> set[int]:
        urls = [found for retraction in retractions for found in retraction.urls]
        committed = await self._store.commit(Batch(discoveries=urls, checkpoints=checkpoints))
        for retraction in retractions:
            host = self._scheduler.hosts[retraction.host_id]
            host.uncommitted -= 1
            self._scheduler.begin_rechecks(host, [found.url for found in retraction.urls])
        return committed.grown

    async def _wind_down(self) -> None:
        """Lets open requests end, so that few pages are fetched twice, and commits them."""
        self.stop()
        deadline = clock.now() + _GRACE_SECONDS
        while (self._fetcher.open_requests or self._parsing) and clock.now() < deadline:
            await asyncio.sleep(_TICK_SECONDS)
        await self._scheduler.stop()
        for task in self._parsing:
            task.cancel()
        self._scheduler.commit_plain_pages()
        while self._buffer and self._words_wanted > 0:  # pages past MaxWords stay queued
            await self._commit()
        await self._scheduler.release_all()
        await self._monitor.count_at_end()

    def _regulate(self) -> None:
        """Lets requests start only while the later stages keep up."""
        is_held = (
            self._stopping
            or self._workers.pending_bytes >= _UNPARSED_BYTES
            or self._buffer_overflows
            or self._disk.spare_bytes <= 0
        )
        self._fetcher.politeness.requests.resize(0 if is_held else self._window.places(len(self._parsing)))

    async def _keep_regulating(self) -> None:
        while not self._stopping:
            began = clock.now()
            await asyncio.sleep(_SLOW_TICK_SECONDS)
            self._window.adapt(
                self._workers.pending, bool(self._fetcher.politeness.requests.waiting), clock.now() - began
            )
            self._regulate()

    def _spawn(self, parsing: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = self._tasks.create_task(parsing)
        self._parsing.add(task)
        task.add_done_callback(self._parsing.discard)
        self._regulate()
        return task

    def _finished(self, visit: Visit) -> None:
        self._buffer.add(visit)
        self._monitor.pages += visit.counts_as_visited
        if self._buffer_overflows:  # places that come free are handed out in batches, which costs less CPU
            self._regulate()


@asynccontextmanager
async def open_engine(
    settings: Settings,
    scope: Scope,
    store: Store,
    workers: WorkerPool[Download, PageResult],
    history: History,
    quota: "NodeQuota | None" = None,
) -> AsyncIterator[Engine]:
    admission = Admission(settings, scope, await store.blocked_names())
    leases = quota.leases if quota else None
    async with (
        open_fetcher(
            settings.fetch_settings, scope.start_sites, admission.blocked, leases, workers=workers.size
        ) as fetcher,
        _open_renderer(settings, scope, fetcher) as renderer,
    ):
        with closing(Client(fetcher)) as client:
            yield Engine(admission, store, client, workers, history, quota, renderer)


def _open_renderer(
    settings: Settings, scope: Scope, fetcher: Fetcher
) -> "AbstractAsyncContextManager[Renderer | None]":
    if not settings.render:
        return nullcontext()
    from corpusmith.fetch.rendering.renderer import open_renderer

    return open_renderer(settings, scope, fetcher)


def _log_line(visit: Visit) -> str:
    detail = f" ({' '.join(visit.detail.split())})" if visit.detail else ""
    return f"{'will retry: ' if visit.retry_at else ''}{visit.outcome} {visit.link.url}{detail}"
