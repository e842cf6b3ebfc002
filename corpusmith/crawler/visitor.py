"""The life of a URL, from leaving the queue to having an outcome."""

import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from corpusmith.corpus_io.outcomes import Outcome, http_outcome, is_failure, may_pass
from corpusmith.corpus_io.urls import as_requested, normalise, origin_of
from corpusmith.corpus_io.work import Link, Role, Visit
from corpusmith.crawler import clock, responses
from corpusmith.crawler.admission import Admission
from corpusmith.crawler.backlog import Backlog
from corpusmith.crawler.gate import Gate
from corpusmith.crawler.hosts import health
from corpusmith.crawler.hosts.doorkeeper import Doorkeeper
from corpusmith.crawler.hosts.host import Host
from corpusmith.crawler.hosts.robots import RobotsRules
from corpusmith.crawler.judging.policy import Judgement, judged
from corpusmith.crawler.judging.workers import WorkerPool
from corpusmith.crawler.net.failures import FetchError
from corpusmith.crawler.net.fetcher import Errand, Fetcher, Response
from corpusmith.crawler.page.download import Download
from corpusmith.crawler.rules.settings import Settings

if TYPE_CHECKING:
    from corpusmith.crawler.rendering.renderer import Renderer

log = logging.getLogger(__name__)

# A 429 is about our pace, not about the page.
_TRIES_WHEN_TOO_FAST = 10
# A site names its main feeds on its first pages. Later ones are mostly the comments of one article.
_PAGES_SEARCHED_FOR_FEEDS = 10
_OUTCOMES_OF_LISTS = (Outcome.SITEMAP, Outcome.NO_SITEMAP, Outcome.REDIRECT)


class _Leave(NamedTuple):
    robots: RobotsRules
    signal: Outcome | None
    is_tdm_reserved: bool


