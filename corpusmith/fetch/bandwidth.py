"""Holds the download rate to `MaxBandwidth` by spacing requests, as slowing them down would make them time out."""

from corpusmith.core import clock
from corpusmith.core.concurrency import PrioritySemaphore, sleep_until

_FIRST_GUESS_BYTES = 50_000.0
_HEADER_BYTES = 500


class Bandwidth:
    def __init__(self, bytes_per_second: float) -> None:
        self._rate = bytes_per_second
        self._line = PrioritySemaphore(1)
        self._paid_until = 0.0
        self._usual_bytes = min(_FIRST_GUESS_BYTES, bytes_per_second / 10)

    @property
    def is_holding(self) -> bool:
        return self._paid_until > clock.now()

    async def reserve(self, priority: int) -> float:
        """Waits until earlier downloads are paid for, and books a usual one. Returns the bytes booked."""
        await self._line.enter(priority)
        try:
            while self.is_holding:  # in steps, as settling moves the moment
                await sleep_until(min(self._paid_until, clock.now() + 0.05))
            self._paid_until = max(self._paid_until, clock.now() - 0.1) + self._usual_bytes / self._rate
            return self._usual_bytes
        finally:
            self._line.leave()

    def settle(self, booked: float, body_bytes: int) -> None:
        size = body_bytes + _HEADER_BYTES
        self._paid_until += (size - booked) / self._rate
        self._usual_bytes = 0.95 * self._usual_bytes + 0.05 * size
