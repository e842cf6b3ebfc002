"""Knows the rules that each origin states in its robots.txt and tdmrep.json."""

import re
import zlib
from dataclasses import replace

from corpusmith.core import clock
from corpusmith.core.failures import PageError
from corpusmith.core.outcomes import Outcome, may_pass
from corpusmith.core.urls import normalise, origin_of
from corpusmith.core.visits import Discovery, Link, RobotsFile, Role
from corpusmith.crawler.frontier.commit_buffer import CommitBuffer
from corpusmith.crawler.frontier.health import TRIES, retry_time
from corpusmith.crawler.frontier.host import Host, Origin
from corpusmith.crawler.frontier.likeness import GUESSED_SITEMAP
from corpusmith.fetch import tdmrep
from corpusmith.fetch.fetcher import Fetcher, RequestContext
from corpusmith.fetch.robots import RobotsRules, rules_in
from corpusmith.fetch.site_files import NO_FILE, fetch_site_file
from corpusmith.settings.scope import Scope

ROBOTS_SECONDS = 86_400
_CLOSED_SECONDS = 3600
# With more, a day's turns go to robots.txt and tdmrep.json.
_LONGEST_CRAWL_DELAY = ROBOTS_SECONDS / 3
_ANY_PATH = "/8c1f0b7e"
_GROUP = re.compile(rb"(^|\r)\W*user-agent\s*:", re.IGNORECASE | re.MULTILINE)


