"""How a process that crawls sets the collector of cycles."""

import gc
from functools import cache


@cache
def collect_rarely(allocations: int = 20_000) -> None:
    """What is loaded by now lives for good, and a crawl makes few cycles.

    It acts once in a process: a second time it would keep for good what the last crawl left behind.
    """
    gc.freeze()
    gc.set_threshold(allocations)
