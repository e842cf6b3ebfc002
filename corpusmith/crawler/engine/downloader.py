"""Asks for one URL that has passed all rules, and has its answer judged. Visits and probes share it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from corpusmith.core.failures import PageError
from corpusmith.core.outcomes import Outcome
from corpusmith.core.visits import Link, Role, Visit
from corpusmith.crawler.engine.cookie_chains import CookieChains
from corpusmith.crawler.frontier.commit_buffer import CommitBuffer
from corpusmith.crawler.frontier.host import Host
from corpusmith.crawler.frontier.likeness import is_guessed_sitemap, likeness_of
from corpusmith.crawler.pipeline.policy import PageResult, process
from corpusmith.crawler.pipeline.workers import WorkerPool
from corpusmith.fetch import responses
from corpusmith.fetch.fetcher import RequestContext, Response
from corpusmith.fetch.robots import RobotsRules
from corpusmith.page.download import HTML_TYPES, Download, media_type
from corpusmith.settings.model import Settings
from corpusmith.settings.scope import Scope

if TYPE_CHECKING:
    from corpusmith.fetch.rendering.renderer import Renderer

# A site names its main feeds on its first pages. Later ones are mostly the comments of one article.
_PAGES_SEARCHED_FOR_FEEDS = 10


class SiteRules(NamedTuple):
    """What a site's own files say of one URL that they allow."""

    robots: RobotsRules
    signal: Outcome | None = None
    is_tdm_reserved: bool = False


@dataclass(frozen=True, slots=True)
class Downloader:
    """Turns a link into a visit in two steps, so that its host is free while the page is parsed."""

    settings: Settings
    scope: Scope
    chains: CookieChains
    workers: WorkerPool[Download, PageResult]
    buffer: CommitBuffer
    renderer: "Renderer | None"

    async def download(self, host: Host, link: Link, rules: SiteRules, context: RequestContext) -> Download | Visit:
        """Something to judge, or the end of the visit."""
        status = 0
        try:
            if self.renderer and self.renderer.wants(link.url):
                # The host's next link waits meanwhile, as the page's own requests take the host's turns.
                async with self.renderer.place(context.priority):
                    response = await self.chains.fetch(host, link, rules.robots, context)
                    if isinstance(content := self._content(host, link, rules, response), Download):
                        content = await self.renderer.render(link, response, content, rules.robots, context.priority)
            else:
                response = await self.chains.fetch(host, link, rules.robots, context)
                content = self._content(host, link, rules, response)
            status = response.status
        except PageError as error:
            content = Visit(link, error.outcome, error.detail)
        if isinstance(content, Download):
            return content
        sets_cookie = content.outcome == Outcome.REDIRECT and self.chains.has_cookies_for(content.detail)
        return content._replace(likeness=likeness_of(content, status=status), sets_cookie=sets_cookie)

    async def judge(self, link: Link, download: Download) -> Visit:
        verdict = await process(self.workers, download)
        if verdict.outcome == Outcome.NO_SITEMAP and media_type(download.content_type) in HTML_TYPES:
            link, verdict = await self._judge_as_page(link, download, verdict)
        elif download.is_url_list:
            link = link._replace(role=Role.SITEMAP)
        self.buffer.truncations += verdict.truncations
        visit = Visit(
            link,
            verdict.outcome,
            verdict.detail,
            wire_bytes=len((download.rendered_from[0] if download.rendered_from else download).body),
            document=verdict.document,
            links=verdict.links,
            language_hints=verdict.language_hints,
            sitemaps=verdict.sitemaps,
        )
        return visit._replace(likeness=likeness_of(visit, gist=verdict.gist))

    async def _judge_as_page(self, link: Link, download: Download, as_list: PageResult) -> tuple[Link, PageResult]:
        """For HTML that was named as a sitemap or a feed. Unlike a list, a page has to pass the filters."""
        verdict = await process(self.workers, download._replace(is_url_list=False))
        if is_guessed_sitemap(link):
            return link, as_list._replace(gist=verdict.gist)
        if refusal := self.scope.refusal(link.url):
            return link, verdict._replace(outcome=refusal.outcome, detail=refusal.detail, document=None)
        return link._replace(role=Role.PAGE), verdict

    def _content(self, host: Host, link: Link, rules: SiteRules, response: Response) -> Download | Visit:
        return responses.without_content(link, self.settings.documents, response) or Download.of(
            link.url,
            response.headers,
            response.body,
            reserved_by_tdm_file=rules.is_tdm_reserved,
            reservation=rules.signal,
            is_url_list=responses.is_url_list(link, response.headers.get("Content-Type", "")),
            wants_feeds=host.visited_ever < _PAGES_SEARCHED_FOR_FEEDS,
        )
