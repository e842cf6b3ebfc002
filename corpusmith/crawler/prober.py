"""Finds out whether a streak of like answers is the truth about its URLs, or the host's answer to everything."""

from dataclasses import dataclass
from enum import Enum, auto

from corpusmith.corpus_io.outcomes import Outcome, is_failure, may_pass
from corpusmith.corpus_io.urls import host_of, origin_of
from corpusmith.corpus_io.work import Link, Role, Visit
from corpusmith.crawler import clock
from corpusmith.crawler.downloader import Downloader, SiteRules
from corpusmith.crawler.hosts.doorkeeper import Doorkeeper
from corpusmith.crawler.hosts.health import Canary, Streak, retry_time
from corpusmith.crawler.hosts.host import Host
from corpusmith.crawler.hosts.likeness import NO_PAGE, is_text
from corpusmith.crawler.net.failures import FetchError
from corpusmith.crawler.net.fetcher import Errand
from corpusmith.crawler.removed_urls import RemovedUrls
from corpusmith.crawler.rules.scope import Scope

# A URL that answers differently each time is not asked for ever.
_MAX_TRIES_OF_UNSTEADY_URL = 10


class Finding(Enum):
    GENUINE = auto()
    OUTAGE = auto()
    PAST_OUTAGE = auto()


@dataclass(frozen=True, slots=True)
class Prober:
    """Its requests are no visits: nothing of their answers is recorded."""

    downloader: Downloader
    doorkeeper: Doorkeeper
    scope: Scope
    removed: RemovedUrls

    async def examine(self, host: Host, streak: Streak) -> Finding:
        """Parks the host if the outage lasts."""
        if not (canaries := await self._canaries(host, streak)):
            return Finding.GENUINE
        # A cache may go on serving the front page, so that one is no second opinion.
        second = canaries[-1] if canaries[-1].depth else canaries[0]
        refusal = first_refusal = await self._refusal(host, streak, canaries[0])
        if refusal and not host.must_leave:
            await clock.sleep_until(retry_time(host.pace.delay, 2))
            refusal = await self._refusal(host, streak, second)
        if refusal:
            if not host.parked_because:
                host.park(_reason(refusal), may_pass=may_pass(refusal.outcome))
            return Finding.OUTAGE
        if host.must_leave or not streak.held or not (first_refusal or host.health.needs_second_look(streak)):
            return Finding.GENUINE
        link = streak.held[-1].link
        again = await self._ask(host, link) if link.tries < _MAX_TRIES_OF_UNSTEADY_URL else None
        return Finding.PAST_OUTAGE if again and not _is_like(again, streak) else Finding.GENUINE

    async def _canaries(self, host: Host, streak: Streak) -> list[Canary]:
        """The front page stands in for those that may not be asked, and on a host that has given no other answer."""
        known = [canary for canary in host.health.canaries_for(streak) if await self._may_ask(host, canary.url)]
        if known or not (streak.has_failure or streak.is_one_notice() or host.health.canaries_for(streak)):
            return known
        front_page = f"{origin_of(streak.last_url)}/"
        choices = [front_page, streak.last_url] if streak.has_failure else [front_page]
        return [Canary(url) for url in choices if await self._may_ask(host, url)][:1]

    async def _may_ask(self, host: Host, url: str) -> bool:
        rules = host.robots_for(url)
        return (not rules or rules.allows(url)) and not self.scope.exclusion(url) and not await self.removed.has(url)

    async def _refusal(self, host: Host, streak: Streak, canary: Canary) -> Visit | None:
        """The canary's answer, if it shows that the host gives no pages."""
        link = Link(0, host.id, canary.url, canary.depth, 0, 0, 0, Role.PAGE)
        answer = await self._ask(host, link)
        if host.health.canaries_for(streak):
            is_refused = is_failure(answer.outcome) or answer.likeness == streak.likeness
        elif streak.has_failure:
            is_refused = is_failure(answer.outcome)
        else:
            is_refused = answer.likeness == streak.likeness and streak.is_one_notice(answer)
        if not is_refused:
            return None
        return None if await self._has_moved(host, answer, canary, streak) else answer

    async def _has_moved(self, host: Host, answer: Visit, canary: Canary, streak: Streak) -> bool:
        """Whether redirects lead each to a page of its own, rather than all to one notice."""
        if not (page := await self._follow(host, answer)):
            return False
        if page.likeness == canary.likeness:
            return True
        other = page.document and streak.held and await self._follow(host, streak.held[-1])
        return bool(other and other.document and other.likeness != page.likeness)

    async def _follow(self, host: Host, answer: Visit) -> Visit | None:
        """One redirect, within the host and the crawl's rules."""
        target = answer.detail
        if answer.outcome != Outcome.REDIRECT or host_of(target) != host.name or self.scope.refusal(target):
            return None
        return await self._ask(host, answer.link._replace(url=target)) if await self._may_ask(host, target) else None

    async def _ask(self, host: Host, link: Link) -> Visit:
        errand = Errand(host.priority_of(link.id))
        try:
            robots = await self.doorkeeper.rules_for(host, link, errand)
        except FetchError as error:
            return Visit(link, error.outcome, error.detail, likeness=NO_PAGE)
        if not (robots and robots.allows(link.url)):
            return Visit(link, Outcome.ROBOTS, likeness=NO_PAGE)
        content = await self.downloader.download(host, link, SiteRules(robots), errand)
        return content if isinstance(content, Visit) else await self.downloader.judge(link, content)


def _is_like(answer: Visit, streak: Streak) -> bool:
    """A 404 where there was a ban is news."""
    was_failure = is_failure(streak.held[-1].outcome)
    return answer.likeness == streak.likeness and is_failure(answer.outcome) >= was_failure


def _reason(answer: Visit) -> str:
    if answer.outcome == Outcome.REDIRECT:
        return f"its pages redirect to {answer.detail.partition('?')[0]}"
    if is_text(answer.likeness):
        return "one text for every URL"
    return f"{answer.outcome} for every URL"
