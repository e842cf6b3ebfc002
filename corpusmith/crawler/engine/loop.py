"""One run of a crawl: hosts fetch and workers parse on their own, while this loop commits and refills.

    queue (SQL) -> scheduler -> visitor: rules, fetcher, workers -> recorder -> commit buffer -> commit -> queue

visitor.py has the life of one URL.
"""

import asyncio
import logging
import math
from collections.abc import AsyncIterator, Coroutine, Sequence, Set
from contextlib import AsyncExitStack, asynccontextmanager, closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from corpusmith.core import clock
from corpusmith.core.concurrency import PrioritySemaphore
from corpusmith.core.counters import Count
from corpusmith.core.visits import Batch, ReleasedHost, Visit
from corpusmith.corpus_io.state.store import Store
from corpusmith.crawler.engine.admission import Admission
from corpusmith.crawler.engine.backpressure import Disk, RequestLimit
from corpusmith.crawler.engine.cookie_chains import CookieChains
from corpusmith.crawler.engine.downloader import Downloader
from corpusmith.crawler.engine.monitor import Monitor
from corpusmith.crawler.engine.prober import Prober
from corpusmith.crawler.engine.recorder import Recorder
from corpusmith.crawler.engine.visitor import Visitor
from corpusmith.crawler.frontier.commit_buffer import CommitBuffer, Retraction
from corpusmith.crawler.frontier.host import Requeue
from corpusmith.crawler.frontier.host_records import HostRecords
from corpusmith.crawler.frontier.host_robots import RobotsPolicy
from corpusmith.crawler.frontier.scheduler import Peers, Scheduler
from corpusmith.crawler.frontier.traps import shape_of_trap
from corpusmith.crawler.pipeline.page_workers import PageWorkers
from corpusmith.crawler.reports.activity import RESUME_NOTE, Activity, History, State
from corpusmith.fetch.client import Client
from corpusmith.fetch.fetcher import open_fetcher
from corpusmith.settings.model import Settings
from corpusmith.settings.scope import Scope

if TYPE_CHECKING:
    from corpusmith.fetch.rendering.renderer import Renderer

log = logging.getLogger(__name__)

_COMMIT_SECONDS = 1.0
_TICK_SECONDS, _SLOW_TICK_SECONDS = 0.005, 0.02
# Early commits may take a quarter of the time at most.
_REST_AFTER_COMMIT = 3
_GRACE_SECONDS = 3.0
# A second batch may gather while a slow commit runs.
_MOST_BATCHES = 2
# With more than this waiting for the workers, no new request starts.
_UNPARSED_BYTES = 32_000_000


