"""Unix time that does not jump when the system clock is set."""

import asyncio
import time

_offset = time.time() - time.monotonic()


def now() -> float:
    return time.monotonic() + _offset


def set_to(moment: float) -> None:
    """Before a node begins, as the nodes of a cluster share their database's time."""
    global _offset
    _offset = moment - time.monotonic()


async def sleep_until(moment: float) -> None:
    # uvloop's timers count whole milliseconds and may fire early.
    while (remaining := moment - now()) > 0:
        await asyncio.sleep(remaining + 0.001)
