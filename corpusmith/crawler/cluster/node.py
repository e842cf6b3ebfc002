"""One life of a node: the usual engine, beside a task that keeps its leases."""

import asyncio
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from corpusmith.corpus_io.cluster.node_store import open_node_store
from corpusmith.corpus_io.cluster.pulse import EndedError, Pulse
from corpusmith.corpus_io.database.base import DatabaseAwayError, MySQLLogin
from corpusmith.corpus_io.errors import first_error
from corpusmith.corpus_io.folder import CorpusFolder, to_json
from corpusmith.crawler import clock
from corpusmith.crawler.cluster.share import Share
from corpusmith.crawler.engine import Crawl, open_crawl
from corpusmith.crawler.history import History
from corpusmith.crawler.net.leases import AddressLeases
from corpusmith.crawler.reports.activity import Activity, State
from corpusmith.crawler.rules.settings import Settings
from corpusmith.crawler.seeding import saved_start_sites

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
        self._pulse = Pulse(assignment.login, assignment.epoch)
        self._leases = AddressLeases(self._pulse, assignment.settings.delay)
        self._crawl: Crawl | None = None
        self._share: Share | None = None

    async def live(self) -> Exception | None:
        """Until it is asked to stop or has been ended. Returns a failure that another life would meet too."""
        os.environ.update({f"{scheme}_proxy": proxy for scheme, proxy in self._assignment.proxies.items()})
        try:
            await self._pulse.server_time()  # connecting takes a while, which would set the clock late
            clock.set_to(await self._pulse.server_time())
            async with asyncio.TaskGroup() as tasks:
                keeper = tasks.create_task(self._keep_leases())
                await self._run_engine()
                keeper.cancel()
        except Exception as group:
            error = first_error(group)
            # After a takeover its files may be gone too.
            if not (isinstance(error, EndedError | DatabaseAwayError) or self._pulse.has_lapsed):
                log.info("This node failed.", exc_info=error)
                return error if isinstance(error, Exception) else group
            log.info("Epoch %d has lost its lease, and drops what it had not committed.", self._assignment.epoch)
        finally:
            await self._pulse.close()
        return None

    async def _run_engine(self) -> None:
        folder, settings = self._assignment.folder, self._assignment.settings
        scope = settings.scope(saved_start_sites(folder))
        async with (
            settings.policy(scope).workers(settings.workers).running() as workers,
            open_node_store(folder, self._assignment.login, settings.file_size, self._pulse) as store,
        ):
            share = self._share = Share(settings, store, self._leases)
            async with open_crawl(settings, scope, store, workers, self._assignment.history, share) as self._crawl:
                await self._crawl.run()

    async def _keep_leases(self) -> None:
        beat_at = 0.0
        while True:
            with suppress(DatabaseAwayError):
                if clock.now() >= beat_at and not (self._share and self._share.is_stuck):
                    beat_at = clock.now() + _BEAT_SECONDS
                    activity = self._crawl.activity() if self._crawl else Activity(State.STARTING)
                    if await self._pulse.renew(to_json(activity).decode()) and self._crawl:
                        self._crawl.stop()
                elif self._share and self._share.is_stuck and self._pulse.has_lapsed:
                    raise EndedError
                await self._leases.exchange()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._leases.are_wanted.wait(), _EXCHANGE_SECONDS)
            await asyncio.sleep(_GATHER_SECONDS)
