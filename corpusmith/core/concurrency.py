"""What the asyncio module lacks."""

import asyncio
import heapq
from collections.abc import Sequence
from itertools import count
from typing import Any

from corpusmith.core import clock


class PrioritySemaphore:
    def __init__(self, places: float) -> None:
        self._places = self._free = places
        self._waiters: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = count()

    @property
    def waiting(self) -> int:
        return len(self._waiters)

    @property
    def places(self) -> float:
        return self._places

    @property
    def taken(self) -> int:
        return int(self._places - self._free)

    async def enter(self, priority: int) -> None:
        """Takes a place; the lowest `priority` gets the next one."""
        if self._free > 0:
            self._free -= 1
            return
        admitted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiters, (priority, next(self._arrivals), admitted))
        try:
            await admitted
        except asyncio.CancelledError:
            if not admitted.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self._free += 1
        self._admit()

    def resize(self, places: int) -> None:
        """Those who are in stay in."""
        self._free += places - self._places
        self._places = places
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
