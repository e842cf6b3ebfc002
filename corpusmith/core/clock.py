"""Unix time that does not jump when the system clock is set."""

import time
from datetime import UTC, datetime

_offset = time.time() - time.monotonic()


def now() -> float:
    return time.monotonic() + _offset


def set_to(moment: float) -> None:
    """Sets this process's clock. A node does so first, as all nodes of a cluster use their database's time."""
    global _offset
    _offset = moment - time.monotonic()


UTC_FORMAT = "%Y-%m-%dT%H:%M:%SZ"


def now_in_utc() -> str:
    return datetime.now(UTC).strftime(UTC_FORMAT)
