"""What a crawl does about each origin's robots.txt and tdmrep.json: when it asks, waits, gives up and obeys."""

import re
import zlib
from dataclasses import replace

from corpusmith.core import clock
from corpusmith.core.outcomes import Outcome, PageError, may_pass
from corpusmith.core.urls import normalise, origin_of
from corpusmith.core.visits import Discovery, Link, RobotsFile, Role
from corpusmith.crawler.frontier.attempt import Attempt, MustWaitError
from corpusmith.crawler.frontier.commit_buffer import CommitBuffer
from corpusmith.crawler.frontier.health import TRIES, retry_time
from corpusmith.crawler.frontier.host import Host, Origin
from corpusmith.crawler.frontier.signatures import GUESSED_SITEMAP
from corpusmith.fetch import tdmrep
from corpusmith.fetch.robots import rules_in
from corpusmith.fetch.robots_cache import NO_FILE, RobotsCache
from corpusmith.settings.model import Settings
from corpusmith.settings.scope import Scope

_ROBOTS_SECONDS = 86_400
_CLOSED_SECONDS = 3600
# With a longer one, a day's requests would all go to robots.txt and tdmrep.json.
_LONGEST_CRAWL_DELAY = _ROBOTS_SECONDS / 3
_ANY_PATH = "/8c1f0b7e"
_GROUP = re.compile(rb"(^|\r)\W*user-agent\s*:", re.IGNORECASE | re.MULTILINE)


class RobotsPolicy:
    """Checks an attempt against its origin's files, and has those fetched, retried and saved as needed.

    A file from before `fresh_from` is fetched again, but its Crawl-delay holds for that request.
    """

    def __init__(
        self, settings: Settings, cache: RobotsCache, buffer: CommitBuffer, scope: Scope, fresh_from: float
    ) -> None:
        self._cache, self._buffer, self._scope, self._fresh_from = cache, buffer, scope, fresh_from
        self._delay, self._keeps_reserved = settings.delay, settings.keep_reserved
        self._robots_seconds = max(_ROBOTS_SECONDS, 4 * settings.delay)

    def restore(self, host: Host, saved: list[RobotsFile]) -> None:
        for file in saved:
            origin = host.origins.setdefault(file.origin, Origin())
            origin.robots = file
            # A file from before the host was parked may have been a part of its outage.
            if file.fetched_at >= max(self._fresh_from, host.last_parked_at):
                origin.checked_until = file.fetched_at + self._robots_seconds
                self._cache.add(file)
        self._set_delay(host)

    async def check_robots(self, attempt: Attempt) -> None:
        """Raises PageError if robots.txt refuses the link, and MustWaitError if that cannot be said yet."""
        await self.load_robots(attempt)
        host, link, robots = attempt.host, attempt.link, attempt.robots
        if not robots.allows(link.url):
            if _now_disallows_everything(attempt):
                host.park("robots.txt now disallows every URL")
                raise MustWaitError
            raise PageError(Outcome.ROBOTS, f"{origin_of(link.url)}/robots.txt")
        if not robots.allows_training(link.url):
            if robots.reserves_all(link.url) and not (self._keeps_reserved or link.depth == 0):
                raise PageError(Outcome.CONTENT_SIGNAL)
            attempt.reservation = Outcome.CONTENT_SIGNAL

    async def load_robots(self, attempt: Attempt) -> None:
        """Sets `attempt.robots`. Raises MustWaitError, or PageError if the origin cannot be crawled at all."""
        host, link = attempt.host, attempt.link
        name = origin_of(link.url)
        if (origin := host.origins.get(name)) is None:
            origin = host.origins[name] = Origin()
        if origin.checked_until <= clock.now() or _is_worth_asking_again(host, origin, link):
            try:
                body = await self._download(f"{name}/robots.txt", attempt)
            except PageError as error:
                self._failed(host, origin, error)
            else:
                origin = self._received(host, link, body)
        if origin.closed_by:
            raise PageError(origin.closed_by.outcome, origin.closed_by.detail)
        if not origin.robots or origin.failures:
            raise MustWaitError
        attempt.robots = rules = rules_in(origin.robots.compressed_body)
        if origin.withdrawn_at is not None and not rules.allows(link.url):
            attempt.robots = rules_in(NO_FILE)  # the host has just confirmed that the rules are gone
        elif rules.crawl_delay > _LONGEST_CRAWL_DELAY and rules.crawl_delay > self._delay:
            host.park(f"its Crawl-delay is over {_LONGEST_CRAWL_DELAY / 3600:g} hours", at_least=rules.crawl_delay)
            raise MustWaitError

    async def load_tdmrep(self, attempt: Attempt) -> None:
        """Sets `attempt.is_tdm_reserved`, once robots.txt has allowed the link. Raises MustWaitError."""
        origin = attempt.host.origins[origin_of(attempt.link.url)]
        assert origin.robots
        if (body := origin.robots.compressed_tdmrep) is None:
            url, body = origin.robots.origin + tdmrep.PATH, NO_FILE
            try:
                if attempt.robots.allows(url):
                    body = await self._download(url, attempt)
            except PageError:
                origin.tdmrep_failures += 1
                # By the protocol, a site that does not give the file has none.
                if origin.tdmrep_failures < TRIES:
                    origin.retry_at = retry_time(self._delay, origin.tdmrep_failures)
                    raise MustWaitError from None
            origin.robots = self._save(replace(origin.robots, compressed_tdmrep=body))
            if attempt.host.must_leave:  # the response had a long Retry-After
                raise MustWaitError
        attempt.is_tdm_reserved = tdmrep.is_reserved(body, attempt.link.url)

    def last_rules_allow(self, host: Host, url: str) -> bool:
        """By the last robots.txt of the URL's origin, however old, and without any request. True if there is none."""
        origin = host.origins.get(origin_of(url))
        if not (origin and origin.robots):
            return True
        rules = rules_in(origin.robots.compressed_body)
        is_reserved = not rules.allows_training(url) and rules.reserves_all(url)
        return rules.allows(url) and (self._keeps_reserved or not is_reserved)

    async def _download(self, url: str, attempt: Attempt) -> bytes:
        return await self._cache.download(url, attempt.context, self._buffer.add_truncation)

    def _save(self, file: RobotsFile) -> RobotsFile:
        self._cache.add(file)
        self._buffer.robots_files.append(file)
        return file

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
            origin = Origin(self._save(RobotsFile(host.id, name, now, body)), now + self._robots_seconds)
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
    """Since its rules vanished. The first may have been fetched before, or be a block page."""
    return origin.withdrawn_at is not None and host.health.pages > origin.withdrawn_at + 1


def _is_worth_asking_again(host: Host, origin: Origin, link: Link) -> bool:
    """For rules that have vanished: once the host gives pages, and before each URL that they disallowed."""
    if origin.withdrawn_at is None or not origin.robots:
        return False
    return _has_given_pages_since(host, origin) or not rules_in(origin.robots.compressed_body).allows(link.url)


def _now_disallows_everything(attempt: Attempt) -> bool:
    """Whether an origin that has given pages now disallows those, all its queued links, and any other path."""
    host, robots, origin = attempt.host, attempt.robots, origin_of(attempt.link.url)
    given = [canary.url for canary in host.health.canaries if origin_of(canary.url) == origin]
    if not given or robots.allows(origin + _ANY_PATH) or all(map(robots.allows, given)):
        return False
    return not any(robots.allows(link.url) for link in host.queue.links if origin_of(link.url) == origin)
