"""Between the database and the scheduler's hosts: sets up those that are claimed, and tells them of each commit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from weakref import WeakValueDictionary

from cachetools import LRUCache

from corpusmith.core.sites import site_of
from corpusmith.core.visits import Batch, ClaimedHost, CommitResult
from corpusmith.crawler.frontier.host import Host, Requeue, Site
from corpusmith.crawler.frontier.host_robots import RobotsPolicy
from corpusmith.fetch.politeness import Politeness
from corpusmith.settings.model import Settings

_RECENT_SITES = 10_000


class HostRecords:
    """Makes a `Host` of each claimed row, adds the hosts' state to a batch, and hands them the commit's results."""

    def __init__(self, settings: Settings, politeness: Politeness, robots: RobotsPolicy, quiet_since: float) -> None:
        self._politeness, self._robots, self._quiet_since = politeness, robots, quiet_since
        self._tracks_yield = bool(settings.language)
        # A site is shared by its hosts, and outlives them for a while, as endless subdomains come one after another.
        self.sites: WeakValueDictionary[str, Site] = WeakValueDictionary()
        self._recent_sites: LRUCache[str, Site] = LRUCache(_RECENT_SITES)

    def make_host(self, claimed: ClaimedHost, node_lost_at: float) -> Host:
        """Its delay counts from the end of the last run, or from the loss of a node if that is later."""
        slot = self._politeness.slot_of(claimed.name)
        slot.count_from(max(self._quiet_since, node_lost_at))
        name = site_of(claimed.name)
        site = self._recent_sites[name] = self.sites.setdefault(name, Site(claimed.site_pages))
        host = Host(claimed, slot, site, tracks_yield=self._tracks_yield)
        self._robots.restore(host, claimed.robots_files)
        return host

    def with_host_state(self, batch: Batch, hosts: Mapping[int, Host], to_save: Iterable[int]) -> Batch:
        """Adds the checkpoints of the hosts in `to_save`, and the yield scores of those that were visited."""
        checkpoints = [hosts[host_id].checkpoint() for host_id in to_save if host_id in hosts]
        visited = (hosts[visit.link.host_id] for visit in batch.visits)
        scores = {host.name: host.yield_score for host in visited} if self._tracks_yield else {}
        return replace(batch, checkpoints=checkpoints, yield_scores=scores)

    def learn(self, hosts: Mapping[int, Host], batch: Batch, committed: CommitResult) -> set[Requeue]:
        """Returns the earlier refusals that this commit has shown to be wrong."""
        new_urls = defaultdict(list)
        for found in committed.queued:
            new_urls[found.found_by].append(found.url)
        requeues: set[Requeue] = set()
        for offered, entered in zip(batch.visits, committed.visits, strict=True):
            requeues.update(hosts[offered.link.host_id].learn(offered, entered, new_urls.get(entered.link.id, ())))
        return requeues
