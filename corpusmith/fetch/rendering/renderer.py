"""Renders the pages of a crawl that match `Render`."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from corpusmith.core.concurrency import PrioritySemaphore
from corpusmith.core.outcomes import Outcome, PageError, http_outcome, may_pass
from corpusmith.core.sites import site_of
from corpusmith.core.urls import host_of, normalise, origin_of
from corpusmith.core.visits import Link
from corpusmith.fetch import responses
from corpusmith.fetch.client import Client
from corpusmith.fetch.fetcher import BodyLimit, RequestContext, Response
from corpusmith.fetch.rendering.browser import Browser, open_browser
from corpusmith.fetch.rendering.devtools import BrowserGoneError
from corpusmith.fetch.robots import RobotsRules
from corpusmith.page.download import HTML_TYPES, Download, document_type, media_type
from corpusmith.settings.model import Settings
from corpusmith.settings.scope import Scope, UrlPattern

log = logging.getLogger(__name__)

# A tab mostly waits for its host's delay, and takes some 100 MB meanwhile.
_TABS_A_WORKER, _MOST_TABS = 4, 16
_RETRIES = 2


@dataclass(slots=True)
class _PageRequests:
    """What one page asks for, by the rules of the crawl."""

    client: Client
    scope: Scope
    link: Link
    robots: RobotsRules
    priority: int
    first: Response
    loads: list[Download] = field(default_factory=list)
    """The page's source, and again for each time that it reloads itself."""

    async def send(self, url: str, body_limit: BodyLimit, context: RequestContext) -> Response:
        """A GET to the page's own site is tried again, as a passing fault would cost the page its text for good."""
        is_repeatable = context.message.method == "GET" and site_of(host_of(url)) == site_of(host_of(self.link.url))
        for _ in range(_RETRIES if is_repeatable else 0):
            try:
                response = await self._send_once(url, body_limit, context)
            except PageError as error:
                if not may_pass(error.outcome):
                    raise
            else:
                if not may_pass(http_outcome(response.status)) or "Retry-After" in response.headers:
                    return response
        return await self._send_once(url, body_limit, context)

    async def _send_once(self, url: str, body_limit: BodyLimit, context: RequestContext) -> Response:
        if refusal := self.scope.exclusion(normalise(url) or url):
            raise PageError(refusal.outcome, refusal.detail)
        context = context._replace(priority=self.priority)
        if origin_of(url) != origin_of(self.link.url):
            return await self.client.send(url, body_limit, context)
        if not self.robots.allows(url):
            raise PageError(Outcome.ROBOTS)
        return await self.client.fetcher.fetch(url, body_limit, context)

    async def send_page(self, url: str, body_limit: BodyLimit, context: RequestContext) -> Response:
        if self.loads and normalise(url) != self.link.url:
            raise PageError(Outcome.REDIRECT, url)
        response = await self.send(url, body_limit, context) if self.loads else self.first
        self.loads.append(Download.of(url, response.headers, response.body))
        return response


class Renderer:
    """Loads a downloaded page in a browser tab, and returns the HTML that its scripts make."""

    def __init__(self, settings: Settings, scope: Scope, client: Client, browser: Browser) -> None:
        self._patterns = list(map(UrlPattern, settings.render))
        self._scope, self._client, self._browser = scope, client, browser
        self._tabs = PrioritySemaphore(min(_TABS_A_WORKER * settings.worker_count, _MOST_TABS))

    def wants(self, url: str) -> bool:
        return any(pattern.is_in(url) for pattern in self._patterns)

    @asynccontextmanager
    async def reserve_tab(self, priority: int) -> AsyncIterator[None]:
        """To be entered before the page is fetched, so that pages do not pile up in memory."""
        await self._tabs.acquire(priority)
        try:
            yield
        finally:
            self._tabs.release()

    async def render(
        self, link: Link, response: Response, download: Download, robots: RobotsRules, priority: int
    ) -> Download:
        """The page as its scripts leave it. What is no HTML stays as it is. Raises PageError."""
        if download.is_url_list or media_type(download.content_type) not in HTML_TYPES or document_type(download.body):
            return download
        requests = _PageRequests(self._client, self._scope, link, robots, priority, response)
        try:
            try:
                html = await self._html(requests)
            except BrowserGoneError:  # hardly this page's fault
                requests.loads.clear()
                html = await self._html(requests)
        except PageError as error:
            if error.outcome == Outcome.REDIRECT:
                raise PageError(*responses.redirect_outcome(link, error.detail, link.url)) from None
            raise
        return download._replace(
            body=html.encode(),
            content_type="text/html; charset=utf-8",
            content_encoding="",
            rendered_from=(download, *requests.loads[1:]),
        )

    async def _html(self, requests: _PageRequests) -> str:
        async with self._browser.tab(requests.send, requests.send_page) as tab:
            await tab.open(requests.first.url)
            if tab.refused:
                missing = ", ".join(f"{url[:200]} ({error.outcome})" for url, error in tab.refused[:3])
                more = " and more" if len(tab.refused) > 3 else ""
                log.info("rendered %s without %s%s", requests.link.url, missing, more)
            return (await tab.snapshot(annotated=False)).html


@asynccontextmanager
async def open_renderer(settings: Settings, scope: Scope, client: Client) -> AsyncIterator[Renderer]:
    async with open_browser(client) as browser:
        yield Renderer(settings, scope, client, browser)