class Engine:
    """Runs a crawl on an open store, until the queue is empty, a limit is reached, or `stop` is called."""

    def __init__(
        self,
        settings: Settings,
        scope: Scope,
        blocked: Set[str],
        store: Store,
        client: Client,
        workers: PageWorkers,
        history: History,
        peers: Peers,
        renderer: "Renderer | None",
    ) -> None:
        fetcher = client.fetcher
        self._settings, self._store, self._peers = settings, store, peers
        self._fetcher, self._workers = fetcher, workers
        self._disk = Disk(store.folder.path, settings.min_free_space)
        self._request_limit = RequestLimit(workers.size, fetcher.politeness.most_open)
        self._stopping = False
        self._tasks = asyncio.TaskGroup()
        self._parsing: set[asyncio.Task[None]] = set()
        self._buffer = buffer = CommitBuffer(settings.max_depth, scope)
        pages_left = (settings.max_pages or math.inf) - store.count(Count.VISITED)
        self._budget = budget = PrioritySemaphore(peers.first_page_budget(pages_left))
        self._admission = admission = Admission(settings.max_depth, scope, blocked, store, fetcher.politeness)
        robots = RobotsPolicy(settings, client.robots, buffer, scope, history.resumed_at)
        chains = CookieChains(client, scope, admission, settings.documents)
        downloader = Downloader(settings.documents, scope, chains, workers, buffer, renderer)
        prober_for = partial(Prober, admission, robots, downloader, scope)
        self._recorder = recorder = Recorder(settings.delay, budget, prober_for, buffer, self._on_buffered)
        visitor = Visitor(settings, admission, robots, budget, downloader, recorder, self._spawn)
        self._records = records = HostRecords(settings, fetcher.politeness, robots, history.quiet_since)
        self._scheduler = Scheduler(
            store, peers, self._tasks, records, visitor.visit, recorder, fetcher.wait_for_address, history.resumed_at
        )
        self._monitor = Monitor(store, self._scheduler, fetcher, self._disk)

    async def run(self) -> Activity:
        async with self._tasks:
            self._regulate()
            self._tasks.create_task(self._keep_regulating())
            grown: set[int] = set()
            began = clock.now()
            while not (self._stopping or self._limit_reached()):
                await self._scheduler.refill(grown)
                await self._peers.share_limits(self._budget, self._records.sites, bool(self._scheduler.busy))
                if self._scheduler.is_finished and not self._buffer:
                    break
                await self._monitor.count_parked()
                await self._admission.run_lookups()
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
        limit = self._settings.max_words
        return limit - self._store.count(Count.WORDS) if limit else math.inf

    def _limit_reached(self) -> str:
        return self._settings.limit_reached(self._store.state.counters)

    def _buffer_holds(self, batches: int) -> bool:
        """So many full batches, or all the words that MaxWords leaves."""
        return self._buffer.fill >= batches or self._buffer.words >= self._words_wanted

    async def _until_commit_is_due(self, last_cost: float) -> None:
        """Each second, or sooner if the buffer is full, or hosts need links while the workers have time."""
        began = clock.now()
        while not (self._stopping or self._buffer_holds(1)) and (waited := clock.now() - began) < _COMMIT_SECONDS:
            await asyncio.sleep(_TICK_SECONDS if self._workers.runs_short else _SLOW_TICK_SECONDS)
            await self._admission.run_lookups()
            if self._buffer.is_urgent and waited > _REST_AFTER_COMMIT * last_cost:
                return
            if self._workers.runs_short and (self._buffer or self._scheduler.ran_dry):
                all_idle = not self._scheduler.busy and not self._workers.pending
                if all_idle or (self._scheduler.ran_dry and waited > _REST_AFTER_COMMIT * last_cost):
                    return

    async def _commit(self) -> set[int]:
        """Returns the ids of the hosts whose queue got links."""
        grown, requeues = await self._commit_batch()
        for _ in range(math.ceil(self._buffer.fill) if requeues else 0):  # refusals that were made meanwhile
            more_grown, more_requeues = await self._commit_batch()
            grown, requeues = grown | more_grown, requeues | more_requeues
        for case in requeues:
            for host in await self._store.hosts_under(case.host) if case.with_subdomains else [case.host]:
                grown |= await self._store.queue_again(
                    [case.outcome], host, lambda status: not shape_of_trap(status.url)
                )
        return grown

    async def _commit_batch(self) -> tuple[set[int], set[Requeue]]:
        if not self._buffer:
            return set(), set()
        hosts = self._scheduler.hosts
        batch = self._buffer.take_batch(self._words_wanted)
        batch = self._records.with_host_state(batch, hosts, self._buffer.take_checkpoints())
        retractions = self._buffer.take_retractions()
        # Until a retraction is committed, only its host's earlier checkpoint knows of those URLs.
        committed = await self._store.commit(replace(batch, checkpoints=()) if retractions else batch)
        grown = committed.grown
        if retractions:
            grown |= await self._retract(retractions, batch.checkpoints)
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
            host.queue.count_commit()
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
        self._recorder.flush(self._scheduler.hosts.values())
        while self._buffer and self._words_wanted > 0:  # pages past MaxWords stay queued
            await self._commit()
        await self._scheduler.release_all()
        await self._monitor.count_at_end()

    def _regulate(self) -> None:
        """Lets requests start only while the later stages keep up."""
        is_held = (
            self._stopping
            or self._workers.pending_bytes >= _UNPARSED_BYTES
            or self._buffer_holds(_MOST_BATCHES)
            or self._disk.spare_bytes <= 0
        )
        self._fetcher.politeness.requests.resize(0 if is_held else self._request_limit.capacity(len(self._parsing)))

    async def _keep_regulating(self) -> None:
        while not self._stopping:
            began = clock.now()
            await asyncio.sleep(_SLOW_TICK_SECONDS)
            self._request_limit.adapt(
                self._workers.pending, bool(self._fetcher.politeness.requests.waiting), clock.now() - began
            )
            self._regulate()

    def _spawn(self, parsing: Coroutine[None, None, None]) -> asyncio.Task[None]:
        task = self._tasks.create_task(parsing)
        self._parsing.add(task)
        task.add_done_callback(self._parsing.discard)
        self._regulate()
        return task

    def _on_buffered(self, is_page: bool) -> None:
        if is_page:
            self._monitor.count_page()
        if self._buffer_holds(_MOST_BATCHES):  # otherwise the next tick will do, which costs less CPU
            self._regulate()


@asynccontextmanager
async def open_engine(
    settings: Settings,
    scope: Scope,
    store: Store,
    workers: PageWorkers,
    history: History,
    peers: Peers | None = None,
) -> AsyncIterator[Engine]:
    peers, blocked = peers or Peers(), await store.blocked_names()
    async with AsyncExitStack() as stack:
        fetcher = await stack.enter_async_context(
            open_fetcher(settings.fetch_settings, scope.start_sites, blocked, peers.addresses, workers=workers.size)
        )
        client, renderer = stack.enter_context(closing(Client(fetcher))), None
        if settings.render:
            from corpusmith.fetch.rendering.renderer import open_renderer

            renderer = await stack.enter_async_context(open_renderer(settings, scope, client))
        yield Engine(settings, scope, blocked, store, client, workers, history, peers, renderer)


def _log_line(visit: Visit) -> str:
    detail = f" ({' '.join(visit.detail.split())})" if visit.detail else ""
    return f"{'will retry: ' if visit.retry_at else ''}{visit.outcome} {visit.link.url}{detail}"
