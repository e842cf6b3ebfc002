"""Finds out whether a streak is the truth about its URLs, or the host's answer to everything.

It asks for the pages that the host gave last, a URL from far back in its queue, and the links of its front page. One
that gives a page shows that the host is well. The front page itself does not, as many bans and outages spare it.
"""

import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice

from corpusmith.core.concurrency import sleep_until
from corpusmith.core.failures import PageError
from corpusmith.core.outcomes import GONE, Outcome, is_failure, may_pass
from corpusmith.core.urls import host_of, origin_of, path_of
from corpusmith.core.visits import Discovery, Link, Role, Visit
from corpusmith.crawler.engine.downloader import Downloader, SiteRules
from corpusmith.crawler.frontier.health import Canary, Streak, retry_time
from corpusmith.crawler.frontier.host import Host
from corpusmith.crawler.frontier.host_robots import RobotsCache
from corpusmith.crawler.frontier.likeness import NO_PAGE, is_same_text, is_text, place_of
from corpusmith.fetch.fetcher import RequestContext
from corpusmith.settings.scope import Scope

# A URL that answers differently each time is not asked for ever.
_MAX_TRIES_OF_UNSTEADY_URL = 10
_WORTH_A_SECOND_LOOK, _START_URLS_ALIKE = 3, 5
_CANDIDATES = 20
_ONLY_FRONT_PAGE_AFTER = 5
_CACHE_HIT = re.compile(rb"^(age:[ \t]*[1-9]|[\w-]*cache[\w-]*:.*\bhit\b)", re.IGNORECASE | re.MULTILINE)


class Finding(Enum):
    GENUINE = auto()
    """The answers stand."""
    OUTAGE = auto()
    """Their URLs are to be asked again. The host is parked if the outage lasts."""


