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

from corpusmith.corpus_io.store import Store
from corpusmith.corpus_io.work import Batch, ReleasedHost, Visit
from corpusmith.crawler import clock
from corpusmith.crawler.admission import Admission
from corpusmith.crawler.backlog import Backlog, Retraction
from corpusmith.crawler.client import Client
from corpusmith.crawler.cookie_chains import CookieChains
from corpusmith.crawler.disk import Disk
from corpusmith.crawler.downloader import Downloader
from corpusmith.crawler.gate import Gate
from corpusmith.crawler.history import History
from corpusmith.crawler.hosts.doorkeeper import Doorkeeper
from corpusmith.crawler.hosts.host_records import HostRecords, Misjudged
from corpusmith.crawler.hosts.traps import shape_of_trap
from corpusmith.crawler.judging.policy import Judgement
from corpusmith.crawler.judging.workers import WorkerPool
from corpusmith.crawler.net.fetcher import Fetcher
from corpusmith.crawler.net.network import open_fetcher
from corpusmith.crawler.page.download import Download
from corpusmith.crawler.prober import Prober
from corpusmith.crawler.removed_urls import RemovedUrls
from corpusmith.crawler.reports.activity import RESUME_NOTE, Activity, State
from corpusmith.crawler.reports.monitor import Monitor
from corpusmith.crawler.rules.scope import Scope
from corpusmith.crawler.rules.settings import Settings
from corpusmith.crawler.scheduler import Scheduler
from corpusmith.crawler.visitor import Visitor
from corpusmith.crawler.window import RequestWindow

if TYPE_CHECKING:
    from corpusmith.crawler.cluster.share import Share
    from corpusmith.crawler.rendering.renderer import Renderer

log = logging.getLogger(__name__)

_COMMIT_SECONDS = 1.0
_TICK_SECONDS, _SLOW_TICK_SECONDS = 0.005, 0.02
# Early commits may take a quarter of the time at most.
_REST_AFTER_COMMIT = 3
_GRACE_SECONDS = 3.0
# With more than this waiting for the workers, no new request starts.
_UNPARSED_BYTES = 32_000_000


