"""What the asyncio module lacks."""

import asyncio
import heapq
from collections.abc import Sequence
from itertools import count
from typing import Any

from corpusmith.core import clock


class PrioritySemaphore:
    """A semaphore that serves its waiters by priority, and whose capacity can change."""

    def __init__(self, capacity: float) -> None:
        self._capacity = self._free = capacity
        self._waiters: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = count()

    @property
    def waiting(self) -> int:
        return len(self._waiters)

    @property
    def capacity(self) -> float:
        return self._capacity

    @property
    def taken(self) -> int:
        return int(self._capacity - self._free)

    async def acquire(self, priority: int) -> None:
        """Of those who wait, the one with the lowest `priority` goes first."""
        if self._free > 0:
            self._free -= 1
            return
        admitted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiters, (priority, next(self._arrivals), admitted))
        try:
            await admitted
        except asyncio.CancelledError:
            if not admitted.cancelled():
                self.release()
            raise

    def release(self) -> None:
        self._free += 1
        self._admit()

    def resize(self, capacity: int) -> None:
        """A smaller capacity takes nothing from those who have acquired."""
        self._free += capacity - self._capacity
        self._capacity = capacity
        self._admit()

    def _admit(self) -> None:
        while self._waiters and self._free > 0:
            admitted = heapq.heappop(self._waiters)[2]
            if not admitted.cancelled():
                self._free -= 1
                admitted.set_result(None)


async def cancel_all(tasks: Sequence[asyncio.Task[Any]]) -> None:
    """Returns once they have ended, in whatever way."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def sleep_until(moment: float) -> None:
    # uvloop's timers count whole milliseconds and may fire early.
    while (remaining := moment - clock.now()) > 0:
        await asyncio.sleep(remaining + 0.001)
