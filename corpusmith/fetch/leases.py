"""In a cluster, an IP address is one node's at a time, so that its delay holds. Nodes that share one take turns."""

import asyncio
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from corpusmith.core import clock

if TYPE_CHECKING:
    from corpusmith.corpus_io.cluster.heartbeat import Heartbeat

# Handing an address on costs about one `Delay`, so a turn lasts several.
_SHORTEST_TURN_SECONDS, _DELAYS_IN_TURN = 3, 10
# Otherwise two nodes would pass an address back and forth, and a third never get it.
_OTHERS_FIRST_SECONDS = 1
_LULL_SECONDS, _KEPT_IDLE_SECONDS = 0.2, 60


@dataclass(slots=True)
class AddressLease:
    is_open: asyncio.Event = field(default_factory=asyncio.Event)
    held_since: float | None = None
    waiting: int = 0
    requests: int = 0
    quiet_at: float = 0
    asks_from: float = 0

    def leave(self, quiet_at: float) -> None:
        self.requests -= 1
        self.quiet_at = max(self.quiet_at, quiet_at)


class AddressLeases:
    def __init__(self, heartbeat: "Heartbeat", delay: float) -> None:
        self.are_wanted = asyncio.Event()
        """Set when a request waits for an address that is new to this node."""
        self._heartbeat, self._turn_seconds = heartbeat, max(_SHORTEST_TURN_SECONDS, _DELAYS_IN_TURN * delay)
        self._leases: dict[str, AddressLease] = {}

    @property
    def is_valid(self) -> bool:
        return self._heartbeat.is_valid

    async def enter(self, address: str) -> AddressLease:
        """Waits until this node may send a request there. The caller must `leave`."""
        if (lease := self._leases.get(address)) is None:
            lease = self._leases[address] = AddressLease()
            self.are_wanted.set()
        lease.waiting += 1
        try:
            while not (lease.is_open.is_set() and self.is_valid):
                await self._heartbeat.until_valid()
                await lease.is_open.wait()
        finally:
            lease.waiting -= 1
        lease.requests += 1
        return lease

    async def exchange(self) -> None:
        """Hands on the addresses whose turn is over, and asks for those that requests wait for."""
        self.are_wanted.clear()
        await self._heartbeat.hand_on(self._given_up(await self._heartbeat.wanted_by_others()))
        now = clock.now()
        wanted = [
            address
            for address, lease in self._leases.items()
            if lease.held_since is None and lease.waiting and now >= lease.asks_from
        ]
        for address in await self._heartbeat.ask_for(wanted):
            lease = self._leases[address]
            lease.held_since = clock.now()
            lease.is_open.set()

    def _given_up(self, wanted_by_others: list[str]) -> list[str]:
        now, wanted, given_up = clock.now(), set(wanted_by_others), []
        for address, lease in list(self._leases.items()):
            if lease.held_since is None:
                if not lease.waiting:  # its requests were cancelled
                    del self._leases[address]
                continue
            idle_seconds = -1 if lease.requests else now - lease.quiet_at
            if address in wanted and now - lease.held_since > self._turn_seconds:
                lease.is_open.clear()
            is_over = address in wanted and idle_seconds > (_LULL_SECONDS if lease.is_open.is_set() else 0)
            if (is_over or idle_seconds > _KEPT_IDLE_SECONDS) and not (lease.waiting and lease.is_open.is_set()):
                lease.is_open.clear()
                lease.held_since, lease.asks_from = None, now + _OTHERS_FIRST_SECONDS
                given_up.append(address)
                if not lease.waiting:
                    del self._leases[address]
        # What was handed to us after we stopped waiting for it goes on at once.
        return given_up + [address for address in wanted if address not in self._leases]
