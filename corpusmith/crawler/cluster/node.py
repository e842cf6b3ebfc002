"""One life of a node: the usual engine, beside a task that keeps its leases."""

import asyncio
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from corpusmith.core import clock
from corpusmith.core.concurrency import PrioritySemaphore
from corpusmith.core.errors import first_error
from corpusmith.corpus_io.cluster.heartbeat import EndedError, Heartbeat
from corpusmith.corpus_io.cluster.node_store import NodeStore, open_node_store
from corpusmith.corpus_io.database.base import DatabaseAwayError, MySQLLogin
from corpusmith.corpus_io.files.folder import CorpusFolder, to_json
from corpusmith.crawler.cluster.address_leases import AddressLeases
from corpusmith.crawler.engine.loop import Engine, open_engine
from corpusmith.crawler.frontier.host import Site
from corpusmith.crawler.frontier.scheduler import Peers
from corpusmith.crawler.pipeline.page_workers import PageWorkers
from corpusmith.crawler.reports.activity import Activity, History, State
from corpusmith.crawler.seeding import saved_start_sites
from corpusmith.settings.model import Settings

log = logging.getLogger(__name__)

_BEAT_SECONDS, _EXCHANGE_SECONDS, _GATHER_SECONDS = 0.5, 0.2, 0.02
_STUCK_SECONDS = 180
_SPARE_PAGES = 200


@dataclass(frozen=True, slots=True)
class Assignment:
    """All that the coordinator sends a node for one life. `epoch` numbers that life."""

    epoch: int
    folder: CorpusFolder
    settings: Settings
    login: MySQLLogin
    """The coordinator's, whose environment may hold the password."""
    history: History
    proxies: Mapping[str, str]
    """The coordinator's too, by scheme."""


class NodePeers(Peers):
    """The other nodes, as one node's engine sees them: they share its queue, its addresses and its limits."""

    share_queue = True

    def __init__(self, settings: Settings, store: NodeStore, leases: AddressLeases) -> None:
        self._settings, self._store, self.addresses = settings, store, leases
        self._taken_before = 0
        self._shared_at = clock.now()

    @property
    def is_stuck(self) -> bool:
        """Whether the engine hangs, on a disk or a connection. Such a node lets its lease run out."""
        return clock.now() - self._shared_at > _STUCK_SECONDS

    @property
    def surplus_hosts(self) -> int:
        return self._store.surplus_hosts

    def first_page_budget(self, pages_left: float) -> float:
        return 0 if self._settings.max_pages else pages_left

    async def share_limits(self, page_budget: PrioritySemaphore, sites: Mapping[str, Site], is_busy: bool) -> None:
        self._shared_at = clock.now()
        if max_pages := self._settings.max_pages:
            await self._share_budget(page_budget, max_pages, is_busy)
        if self._settings.max_pages_per_site:
            for name, pages in (await self._store.site_pages(sites)).items():
                if site := sites.get(name):
                    site.pages = max(site.pages, pages)

    async def _share_budget(self, budget: PrioritySemaphore, max_pages: int, is_busy: bool) -> None:
        """The node keeps what it will soon use, so that one with slow hosts does not sit on the last pages."""
        demand = budget.waiting + 2 * max(budget.taken - self._taken_before, 0)
        self._taken_before = budget.taken
        kept = min(int(budget.capacity), budget.taken + demand)
        budget.resize(kept)
        wanted = budget.taken + demand + (_SPARE_PAGES if is_busy else 0)
        budget.resize(await self._store.allowance(max_pages, kept, wanted))


class Node:
    """Crawls by its assignment, and renews its lease on the heartbeat's connection meanwhile."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._heartbeat = Heartbeat(assignment.login, assignment.epoch)
        self._leases = AddressLeases(self._heartbeat, assignment.settings.delay)
        self._engine: Engine | None = None
        self._peers: NodePeers | None = None

    async def live(self) -> Exception | None:
        """Until it is asked to stop or has been ended. Returns a failure that another life would meet too."""
        os.environ.update({f"{scheme}_proxy": proxy for scheme, proxy in self._assignment.proxies.items()})
        try:
            await self._heartbeat.server_time()  # connecting takes a while, which would set the clock late
            clock.set_to(await self._heartbeat.server_time())
            async with asyncio.TaskGroup() as tasks:
                keeper = tasks.create_task(self._keep_leases())
                await self._run_engine()
                keeper.cancel()
        except Exception as group:
            error = first_error(group)
            # After a takeover its files may be gone too.
            if not (isinstance(error, EndedError | DatabaseAwayError) or self._heartbeat.has_lapsed):
                log.info("This node failed.", exc_info=error)
                return error if isinstance(error, Exception) else group
            log.info("Epoch %d has lost its lease, and drops what it had not committed.", self._assignment.epoch)
        finally:
            await self._heartbeat.close()
        return None

    async def _run_engine(self) -> None:
        folder, settings = self._assignment.folder, self._assignment.settings
        scope = settings.scope(saved_start_sites(folder))
        async with (
            PageWorkers(settings, scope).running() as workers,
            open_node_store(folder, self._assignment.login, settings.file_size, self._heartbeat) as store,
        ):
            peers = self._peers = NodePeers(settings, store, self._leases)
            async with open_engine(settings, scope, store, workers, self._assignment.history, peers) as self._engine:
                await self._engine.run()

    async def _keep_leases(self) -> None:
        beat_at = 0.0
        while True:
            with suppress(DatabaseAwayError):
                if clock.now() >= beat_at and not (self._peers and self._peers.is_stuck):
                    beat_at = clock.now() + _BEAT_SECONDS
                    activity = self._engine.activity() if self._engine else Activity(State.STARTING)
                    if await self._heartbeat.renew(to_json(activity).decode()) and self._engine:
                        self._engine.stop()
                elif self._peers and self._peers.is_stuck and self._heartbeat.has_lapsed:
                    raise EndedError
                await self._leases.exchange()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._leases.are_wanted.wait(), _EXCHANGE_SECONDS)
            await asyncio.sleep(_GATHER_SECONDS)
