"""One life of a node: the usual engine, beside a task that keeps its leases."""

import asyncio
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from corpusmith.core import clock
from corpusmith.core.errors import first_error
from corpusmith.corpus_io.cluster.heartbeat import EndedError, Heartbeat
from corpusmith.corpus_io.cluster.node_store import open_node_store
from corpusmith.corpus_io.database.base import DatabaseAwayError, MySQLLogin
from corpusmith.corpus_io.files.folder import CorpusFolder, to_json
from corpusmith.crawler.cluster.quota import NodeQuota
from corpusmith.crawler.engine.loop import Engine, open_engine
from corpusmith.crawler.pipeline.page_workers import PageWorkers
from corpusmith.crawler.reports.activity import Activity, History, State
from corpusmith.crawler.seeding import saved_start_sites
from corpusmith.fetch.leases import AddressLeases
from corpusmith.settings.model import Settings

log = logging.getLogger(__name__)

_BEAT_SECONDS, _EXCHANGE_SECONDS, _GATHER_SECONDS = 0.5, 0.2, 0.02


@dataclass(frozen=True, slots=True)
class Assignment:
    epoch: int
    folder: CorpusFolder
    settings: Settings
    login: MySQLLogin
    """The coordinator's, whose environment may hold the password."""
    history: History
    proxies: Mapping[str, str]
    """The coordinator's too, by scheme."""


class Node:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._heartbeat = Heartbeat(assignment.login, assignment.epoch)
        self._leases = AddressLeases(self._heartbeat, assignment.settings.delay)
        self._crawl: Engine | None = None
        self._quota: NodeQuota | None = None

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
            quota = self._quota = NodeQuota(settings, store, self._leases)
            async with open_engine(settings, scope, store, workers, self._assignment.history, quota) as self._crawl:
                await self._crawl.run()

    async def _keep_leases(self) -> None:
        beat_at = 0.0
        while True:
            with suppress(DatabaseAwayError):
                if clock.now() >= beat_at and not (self._quota and self._quota.is_stuck):
                    beat_at = clock.now() + _BEAT_SECONDS
                    activity = self._crawl.activity() if self._crawl else Activity(State.STARTING)
                    if await self._heartbeat.renew(to_json(activity).decode()) and self._crawl:
                        self._crawl.stop()
                elif self._quota and self._quota.is_stuck and self._heartbeat.has_lapsed:
                    raise EndedError
                await self._leases.exchange()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._leases.are_wanted.wait(), _EXCHANGE_SECONDS)
            await asyncio.sleep(_GATHER_SECONDS)