@dataclass(frozen=True, slots=True)
class Prober:
    """Its requests are no visits: nothing of their answers is recorded."""

    downloader: Downloader
    robots_cache: RobotsCache
    scope: Scope

    async def examine(self, host: Host, streak: Streak) -> Finding:
        if canaries := host.health.canaries_for(streak):
            return await self._by_canaries(host, streak, canaries)
        return await self._by_front_page(host, streak)

    async def _by_canaries(self, host: Host, streak: Streak, known: list[Canary]) -> Finding:
        """A host is parked if pages that it gave are refused now, and no other witness gives a page."""
        canaries = [canary for canary in known if await self._may_ask(host, canary.url)]
        canaries = canaries or [Canary(_front_page(streak))]
        if not await self._may_ask(host, canaries[0].url):
            return Finding.GENUINE
        if not (refusal := await self._refusal(host, streak, canaries[0])):
            if _has_only_front_page(host, streak):
                return await self._by_other_pages(host, streak)
            is_long = streak.urls >= _WORTH_A_SECOND_LOOK or host.health.is_relapse(streak)
            return await self._second_look(host, streak) if is_long else Finding.GENUINE
        await sleep_until(retry_time(host.slot.delay, 2))
        second = canaries[-1] if canaries[-1].depth else canaries[0]
        if not host.is_sent_away and not (refusal := await self._refusal(host, streak, second)):
            return await self._second_look(host, streak)
        # A host that turns us away with errors is left alone at once, the first time.
        is_plain_ban = is_failure(refusal.outcome) and not (host.times_parked or host.is_reset)
        if is_plain_ban or not await self._has_other_page(host, streak, refusal):
            return self._park(host, streak, refusal)
        # Those pages have expired, or their section is down. The back of the queue gives it time.
        if streak.held and not streak.held[-1].link.tries and refusal.outcome not in GONE:
            return Finding.OUTAGE
        return await self._second_look(host, streak)

    async def _by_front_page(self, host: Host, streak: Streak) -> Finding:
        """For a host that has given no other answer. A catch-all site looks so too, and must not be held up."""
        urls = [_front_page(streak), streak.last_url] if streak.has_failure else [_front_page(streak)]
        urls = [url for url in urls if await self._may_ask(host, url)]
        if not urls or not (streak.has_failure or (host.may_be_parked_in_doubt and _is_one_notice(streak))):
            return Finding.GENUINE
        for is_last in (False, True):
            answer = await self._ask(host, urls[0])
            if not (is_failure(answer.outcome) if streak.has_failure else _is_one_notice(streak, answer)):
                return await self._second_look(host, streak)
            if is_last or host.is_sent_away:
                break
            await sleep_until(retry_time(host.slot.delay, 2))
        if await self._has_other_page(host, streak, answer):
            return await self._second_look(host, streak)
        return self._park(host, streak, answer)

    async def _by_other_pages(self, host: Host, streak: Streak) -> Finding:
        """For a host whose front page arrives, and has been its only page."""
        if not await self._may_ask(host, streak.last_url):
            return Finding.GENUINE
        answer = await self._ask(host, streak.last_url)
        if not streak.has_answer_like(answer):
            return Finding.OUTAGE
        # Many sites send every unknown path to their front page.
        if answer.detail == _front_page(streak) or await self._has_other_page(host, streak, answer):
            return Finding.GENUINE
        return self._park(host, streak, answer)

    async def _second_look(self, host: Host, streak: Streak) -> Finding:
        """For a host that is well: whether the streak came from an outage that is over."""
        if not streak.held or (last := streak.held[-1]).link.tries >= _MAX_TRIES_OF_UNSTEADY_URL:
            return Finding.GENUINE
        if host.is_sent_away:
            return Finding.OUTAGE
        again = await self._ask_for(host, last.link)
        # A 404 where there was a ban is news.
        is_same = streak.has_answer_like(again) and is_failure(again.outcome) >= is_failure(last.outcome)
        return Finding.GENUINE if is_same else Finding.OUTAGE

    def _park(self, host: Host, streak: Streak, refusal: Visit) -> Finding:
        if not host.parked_because:
            host.park(_reason(refusal, streak), may_pass=may_pass(refusal.outcome))
        if self._leads_to_other_host(host, refusal):
            streak.new_address = Discovery(refusal.detail, refusal.link.depth)
        return Finding.OUTAGE

    async def _refusal(self, host: Host, streak: Streak, canary: Canary) -> Visit | None:
        """The canary's answer, if it has turned into no page or into the streak's text."""
        answer = await self._ask_past_cache(host, streak, canary.url, canary.depth)
        if is_same_text(answer.likeness, canary.likeness):
            return None
        if answer.likeness != NO_PAGE and not streak.has_answer_like(answer):
            return None
        return None if await self._has_moved(host, streak, canary, answer) else answer

    async def _has_moved(self, host: Host, streak: Streak, canary: Canary, answer: Visit) -> bool:
        """Whether redirects lead each to a page of its own, rather than all to one notice."""
        if self._leads_to_other_host(host, answer):
            return streak.refusal == Outcome.REDIRECT or path_of(answer.detail) == path_of(canary.url)
        if not (page := await self._follow(host, answer)):
            return False
        if is_same_text(page.likeness, canary.likeness):
            return True
        other = page.document and streak.held and await self._follow(host, streak.held[-1])
        return bool(other and other.document and not is_same_text(other.likeness, page.likeness))

    async def _has_other_page(self, host: Host, streak: Streak, refusal: Visit) -> bool:
        """Asks the witnesses that are no canaries."""
        if may_pass(refusal.outcome) or host.is_sent_away:  # a server that is down or overloaded is spared
            return False
        front = refusal
        if refusal.link.url != (front_url := _front_page(streak)) and await self._may_ask(host, front_url):
            front = await self._ask(host, front_url)
        if host.is_reset and front.document and not streak.has_answer_like(front):
            return True
        front = await self._follow(host, front) or front
        known = [refusal, front, *streak.held]
        # A ban's redirects may have put its own pages into the queue.
        places = {place_of(visit.detail) for visit in known if visit.outcome == Outcome.REDIRECT}
        asked = {front_url, *(visit.link.url for visit in known), *(canary.url for canary in host.health.canaries)}
        queued = [link.url for link in host.window if link.role != Role.SITEMAP and not (link.hops or link.tries)]
        linked = front.links if is_text(front.likeness) else ()
        for urls in (queued[::-1], linked, linked[::-1]):
            fresh = (url for url in urls if url not in asked and place_of(url) not in places)
            if url := await self._first_to_ask(host, fresh):
                asked.add(url)
                answer = await self._ask_past_cache(host, streak, url)
                if answer.document and not any(is_same_text(answer.likeness, visit.likeness) for visit in known):
                    return True
        return False

    async def _first_to_ask(self, host: Host, urls: Iterable[str]) -> str | None:
        for url in islice(urls, _CANDIDATES):
            if host_of(url) == host.name and not self.scope.refusal(url) and await self._may_ask(host, url):
                return None if host.is_sent_away else url
        return None

    def _leads_to_other_host(self, host: Host, answer: Visit) -> bool:
        """To one that the crawl takes."""
        target = answer.detail
        return answer.outcome == Outcome.REDIRECT and host_of(target) != host.name and not self.scope.refusal(target)

    async def _follow(self, host: Host, answer: Visit) -> Visit | None:
        """One redirect, within the host and the crawl's rules."""
        target = answer.outcome == Outcome.REDIRECT and await self._first_to_ask(host, [answer.detail])
        return await self._ask(host, target) if target else None

    async def _may_ask(self, host: Host, url: str) -> bool:
        if rules := host.robots_for(url):
            is_reserved = not rules.allows_training(url) and rules.reserves_all(url)
            if not rules.allows(url) or (is_reserved and not self.downloader.settings.keep_reserved):
                return False
        return await self.downloader.chains.may_ask(url)

    async def _ask_past_cache(self, host: Host, streak: Streak, url: str, depth: int = 0) -> Visit:
        """A cache goes on serving what it has during a ban. A query that it has never seen reaches the server."""
        answer = await self._ask(host, url, depth)
        if host.is_reset or not any(_CACHE_HIT.search(exchange.head) for exchange in answer.exchanges):
            return answer
        unseen = f"{url}{'&' if '?' in url else '?'}_={secrets.token_hex(4)}"
        if streak.has_answer_like(answer) or not await self._may_ask(host, unseen):
            return answer
        fresh = await self._ask(host, unseen, depth)
        # A healthy server may not know the query, or redirect it away.
        is_refused = fresh.outcome not in GONE and place_of(fresh.detail) != place_of(url)
        is_alike = streak.has_answer_like(fresh) and (
            is_text(fresh.likeness) or streak.refusal.startswith(fresh.outcome)
        )
        return fresh if is_refused and is_alike else answer

    async def _ask(self, host: Host, url: str, depth: int = 0) -> Visit:
        return await self._ask_for(host, Link(0, host.id, url, depth, 0, 0, 0))

    async def _ask_for(self, host: Host, link: Link) -> Visit:
        context = RequestContext(host.priority_of(link.id), exchanges=[])
        try:
            robots = await self.robots_cache.rules_for(host, link, context)
        except PageError as error:
            return Visit(link, error.outcome, error.detail, likeness=NO_PAGE)
        if not (robots and robots.allows(link.url)):
            return Visit(link, Outcome.ROBOTS, likeness=NO_PAGE)
        content = await self.downloader.download(host, link, SiteRules(robots), context)
        answer = content if isinstance(content, Visit) else await self.downloader.judge(link, content)
        return answer._replace(exchanges=(context.exchanges or [])[-1:])


