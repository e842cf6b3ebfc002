"""In a cluster, an IP address is leased to one node at a time, so that its delay holds."""

import asyncio
from dataclasses import dataclass, field

from corpusmith.core import clock
from corpusmith.core.outcomes import LEASE_LAPSED
from corpusmith.corpus_io.cluster.heartbeat import Heartbeat
from corpusmith.fetch.outages import LocalFaultError

# Handing an address on costs about one `Delay`, so a lease lasts several.
_SHORTEST_LEASE_SECONDS, _DELAYS_A_LEASE = 3, 10
# Otherwise two nodes would pass an address back and forth, and a third never get it.
_OTHERS_FIRST_SECONDS = 1
_LULL_SECONDS, _KEPT_IDLE_SECONDS = 0.2, 60


@dataclass(slots=True)
class _Lease:
    is_open: asyncio.Event = field(default_factory=asyncio.Event)
    held_since: float | None = None
    waiting: int = 0
    requests: int = 0
    quiet_at: float = 0
    asks_from: float = 0


class AddressLeases:
    """A node's `SharedAddresses`. Requests wait in `acquire` until `exchange` has got their address's lease."""

    def __init__(self, heartbeat: Heartbeat, delay: float) -> None:
        self.are_wanted = asyncio.Event()
        """Set when a request waits for an address that is new to this node."""
        self._heartbeat, self._lease_seconds = heartbeat, max(_SHORTEST_LEASE_SECONDS, _DELAYS_A_LEASE * delay)
        self._leases: dict[str, _Lease] = {}

    async def acquire(self, address: str) -> None:
        if (lease := self._leases.get(address)) is None:
            lease = self._leases[address] = _Lease()
            self.are_wanted.set()
        lease.waiting += 1
        try:
            while not (lease.is_open.is_set() and self._heartbeat.is_valid):
                await self._heartbeat.until_valid()
                await lease.is_open.wait()
        finally:
            lease.waiting -= 1
        lease.requests += 1

    def release(self, address: str, quiet_at: float) -> None:
        lease = self._leases[address]
        lease.requests -= 1
        lease.quiet_at = max(lease.quiet_at, quiet_at)

    def check(self) -> None:
        """The node may have been frozen while it connected."""
        if not self._heartbeat.is_valid:
            raise LocalFaultError(LEASE_LAPSED, "This node could not renew its lease in time.")

    async def exchange(self) -> None:
        """Hands on the addresses whose lease is over, and asks for those that requests wait for."""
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
            if address in wanted and now - lease.held_since > self._lease_seconds:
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
