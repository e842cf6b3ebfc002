"""What a process that crawls sets for itself, and knows of its machine."""

import gc
import os
from functools import cache


@cache
def collect_rarely(allocations: int = 20_000) -> None:
    """What is loaded by now lives for good, and a crawl makes few cycles.

    It acts once in a process: a second time it would keep for good what the last crawl left behind.
    """
    gc.freeze()
    gc.set_threshold(allocations)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
