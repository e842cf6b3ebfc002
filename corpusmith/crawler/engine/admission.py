"""The operator's rules, as they stand when a URL is about to be fetched. They may have changed since it was found."""

import asyncio
from collections.abc import Set

from corpusmith.core.counters import CountBy
from corpusmith.core.outcomes import Outcome
from corpusmith.core.sites import covering_name
from corpusmith.core.urls import MAX_URL_LENGTH, host_of, normalise
from corpusmith.core.visits import Link
from corpusmith.corpus_io.state.store import Store
from corpusmith.crawler.frontier.host import is_far_off
from corpusmith.fetch.politeness import Politeness
from corpusmith.settings.scope import Refusal, Scope


class Admission:
    """Says whether blocks, depth, scope and removals allow a URL. Asking changes nothing."""

    def __init__(self, max_depth: int, scope: Scope, blocked: Set[str], store: Store, politeness: Politeness) -> None:
        self._max_depth, self._scope, self._blocked = max_depth, scope, blocked
        self._store, self._politeness = store, politeness
        self._lookups: list[tuple[str, asyncio.Future[bool]]] = []

    def refusal(self, host_name: str, link: Link) -> Refusal | None:
        """For a link from the queue."""
        if self._blocked and (name := covering_name(host_name, self._blocked)):
            return Refusal(Outcome.BLOCKED, name)
        if link.is_recheck:  # it has passed once
            return self._scope.exclusion(link.url)
        if link.is_start_url:
            return None
        if link.depth > self._max_depth:
            return Refusal(Outcome.TOO_DEEP, "")
        return self._scope.refusal_as(link.role, link.url)

    async def allows_unqueued(self, url: str) -> bool:
        """For a probe, a recheck or a redirect that is followed at once. The caller checks robots.txt."""
        normal = str(normalise(url))
        held_until = self._politeness.slot_of(host_of(url)).held_until
        if len(url) > MAX_URL_LENGTH or self._scope.exclusion(normal) or is_far_off(held_until):
            return False
        if not self._store.count(CountBy.OUTCOME.of(Outcome.REMOVED)):
            return True
        is_removed: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._lookups.append((normal, is_removed))
        return not await is_removed

    async def run_lookups(self) -> None:
        """Answers the tasks that wait in `allows_unqueued`. The engine's loop calls it, as only that uses the store."""
        if not self._lookups:
            return
        lookups, self._lookups = self._lookups, []
        statuses = await self._store.look_up([url for url, _ in lookups])
        for url, is_removed in lookups:
            if not is_removed.cancelled():
                is_removed.set_result(url in statuses and statuses[url].outcome == Outcome.REMOVED)
