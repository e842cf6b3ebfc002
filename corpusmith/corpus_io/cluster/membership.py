"""The coordinator's side: it gives each node an epoch, and takes over from one that is gone or silent.

Every transaction of a cluster first locks the one row of `CrawlSession`. So they run one after another, and the
storage logic is that of a single writer.
"""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from corpusmith.core.errors import CorpusmithError
from corpusmith.core.visits import Parked
from corpusmith.corpus_io.database.base import Database, DatabaseAwayError, Row, chunks
from corpusmith.corpus_io.database.connection import Reconnecting
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.writer import truncate_files_of_node
from corpusmith.corpus_io.state import hosts, sessions

LEASE_SECONDS = 15
NOW = "UNIX_TIMESTAMP(NOW(6))"


@dataclass(frozen=True, slots=True)
class Member:
    """A node that has not been ended, with its last report as JSON."""

    epoch: int
    name: str
    is_overdue: bool
    activity: str


async def lock_session(database: Database) -> None:
    await database.run("UPDATE CrawlSession SET Sequence = Sequence + 1")


class ClusterConnection(Reconnecting):
    """Runs statements on the cluster's server. Its methods raise DatabaseAwayError, and may then be called again."""

    async def server_time(self) -> float:
        return float((await self._run(f"SELECT {NOW}"))[0][0])

    async def _run(self, sql: str, parameters: Row = ()) -> Sequence[tuple[Any, ...]]:
        async with self.use() as database:
            return await database.run(sql, parameters)


class Membership(ClusterConnection):
    """The coordinator's connection: it enrols and ends nodes, and writes the manifest for what they have committed."""

    def __init__(self, folder: CorpusFolder, database: Database) -> None:
        super().__init__(database)
        self.folder, self.state = folder, folder.manifest()

    @property
    def silence(self) -> str:
        """What to tell the user, if a statement has taken longer than any wait for a lock."""
        return self._database.silence(LEASE_SECONDS + 5)

    async def enrol(self, name: str) -> int:
        async with self.use() as database:
            await database.run(
                f"INSERT INTO CrawlNode (Name, LeasedUntil) VALUES (?, {NOW} + ?)", [name, LEASE_SECONDS]
            )
            return int((await database.run("SELECT LAST_INSERT_ID()"))[0][0])

    async def members(self) -> list[Member]:
        sql = f"SELECT Epoch, Name, LeasedUntil < {NOW}, COALESCE(Activity, '') FROM CrawlNode WHERE NOT IsEnded"
        return [Member(*row) for row in await self._run(sql)]

    async def ask_all_to_stop(self) -> None:
        # Row by row, as a frozen node may hold the lock on its own.
        for member in await self.members():
            with suppress(DatabaseAwayError):
                await self._run(f"UPDATE CrawlNode SET IsStopping = 1 WHERE Epoch = {member.epoch:d}")

    async def end(self, epochs: Collection[int], *, are_gone: bool) -> None:
        """From here on these nodes cannot commit, and their hosts are free. One that is gone fetches no more."""
        listed = ",".join(f"{epoch:d}" for epoch in epochs)
        until = f"LEAST(LeasedUntil, {NOW})" if are_gone else "LeasedUntil"
        async with self.use() as database:
            for epoch in epochs:
                await database.end_connection_of(epoch)
            await database.begin(writing=True)
            await lock_session(database)
            await database.run(
                f"UPDATE CrawlNode SET IsEnded = 1, Activity = NULL, LeasedUntil = {until} WHERE Epoch IN ({listed})"
            )
            held = await database.run(f"SELECT DomainID FROM HostLease WHERE Epoch IN ({listed})")
            for some in chunks(host_id for (host_id,) in held):
                await hosts.take_back(database, f"ID IN ({str(some)[1:-1]})")
            await database.run(f"DELETE FROM HostLease WHERE Epoch IN ({listed})")
            await database.run("COMMIT")
        await self.publish()
        async with self.use() as database:
            leased = await sessions.leased_files(database, f"Epoch IN ({listed})")
        await asyncio.to_thread(truncate_files_of_node, self.folder, self.state.lengths, leased)

    async def free_addresses(self, after_seconds: float) -> None:
        """Frees those of nodes that ended so long ago. One may also have been handed to such a node since."""
        rows = await self._run(
            "SELECT Epoch FROM CrawlNode WHERE Epoch IN (SELECT DISTINCT Epoch FROM AddressLease) "
            f"AND IsEnded AND LeasedUntil + {after_seconds:f} < {NOW}"
        )
        for (epoch,) in rows:
            await self._run(f"DELETE FROM AddressLease WHERE Epoch = {epoch:d}")

    async def publish(self) -> None:
        """Tells readers what the nodes have committed."""
        async with self.use() as database:
            await database.begin(writing=False)
            state = await sessions.committed_state(database)
            await database.run("COMMIT")
        if state.sequence < self.state.sequence:
            raise CorpusmithError(
                f"While it was away, {self._database.name} went back from transaction {self.state.sequence} to "
                f"{state.sequence}: it was restored. The corpus files are untouched."
            )
        if state != self.state:
            await asyncio.to_thread(self.folder.save_manifest, state)
            self.state = state

    async def has_work(self, parked_due_by: float) -> bool:
        async with self.use() as database:
            unparked = await hosts.count_in(database, "active ready waiting", 1)
            return bool(unparked or await hosts.next_worth_waiting_for(database, parked_due_by))

    async def parked_hosts(self, limit: int) -> Parked:
        async with self.use() as database:
            return await hosts.parked(database, limit)

    async def _connect(self) -> None:
        await self._database.connect(exclusive=True)
        await sessions.require_bound(self._database, self.folder)
        # While we wait behind a frozen node, nobody else would notice that it is.
        await self._database.run(f"SET SESSION innodb_lock_wait_timeout = {LEASE_SECONDS}")
