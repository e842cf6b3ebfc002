"""A host while the scheduler holds it: a window of its queue, and what is known of its health."""

import asyncio
import logging
from collections import Counter, deque
from dataclasses import dataclass, field

from corpusmith.core import clock
from corpusmith.core.failures import PageError
from corpusmith.core.urls import origin_of
from corpusmith.core.visits import Link, RobotsFile
from corpusmith.corpus_io.state.hosts import PUT_BACK_BY
from corpusmith.crawler.frontier.health import Health, parking_seconds
from corpusmith.crawler.frontier.host_yield import HostYield
from corpusmith.crawler.frontier.traps import HostTraps, Run
from corpusmith.fetch.politeness import Slot
from corpusmith.fetch.robots import RobotsRules, rules_in

log = logging.getLogger(__name__)

_LONG_WAIT_SECONDS = 120
_PARKINGS_IN_DOUBT = 3


def is_far_off(moment: float) -> bool:
    return moment > clock.now() + _LONG_WAIT_SECONDS


@dataclass(slots=True)
class Origin:
    """One scheme and port of a host. Each has a robots.txt of its own."""

    robots: RobotsFile | None = None
    checked_until: float = 0
    """Until then, `robots` or `closed_by` holds."""
    closed_by: PageError | None = None
    failures: int = 0
    tdmrep_failures: int = 0
    retry_at: float = 0
    withdrawn_at: int | None = None
    """If set, the rules of `robots` were missing from its last answer, when the host had given so many pages."""


@dataclass(slots=True, weakref_slot=True)
class Site:
    """A registered domain, with all its hosts."""

    pages: int
    subdomains: Run = field(default_factory=Run)


@dataclass(slots=True)
class Host:
    id: int
    name: str
    slot: Slot
    site: Site
    traps: HostTraps
    yield_: HostYield | None
    """None unless the crawl is for some languages only."""
    times_parked: int
    visited_ever: int
    origins: dict[str, Origin] = field(default_factory=dict)
    window: deque[Link] = field(default_factory=deque)
    last_read_id: int = 0
    has_more: bool = True
    """The database may hold links past the window."""
    uncommitted: int = 0
    """Links that left the window and are still in the database's queue, and retractions that await their commit."""
    unanswered: int = 0
    """The links that are being fetched or parsed."""
    task: asyncio.Task[None] | None = None
    judging: asyncio.Task[None] | None = None
    """The last of its pages that was left to be parsed meanwhile. It ends after the earlier ones."""
    visited: int = 0
    """Since the scheduler took it."""
    health: Health = field(default_factory=Health)
    is_probed: bool = False
    is_reset: bool = False
    """The operator has said that it gives pages."""
    rechecks: dict[str, int] = field(default_factory=dict)
    """Its stored pages that may be notices of an outage, with their depths."""
    needs_cookies: bool = False
    chains_in_vain: Counter[str] | None = None
    """By where they first led, the chains of redirects that were followed and did not come back."""
    saved_wait: float = 0
    """The end of the last Retry-After that the database knows of."""
    away_until: float = 0
    """If set, the host goes back to the database until then."""
    parked_because: str = ""
    last_parked_at: float = 0

    @property
    def is_settled(self) -> bool:
        return not self.task and not self.uncommitted

    @property
    def has_work(self) -> bool:
        return bool(self.window or self.has_more or not self.is_settled)

    @property
    def is_judging(self) -> bool:
        return bool(self.judging and not self.judging.done())

    @property
    def has_unsaved_wait(self) -> bool:
        return self.slot.held_until > self.saved_wait and self.slot.held_until > clock.now()

    @property
    def must_wait_long(self) -> bool:
        """Then it gives up its place in the scheduler."""
        return is_far_off(self.slot.free_at)

    @property
    def must_leave(self) -> bool:
        return bool(self.away_until) or self.must_wait_long

    @property
    def is_sent_away(self) -> bool:
        """It is parked, or has asked for a long pause. A probe does wait for a long delay."""
        return bool(self.parked_because) or is_far_off(self.slot.held_until)

    @property
    def may_be_parked_in_doubt(self) -> bool:
        """A parking without proof may be wrong, so it must come to an end."""
        return self.times_parked < _PARKINGS_IN_DOUBT and not self.is_reset

    @property
    def is_in_doubt(self) -> bool:
        return self.health.is_in_doubt or bool(self.yield_ and self.yield_.is_unproven)

    def park(self, reason: str, *, may_pass: bool = False, at_least: float = 0) -> None:
        """Leaves it alone with its queue kept."""
        if self.health.has_given_page:
            self.times_parked, self.health.has_given_page = 0, False
        seconds = max(parking_seconds(self.times_parked, may_pass=may_pass), at_least)
        self.times_parked, self.last_parked_at = self.times_parked + 1, clock.now()
        self.parked_because, self.away_until = reason, clock.now() + seconds
        log.info("parked %s for %g min: %s", self.name, seconds / 60, reason)

    def robots_for(self, url: str) -> RobotsRules | None:
        """The last rules that the URL's origin gave, however old."""
        origin = self.origins.get(origin_of(url))
        return rules_in(origin.robots.compressed_body) if origin and origin.robots else None

    def priority_of(self, link_id: int) -> int:
        return link_id + (PUT_BACK_BY if self.yield_ and self.yield_.is_put_back else 0)

    def due_at(self, link: Link) -> float:
        origin = self.origins.get(origin_of(link.url))
        return max(link.not_before, origin.retry_at if origin else 0)

    def take_due(self, now: float) -> Link | None:
        """The oldest link that need not wait for a retry."""
        for index, link in enumerate(self.window):
            if self.due_at(link) <= now:
                del self.window[index]
                self.uncommitted += 1
                self.unanswered += 1
                return link
        return None

    def put_back(self, link: Link) -> None:
        self.window.insert(sum(other.id < link.id for other in self.window), link)
        self.uncommitted -= 1
        self.unanswered -= 1
