"""What holds new requests back: the workers' speed, and the free space on the disk."""

import shutil
from pathlib import Path

from corpusmith.core import clock
from corpusmith.crawler.pipeline.workers import BATCH_JOBS

# A worker has one batch in work and one at hand; a third gathers meanwhile.
_FEW_PER_WORKER, _MANY_PER_WORKER = 2 * BATCH_JOBS, 3 * BATCH_JOBS + BATCH_JOBS // 4
_GROWTH_A_SECOND = 400


class RequestLimit:
    """Says how many requests may be open, so that the workers neither run short of pages nor fall behind."""

    def __init__(self, workers: int, most_open: int) -> None:
        self._workers, self._most_open = workers, most_open
        self._size = self._least = _MANY_PER_WORKER * workers
        """Open requests and unparsed pages together."""

    def capacity(self, unparsed: int) -> int:
        return min(self._size - unparsed, self._most_open)

    def adapt(self, unparsed: int, hosts_are_waiting: bool, seconds: float) -> None:
        """Grows while the workers run short of pages, and shrinks while pages pile up before them."""
        step = round(_GROWTH_A_SECOND * self._workers * min(seconds, 0.1)) + 1
        if unparsed < _FEW_PER_WORKER * self._workers and hosts_are_waiting:
            self._size = min(self._size + step, self._most_open + self._least)
        elif unparsed > _MANY_PER_WORKER * self._workers:
            self._size = max(self._size - step // 4, self._least)


_LOOK_SECONDS = 0.2
_FORECAST_AFTER_SECONDS = 5


class Disk:
    """Watches the free space for the corpus, and forecasts how long it will last."""

    def __init__(self, path: Path, min_free: int) -> None:
        self._path, self._min_free = path, min_free
        self._began = clock.now()
        self._written = 0
        self._spare, self._look_at = 0, 0.0

    @property
    def spare_bytes(self) -> int:
        """Above `MinFreeSpace`."""
        if clock.now() >= self._look_at:
            self._spare = shutil.disk_usage(self._path).free - self._min_free
            self._look_at = clock.now() + _LOOK_SECONDS
        return self._spare

    @property
    def days_left(self) -> float | None:
        """At the rate at which this run writes."""
        seconds = clock.now() - self._began
        if not self._written or seconds < _FORECAST_AFTER_SECONDS:
            return None
        return round(max(self.spare_bytes, 0) / (self._written / seconds) / 86_400, 2)

    def wrote(self, size: int) -> None:
        self._written += size
        self._look_at = 0
