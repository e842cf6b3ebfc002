"""What a run must know of the runs before it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class History:
    quiet_since: float
    """The latest moment at which an earlier run may have had an answer from a host."""
    resumed_at: float
    """When the user last started or resumed the crawl."""
