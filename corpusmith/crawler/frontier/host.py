"""A host while the scheduler holds it: the front of its queue, and all that is known of it."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from corpusmith.core import clock
from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.sites import site_of
from corpusmith.core.urls import origin_of
from corpusmith.core.visits import ClaimedHost, Link, ReleasedHost, RobotsFile, Role, Visit
from corpusmith.corpus_io.state.hosts import LOW_PRIORITY_OFFSET, is_reset
from corpusmith.corpus_io.state.rechecks import fitting_rechecks
from corpusmith.crawler.frontier.health import Health
from corpusmith.crawler.frontier.host_yield import HostYield
from corpusmith.crawler.frontier.traps import HostTraps, TrapStats
from corpusmith.fetch.politeness import Slot

log = logging.getLogger(__name__)

_LONG_WAIT_SECONDS = 120
_FIRST_PARKING_SECONDS, _LONGEST_PARKING_SECONDS = 60, 7 * 86_400
_PARKINGS_WITHOUT_PROOF = 3
_ORIGINS_SAVED = 10


def is_far_off(moment: float) -> bool:
    return moment > clock.now() + _LONG_WAIT_SECONDS


def parking_seconds(times_parked: int, *, may_pass: bool) -> float:
    """Longer each time. After a fault that `may_pass`, such as a server's restart, the host is tried sooner."""
    first = _FIRST_PARKING_SECONDS / 2 if may_pass else _FIRST_PARKING_SECONDS
    return min(first * 4.0 ** min(times_parked, 10), _LONGEST_PARKING_SECONDS)


@dataclass(slots=True)
class Origin:
    """The state of robots.txt at one scheme and port of a host. `RobotsPolicy` keeps it up to date."""

    robots: RobotsFile | None = None
    checked_until: float = 0
    """Until then, `robots` or `closed_by` holds."""
    closed_by: PageError | None = None
    failures: int = 0
    tdmrep_failures: int = 0
    retry_at: float = 0
    withdrawn_at: int | None = None
    """If set, the last robots.txt had no rules any more, and this is how many pages the host had given by then."""


@dataclass(slots=True, weakref_slot=True)
class Site:
    """What the hosts of one registered domain share."""

    pages: int
    """Visited, or being visited."""
    subdomains: TrapStats = field(default_factory=TrapStats)


class Requeue(NamedTuple):
    """An order to queue again the URLs of a host that were refused with this outcome."""

    host: str
    outcome: Outcome
    with_subdomains: bool = False


@dataclass(slots=True)
class HostQueue:
    """The front of one host's queue, in memory, and the counts of the links that are on their way to the commit."""

    links: deque[Link] = field(default_factory=deque)
    last_read_id: int = 0
    has_more: bool = True
    """The database may hold further links."""
    unanswered: int = 0
    """The links that are being fetched or parsed."""
    uncommitted: int = 0
    """The links that were taken and are still queued in the database, and the retractions that await a commit."""

    @property
    def has_links(self) -> bool:
        """Here or in the database."""
        return self.has_more or bool(self.links)

    def extend(self, links: Sequence[Link], *, has_more: bool) -> None:
        self.links += links
        self.has_more = has_more
        if links:
            self.last_read_id = links[-1].id

    def expect_more(self) -> None:
        self.has_more = True

    def take(self, link: Link) -> None:
        self.links.remove(link)
        self.uncommitted += 1
        self.unanswered += 1

    def put_back(self, link: Link) -> None:
        self.links.insert(sum(other.id < link.id for other in self.links), link)
        self.uncommitted -= 1
        self.unanswered -= 1

    def count_answer(self) -> None:
        self.unanswered -= 1

    def expect_commit(self) -> None:
        self.uncommitted += 1

    def count_commit(self) -> None:
        self.uncommitted -= 1


