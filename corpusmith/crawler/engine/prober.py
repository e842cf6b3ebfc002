"""Finds out whether a streak (see frontier/health.py) is the truth about its URLs, or an outage of the whole host.

A probe fetches the canaries again, then a URL from far back in the queue, then links of the front page. Any of them
that gives a real page shows that the host is healthy. The front page itself does not, as many bans spare it.
"""

import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from corpusmith.core.concurrency import sleep_until
from corpusmith.core.outcomes import GONE, Outcome, PageError, is_failure, may_pass
from corpusmith.core.urls import host_of, origin_of, path_of
from corpusmith.core.visits import Discovery, Link, Role, Visit
from corpusmith.crawler.engine.admission import Admission
from corpusmith.crawler.engine.downloader import Downloader
from corpusmith.crawler.frontier.attempt import Attempt, MustWaitError
from corpusmith.crawler.frontier.health import Canary, Streak, retry_time
from corpusmith.crawler.frontier.host import Host
from corpusmith.crawler.frontier.host_robots import RobotsPolicy
from corpusmith.crawler.frontier.signatures import NO_PAGE, is_same_text, is_text, without_query
from corpusmith.settings.scope import Scope

# A URL that answers differently each time is not fetched for ever.
_MAX_TRIES_OF_UNSTEADY_URL = 10
# Lengths of a streak from which it may be an outage that is over, a ban that spares the canaries, and a ban from the
# first start URL on.
_MIN_PAST_OUTAGE, _MIN_UNPROVEN, _MIN_START_URLS = 3, 5, 5
_CANDIDATES = 20
# Age is 0 on a miss, and on a hit in the first second.
_HAS_AGE = re.compile(rb"^age:", re.IGNORECASE | re.MULTILINE)
_CACHE_HIT = re.compile(rb"^(age:[ \t]*[1-9]|[\w-]*cache[\w-]*:.*(?<![a-z])hit)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Prober:
    """Probes one streak. Its requests obey all rules, but are no visits: nothing of their responses is recorded."""

    admission: Admission
    robots: RobotsPolicy
    downloader: Downloader
    scope: Scope
    host: Host
    streak: Streak

    async def is_outage(self) -> bool:
        """True if the streak's URLs must be fetched again. If the outage still lasts, the host is parked too.

        The `_by_` methods answer the same question, each from other evidence.
        """
        if canaries := self.host.health.canaries_for(self.streak):
            return await self._by_canaries(canaries)
        return await self._by_front_page()

    async def _by_canaries(self, known: list[Canary]) -> bool:
        """A host is parked if pages that it gave are refused twice now, and no other URL gives a page."""
        host, streak = self.host, self.streak
        canaries = [canary for canary in known if await self._may_fetch(canary.url)] or [Canary(self._front_page)]
        if not await self._may_fetch(canaries[0].url):
            return False
        answer = await self._fetch(canaries[0].url, canaries[0].depth)
        if not (refusal := await self._as_refusal(canaries[0], answer)):
            if await self._proves_nothing(answer):
                return await self._by_other_pages()
            is_long = streak.urls >= _MIN_PAST_OUTAGE or host.health.is_like_last_outage(streak)
            return is_long and await self._by_last_url()
        await self._pause()
        second = canaries[-1] if canaries[-1].depth else canaries[0]  # a start URL is likely to be spared
        if not host.is_off_limits and not (
            refusal := await self._as_refusal(second, await self._fetch(second.url, second.depth))
        ):
            return await self._by_last_url()
        # The first time that a host turns us away with errors, it gets no further request.
        is_plain_ban = is_failure(refusal.outcome) and not (host.was_ever_parked or host.is_reset)
        if is_plain_ban or not await self._finds_other_page(refusal):
            self._park(refusal)
            return True
        # The canaries have expired, or their section is down. A retry from the back of the queue gives it time.
        if streak.held and not streak.held[-1].link.tries and refusal.outcome not in GONE:
            return True
        return await self._by_last_url()

    async def _by_front_page(self) -> bool:
        """For a host that has given nothing but this streak. A catch-all site looks so too, and must not be held up."""
        host, streak = self.host, self.streak
        urls = [self._front_page, streak.last_url] if streak.has_failure else [self._front_page]
        urls = [url for url in urls if await self._may_fetch(url)]
        if not urls or not (streak.has_failure or (host.may_be_parked_without_proof and self._start_urls_agree())):
            return False
        for is_last in (False, True):
            answer = await self._fetch(urls[0])
            if not (is_failure(answer.outcome) if streak.has_failure else self._start_urls_agree(answer)):
                return await self._by_last_url()
            if is_last or host.is_off_limits:
                break
            await self._pause()
        if await self._finds_other_page(answer):
            return await self._by_last_url()
        self._park(answer)
        return True

    async def _by_other_pages(self) -> bool:
        """For a host whose canary arrives but proves nothing: it is the front page, or comes from a cache."""
        if not await self._may_fetch(self.streak.last_url):
            return False
        answer = await self._fetch(self.streak.last_url)
        if not self.streak.matches(answer):
            return True
        if await self._finds_other_page(answer):
            return False
        self._park(answer)
        return True

    async def _by_last_url(self) -> bool:
        """For a host that is healthy now. If the streak's last URL answers differently, there was an outage."""
        if not self.streak.held or (last := self.streak.held[-1]).link.tries >= _MAX_TRIES_OF_UNSTEADY_URL:
            return False
        if self.host.is_off_limits:
            return True
        again = await self._fetch_link(last.link)
        # A 404 matches a streak of 403s, as both are no page, but it shows that the ban is over.
        has_recovered = is_failure(last.outcome) and not is_failure(again.outcome)
        return has_recovered or not self.streak.matches(again)

    def _park(self, refusal: Visit) -> None:
        if not self.host.is_parked:
            self.host.park(_reason(refusal, self.streak), may_pass=may_pass(refusal.outcome))
        if self._leads_to_other_host(refusal):
            self.streak.new_address = Discovery(refusal.detail, refusal.link.depth)

    async def _as_refusal(self, canary: Canary, answer: Visit) -> Visit | None:
        """The canary's response, if it has turned into no page or into the streak's text."""
        if is_same_text(answer.signature, canary.signature):
            return None
        if answer.signature != NO_PAGE and not self.streak.matches(answer):
            return None
        return None if await self._has_moved(canary, answer) else answer

    async def _has_moved(self, canary: Canary, answer: Visit) -> bool:
        """Whether each redirect leads to a page of its own, rather than all to one block page."""
        if self._leads_to_other_host(answer):
            return self.streak.refusal == Outcome.REDIRECT or path_of(answer.detail) == path_of(canary.url)
        if not (page := await self._follow(answer)):
            return False
        if is_same_text(page.signature, canary.signature):
            return True
        other = page.document and self.streak.held and await self._follow(self.streak.held[-1])
        return bool(other and other.document and not is_same_text(other.signature, page.signature))

    async def _finds_other_page(self, refusal: Visit) -> bool:
        """Tries the back and the middle of the queue, and both ends of the front page's links, for a new text."""
        host, streak = self.host, self.streak
        if may_pass(refusal.outcome) or host.is_off_limits:  # a server that is down or overloaded is spared
            return False
        front = refusal
        if refusal.link.url != self._front_page and await self._may_fetch(self._front_page):
            front = await self._fetch(self._front_page)
        if host.is_reset and front.document and not streak.matches(front):
            return True
        front = await self._follow(front) or front
        known = [refusal, front, *streak.held]
        # A ban's redirects may have put its own pages into the queue.
        targets = {without_query(visit.detail) for visit in known if visit.outcome == Outcome.REDIRECT}
        tried = {self._front_page, *(visit.link.url for visit in known), *(page.url for page in host.health.canaries)}
        queued = [link.url for link in host.queue.links if link.role != Role.SITEMAP and not (link.hops or link.tries)]
        linked = front.links if is_text(front.signature) else ()
        for urls in (queued[::-1], queued[len(queued) // 2 :], linked, linked[::-1]):
            untried = (url for url in urls if url not in tried and without_query(url) not in targets)
            if url := await self._first_allowed(untried):
                tried.add(url)
                answer = await self._fetch(url)
                is_new = answer.document and not any(is_same_text(answer.signature, one.signature) for one in known)
                # A queued page is new to the crawl, even from a cache.
                if is_new and (url in queued or not await self._is_only_cached(answer)):
                    return True
        return False

    async def _proves_nothing(self, canary: Visit) -> bool:
        """Whether the canary would arrive during a ban too, while the streak goes on."""
        host, streak = self.host, self.streak
        if host.is_reset or streak is not host.health.streak:
            return False
        urls = streak.urls + (len(host.queue.links) if may_pass(streak.refusal) else 0)  # retries are not held
        is_long = urls >= _MIN_UNPROVEN or host.health.is_like_last_outage(streak)
        # Dead links are too common to doubt, and so are sites that send every unknown path to their front page.
        is_common = streak.refusal in GONE or any(visit.detail == self._front_page for visit in streak.held)
        if is_long and not is_common and not any(path_of(page.url) for page in host.health.canaries):
            return True
        return (is_long or streak.has_failure) and await self._is_only_cached(canary)

    def _start_urls_agree(self, *more: Visit) -> bool:
        """Whether URLs that the operator named as different pages all gave the very same text, or the same redirect."""
        streak = self.streak
        visits = [visit for visit in streak.held if visit.link.is_start_url]
        answers = {(visit.signature, visit.outcome, without_query(visit.detail)) for visit in (*visits, *more)}
        may_be_block_page = bool(streak.text) or streak.refusal.startswith(Outcome.REDIRECT)
        return may_be_block_page and len(visits) >= _MIN_START_URLS and len(answers) == 1

    def _leads_to_other_host(self, answer: Visit) -> bool:
        """To one that is in scope."""
        if answer.outcome != Outcome.REDIRECT:
            return False
        return host_of(answer.detail) != self.host.name and not self.scope.refusal(answer.detail)

    async def _follow(self, answer: Visit) -> Visit | None:
        """One redirect, within the host and the crawl's rules."""
        target = answer.outcome == Outcome.REDIRECT and await self._first_allowed([answer.detail])
        return await self._fetch(target) if target else None

    async def _first_allowed(self, urls: Iterable[str]) -> str | None:
        for url in islice(urls, _CANDIDATES):
            if host_of(url) == self.host.name and not self.scope.refusal(url) and await self._may_fetch(url):
                return None if self.host.is_off_limits else url
        return None

    async def _is_only_cached(self, answer: Visit) -> bool:
        """Whether a page came from a cache, and a query that no cache has seen does not bring it from the server."""
        is_hit = _has_header(answer, _CACHE_HIT)
        if not (self.host.may_be_parked_without_proof and (is_hit or _has_header(answer, _HAS_AGE))):
            return False
        url = f"{answer.link.url}{'&' if '?' in answer.link.url else '?'}_={secrets.token_hex(4)}"
        if not await self._may_fetch(url):
            return is_hit
        fresh = await self._fetch(url)
        is_same = is_same_text(fresh.signature, answer.signature) or fresh.detail == answer.link.url
        return not is_same or _has_header(fresh, _CACHE_HIT)

    async def _fetch(self, url: str, depth: int = 0) -> Visit:
        return await self._fetch_link(Link(0, self.host.id, url, depth, 0, 0, 0))

    async def _fetch_link(self, link: Link) -> Visit:
        """With the last response among its `exchanges`."""
        attempt = Attempt(self.host, link, keeps_responses=True)
        try:
            await self.robots.load_robots(attempt)
            if not attempt.robots.allows(link.url):
                raise PageError(Outcome.ROBOTS)
            answer = await self.downloader.parse(attempt, await self.downloader.download(attempt))
        except MustWaitError:
            answer = attempt.ended(Outcome.ROBOTS)
        except PageError as error:
            answer = attempt.ended(error.outcome, error.detail)
        if not attempt.is_requested:
            return answer._replace(signature=NO_PAGE)
        return answer._replace(exchanges=(attempt.context.exchanges or [])[-1:])

    async def _may_fetch(self, url: str) -> bool:
        return self.robots.last_rules_allow(self.host, url) and await self.admission.allows_unqueued(url)

    @property
    def _front_page(self) -> str:
        return f"{origin_of(self.streak.last_url)}/"

    async def _pause(self) -> None:
        await sleep_until(retry_time(self.host.slot.delay, 2))


def _has_header(answer: Visit, header: re.Pattern[bytes]) -> bool:
    return any(header.search(exchange.head) for exchange in answer.exchanges)


def _reason(answer: Visit, streak: Streak) -> str:
    if answer.outcome != Outcome.REDIRECT:
        return "one text for every URL" if is_text(answer.signature) else f"{answer.outcome} for every URL"
    if streak.refusal == Outcome.REDIRECT:
        return f"its pages redirect, such as {answer.link.url} to {answer.detail}"
    return f"its pages redirect to {without_query(answer.detail)}"
