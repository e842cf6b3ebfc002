"""Keeps the requests that do not come from the queue, such as probes, away from URLs that were removed."""

import asyncio

from corpusmith.core.counters import CountBy
from corpusmith.core.outcomes import Outcome
from corpusmith.corpus_io.state.store import Store


class RemovedUrls:
    """Any task may ask. The engine's loop answers, as the store serves one task."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._questions: list[tuple[str, asyncio.Future[bool]]] = []

    async def has(self, url: str) -> bool:
        if not self._store.count(CountBy.OUTCOME.of(Outcome.REMOVED)):
            return False
        answer: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._questions.append((url, answer))
        return await answer

    async def answer(self) -> None:
        if not self._questions:
            return
        questions, self._questions = self._questions, []
        statuses = await self._store.look_up([url for url, _ in questions])
        for url, answer in questions:
            if not answer.cancelled():
                answer.set_result(url in statuses and statuses[url].outcome == Outcome.REMOVED)