class Crawl:
    def __init__(
        self,
        admission: Admission,
        store: Store,
        client: Client,
        workers: WorkerPool[Download, Judgement],
        history: History,
        share: "Share | None",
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
        self._backlog = backlog = Backlog(settings.max_depth, scope)
        doorkeeper = Doorkeeper(fetcher, backlog, scope, settings.delay, history.resumed_at)
        self._share = share
        self._budget = budget = Gate(0 if share and settings.max_pages else self._pages_wanted)
        self._removed = RemovedUrls(store)
        chains = CookieChains(client, scope, self._removed, settings.reads_documents)
        downloader = Downloader(settings, scope, chains, workers, backlog, renderer)
        prober = Prober(downloader, doorkeeper, scope)
        visitor = Visitor(
            settings, admission, budget, doorkeeper, downloader, prober, backlog, self._spawn, self._finished
        )
        self._records = HostRecords(settings, fetcher.politeness, doorkeeper, history.quiet_since)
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
                if self._share:
                    await self._share.settle(self._budget, self._records.sites, bool(self._scheduler.busy_hosts))
                if self._scheduler.is_finished and not self._backlog:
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
        return (self._settings.max_words or math.inf) - self._store.count("words")

    @property
    def _pages_wanted(self) -> float:
        return (self._settings.max_pages or math.inf) - self._store.count("visited")

    def _limit_reached(self) -> str:
        return self._settings.limit_reached(self._store.state.counters)

    @property
    def _backlog_is_full(self) -> bool:
        return self._backlog.fill >= 1 or self._backlog.words >= self._words_wanted

    @property
    def _backlog_overflows(self) -> bool:
        """A second batch may gather while a slow commit runs."""
        return self._backlog.fill >= 2 or self._backlog.words >= self._words_wanted

    async def _until_commit_is_due(self, last_cost: float) -> None:
        """Each second, or sooner if the backlog is full, or hosts need links while the workers have time."""
        began = clock.now()
        while not (self._stopping or self._backlog_is_full) and (waited := clock.now() - began) < _COMMIT_SECONDS:
            await asyncio.sleep(_TICK_SECONDS if self._workers.runs_short else _SLOW_TICK_SECONDS)
            await self._removed.answer()
            if self._backlog.is_urgent and waited > _REST_AFTER_COMMIT * last_cost:
                return
            if self._workers.runs_short and (self._backlog or self._scheduler.ran_dry):
                all_idle = not self._scheduler.busy_hosts and not self._workers.pending
                if all_idle or (self._scheduler.ran_dry and waited > _REST_AFTER_COMMIT * last_cost):
                    return

    async def _commit(self) -> set[int]:
        """Returns the ids of the hosts whose queue got links."""
        grown, misjudged = await self._commit_batch()
        for _ in range(math.ceil(self._backlog.fill) if misjudged else 0):  # refusals that were made meanwhile
            more_grown, more_misjudged = await self._commit_batch()
            grown, misjudged = grown | more_grown, misjudged | more_misjudged
        for case in misjudged:
            for host in await self._store.hosts_under(case.host) if case.with_hosts_under_it else [case.host]:
                grown |= await self._store.queue_again([case.outcome], host, lambda fate: not shape_of_trap(fate.url))
        return grown

    async def _commit_batch(self) -> tuple[set[int], set[Misjudged]]:
        if not self._backlog:
            return set(), set()
        hosts = self._scheduler.hosts
        batch = self._backlog.take_batch(self._words_wanted)
        retractions = self._backlog.take_retractions()
        kept = filter(None, map(hosts.get, self._backlog.take_checkpoints()))
        checkpoints, debts = list(map(self._records.checkpoint, kept)), self._records.debts(hosts, batch)
        # Until a retraction is committed, its host's last checkpoint is what knows of those URLs.
        receipt = await self._store.commit(replace(batch, debts=debts, checkpoints=() if retractions else checkpoints))
        grown = receipt.grown | await self._retract(retractions, checkpoints) if retractions else receipt.grown
        self._disk.wrote(sum(visit.size for visit in receipt.visits))
        self._regulate()
        if batch.visits:
            log.info("\n".join(map(_log_line, receipt.visits)))
        return grown, self._records.learn(hosts, batch, receipt)

    async def _retract(self, retractions: Sequence[Retraction], checkpoints: Sequence[ReleasedHost]) -> set[int]:
        urls = [found for retraction in retractions for found in retraction.urls]
        receipt = await self._store.commit(Batch(discoveries=urls, checkpoints=checkpoints))
        for retraction in retractions:
            host = self._scheduler.hosts[retraction.host_id]
            host.uncommitted -= 1
            self._scheduler.begin_rechecks(host, [found.url for found in retraction.urls])
        return receipt.grown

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
        while self._backlog and self._words_wanted > 0:  # pages past MaxWords stay queued
            await self._commit()
        await self._scheduler.release_all()
        await self._monitor.count_at_end()

    def _regulate(self) -> None:
        """Lets requests start only while the later stages keep up."""
        is_held = (
            self._stopping
            or self._workers.pending_bytes >= _UNPARSED_BYTES
            or self._backlog_overflows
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
        self._backlog.add(visit)
        self._monitor.pages += visit.counts_as_visited
        if self._backlog_overflows:  # places that come free are handed out in batches, which costs less CPU
            self._regulate()


@asynccontextmanager
async def open_crawl(
    settings: Settings,
    scope: Scope,
    store: Store,
    workers: WorkerPool[Download, Judgement],
    history: History,
    share: "Share | None" = None,
) -> AsyncIterator[Crawl]:
    admission = Admission(settings, scope, await store.blocked_names())
    leases = share.leases if share else None
    async with (
        open_fetcher(settings.manners, scope.start_sites, admission.blocked, leases, workers=workers.size) as fetcher,
        _open_renderer(settings, scope, fetcher) as renderer,
    ):
        with closing(Client(fetcher)) as client:
            yield Crawl(admission, store, client, workers, history, share, renderer)


def _open_renderer(
    settings: Settings, scope: Scope, fetcher: Fetcher
) -> "AbstractAsyncContextManager[Renderer | None]":
    if not settings.renderings:
        return nullcontext()
    from corpusmith.crawler.rendering.renderer import open_renderer

    return open_renderer(settings, scope, fetcher)


def _log_line(visit: Visit) -> str:
    detail = f" ({' '.join(visit.detail.split())})" if visit.detail else ""
    return f"{'will retry: ' if visit.retry_at else ''}{visit.outcome} {visit.link.url}{detail}"