def _front_page(streak: Streak) -> str:
    return f"{origin_of(streak.last_url)}/"


def _has_only_front_page(host: Host, streak: Streak) -> bool:
    """Whether all answers since then are this streak. A row of dead links is too common to doubt."""
    is_open = streak is host.health.streak and (streak.urls >= _ONLY_FRONT_PAGE_AFTER or host.health.is_relapse(streak))
    has_other_page = any(path_of(canary.url) for canary in host.health.canaries)
    return is_open and not (has_other_page or host.is_reset or streak.refusal in GONE)


def _is_one_notice(streak: Streak, *more: Visit) -> bool:
    """Whether URLs that the operator named as different pages all gave the very same text, or led to one place."""
    visits = [visit for visit in streak.held if visit.link.is_start_url]
    answers = {(visit.likeness, visit.outcome, place_of(visit.detail)) for visit in (*visits, *more)}
    is_notice = bool(streak.text) or streak.refusal.startswith(Outcome.REDIRECT)
    return is_notice and len(visits) >= _START_URLS_ALIKE and len(answers) == 1


def _reason(answer: Visit, streak: Streak) -> str:
    if answer.outcome != Outcome.REDIRECT:
        return "one text for every URL" if is_text(answer.likeness) else f"{answer.outcome} for every URL"
    if streak.refusal == Outcome.REDIRECT:
        return f"its pages redirect, such as {answer.link.url} to {answer.detail}"
    return f"its pages redirect to {place_of(answer.detail)}"