class RobotsCache:
    def __init__(self, fetcher: Fetcher, buffer: CommitBuffer, scope: Scope, delay: float, fresh_from: float) -> None:
        """A robots.txt from before `fresh_from` is fetched again, but its Crawl-delay holds for that request."""
        self._fetcher, self._buffer, self._scope = fetcher, buffer, scope
        self._delay, self._fresh_from = delay, fresh_from
        self._robots_seconds = max(ROBOTS_SECONDS, 4 * delay)

    def adopt(self, host: Host, robots_files: list[RobotsFile]) -> None:
        for file in robots_files:
            # What a host said of its rules while it gave no pages may have been a part of the outage.
            fresh = file.fetched_at >= max(self._fresh_from, host.last_parked_at)
            host.origins[file.origin] = Origin(file, file.fetched_at + self._robots_seconds if fresh else 0)
        self._set_delay(host)

    async def rules_for(self, host: Host, link: Link, context: RequestContext) -> RobotsRules | None:
        """None if the link must wait. Raises PageError if its origin cannot be crawled at all."""
        name = origin_of(link.url)
        if (origin := host.origins.get(name)) is None:
            origin = host.origins[name] = Origin()
        if origin.checked_until <= clock.now() or _is_worth_asking_again(host, origin, link):
            try:
                body = await fetch_site_file(
                    self._fetcher.fetch, f"{name}/robots.txt", context, self._buffer.truncations.append
                )
            except PageError as error:
                self._failed(host, origin, error)
            else:
                origin = self._received(host, link, body)
        if origin.closed_by:
            raise PageError(origin.closed_by.outcome, origin.closed_by.detail)
        if not origin.robots or origin.failures:
            return None
        rules = rules_in(origin.robots.compressed_body)
        if origin.withdrawn_at is not None and not rules.allows(link.url):
            return rules_in(NO_FILE)  # as the host has just said again
        if rules.crawl_delay > max(_LONGEST_CRAWL_DELAY, self._delay):
            host.park(f"its Crawl-delay is over {_LONGEST_CRAWL_DELAY / 3600:g} hours", at_least=rules.crawl_delay)
            return None
        return rules

    def has_closed_all(self, host: Host, refused: Link, robots: RobotsRules) -> bool:
        """Whether an origin that has given pages now disallows those, all that waits, and any other path."""
        origin = origin_of(refused.url)
        given = [canary.url for canary in host.health.canaries if origin_of(canary.url) == origin]
        if not given or robots.allows(origin + _ANY_PATH) or all(map(robots.allows, given)):
            return False
        return not any(robots.allows(link.url) for link in host.window if origin_of(link.url) == origin)

    async def is_tdm_reserved(
        self, host: Host, link: Link, robots: RobotsRules, context: RequestContext
    ) -> bool | None:
        """What the origin's tdmrep.json says of a link that `rules_for` has passed. None if the link must wait."""
        origin = host.origins[origin_of(link.url)]
        assert origin.robots
        if (body := origin.robots.compressed_tdmrep) is None:
            url, body = origin.robots.origin + tdmrep.PATH, NO_FILE
            try:
                if robots.allows(url):
                    body = await fetch_site_file(self._fetcher.fetch, url, context, self._buffer.truncations.append)
            except PageError:
                origin.tdmrep_failures += 1
                # By the protocol, a site that does not give the file has none.
                if origin.tdmrep_failures < TRIES:
                    origin.retry_at = retry_time(self._delay, origin.tdmrep_failures)
                    return None
            origin.robots = replace(origin.robots, compressed_tdmrep=body)
            self._buffer.robots_files.append(origin.robots)
        return tdmrep.is_reserved(body, link.url)

    def _received(self, host: Host, link: Link, body: bytes) -> Origin:
        """A ban may answer for robots.txt too. So rules that vanish are kept until the host has given pages since."""
        name, now = origin_of(link.url), clock.now()
        before = host.origins[name]
        is_withdrawn = before.robots and _has_rules(before.robots.compressed_body) and not _has_rules(body)
        # A host that leaves after each request would never get past its robots.txt.
        if is_withdrawn and not _has_given_pages_since(host, before) and not host.must_wait_long:
            since = host.health.pages if before.withdrawn_at is None else before.withdrawn_at
            origin = Origin(before.robots, now + self._robots_seconds, withdrawn_at=since)
        else:
            file = RobotsFile(host.id, name, now, body)
            origin = Origin(file, now + self._robots_seconds)
            self._buffer.robots_files.append(file)
        host.origins[name] = origin
        self._buffer.sitemaps += (Discovery(url, link.depth + 1) for url in self._sitemaps(link, body))
        self._set_delay(host)
        return origin

    def _sitemaps(self, link: Link, robots_body: bytes) -> list[str]:
        """They may lie on any host. One that only keeps another's sitemap is not asked for its own."""
        if (
            link.role == Role.SITEMAP
            and self._scope.refusal(link.url)
            and not self._scope.start_sites.has_site(link.url)
        ):
            return []
        origin, rules = origin_of(link.url), rules_in(robots_body)
        named = [url for text in [*rules.sitemaps, GUESSED_SITEMAP] if (url := normalise(text, origin))]
        return [
            url
            for url in dict.fromkeys(named)
            if not self._scope.exclusion(url) and (origin_of(url) != origin or rules.allows(url))
        ]

    def _failed(self, host: Host, origin: Origin, error: PageError) -> None:
        origin.failures += 1
        origin.closed_by = None
        refused = error.outcome in (Outcome.TLS_ERROR, Outcome.NON_PUBLIC_ADDRESS, Outcome.BLOCKED)
        out_of_tries = origin.failures >= TRIES
        another_works = any(other.robots and not other.failures for other in host.origins.values())
        # An origin that has worked before is never given up, only parked with its host.
        if not origin.robots and (refused or (out_of_tries and another_works)):
            origin.closed_by, origin.checked_until = error, clock.now() + _CLOSED_SECONDS
        elif out_of_tries:
            host.park(f"robots.txt: {error}", may_pass=may_pass(error.outcome))
        else:
            origin.retry_at = retry_time(self._delay, origin.failures)

    def _set_delay(self, host: Host) -> None:
        files = (origin.robots for origin in host.origins.values() if origin.robots)
        asked_for = (rules_in(file.compressed_body).crawl_delay for file in files)
        host.slot.delay = max([self._delay, *(delay for delay in asked_for if delay <= _LONGEST_CRAWL_DELAY)])


def _has_rules(compressed_body: bytes) -> bool:
    return bool(_GROUP.search(zlib.decompress(compressed_body)))


def _has_given_pages_since(host: Host, origin: Origin) -> bool:
    """Since its rules vanished. The first may have been fetched before, or be the ban's notice."""
    return origin.withdrawn_at is not None and host.health.pages > origin.withdrawn_at + 1


def _is_worth_asking_again(host: Host, origin: Origin, link: Link) -> bool:
    """For rules that have vanished: once the host gives pages, and before each URL that they disallowed."""
    if origin.withdrawn_at is None or not origin.robots:
        return False
    return _has_given_pages_since(host, origin) or not rules_in(origin.robots.compressed_body).allows(link.url)