class Host:
    """One host, from `ClaimedHost` to `ReleasedHost`. What it has learned travels between them as JSON."""

    def __init__(self, claimed: ClaimedHost, slot: Slot, site: Site, *, tracks_yield: bool) -> None:
        memory = json.loads(claimed.memory or "{}")
        last_good_url = memory.get("health", [""])[-1]  # as 0.3.0 saved it
        self.id, self.name, self.slot, self.site = claimed.id, claimed.name, slot, site
        self.queue = HostQueue()
        self.health = Health(memory.get("streaks", {"canaries": [[last_good_url]] if last_good_url else []}))
        self.origins = {
            name: Origin(failures=failures, tdmrep_failures=tdmrep_failures)
            for name, (failures, tdmrep_failures) in memory.get("origins", {}).items()
        }
        self.parsing: asyncio.Task[None] | None = None
        """The task of its last page that is parsed in the background. It ends after the earlier ones."""
        self.visited = 0
        """Since it was claimed."""
        self.is_reset = is_reset(claimed)
        """The operator has said that it gives pages."""
        self.last_parked_at: float = memory.get("parked_at", 0)
        self._visited_before = claimed.visited
        self._traps = HostTraps(memory.get("traps"), is_off=claimed.traps_are_off)
        self._yield = HostYield(claimed.yield_score, **memory.get("yield", {})) if tracks_yield else None
        self._rechecks: dict[str, int] = memory.get("rechecks", {})
        """Its stored pages that may be block pages from an outage, with their depths."""
        self._times_parked, self._pages_when_parked = claimed.times_parked, 0
        self._parked_because, self._away_until = "", 0.0
        # The operator ends a wait by setting the host's time back.
        slot.restore(memory.get("backoff", 0), min(memory.get("wait", 0), claimed.next_allowed))
        self._saved_wait = slot.held_until

    def release(self) -> ReleasedHost:
        """With all that the constructor needs to go on from here. After a parking, failures count anew."""
        failing = (
            (name, (origin.failures, origin.tdmrep_failures))
            for name, origin in self.origins.items()
            if origin.failures or origin.tdmrep_failures
        )
        memory = {
            "backoff": 0 if self.is_parked else self.slot.backoff,
            "traps": self._traps.saved(),
            "wait": self.slot.held_until,
            "parked_at": self.last_parked_at,
            "streaks": self.health.save(),
            "rechecks": self._rechecks,
            "origins": {} if self.is_parked else dict(islice(failing, _ORIGINS_SAVED)),
            "yield": self._yield.saved() if self._yield else {},
        }
        due = max(self.slot.free_at, self._away_until)
        remark = "most of its URLs gave a redirect or one text" if self.health.is_mostly_wasted else ""
        return ReleasedHost(self.name, due, self._parkings_in_a_row, self._parked_because, json.dumps(memory), remark)

    def checkpoint(self) -> ReleasedHost:
        """The same for a host that stays, in case the crawl is killed."""
        self._saved_wait = self.slot.held_until
        # Not a parking's end: a resume would take that for a wait that the host asked for.
        return replace(self.release(), next_allowed=self.slot.held_until)

    @property
    def has_unsaved_wait(self) -> bool:
        """Whether it has sent a Retry-After that the database does not know of."""
        return self.slot.held_until > self._saved_wait and self.slot.held_until > clock.now()

    # Leaving the scheduler.

    @property
    def is_parked(self) -> bool:
        return bool(self._parked_because)

    @property
    def was_ever_parked(self) -> bool:
        return self._times_parked > 0

    @property
    def may_be_parked_without_proof(self) -> bool:
        """Such a parking may be wrong, so it is not repeated for ever."""
        return self._times_parked < _PARKINGS_WITHOUT_PROOF and not self.is_reset

    @property
    def is_leaving(self) -> bool:
        return self._away_until > 0

    @property
    def must_wait_long(self) -> bool:
        """Then it makes room in the scheduler."""
        return is_far_off(self.slot.free_at)

    @property
    def must_leave(self) -> bool:
        return self._away_until > 0 or self.must_wait_long

    @property
    def is_off_limits(self) -> bool:
        """It is parked, or has sent a long Retry-After. Unlike a long delay, that also stops a probe."""
        return self.is_parked or is_far_off(self.slot.held_until)

    def leave_until(self, moment: float) -> None:
        """Has it go back to the database once its visits are committed."""
        self._away_until = moment

    def park(self, reason: str, *, may_pass: bool = False, at_least: float = 0) -> None:
        """Leaves it alone for a while, with its queue kept."""
        seconds = max(parking_seconds(self._parkings_in_a_row, may_pass=may_pass), at_least)
        self._times_parked, self._pages_when_parked = self._parkings_in_a_row + 1, self.health.pages_accepted
        self._parked_because, self.last_parked_at = reason, clock.now()
        self.leave_until(clock.now() + seconds)
        log.info("parked %s for %g min: %s", self.name, seconds / 60, reason)

    @property
    def _parkings_in_a_row(self) -> int:
        return 0 if self.health.pages_accepted > self._pages_when_parked else self._times_parked

    # A link's way through the host, in order.

    def priority_of(self, link_id: int) -> int:
        return link_id + LOW_PRIORITY_OFFSET if self._yield and self._yield.has_low_priority else link_id

    def due_at(self, link: Link) -> float:
        origin = self.origins.get(origin_of(link.url))
        return max(link.not_before, origin.retry_at if origin else 0)

    def take_due(self, now: float) -> Link | None:
        """The oldest link that need not wait for a retry. It counts for its site until it turns out to be no page."""
        for link in self.queue.links:
            if self.due_at(link) <= now:
                self.queue.take(link)
                self.site.pages += 1
                return link
        return None

    def put_back(self, link: Link) -> None:
        self.queue.put_back(link)
        self.site.pages -= 1

    def admit(self, link: Link, max_pages_per_site: int | None) -> None:
        """Charges a link that was taken to the budgets of traps, site and yield. Raises PageError if one is spent."""
        if link.is_recheck:  # it has passed once, and adds no page
            return
        if not (link.is_start_url or self._traps.is_off):
            if not self._traps.try_admit(link.url, link.depth):
                raise PageError(Outcome.TRAP, "many pages like it gave nothing but more such links")
            if not (self.visited_ever or self.site.subdomains.try_admit(link.depth)):
                raise PageError(Outcome.TRAP, "many hosts of its site gave nothing but links to more hosts")
        if max_pages_per_site and self.site.pages > max_pages_per_site:
            raise PageError(Outcome.SITE_LIMIT)
        if self._yield and not self._yield.try_admit(link, self.health.sole_visit):
            raise PageError(Outcome.LOW_YIELD)

    @property
    def waits_for_parsing(self) -> bool:
        """Whether the result of its last page may make the next request needless."""
        return self.health.is_suspect or bool(self._yield and self._yield.is_unproven)

    @property
    def visited_ever(self) -> int:
        return self._visited_before + self.visited

    @property
    def yield_score(self) -> float:
        return self._yield.expected_score if self._yield else 0

    def count_visit(self, visit: Visit, *, is_page: bool) -> None:
        """For a visit that goes to the commit."""
        if self._rechecks and visit.link.is_recheck and visit.retry_at is None:
            self._rechecks.pop(visit.link.url, None)
        if is_page:
            self.visited += 1
        else:
            self.site.pages -= 1
        if self._yield:
            self._yield.count_visit(visit)

    def learn(self, offered: Visit, entered: Visit, new_urls: Sequence[str]) -> list[Requeue]:
        """From a visit before and after its commit, and the URLs that it was first to find."""
        self.queue.count_commit()
        requeues: list[Requeue] = []
        if offered.link.is_recheck:
            return requeues
        if self._yield and offered.document:
            self._yield.count_commit(offered, was_kept=bool(entered.document))
            if self._yield.try_requeue():
                requeues.append(Requeue(self.name, Outcome.LOW_YIELD))
        # A sitemap of pages is judged by those pages. An index of sitemaps can be a trap.
        if entered.requested and entered.retry_at is None and not (entered.link.role == Role.SITEMAP and entered.links):
            on_host, on_site = self._traps.learn(entered, new_urls, self.site.subdomains)
            if on_host:
                requeues.append(Requeue(self.name, Outcome.TRAP))
            if on_site:
                requeues.append(Requeue(site_of(self.name), Outcome.TRAP, with_subdomains=True))
        return requeues

    # Stored pages that may be block pages.

    def add_rechecks(self, depths: Mapping[str, int]) -> None:
        self._rechecks = fitting_rechecks({**self._rechecks, **depths})

    def queue_rechecks(self, urls: Iterable[str] | None = None) -> bool:
        """Puts all its rechecks, or those among `urls`, first in its queue. False if there are none."""
        due = list(self._rechecks) if urls is None else [url for url in urls if url in self._rechecks]
        self.queue.links.extendleft(Link(0, self.id, url, self._rechecks[url], 0, 0, 0, Role.RECHECK) for url in due)
        return bool(due)
