"""All that waits for the next commit."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from corpusmith.core.exchanges import Exchange
from corpusmith.core.outcomes import Outcome
from corpusmith.core.urls import is_same_host, path_of
from corpusmith.core.visits import (
    BATCH_BYTES,
    BATCH_LINKS,
    BATCH_VISITS,
    Batch,
    Discovery,
    Link,
    RobotsFile,
    Role,
    Visit,
    leading_batch,
)
from corpusmith.crawler.frontier.traps import shape_of_trap
from corpusmith.settings.scope import Scope

_MAX_SITEMAP_NESTING = 4
_REMEMBERED_URLS = 200_000


class Retraction(NamedTuple):
    """URLs of one host whose outcomes came from an outage, and that are queued again."""

    host_id: int
    urls: Sequence[Discovery]
    after_visits: int


class _RecentLinks:
    """The least depth at which each recent URL was found. It spares the database the links that pages repeat."""

    def __init__(self) -> None:
        self._recent: dict[str, int] = {}
        self._older: dict[str, int] = {}

    def least_depth(self, url: str, depth: int) -> int:
        return min(depth, self._recent.get(url, depth))

    def knows(self, url: str) -> bool:
        return url in self._recent or url in self._older

    def news_among(self, urls: Sequence[str], depth: int) -> Iterator[str]:
        if len(self._recent) > _REMEMBERED_URLS // 2:
            self._recent, self._older = {}, self._recent
        recent, unknown = self._recent, depth + 1
        for url in [url for url in urls if recent.get(url, unknown) > depth]:
            before = self._older.get(url, unknown)
            recent[url] = min(depth, before)
            if before > depth:
                yield url


class CommitBuffer:
    """Gathers finished visits, and gives them out as batches, with their links turned into discoveries."""

    def __init__(self, max_depth: int, scope: Scope) -> None:
        # What belongs to no visit.
        self.robots_files: list[RobotsFile] = []
        self.exchanges: list[Exchange] = []
        self.sitemaps: list[Discovery] = []
        self.truncations: list[str] = []
        self.words = 0
        self.is_urgent = False
        self._checkpoints: set[int] = set()
        self._retractions: deque[Retraction] = deque()
        self._visits_taken = 0
        self._max_depth, self._scope = max_depth, scope
        self._visits: deque[Visit] = deque()
        self._bytes = self._links = 0
        self._recent_links, self._recent_hints = _RecentLinks(), _RecentLinks()

    def __bool__(self) -> bool:
        return any(
            (self._visits, self.robots_files, self.exchanges, self.sitemaps, self._retractions, self._checkpoints)
        )

    @property
    def fill(self) -> float:
        """1 when it holds as much as one batch may."""
        return max(self._bytes / BATCH_BYTES, len(self._visits) / BATCH_VISITS, self._links / BATCH_LINKS)

    def add(self, visit: Visit) -> None:
        self._visits.append(visit)
        self._count(visit, +1)

    def add_truncation(self, kind: str) -> None:
        self.truncations.append(kind)

    def has_new_link(self, visit: Visit) -> bool:
        return any(url != visit.link.url and not self._recent_links.knows(url) for url in visit.links)

    def retract(self, host_id: int, urls: Sequence[Discovery]) -> None:
        self._retractions.append(Retraction(host_id, urls, self._visits_taken + len(self._visits)))

    def take_retractions(self) -> list[Retraction]:
        """Those whose earlier visits have all left in a batch."""
        due = []
        while self._retractions and self._retractions[0].after_visits <= self._visits_taken:
            due.append(self._retractions.popleft())
        return due

    def checkpoint(self, host_id: int, *, at_once: bool = False) -> None:
        """Asks that what is known of a host be saved with the next commit."""
        self._checkpoints.add(host_id)
        self.is_urgent |= at_once

    def take_checkpoints(self) -> set[int]:
        host_ids, self._checkpoints, self.is_urgent = self._checkpoints, set(), False
        return host_ids

    def take_batch(self, max_words: float) -> Batch:
        visits = leading_batch(self._visits, max_words)
        discoveries = []
        for visit in visits:
            self._count(visit, -1)
            discoveries += self._discoveries(visit)
        discoveries += (self._checked(found.url, found.depth, 0, Role.SITEMAP, 0) for found in self.sitemaps)
        self._visits_taken += len(visits)
        batch = Batch(visits, discoveries, self.robots_files, exchanges=self.exchanges, truncations=self.truncations)
        self.robots_files, self.exchanges, self.sitemaps, self.truncations = [], [], [], []
        return batch

    def _count(self, visit: Visit, sign: int) -> None:
        self._bytes += sign * visit.size
        self._links += sign * len(visit.links)
        self.words += sign * visit.words

    def _discoveries(self, visit: Visit) -> list[Discovery]:
        link = visit.link
        # A shorter way to this page may have turned up while it was queued.
        depth = self._recent_links.least_depth(link.url, link.depth)
        if visit.outcome == Outcome.REDIRECT and visit.links:
            target = self._checked(
                visit.links[0], depth, link.hops + 1, self._role_after(link, visit.links[0]), link.id
            )
            return [target._replace(with_cookie=visit.sets_cookie)]
        roles = dict.fromkeys(self._recent_links.news_among(visit.links, depth + 1), Role.PAGE)
        if visit.language_hints:
            roles |= dict.fromkeys(self._recent_hints.news_among(visit.language_hints, depth + 1), Role.LANGUAGE_HINT)
        found = [self._checked(url, depth + 1, 0, role, link.id) for url, role in roles.items()]
        # The parts of a sitemap index lie no deeper than the index; hops count their nesting.
        sitemap_depth, nesting = (depth, link.hops + 1) if link.role == Role.SITEMAP else (depth + 1, 0)
        if nesting > _MAX_SITEMAP_NESTING:
            detail = "sitemap indexes are nested too deeply"
            return found + [Discovery(url, depth, 0, Outcome.TRAP, detail, Role.SITEMAP) for url in visit.sitemaps[:10]]
        return found + [self._checked(url, sitemap_depth, nesting, Role.SITEMAP, link.id) for url in visit.sitemaps]

    def _role_after(self, link: Link, target: str) -> int:
        """The role that a redirect passes on to its target."""
        if link.is_recheck:
            return Role.START if link.depth == 0 and self._scope.takes_as_start(target) else Role.PAGE
        if link.role == Role.SITEMAP:
            return Role.SITEMAP if _is_same_sitemap(link.url, target) else Role.PAGE
        return Role.PAGE if link.is_start_url and not self._scope.takes_as_start(target) else link.role

    def _checked(self, url: str, depth: int, hops: int, role: int, found_by: int) -> Discovery:
        trap = shape_of_trap(url)
        outcome = Outcome.TRAP if trap else Outcome.TOO_DEEP if depth > self._max_depth else Outcome.QUEUED
        return Discovery(url, depth, hops, outcome, trap or "", role, found_by=found_by)


def _is_same_sitemap(url: str, target: str) -> bool:
    """Otherwise a sitemap's redirect is one more link: many sites send every unknown path to their front page."""
    path, new_path = (path_of(address).rstrip("/") for address in (url, target))
    return is_same_host(url, target) and (new_path == path or ".xml" in new_path)
