"""A host while the scheduler holds it: a window of its queue, and what is known of its health."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

from corpusmith.corpus_io.hosts import PUT_BACK_BY
from corpusmith.corpus_io.urls import origin_of
from corpusmith.corpus_io.work import Link, RobotsFile, Visit
from corpusmith.crawler import clock
from corpusmith.crawler.hosts.host_yield import HostYield
from corpusmith.crawler.hosts.traps import HostTraps, Run
from corpusmith.crawler.net.failures import FetchError
from corpusmith.crawler.net.politeness import Pace

_LONG_WAIT_SECONDS = 120


@dataclass(slots=True)
class Origin:
    """One scheme and port of a host. Each has a robots.txt of its own."""

    robots: RobotsFile | None = None
    checked_until: float = 0
    """Until then, `robots` or `closed_by` holds."""
    closed_by: FetchError | None = None
    failures: int = 0
    tdmrep_failures: int = 0
    retry_at: float = 0


@dataclass(slots=True, weakref_slot=True)
class Site:
    """A registered domain, with all its hosts."""

    pages: int
    subdomains: Run = field(default_factory=Run)


@dataclass(slots=True)
class Host:
    id: int
    name: str
    pace: Pace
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
    """Links that left the window and are still in the database's queue."""
    task: asyncio.Task[None] | None = None
    visited: int = 0
    """Since the scheduler took it."""
    failed_in_a_row: list[Visit] = field(default_factory=list)
    earlier_failures: int = 0
    """In the same row, before the scheduler took it."""
    false_alarms: int = 0
    last_good_url: str = ""
    away_until: float = 0
    """If set, the host goes back to the database until then."""
    parked_because: str = ""

    @property
    def is_settled(self) -> bool:
        return not self.task and not self.uncommitted

    @property
    def has_work(self) -> bool:
        return bool(self.window or self.has_more or not self.is_settled)

    @property
    def failures(self) -> int:
        return self.earlier_failures + len(self.failed_in_a_row)

    @property
    def must_wait_long(self) -> bool:
        """Then it gives up its place in the scheduler."""
        return self.pace.free_at > clock.now() + _LONG_WAIT_SECONDS

    @property
    def must_leave(self) -> bool:
        return bool(self.away_until) or self.must_wait_long

    @property
    def is_in_doubt(self) -> bool:
        return bool(self.failures or (self.yield_ and self.yield_.is_unproven))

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
                return link
        return None

    def put_back(self, link: Link) -> None:
        self.window.insert(sum(other.id < link.id for other in self.window), link)
        self.uncommitted -= 1
