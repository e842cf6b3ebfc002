"""When a host and an IP address may be asked next."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from corpusmith.core import clock
from corpusmith.core.concurrency import PrioritySemaphore, sleep_until
from corpusmith.fetch.bandwidth import Bandwidth
from corpusmith.fetch.leases import AddressLeases

MAX_WAIT_SECONDS = 86_400.0
_REQUESTS_PER_ADDRESS = 2
_FIRST_BACKOFF, _MAX_BACKOFF = 0.5, 60.0
_RECOVERY = 0.9
# An answer counts as slowing if it takes this long, and this many times the host's usual time.
_SLOW_SECONDS, _SLOW_FACTOR = 1.0, 3.0


class Slot:
    """The state of one host name or one address."""

    def __init__(self, places: int, delay: float) -> None:
        self.semaphore = PrioritySemaphore(places)
        self.delay = delay
        self.backoff = 0.0
        self.counted_from = 0.0
        self.held_until = 0.0
        self.usual_seconds: float | None = None
        self.asked_at = 0.0

    @property
    def is_late(self) -> bool:
        """A request is open, and its answer is slow in coming."""
        return self.asked_at > self.counted_from and _is_slow(clock.now() - self.asked_at, self.usual_seconds or 0)

    @property
    def free_at(self) -> float:
        return max(self.counted_from + max(self.delay, self.backoff), self.held_until)

    def back_off(self, at_least: float) -> None:
        self.backoff = min(max(2 * self.backoff, at_least), _MAX_BACKOFF)

    def recover(self) -> None:
        self.backoff = self.backoff * _RECOVERY if self.backoff > 0.01 else 0.0


class _AddressSlot(Slot):
    def __init__(self, delay: float) -> None:
        super().__init__(_REQUESTS_PER_ADDRESS, delay)
        self.one_start = asyncio.Lock()


class RequestPermit:
    """The right to send one request. Tell it how the server took it."""

    def __init__(self, host: Slot, address: Slot) -> None:
        self._host, self._address = host, address
        self._started = host.asked_at = clock.now()
        self.body_bytes = 0

    def overloaded(self, retry_after: float = 0) -> None:
        """The server said 429 or 503, or nothing in time."""
        host = self._host
        host.back_off(max(2 * host.delay, _FIRST_BACKOFF))
        host.held_until = clock.now() + min(retry_after, MAX_WAIT_SECONDS)
        self._slow_address()

    def answered(self) -> None:
        host, seconds = self._host, clock.now() - self._started
        usual = seconds if host.usual_seconds is None else host.usual_seconds
        host.usual_seconds = 0.9 * usual + 0.1 * seconds
        if _is_slow(seconds, usual):
            host.backoff = min(max(host.backoff, seconds), _MAX_BACKOFF)
            self._slow_address()
        else:
            host.recover()
            self._address.recover()

    def _slow_address(self) -> None:
        # A share of the host's backoff, so that one failing site does not halt the others on its server.
        self._address.backoff = max(self._address.backoff, min(self._host.backoff / 4, 2.0))


class Politeness:
    def __init__(
        self,
        delay: float,
        ip_delay: float,
        open_requests: int,
        bandwidth: Bandwidth | None = None,
        leases: AddressLeases | None = None,
    ) -> None:
        self.delay, self._ip_delay = delay, ip_delay
        self.bandwidth, self._leases = bandwidth, leases
        self.most_open, self.requests = open_requests, PrioritySemaphore(open_requests)
        # A pace lives as long as someone holds it, or its delay runs.
        self._hosts: WeakValueDictionary[str, Slot] = WeakValueDictionary()
        self._addresses: WeakValueDictionary[str, _AddressSlot] = WeakValueDictionary()

    def slot_of(self, host_name: str) -> Slot:
        if (slot := self._hosts.get(host_name)) is None:
            slot = self._hosts[host_name] = Slot(1, self.delay)
        return slot

    def expected_wait(self, address: str) -> float:
        slot = self._addresses.get(address)
        return slot.semaphore.waiting * max(slot.delay, slot.backoff) if slot else 0

    @asynccontextmanager
    async def turn(self, host_name: str, address_name: str, priority: int) -> AsyncIterator[RequestPermit]:
        host = self.slot_of(host_name)
        await host.semaphore.enter(priority)
        try:
            await sleep_until(host.free_at)
            if (address := self._addresses.get(address_name)) is None:
                address = self._addresses[address_name] = _AddressSlot(self._ip_delay)
            await address.semaphore.enter(priority)
            lease = None
            try:
                lease = await self._leases.enter(address_name) if self._leases else None
                async with address.one_start:
                    await sleep_until(address.free_at)
                    booked = await self.bandwidth.reserve(priority) if self.bandwidth else 0
                    await self.requests.enter(priority)
                    address.counted_from = clock.now()
                turn = RequestPermit(host, address)
                try:
                    yield turn
                finally:
                    if self.bandwidth:
                        self.bandwidth.settle(booked, turn.body_bytes)
                    self.requests.leave()
                    host.counted_from = clock.now()
                    _keep_alive(host, address)
            finally:
                address.semaphore.leave()
                if lease:
                    # The next node may ask this very host, if another's robots.txt redirects to it.
                    lease.leave(quiet_at=max(address.free_at, clock.now() + self.delay))
        finally:
            host.semaphore.leave()


def _is_slow(seconds: float, usual: float) -> bool:
    return seconds > max(_SLOW_SECONDS, _SLOW_FACTOR * usual)


def _keep_alive(host: Slot, address: Slot) -> None:
    if (remaining := max(host.free_at, address.free_at) - clock.now()) > 0:
        asyncio.get_running_loop().call_later(remaining + 1, lambda: (host, address))
