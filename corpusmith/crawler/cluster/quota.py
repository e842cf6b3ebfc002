"""One node's part of the limits that hold for the whole cluster."""

from collections.abc import Mapping

from corpusmith.core import clock
from corpusmith.core.concurrency import PrioritySemaphore
from corpusmith.corpus_io.cluster.node_store import NodeStore
from corpusmith.crawler.frontier.host import Site
from corpusmith.fetch.leases import AddressLeases
from corpusmith.settings.model import Settings

_SPARE_PAGES = 200
_STUCK_SECONDS = 180


class NodeQuota:
    def __init__(self, settings: Settings, store: NodeStore, leases: AddressLeases) -> None:
        self._settings, self._store, self.leases = settings, store, leases
        self._taken_before = 0
        self._settled_at = clock.now()

    @property
    def is_stuck(self) -> bool:
        """On a disk or a connection that hangs. Such a node lets its lease run out."""
        return clock.now() - self._settled_at > _STUCK_SECONDS

    async def settle(self, budget: PrioritySemaphore, sites: Mapping[str, Site], is_busy: bool) -> None:
        """Between two commits."""
        self._settled_at = clock.now()
        if max_pages := self._settings.max_pages:
            await self._settle_budget(budget, max_pages, is_busy)
        if self._settings.max_pages_per_site:
            for name, pages in (await self._store.site_pages(sites)).items():
                if site := sites.get(name):
                    site.pages = max(site.pages, pages)

    async def _settle_budget(self, budget: PrioritySemaphore, max_pages: int, is_busy: bool) -> None:
        """The node keeps what it will soon use, so that one with slow hosts does not sit on the last pages."""
        demand = budget.waiting + 2 * max(budget.taken - self._taken_before, 0)
        self._taken_before = budget.taken
        kept = min(int(budget.places), budget.taken + demand)
        budget.resize(kept)
        budget.resize(await self._store.allowance(max_pages, kept, budget.taken + demand + _SPARE_PAGES * is_busy))
