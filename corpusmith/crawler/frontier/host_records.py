"""What is learned about hosts from their committed pages: their yield, their traps and their site's share."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import islice
from weakref import WeakValueDictionary

from cachetools import LRUCache

from corpusmith.core.outcomes import Outcome
from corpusmith.core.sites import site_of
from corpusmith.core.visits import Batch, ClaimedHost, CommitResult, ReleasedHost, Role
from corpusmith.corpus_io.state.hosts import is_reset
from corpusmith.crawler.frontier.health import Health
from corpusmith.crawler.frontier.host import Host, Origin, Site
from corpusmith.crawler.frontier.host_robots import RobotsCache
from corpusmith.crawler.frontier.host_yield import HostYield
from corpusmith.crawler.frontier.traps import HostTraps
from corpusmith.fetch.politeness import Politeness
from corpusmith.settings.model import Settings

_RECENT_SITES = 10_000
_ORIGINS_KEPT = 10
_FRUITLESS_A_PAGE = 4
_YIELD_KEPT = ("sampled", "has_set_aside", "restorations")


@dataclass(frozen=True, slots=True)
class Requeue:
    """The URLs of this host that got this outcome are to be queued again."""

    host: str
    outcome: Outcome
    with_hosts_under_it: bool = False


class HostRecords:
    def __init__(
        self, settings: Settings, politeness: Politeness, robots_cache: RobotsCache, quiet_since: float
    ) -> None:
        self._settings, self._politeness, self._robots_cache = settings, politeness, robots_cache
        self._quiet_since = quiet_since
        # A site is shared by its hosts, and outlives them for a while, as endless subdomains come one after another.
        self._sites: WeakValueDictionary[str, Site] = WeakValueDictionary()
        self._recent_sites: LRUCache[str, Site] = LRUCache(_RECENT_SITES)

    def make_host(self, claimed: ClaimedHost, node_lost_at: float) -> Host:
        slot = self._politeness.slot_of(claimed.name)
        slot.counted_from = max(slot.counted_from, self._quiet_since, node_lost_at)
        name = site_of(claimed.name)
        site = self._recent_sites[name] = self._sites.setdefault(name, Site(claimed.site_pages))
        memory = json.loads(claimed.memory or "{}")
        slot.backoff = max(slot.backoff, memory.get("backoff", 0))
        host_yield = HostYield(claimed.yield_score, **memory.get("yield", {})) if self._settings.language else None
        traps = HostTraps(memory.get("traps"), is_off=claimed.traps_are_off)
        host = Host(claimed.id, claimed.name, slot, site, traps, host_yield, claimed.times_parked, claimed.visited)
        # The operator ends a wait by setting the host's time back.
        slot.held_until = host.saved_wait = max(slot.held_until, min(memory.get("wait", 0), claimed.next_allowed))
        last_good_url = memory.get("health", [""])[-1]  # as 0.3.0 saved it
        host.health = Health(memory.get("streaks", {"canaries": [[last_good_url]] if last_good_url else []}))
        host.rechecks, host.is_reset = memory.get("rechecks", {}), is_reset(claimed)
        host.last_parked_at = memory.get("parked_at", 0)
        self._robots_cache.adopt(host, claimed.robots_files)
        for origin_name, (failures, tdmrep_failures) in memory.get("origins", {}).items():
            origin = host.origins.setdefault(origin_name, Origin())
            origin.failures, origin.tdmrep_failures = failures, tdmrep_failures
        return host

    def release(self, host: Host) -> ReleasedHost:
        """With what `make_host` needs to go on where this leaves off. After parking, failures count anew."""
        counts_on = not host.parked_because
        failing = {name: o for name, o in host.origins.items() if counts_on and (o.failures or o.tdmrep_failures)}
        memory = {
            "backoff": host.slot.backoff * counts_on,
            "traps": host.traps.saved(),
            "wait": host.slot.held_until,
            "parked_at": host.last_parked_at,
            "streaks": host.health.saved(),
            "rechecks": host.rechecks,
            "origins": {name: (o.failures, o.tdmrep_failures) for name, o in islice(failing.items(), _ORIGINS_KEPT)},
            "yield": {name: getattr(host.yield_, name) for name in _YIELD_KEPT} if host.yield_ else {},
        }
        next_allowed = max(host.slot.free_at, host.away_until)
        times_parked = 0 if host.health.has_given_page else host.times_parked
        is_fruitless = host.health.fruitless > _FRUITLESS_A_PAGE * (host.health.pages + 1)
        remark = "most of its URLs gave a redirect or one text" if is_fruitless else ""
        return ReleasedHost(host.name, next_allowed, times_parked, host.parked_because, json.dumps(memory), remark)

    def checkpoint(self, host: Host) -> ReleasedHost:
        """The same for a host that stays, in case the crawl is killed."""
        host.saved_wait, host.health.is_unsaved = host.slot.held_until, False
        # Not a parking's end: a resume would take that for a wait that the host asked for.
        return replace(self.release(host), next_allowed=host.slot.held_until)

    @property
    def sites(self) -> Mapping[str, Site]:
        return self._sites

    def yield_scores(self, hosts: Mapping[int, Host], batch: Batch) -> dict[str, float]:
        involved = (hosts[visit.link.host_id] for visit in batch.visits)
        return {host.name: host.yield_.standing for host in involved if host.yield_}

    def learn(self, hosts: Mapping[int, Host], batch: Batch, committed: CommitResult) -> set[Requeue]:
        new_urls = defaultdict(list)
        for found in committed.queued:
            new_urls[found.found_by].append(found.url)
        requeues = set()
        for offered, entered in zip(batch.visits, committed.visits, strict=True):
            host = hosts[offered.link.host_id]
            host.uncommitted -= 1
            if offered.link.is_recheck:
                continue
            if host.yield_ and offered.document:
                host.yield_.committed(offered, was_kept=bool(entered.document))
                if host.yield_.earns_restoration():
                    requeues.add(Requeue(host.name, Outcome.LOW_YIELD))
            # A sitemap of pages is as fruitful as they will be; an index must not grow without end.
            if (
                entered.requested
                and entered.retry_at is None
                and not (entered.link.role == Role.SITEMAP and entered.links)
            ):
                on_host, on_site = host.traps.learn(entered, new_urls.get(entered.link.id, ()), host.site.subdomains)
                if on_host:
                    requeues.add(Requeue(host.name, Outcome.TRAP))
                if on_site:
                    requeues.add(Requeue(site_of(host.name), Outcome.TRAP, with_hosts_under_it=True))
        return requeues
