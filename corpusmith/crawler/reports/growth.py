"""How a corpus grew: a line now and then in a file, ever more rarely, so that months of it stay short."""

import time
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from corpusmith.core.counters import Count
from corpusmith.core.errors import CorpusmithError
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.crawler.reports.activity import State

_LEAST_GAP_SECONDS, _GAPS_IN_AGE = 2, 300


class Size(NamedTuple):
    """The pages and words of a corpus at one moment."""

    time: float
    stored: int
    words: int


class GrowthLog:
    """Appends the corpus's size to its history when that is due, for the dashboard's chart."""

    def __init__(self, folder: CorpusFolder) -> None:
        self._folder, self._started = folder, _start_of(folder)
        self._due, self._state = 0.0, State.STOPPED

    def note(self, state: State) -> None:
        now = time.time()
        if state is self._state and (now < self._due or state is not State.RUNNING):
            return
        self._due, self._state = now + max((now - self._started) / _GAPS_IN_AGE, _LEAST_GAP_SECONDS), state
        # A full disk or a damaged manifest is for the commit to report.
        with suppress(OSError, CorpusmithError), self._folder.history.open("a") as file:
            file.write("{:.1f} {} {} .\n".format(*_size_now(self._folder, now)))


def growth_of(folder: CorpusFolder, points: int) -> list[Size]:
    """From the start to the last commit, in about that many points."""
    sizes = [Size(_start_of(folder), 0, 0)]
    for line in folder.history.read_bytes().splitlines() if folder.history.exists() else ():
        with suppress(ValueError):  # a crash may have torn it
            moment, stored, words, _ = line.split()
            sizes.append(Size(float(moment), int(stored), int(words)))
    last = _size_now(folder, time.time() if folder.is_locked() else max(folder.committed_at(), sizes[-1].time))
    return [*sizes[:: len(sizes) // points + 1], last]


def _start_of(folder: CorpusFolder) -> float:
    return datetime.fromisoformat(folder.identity().started).timestamp()


def _size_now(folder: CorpusFolder, now: float) -> Size:
    manifest = folder.manifest()
    return Size(now, manifest.stored_pages, manifest.count(Count.WORDS))