@dataclass(frozen=True, slots=True)
class Visitor:
    settings: Settings
    admission: Admission
    page_budget: Gate
    doorkeeper: Doorkeeper
    fetcher: Fetcher
    workers: WorkerPool[Download, Judgement]
    backlog: Backlog
    spawn: Callable[[Coroutine[None, None, None]], object]
    on_finished: Callable[[Visit], None]
    renderer: "Renderer | None"

    async def visit(self, host: Host, link: Link) -> None:
        """Returns when the host is free for its next link; parsing goes on meanwhile."""
        errand = Errand(host.priority_of(link.id), [] if self.settings.keeps_warc else None)
        refusal = self.admission.refusal(host, link)
        host.site.pages += 1  # given back unless this turns out to be a page
        try:
            result = (
                _unasked(link, refusal.outcome, refusal.detail) if refusal else await self._fetch(host, link, errand)
            )
        except Exception as error:  # whatever one site does, the crawl goes on
            log.exception("Fault while fetching %s", link.url)
            result = Visit(link, Outcome.INTERNAL_ERROR, repr(error), requested=False)
        if result is None:
            host.put_back(link)
            host.site.pages -= 1
            self.backlog.exchanges += errand.exchanges or ()
        elif isinstance(result, Visit):
            self._finish(host, result, errand)
        elif host.is_in_doubt:  # this page's verdict may spare the next request
            await self._judge(host, link, result, errand)
        else:
            self.spawn(self._judge(host, link, result, errand))

    async def _fetch(self, host: Host, link: Link, errand: Errand) -> Download | Visit | None:
        """Something to parse, or the end of this visit, or None if the link has to wait for its host."""
        if not isinstance(leave := await self._leave_to_ask(host, link, errand), _Leave):
            return leave
        await clock.sleep_until(host.pace.free_at)  # first, so that a slow host does not sit on the last of MaxPages
        await self.page_budget.enter(errand.priority)
        try:
            if self.renderer and self.renderer.wants(link.url):
                return await self._render(self.renderer, host, link, leave, errand)
            response = await self._request(link, leave.robots, errand)
        except FetchError as error:
            return Visit(link, error.outcome, error.detail)
        except Exception:
            self.page_budget.leave()
            raise
        return self._content(host, link, leave, response)

    async def _render(
        self, renderer: "Renderer", host: Host, link: Link, leave: _Leave, errand: Errand
    ) -> Download | Visit:
        """The host's next link waits meanwhile, as the page's own requests take the host's turns."""
        async with renderer.place(errand.priority):
            response = await self._request(link, leave.robots, errand)
            if isinstance(content := self._content(host, link, leave, response), Visit):
                return content
            return await renderer.render(link, response, content, leave.robots, errand.priority)

    def _content(self, host: Host, link: Link, leave: _Leave, response: Response) -> Download | Visit:
        return responses.without_content(link, self.settings.reads_documents, response) or Download.of(
            link.url,
            response.headers,
            response.body,
            reserved_by_tdm_file=leave.is_tdm_reserved,
            reservation=leave.signal,
            is_url_list=responses.is_url_list(link, response.headers.get("Content-Type", "")),
            wants_feeds=host.visited_ever < _PAGES_SEARCHED_FOR_FEEDS,
        )

    async def _leave_to_ask(self, host: Host, link: Link, errand: Errand) -> _Leave | Visit | None:
        """From the site's own rules and its health. Otherwise a refusal, or None if the link has to wait."""
        try:
            robots = await self.doorkeeper.rules_for(host, link, errand)
        except FetchError as error:
            return _unasked(link, error.outcome, error.detail)
        if robots is None:
            return None
        if not robots.allows(link.url):
            return _unasked(link, Outcome.ROBOTS, f"{origin_of(link.url)}/robots.txt")
        signal = None if robots.allows_training(link.url) else Outcome.CONTENT_SIGNAL
        if signal and robots.reserves_all(link.url) and not (self.settings.keeps_reserved or link.depth == 0):
            return _unasked(link, signal)
        # Each of the next steps may send a request, whose answer may send the host away.
        if not host.must_leave and health.is_suspect(host):
            self.backlog.requeued += await health.examine(host, partial(self._probe, host, link, robots, errand))
        reserved = None if host.must_leave else await self.doorkeeper.is_tdm_reserved(host, link, robots, errand)
        return None if reserved is None or host.must_leave else _Leave(robots, signal, reserved)

    async def _request(self, link: Link, robots: RobotsRules, errand: Errand) -> Response:
        limit = partial(responses.body_limit, link, self.settings.reads_documents)
        response = await self.fetcher.fetch(link.url, limit, errand)
        # A server may insist on its own spelling, such as one with a session id.
        is_respelled = response.location is not None and normalise(response.location, link.url) == link.url
        if is_respelled and robots.allows(spelling := str(as_requested(str(response.location), link.url))):
            return await self.fetcher.fetch(spelling, limit, errand)
        return response

    async def _probe(self, host: Host, waiting: Link, robots: RobotsRules, errand: Errand) -> str:
        """The outcome of a page that worked before, or else of the site's front page."""
        origin = origin_of(waiting.url)
        choices = (url for url in (host.last_good_url, f"{origin}/") if url.startswith(f"{origin}/"))
        allowed = (url for url in choices if robots.allows(url) and not self.admission.scope.exclusion(url))
        link = waiting._replace(url=next(allowed, f"{origin}/robots.txt"), role=Role.PAGE)
        with_documents = self.settings.reads_documents
        try:
            response = await self.fetcher.fetch(link.url, partial(responses.body_limit, link, with_documents), errand)
        except FetchError as error:
            return error.outcome
        download = Download.of(link.url, response.headers, response.body)
        return (
            responses.without_content(link, with_documents, response) or await judged(self.workers, download)
        ).outcome

    async def _judge(self, host: Host, link: Link, download: Download, errand: Errand) -> None:
        verdict = await judged(self.workers, download)
        visit = Visit(
            link._replace(role=Role.LIST) if download.is_url_list else link,
            verdict.outcome,
            verdict.detail,
            wire_bytes=len((download.rendered_from[0] if download.rendered_from else download).body),
            document=verdict.document,
            links=verdict.links,
            leads=verdict.leads,
            lists=verdict.lists,
        )
        self.backlog.cuts += verdict.cuts
        self._finish(host, visit, errand)

    def _finish(self, host: Host, visit: Visit, errand: Errand) -> None:
        link, tries = visit.link, visit.link.tries + 1
        patience = _TRIES_WHEN_TOO_FAST if visit.outcome == http_outcome(429) else health.TRIES
        if visit.requested and may_pass(visit.outcome) and tries < patience:
            visit = visit._replace(retry_at=health.retry_time(self.settings.delay, tries))
        if visit.requested and link.role != Role.LIST:
            health.note_answer(host, visit)
        elif visit.requested and not (visit.outcome in _OUTCOMES_OF_LISTS or is_failure(visit.outcome)):
            visit = visit._replace(outcome=Outcome.NO_SITEMAP, detail=f"{visit.outcome} {visit.detail}".strip())
        if visit.counts_as_visited:
            host.visited_ever += 1
            host.visited += 1
        else:
            host.site.pages -= 1
            if visit.requested:
                self.page_budget.leave()
        if host.yield_:
            host.yield_.judged(visit)
        self.on_finished(visit._replace(exchanges=errand.exchanges) if errand.exchanges else visit)


def _unasked(link: Link, outcome: str, detail: str = "") -> Visit:
    return Visit(link, outcome, detail, requested=False)
