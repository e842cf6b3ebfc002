"""Downloads a URL that has passed all rules, and has a worker parse it. Visits and probes share it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.visits import Link, Role, Visit
from corpusmith.crawler.engine.cookie_chains import CookieChains
from corpusmith.crawler.frontier.attempt import Attempt
from corpusmith.crawler.frontier.commit_buffer import CommitBuffer
from corpusmith.crawler.frontier.signatures import is_guessed_sitemap, signature_of
from corpusmith.crawler.pipeline.page_workers import PageWorkers
from corpusmith.crawler.pipeline.policy import PageResult
from corpusmith.fetch import responses
from corpusmith.fetch.fetcher import Response
from corpusmith.page.download import HTML_TYPES, Download, has_text, media_type
from corpusmith.settings.scope import Scope

if TYPE_CHECKING:
    from corpusmith.fetch.rendering.renderer import Renderer

# A site names its main feeds on its first pages. Later ones are mostly the comments of one article.
_PAGES_SEARCHED_FOR_FEEDS = 10


@dataclass(frozen=True, slots=True)
class Downloader:
    """Turns an attempt into a visit in two steps, so that its host is free while the page is parsed."""

    with_documents: bool
    scope: Scope
    chains: CookieChains
    workers: PageWorkers
    buffer: CommitBuffer
    renderer: "Renderer | None"

    async def download(self, attempt: Attempt) -> Download:
        """Raises PageError if there is no body to parse. A redirect has none."""
        link, priority = attempt.link, attempt.context.priority
        attempt.is_requested = True
        if not (self.renderer and self.renderer.wants(link.url)):
            return self._body(attempt, await self.chains.fetch(attempt))
        # The host's next link waits meanwhile, as the page's own requests count against the host's delay.
        async with self.renderer.reserve_tab(priority):
            response = await self.chains.fetch(attempt)
            return await self.renderer.render(link, response, self._body(attempt, response), attempt.robots, priority)

    async def parse(self, attempt: Attempt, download: Download) -> Visit:
        link, result = attempt.link, await self.workers.run(download)
        if result.outcome == Outcome.NO_SITEMAP and media_type(download.content_type) in HTML_TYPES:
            link, result = await self._parse_as_page(link, download, result)
        elif download.is_url_list:
            link = link._replace(role=Role.SITEMAP)
        self.buffer.truncations += result.truncations
        return Visit(
            link,
            result.outcome,
            result.detail,
            wire_bytes=attempt.wire_bytes,
            document=result.document,
            links=result.links,
            language_hints=result.language_hints,
            sitemaps=result.sitemaps,
            signature=signature_of(link.url, result.outcome, result.detail, text_hash=result.text_hash),
        )

    async def _parse_as_page(self, link: Link, download: Download, as_sitemap: PageResult) -> tuple[Link, PageResult]:
        """For HTML that was named as a sitemap or a feed. Unlike those, a page has to be in scope."""
        result = await self.workers.run(download._replace(is_url_list=False))
        if is_guessed_sitemap(link):
            return link, as_sitemap._replace(text_hash=result.text_hash)
        if refusal := self.scope.refusal(link.url):
            return link, result._replace(outcome=refusal.outcome, detail=refusal.detail, document=None)
        return link._replace(role=Role.PAGE), result

    def _body(self, attempt: Attempt, response: Response) -> Download:
        link = attempt.link
        attempt.status, attempt.wire_bytes = response.status, len(response.body)
        if (location := response.location) is not None:
            outcome, target = responses.redirect_outcome(link, location, response.url)
            attempt.sets_cookie = outcome == Outcome.REDIRECT and self.chains.has_cookies_for(target)
            raise PageError(outcome, target)
        is_url_list = responses.is_url_list(link, response.headers.get("Content-Type", ""))
        responses.require_body(response, is_url_list or has_text(link.url, response.headers, self.with_documents))
        return Download.of(
            link.url,
            response.headers,
            response.body,
            reserved_by_tdm_file=attempt.is_tdm_reserved,
            reservation=attempt.reservation,
            is_url_list=is_url_list,
            wants_feeds=attempt.host.visited_ever < _PAGES_SEARCHED_FOR_FEEDS,
        )
