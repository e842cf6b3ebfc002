"""How many requests may be open: enough to keep the workers busy at the web's latency, and no more.

Were every ready host let in at once, thousands would take turns, and each would find its connection closed.
"""

from corpusmith.crawler.judging.workers import BATCH_JOBS

# A worker has one batch in work and one at hand; a third gathers meanwhile.
_FEW_PER_WORKER, _MANY_PER_WORKER = 2 * BATCH_JOBS, 3 * BATCH_JOBS + BATCH_JOBS // 4
_GROWTH_A_SECOND = 400


class RequestWindow:
    def __init__(self, workers: int, most_open: int) -> None:
        self._workers, self._most_open = workers, most_open
        self._size = self._least = _MANY_PER_WORKER * workers
        """Open requests and unparsed pages together."""

    def places(self, unparsed: int) -> int:
        return min(self._size - unparsed, self._most_open)

    def adapt(self, unparsed: int, hosts_are_waiting: bool, seconds: float) -> None:
        """Grows while the workers run short of pages, and shrinks while pages pile up before them."""
        step = round(_GROWTH_A_SECOND * self._workers * min(seconds, 0.1)) + 1
        if unparsed < _FEW_PER_WORKER * self._workers and hosts_are_waiting:
            self._size = min(self._size + step, self._most_open + self._least)
        elif unparsed > _MANY_PER_WORKER * self._workers:
            self._size = max(self._size - step // 4, self._least)
