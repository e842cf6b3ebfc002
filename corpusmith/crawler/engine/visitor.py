"""The life of a URL, from leaving the queue to having an outcome."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass

from corpusmith.core import clock
from corpusmith.core.concurrency import PrioritySemaphore, sleep_until
from corpusmith.core.failures import PageError
from corpusmith.core.outcomes import Outcome, http_outcome, is_failure, may_pass
from corpusmith.core.urls import origin_of
from corpusmith.core.visits import Discovery, Link, Role, Visit
from corpusmith.corpus_io.state.hosts import fitting_rechecks
from corpusmith.crawler.engine.downloader import Downloader, SiteRules
from corpusmith.crawler.engine.prober import Finding, Prober
from corpusmith.crawler.frontier.admission import Admission
from corpusmith.crawler.frontier.commit_buffer import CommitBuffer
from corpusmith.crawler.frontier.health import TRIES, Streak, retry_time
from corpusmith.crawler.frontier.host import Host
from corpusmith.crawler.frontier.host_robots import RobotsCache
from corpusmith.crawler.frontier.likeness import NO_PAGE, is_text
from corpusmith.fetch.fetcher import RequestContext
from corpusmith.page.download import Download
from corpusmith.settings.model import Settings

log = logging.getLogger(__name__)

# A 429 is about our pace, not about the page.
_TRIES_WHEN_TOO_FAST = 10
_OUTCOMES_OF_LISTS = (Outcome.SITEMAP, Outcome.NO_SITEMAP, Outcome.REDIRECT, Outcome.OUT_OF_SCOPE)


@dataclass(frozen=True, slots=True)
class Visitor:
    """Takes each link to one call of `on_finished`, or puts it back. A host's health may hold a visit on the way."""

    settings: Settings
    admission: Admission
    page_budget: PrioritySemaphore
    robots_cache: RobotsCache
    downloader: Downloader
    prober: Prober
    buffer: CommitBuffer
    spawn: Callable[[Coroutine[None, None, None]], asyncio.Task[None]]
    on_finished: Callable[[Visit], None]

    async def visit(self, host: Host, link: Link) -> None:
        """Returns when the host is free for its next link; parsing goes on meanwhile."""
        context = RequestContext(host.priority_of(link.id), [] if self.settings.keep_warc else None)
        refusal = self.admission.refusal(host, link)
        host.site.pages += 1  # given back unless this turns out to be a page
        try:
            result = (
                _unasked(link, refusal.outcome, refusal.detail) if refusal else await self._fetch(host, link, context)
            )
        except Exception as error:  # whatever one site does, the crawl goes on
            log.exception("Fault while fetching %s", link.url)
            result = Visit(link, Outcome.INTERNAL_ERROR, repr(error), requested=False)
        if host.has_unsaved_wait:
            self.buffer.checkpoint(host.id, at_once=True)
        if result is None:
            host.put_back(link)
            host.site.pages -= 1
            self.buffer.exchanges += context.exchanges or ()
        elif isinstance(result, Visit) and not result.likeness:
            self._finish(host, result, context)
        elif host.is_in_doubt or (isinstance(result, Visit) and (is_failure(result.outcome) or not host.is_judging)):
            await self._judge(host, link, result, context, host.judging)  # this verdict may spare the next request
        else:
            host.judging = self.spawn(self._judge(host, link, result, context, host.judging))

    async def settle(self, host: Host) -> None:
        """Decides on the held visits of a host that will not answer again soon."""
        if host.judging:
            await host.judging
        await self._examine(host, at_end=not (host.has_more and host.health.lone_visit))
        if host.must_leave:
            self._queue_again(host, host.health.postpone())
        self.stop_holding(host)

    def stop_holding(self, host: Host) -> None:
        """Lets the current streak's visits go to the commit without a verdict."""
        self._enter(host, host.health.give_up_holding())

    @property
    def _budget_is_spent(self) -> bool:
        return bool(self.settings.max_pages) and self.page_budget.taken >= self.page_budget.places

    async def _fetch(self, host: Host, link: Link, context: RequestContext) -> Download | Visit | None:
        """Something to parse, or the end of this visit, or None if the link has to wait for its host."""
        if link.is_recheck and not await self.downloader.chains.may_ask(link.url):
            return None if host.is_sent_away else _unasked(link, Outcome.REMOVED)
        if not isinstance(rules := await self._site_rules(host, link, context), SiteRules):
            return rules
        await sleep_until(host.slot.free_at)  # first, so that a slow host does not sit on the last of MaxPages
        if self._budget_is_spent:
            await self.settle(host)
            if host.must_leave:
                return None
        await self.page_budget.enter(context.priority)
        try:
            return await self.downloader.download(host, link, rules, context)
        except Exception:
            self.page_budget.leave()
            raise

    async def _site_rules(self, host: Host, link: Link, context: RequestContext) -> SiteRules | Visit | None:
        """A refusal in their place, or None if the link has to wait."""
        try:
            robots = await self.robots_cache.rules_for(host, link, context)
        except PageError as error:
            return _unasked(link, error.outcome, error.detail)
        if robots is None:
            return None
        if not robots.allows(link.url):
            if self.robots_cache.has_closed_all(host, link, robots):
                host.park("robots.txt now disallows every URL")
                return None
            return _unasked(link, Outcome.ROBOTS, f"{origin_of(link.url)}/robots.txt")
        signal = None if robots.allows_training(link.url) else Outcome.CONTENT_SIGNAL
        if signal and robots.reserves_all(link.url) and not (self.settings.keep_reserved or link.depth == 0):
            return _unasked(link, signal)
        # Each of the next steps may send a request, whose answer may send the host away.
        if host.health.suspect():
            await self._examine(host, at_end=False)
        reserved = None if host.must_leave else await self.robots_cache.is_tdm_reserved(host, link, robots, context)
        return None if reserved is None or host.must_leave else SiteRules(robots, signal, reserved)

    async def _examine(self, host: Host, *, at_end: bool) -> None:
        if host.judging:
            await host.judging
        while not host.must_leave and (streak := host.health.suspect(at_end=at_end)):
            host.is_probed = True
            try:
                finding = await self.prober.examine(host, streak)
            except Exception:
                log.exception("Fault while probing %s", host.name)
                if host.may_be_parked_in_doubt:
                    host.park("a fault in Corpusmith while probing it; the log has the details")
                finding = Finding.OUTAGE if host.parked_because else Finding.GENUINE
            host.is_probed = False
            if finding is Finding.GENUINE:
                self._enter(host, host.health.acquit(streak))
            else:
                self._take_back(host, streak)

    def _take_back(self, host: Host, streak: Streak) -> None:
        """All URLs of an outage are asked again. A stored page stays until its URL gives another text."""
        links = host.health.convict(streak)
        host.rechecks = fitting_rechecks(host.rechecks | {link.url: link.depth for link in links if link.may_be_stored})
        # A recheck that met the outage waits until its host is next claimed.
        again = [Discovery(url, depth, role=role, again=True) for url, depth, role, _ in links if role != Role.RECHECK]
        if streak.new_address:
            again.append(streak.new_address)
        if again:
            host.uncommitted += 1
            self.buffer.retract(host.id, again)
        self._queue_again(host, streak.held)

    async def _judge(
        self,
        host: Host,
        link: Link,
        result: Download | Visit,
        context: RequestContext,
        earlier: asyncio.Task[None] | None,
    ) -> None:
        visit = result if isinstance(result, Visit) else await self.downloader.judge(link, result)
        if earlier:  # streaks are in the order of the requests
            await earlier
        self._finish(host, visit, context)

    def _finish(self, host: Host, visit: Visit, context: RequestContext) -> None:
        tries = visit.link.tries + 1
        patience = _TRIES_WHEN_TOO_FAST if visit.outcome == http_outcome(429) else TRIES
        if visit.requested and may_pass(visit.outcome) and tries < patience:
            visit = visit._replace(retry_at=retry_time(self.settings.delay, tries))
        host.unanswered -= 1
        self._enter(host, host.health.add(visit._replace(exchanges=context.exchanges) if context.exchanges else visit))
        if not (host.window or host.has_more or host.unanswered) and self._need_not_wait(host):
            self.stop_holding(host)

    def _need_not_wait(self, host: Host) -> bool:
        """For a host with nothing more to ask. A page that leads to new URLs is hardly a notice."""
        if not (visit := host.health.lone_visit) or visit.link.is_recheck:
            return False
        if visit.likeness != NO_PAGE and self.buffer.has_new_link(visit):
            return True
        return host.uncommitted == 1 and not host.health.suspect(at_end=True)

    def _queue_again(self, host: Host, visits: Iterable[Visit]) -> None:
        """At the back, so that a parked host is next tried with other URLs."""
        for visit in visits:
            link = visit.link._replace(tries=0) if host.parked_because else visit.link
            # In a WARC file, a notice would stand for the page.
            exchanges = () if is_text(visit.likeness) else visit.exchanges
            outcome = visit.outcome if visit.likeness == NO_PAGE else Outcome.QUEUED
            again = Visit(link, outcome, wire_bytes=visit.wire_bytes, exchanges=exchanges, retry_at=clock.now())
            self._enter(host, [again])

    def _enter(self, host: Host, visits: Iterable[Visit]) -> None:
        for visit in visits:
            is_list = visit.link.role == Role.SITEMAP and visit.requested and visit.retry_at is None
            if is_list and not (visit.outcome in _OUTCOMES_OF_LISTS or is_failure(visit.outcome)):
                visit = visit._replace(outcome=Outcome.NO_SITEMAP, detail=f"{visit.outcome} {visit.detail}".strip())
            if host.rechecks and visit.link.is_recheck and visit.retry_at is None:
                host.rechecks.pop(visit.link.url, None)
            if visit.counts_as_visited:
                host.visited_ever += 1
                host.visited += 1
            else:
                host.site.pages -= 1
                if visit.requested:
                    self.page_budget.leave()
            if host.yield_:
                host.yield_.judged(visit)
            self.on_finished(visit)
        if host.health.is_unsaved:
            self.buffer.checkpoint(host.id)


def _unasked(link: Link, outcome: str, detail: str = "") -> Visit:
    return Visit(link, outcome, detail, requested=False)
