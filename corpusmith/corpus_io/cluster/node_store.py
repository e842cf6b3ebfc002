"""The store of one life of a node. Each of its transactions checks that the node has not been ended."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

from corpusmith.core.counters import Count
from corpusmith.core.exchanges import Exchange
from corpusmith.core.records import Document, Series
from corpusmith.core.visits import Batch, ClaimedHost, CommitResult, ReleasedHost
from corpusmith.corpus_io.cluster import membership
from corpusmith.corpus_io.cluster.heartbeat import EndedError, Heartbeat
from corpusmith.corpus_io.database.base import Database, MySQLLogin
from corpusmith.corpus_io.database.mysql import MySQL
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.writer import CorpusWriter
from corpusmith.corpus_io.state import hosts, sessions
from corpusmith.corpus_io.state.duplicates import Deduplicate, Deduplicated
from corpusmith.corpus_io.state.erasure import Amendment
from corpusmith.corpus_io.state.hosts import Unclaimed
from corpusmith.corpus_io.state.store import Store

_TOLERATED_SHARE = 1.2
# For the difference between the nodes' clocks.
_HANDOVER_SECONDS = 0.25
_Result = TypeVar("_Result")


class _OvertakenError(Exception):
    """Another node has committed a copy of a page since the batch was deduplicated."""


class NodeStore(Store):
    """A store that writes beside other nodes: to files and for hosts that it has leased, under the session's lock."""

    def __init__(
        self, folder: CorpusFolder, database: Database, state: Manifest, file_size: int, heartbeat: Heartbeat
    ) -> None:
        super().__init__(folder, database, Manifest(counters=state.counters), CorpusWriter(folder, {}, file_size))
        self.surplus_hosts = 0
        """How many of this node's hosts should go to others, as of the last `exchange_hosts`."""
        self._compact_at = math.inf  # other nodes append to the files meanwhile
        self._heartbeat, self._epoch = heartbeat, heartbeat.epoch
        self._last_numbers = {
            series: series.number_of((series.among(state.lengths) or [""])[-1]) or 0 for series in Series
        }
        self._visited = self._being_visited = 0

    async def commit(self, batch: Batch, amendments: Sequence[Amendment] = ()) -> CommitResult:
        """Files are written outside the cluster's lock, and written again in the rare case that this was in vain."""
        while True:
            self._writer.set_savepoint()
            try:
                committed = await super().commit(batch, amendments)
            except _OvertakenError:
                await self._retrying(lambda: self._database.run("ROLLBACK"))
                await asyncio.to_thread(self._writer.roll_back)
            else:
                self._visited += _visited_in(batch)
                return committed

    async def allowance(self, max_pages: int, kept: int, wanted: int) -> int:
        """How many pages this node may fetch in its life: `kept`, and up to `wanted` if others leave that."""

        async def grant() -> int:
            [(promised, nodes)] = await self._database.run(
                "SELECT COALESCE(SUM(Allowance - Visited), 0), COUNT(*) + 1 FROM CrawlNode "
                f"WHERE NOT IsEnded AND Epoch <> {self._epoch:d}"
            )
            free = max_pages - self.count(Count.VISITED) - int(promised) - (kept - self._visited)
            granted = kept + max(min(wanted - kept, math.ceil(free / nodes)), 0)
            await self._database.run("UPDATE CrawlNode SET Allowance = ? WHERE Epoch = ?", [granted, self._epoch])
            return int(granted)

        return await self._transact(grant)

    async def exchange_hosts(
        self, released: Sequence[ReleasedHost], room: int, now: float
    ) -> tuple[list[ClaimedHost], Unclaimed]:
        later = [replace(host, next_allowed=host.next_allowed + _HANDOVER_SECONDS) for host in released]
        return await super().exchange_hosts(later, room, now)

    async def site_pages(self, sites: Iterable[str]) -> dict[str, int]:
        return await self._retrying(partial(hosts.site_pages, self._database, list(sites)))

    async def _write(self, documents: Sequence[Document], exchanges: Sequence[Exchange]) -> dict[str, int]:
        for series, count in self._writer.files_needed(documents, exchanges).items():
            self._writer.give_numbers(series, await self._transact(partial(self._lease_numbers, series, count)))
        await self._heartbeat.until_valid()
        return await super()._write(documents, exchanges)

    async def _lease_numbers(self, series: Series, count: int) -> range:
        [(last,)] = await self._database.run("SELECT MAX(Number) FROM FileLease WHERE Series = ?", [series.value])
        first = max(last or 0, self._last_numbers[series]) + 1
        numbers = range(first, first + count)
        await self._database.insert(
            "FileLease", "Series, Number, Epoch", ((series.value, n, self._epoch) for n in numbers)
        )
        return numbers

    async def _confirmed(self, deduplicated: Deduplicated, deduplicate: Deduplicate, batch: Batch) -> Deduplicated:
        if deduplicated.pages_before != self.count(Count.PAGES):
            current = await deduplicate(self.count(Count.PAGES))
            if current.documents != deduplicated.documents:
                raise _OvertakenError
            deduplicated = current
        self._being_visited = _visited_in(batch)
        return deduplicated

    async def _claim(self, released: Sequence[ReleasedHost], room: int) -> tuple[list[ClaimedHost], Unclaimed]:
        """No more than this node's share of the hosts that have work."""
        database = self._database
        ids = await hosts.ids_of(database, (host.name for host in released))
        await database.run_for_all("DELETE FROM HostLease WHERE DomainID IN ({})", ids.values())
        [(nodes,)] = await database.run("SELECT COUNT(*) FROM CrawlNode WHERE NOT IsEnded")
        [(held,)] = await database.run("SELECT COUNT(*) FROM HostLease WHERE Epoch = ?", [self._epoch])
        share = math.ceil(await hosts.count_in(database, "active ready", nodes * (held + room)) / nodes)
        claimed, unclaimed = await hosts.claim(database, max(min(room, share - held), 0))
        await database.insert("HostLease", "DomainID, Epoch", ((host.id, self._epoch) for host in claimed))
        self.surplus_hosts = held - share if held > _TOLERATED_SHARE * share + 1 else 0
        self.quiet_since = await sessions.last_lease_end(database)
        return claimed, unclaimed

    async def _announce(self) -> None:
        """The coordinator writes the manifest, which a node that wakes late would set back."""

    async def _sequenced(self, work: Callable[[], Awaitable[_Result]]) -> _Result:
        await membership.lock_session(self._database)
        self.state = Manifest(counters=await sessions.read_counters(self._database))
        await self._recorded_sequence(lock="")
        self._being_visited = 0
        result = await work()
        # Last, as this holds up the renewal of the lease.
        await self._database.run(
            "UPDATE CrawlNode SET Sequence = ?, Visited = ? WHERE Epoch = ?",
            [self._sequence + 1, self._visited + self._being_visited, self._epoch],
        )
        await self._recorded_sequence()
        return result

    async def _recorded_sequence(self, lock: str = "FOR UPDATE") -> int:
        rows = await self._database.run(
            f"SELECT Sequence FROM CrawlNode WHERE Epoch = ? AND NOT IsEnded {lock}", [self._epoch]
        )
        if not rows:
            raise EndedError
        return int(rows[0][0])


def _visited_in(batch: Batch) -> int:
    return sum(visit.counts_as_visited for visit in batch.visits)


@asynccontextmanager
async def open_node_store(
    folder: CorpusFolder, login: MySQLLogin, file_size: int, heartbeat: Heartbeat
) -> AsyncIterator[NodeStore]:
    database = MySQL(login, heartbeat.epoch)
    try:
        await database.connect(exclusive=True)
        await sessions.require_bound(database, folder)
        yield NodeStore(folder, database, await sessions.committed_state(database), file_size, heartbeat)
    finally:
        await database.close()
