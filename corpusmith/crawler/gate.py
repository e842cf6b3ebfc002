"""A semaphore that lets the oldest link in first."""

import asyncio
import heapq
from itertools import count


class Gate:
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
