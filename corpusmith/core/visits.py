"""What the engine and the storage hand to each other."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from corpusmith.core.exchanges import Exchange
from corpusmith.core.outcomes import Outcome
from corpusmith.core.records import Document

# A batch is closed once it holds this much.
BATCH_BYTES, BATCH_VISITS, BATCH_LINKS = 32_000_000, 2000, 100_000


class Role(IntEnum):
    """Why a URL is queued. If it is found again in a higher role, it takes that one."""

    PAGE = 0
    LANGUAGE_HINT = 1  # a page that is probably in a wanted language
    SITEMAP = 2  # a sitemap or a feed
    START = 3  # named in the configuration, so the scope does not apply
    RECHECK = 4  # a stored page that may be a block page; it has no row in the queue


class Link(NamedTuple):
    """A row of the queue."""

    id: int
    host_id: int
    url: str
    depth: int
    hops: int
    tries: int
    not_before: float
    role: int = Role.PAGE

    @property
    def is_start_url(self) -> bool:
        return self.role == Role.START

    @property
    def is_recheck(self) -> bool:
        return self.role == Role.RECHECK


class Discovery(NamedTuple):
    """A URL to add to the seen-set, and to the queue unless it has an outcome already."""

    url: str
    depth: int
    hops: int = 0
    outcome: str = Outcome.QUEUED
    detail: str = ""
    role: int = Role.PAGE
    again: bool = False
    """Queue it even though it has been tried."""
    found_by: int = 0
    """The id of the link whose page has it."""
    with_cookie: bool = False
    """A redirect led here that set a cookie."""


class Visit(NamedTuple):
    """How one try at a link ended."""

    link: Link
    outcome: str
    detail: str = ""
    requested: bool = True
    wire_bytes: int = 0
    document: Document | None = None
    links: Sequence[str] = ()
    language_hints: Sequence[str] = ()
    sitemaps: Sequence[str] = ()
    exchanges: Sequence[Exchange] = ()
    retry_at: float | None = None
    """If set, the link goes to the back of the queue and the outcome is not final."""
    signature: str = ""
    """For comparing it with its host's other responses: see crawler/frontier/signatures.py."""
    sets_cookie: bool = False
    """It is a redirect, and its chain has set a cookie."""

    @property
    def size(self) -> int:
        """The bytes that it adds to the corpus files."""
        archived = sum(len(exchange.head) + len(exchange.body) for exchange in self.exchanges) if self.exchanges else 0
        return archived + (self.document.size if self.document else 0)

    @property
    def counts_as_visited(self) -> bool:
        is_page = self.outcome != Outcome.REDIRECT and self.link.role not in (Role.SITEMAP, Role.RECHECK)
        return self.requested and self.retry_at is None and is_page

    @property
    def words(self) -> int:
        return self.document.page_info.words if self.document else 0


def leading_batch(visits: deque[Visit], max_words: float = math.inf) -> list[Visit]:
    """Takes as many visits as one commit may hold."""
    taken: list[Visit] = []
    size = links = 0
    while visits and size < BATCH_BYTES and len(taken) < BATCH_VISITS and links < BATCH_LINKS and max_words > 0:
        taken.append(visits.popleft())
        size += taken[-1].size
        links += len(taken[-1].links)
        max_words -= taken[-1].words
    return taken


@dataclass(frozen=True, slots=True, weakref_slot=True)
class RobotsFile:
    """One origin's robots.txt and tdmrep.json as they were fetched, compressed with zlib."""

    host_id: int
    """0 outside a crawl."""
    origin: str
    fetched_at: float
    compressed_body: bytes
    compressed_tdmrep: bytes | None = None
    """None until the origin was asked for it."""


@dataclass(frozen=True, slots=True)
class Batch:
    """All that one commit records."""

    visits: Sequence[Visit] = ()
    discoveries: Sequence[Discovery] = ()
    robots_files: Sequence[RobotsFile] = ()
    yield_scores: Mapping[str, float] = field(default_factory=dict)
    exchanges: Sequence[Exchange] = ()
    """Those that belong to no visit."""
    truncations: Sequence[str] = ()
    """For each file that was read only up to a limit, its kind."""
    checkpoints: Sequence["ReleasedHost"] = ()
    """The state of hosts that stay in the scheduler, in case the crawl is killed."""


@dataclass(frozen=True, slots=True)
class CommitResult:
    """What a commit made of its batch."""

    visits: Sequence[Visit]
    """As they were entered: a duplicate has lost its document."""
    grown: set[int]
    """The ids of the hosts whose queue got links."""
    queued: Sequence[Discovery]
    """The discoveries that were new, and joined the queue."""


@dataclass(frozen=True, slots=True)
class ClaimedHost:
    """A row of `Domain`, as the scheduler gets it when it takes the host."""

    id: int
    name: str
    times_parked: int
    yield_score: float
    visited: int
    memory: str
    traps_are_off: bool
    next_allowed: float = 0
    site_pages: int = 0
    robots_files: list[RobotsFile] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class ReleasedHost:
    """What the scheduler writes back to a host's row."""

    name: str
    next_allowed: float
    times_parked: int = 0
    parked_because: str = ""
    memory: str = ""
    remark: str = ""
    """What the operator should know of a host that is not parked."""


@dataclass(frozen=True, slots=True)
class Parked:
    """A summary of the parked hosts and their queued URLs, for the operator."""

    hosts: int = 0
    queued: int = 0
    reasons: list[str] = field(default_factory=list)
    """Of the first few hosts."""
    remarks: list[tuple[str, str]] = field(default_factory=list)
    """At a crawl's end: the first few hosts that were not parked, but may have shut it out, each with the sign."""
