"""A node's second connection, which no commit holds up: it renews the node's lease, and leases IP addresses."""

import asyncio
import time
from collections.abc import Collection, Sequence
from typing import Any

from corpusmith.corpus_io.cluster.membership import LEASE_SECONDS, NOW, ClusterConnection
from corpusmith.corpus_io.database.base import DatabaseAwayError, MySQLLogin, Row, chunks, placeholders
from corpusmith.corpus_io.database.mysql import MySQL

# The node stops this much before others may take over.
_MARGIN_SECONDS = 2
_ANSWER_SECONDS = 5
# Unlike the monotonic clock, this one goes on while a machine is suspended.
_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


class EndedError(Exception):
    """The coordinator has given this node's work to others."""


class Heartbeat(ClusterConnection):
    """Renews one node's lease, knows whether it still holds, and passes IP addresses between that node and others."""

    def __init__(self, login: MySQLLogin, epoch: int) -> None:
        super().__init__(MySQL(login))
        self.epoch = epoch
        self._valid_until = 0.0

    @property
    def is_valid(self) -> bool:
        """By this machine's own clock, so a node that wakes knows before it asks."""
        return time.clock_gettime(_CLOCK) < self._valid_until

    @property
    def has_lapsed(self) -> bool:
        return self._valid_until > 0 and not self.is_valid

    async def until_valid(self) -> None:
        while not self.is_valid:
            await asyncio.sleep(0.05)

    async def renew(self, activity: str) -> bool:
        """True if the node is asked to stop. Raises EndedError."""
        asked_at, own = time.clock_gettime(_CLOCK), f"Epoch = {self.epoch:d} AND NOT IsEnded"
        await self._run(
            f"UPDATE CrawlNode SET LeasedUntil = {NOW} + ?, Activity = ? WHERE {own}", [LEASE_SECONDS, activity]
        )
        if not (rows := await self._run(f"SELECT IsStopping FROM CrawlNode WHERE {own}")):
            self._valid_until = asked_at
            raise EndedError
        self._valid_until = asked_at + LEASE_SECONDS - _MARGIN_SECONDS
        return bool(rows[0][0])

    async def ask_for(self, addresses: Collection[str]) -> list[str]:
        """Returns those that are ours now. For the others we are next in line, unless another node is."""
        ours: list[str] = []
        epoch = f"{self.epoch:d}"
        for some in chunks(sorted(addresses)):
            values = ",".join([f"(?, {epoch}, 0)"] * len(some))
            await self._run(
                f"INSERT INTO AddressLease (Address, Epoch, WantedBy) VALUES {values} "
                f"ON DUPLICATE KEY UPDATE WantedBy = IF(Epoch <> {epoch} AND WantedBy = 0, {epoch}, WantedBy)",
                some,
            )
            held = f"SELECT Address FROM AddressLease WHERE Address IN ({placeholders(some)}) AND Epoch = {epoch}"
            ours += (address for (address,) in await self._run(held, some))
        return ours

    async def wanted_by_others(self) -> list[str]:
        rows = await self._run("SELECT Address FROM AddressLease WHERE Epoch = ? AND WantedBy > 0", [self.epoch])
        return [address for (address,) in rows]

    async def hand_on(self, addresses: Collection[str]) -> None:
        for some in chunks(sorted(addresses)):
            own = f"Address IN ({placeholders(some)}) AND Epoch = {self.epoch:d}"
            await self._run(
                f"UPDATE AddressLease SET Epoch = WantedBy, WantedBy = 0 WHERE {own} AND WantedBy > 0", some
            )
            await self._run(f"DELETE FROM AddressLease WHERE {own}", some)

    async def _run(self, sql: str, parameters: Row = ()) -> Sequence[tuple[Any, ...]]:
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                return await super()._run(sql, parameters)
        except TimeoutError as error:
            raise DatabaseAwayError(f"There is no answer from {self._database.name}.") from error

    async def _connect(self) -> None:
        await self._database.connect(exclusive=False)
