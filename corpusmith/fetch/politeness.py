"""When the next request may go out: by the delays of its host and its IP address, and by `MaxBandwidth`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol
from weakref import WeakValueDictionary

from corpusmith.core import clock
from corpusmith.core.concurrency import PrioritySemaphore, sleep_until

MAX_WAIT_SECONDS = 86_400.0
_REQUESTS_PER_ADDRESS = 2
_FIRST_BACKOFF, _MAX_BACKOFF = 0.5, 60.0
_RECOVERY = 0.9
# An answer counts as slowing if it takes this long, and this many times the host's usual time.
_SLOW_SECONDS, _SLOW_FACTOR = 1.0, 3.0
_FIRST_GUESS_BYTES = 50_000.0
_HEADER_BYTES = 500


class Slot:
    """The delay, the backoff and the open requests of one host name or one IP address."""

    def __init__(self, concurrency: int, delay: float) -> None:
        self.semaphore = PrioritySemaphore(concurrency)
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

    def count_from(self, moment: float) -> None:
        """For a request that another run may have made until then."""
        self.counted_from = max(self.counted_from, moment)

    def restore(self, backoff: float, held_until: float) -> None:
        self.backoff, self.held_until = max(self.backoff, backoff), max(self.held_until, held_until)

    def raise_delay_after_next(self, delay: float) -> None:
        """The next request still keeps the old delay."""
        if delay > self.delay:
            self.counted_from -= delay - self.delay
            self.delay = delay

    def back_off(self, at_least: float) -> None:
        self.backoff = min(max(2 * self.backoff, at_least), _MAX_BACKOFF)

    def recover(self) -> None:
        self.backoff = self.backoff * _RECOVERY if self.backoff > 0.01 else 0.0


class _AddressSlot(Slot):
    def __init__(self, delay: float) -> None:
        super().__init__(_REQUESTS_PER_ADDRESS, delay)
        self.one_start = asyncio.Lock()


class RequestPermit:
    """The right to send one request. Its holder reports how the server responded, which sets the backoff."""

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


class Bandwidth:
    """Holds the download rate to a limit by spacing requests, as slowing them down would make them time out."""

    def __init__(self, bytes_per_second: float) -> None:
        self._rate = bytes_per_second
        self._one_at_a_time = PrioritySemaphore(1)
        self._booked_until = 0.0
        self._usual_bytes = min(_FIRST_GUESS_BYTES, bytes_per_second / 10)

    @property
    def is_holding(self) -> bool:
        return self._booked_until > clock.now()

    async def reserve(self, priority: int) -> float:
        """Waits for the earlier downloads' time, and books one of the usual size. Returns the bytes booked."""
        await self._one_at_a_time.acquire(priority)
        try:
            while self.is_holding:  # in steps, as settling moves the moment
                await sleep_until(min(self._booked_until, clock.now() + 0.05))
            self._booked_until = max(self._booked_until, clock.now() - 0.1) + self._usual_bytes / self._rate
            return self._usual_bytes
        finally:
            self._one_at_a_time.release()

    def settle(self, booked: float, body_bytes: int) -> None:
        size = body_bytes + _HEADER_BYTES
        self._booked_until += (size - booked) / self._rate
        self._usual_bytes = 0.95 * self._usual_bytes + 0.05 * size


class SharedAddresses(Protocol):
    """Lets crawlers on several machines use an IP address one at a time, so that its delay holds."""

    async def acquire(self, address: str) -> None:
        """Waits until this crawler may send a request there."""

    def release(self, address: str, quiet_at: float) -> None:
        """After that request. Another crawler may send its own from `quiet_at`."""

    def check(self) -> None:
        """Just before a request is written. Raises LocalFaultError if the right to send it has lapsed."""


class Politeness:
    """Gives out a permit for each request, as soon as all delays and limits allow it."""

    def __init__(
        self,
        delay: float,
        ip_delay: float,
        open_requests: int,
        bandwidth: Bandwidth | None = None,
        shared: SharedAddresses | None = None,
    ) -> None:
        self.delay, self._ip_delay = delay, ip_delay
        self.bandwidth, self._shared = bandwidth, shared
        self.most_open, self.requests = open_requests, PrioritySemaphore(open_requests)
        # A slot lives as long as someone holds it, or its delay runs.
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
    async def permit(self, host_name: str, address_name: str, priority: int) -> AsyncIterator[RequestPermit]:
        """Waits for the delays of the host and the address, for bandwidth, and for room among the open requests."""
        host = self.slot_of(host_name)
        await host.semaphore.acquire(priority)
        try:
            await sleep_until(host.free_at)
            if (address := self._addresses.get(address_name)) is None:
                address = self._addresses[address_name] = _AddressSlot(self._ip_delay)
            await address.semaphore.acquire(priority)
            held = None
            try:
                if self._shared:
                    await self._shared.acquire(address_name)
                    held = self._shared
                async with address.one_start:
                    await sleep_until(address.free_at)
                    booked = await self.bandwidth.reserve(priority) if self.bandwidth else 0
                    await self.requests.acquire(priority)
                    address.counted_from = clock.now()
                permit = RequestPermit(host, address)
                try:
                    yield permit
                finally:
                    if self.bandwidth:
                        self.bandwidth.settle(booked, permit.body_bytes)
                    self.requests.release()
                    host.counted_from = clock.now()
                    _keep_alive(host, address)
            finally:
                address.semaphore.release()
                if held:
                    # The next crawler may ask this very host, if another's robots.txt redirects to it.
                    held.release(address_name, quiet_at=max(address.free_at, clock.now() + self.delay))
        finally:
            host.semaphore.release()


def _is_slow(seconds: float, usual: float) -> bool:
    return seconds > max(_SLOW_SECONDS, _SLOW_FACTOR * usual)


def _keep_alive(host: Slot, address: Slot) -> None:
    if (remaining := max(host.free_at, address.free_at) - clock.now()) > 0:
        asyncio.get_running_loop().call_later(remaining + 1, lambda: (host, address))
