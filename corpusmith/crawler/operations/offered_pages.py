"""Keeps what was removed from a corpus out of the corpus that `reprocess` builds from it."""

from array import array
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from corpusmith.core.counters import Count, CountBy
from corpusmith.core.outcomes import Outcome
from corpusmith.core.urls import signed_hash
from corpusmith.corpus_io.database.base import MySQLLogin
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.state.inspection import inspect
from corpusmith.corpus_io.state.store import Store
from corpusmith.crawler.operations.reprocessing import Capture


class OfferedPages:
    """The URLs that the sources have in this run. The store may hold more, from an earlier run."""

    def __init__(self, store: Store) -> None:
        self._store, self._is_continued = store, bool(store.count(Count.VISITED))
        self._hashes = array("q")

    def among(self, captures: Iterator[Capture]) -> Iterator[Capture]:
        for capture in captures:
            if self._is_continued:
                self._hashes.append(signed_hash(capture.download.url))
            yield capture

    async def remove_the_rest(
        self, corpora: Sequence[tuple[CorpusFolder, Callable[[], MySQLLogin | None]]]
    ) -> list[str]:
        """Those that a source corpus knows as removed. Returns the others, which only the user can decide on."""
        rest = await self._not_offered() if self._is_continued else []
        removed: set[str] = set()
        for folder, login in corpora if rest else ():
            async with inspect(folder, login()) as database:
                removed.update(
                    url for url, status in (await database.statuses(rest)).items() if status.outcome == Outcome.REMOVED
                )
        if removed:
            await self._store.remove(sorted(removed))
        return [url for url in rest if url not in removed]

    async def _not_offered(self) -> list[str]:
        offered = np.sort(np.frombuffer(self._hashes, np.int64))
        outcomes = [outcome for outcome in self._store.state.counted(CountBy.OUTCOME) if outcome != Outcome.REMOVED]
        rest = []
        async for statuses in self._store.statuses(outcomes or [Outcome.STORED], None):
            hashes = np.array([signed_hash(status.url) for status in statuses])
            counts = offered.searchsorted(hashes, "right") - offered.searchsorted(hashes, "left")
            rest += [status.url for status, count in zip(statuses, counts, strict=True) if not count]
        return rest
