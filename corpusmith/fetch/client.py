"""Fetches URLs on demand, outside a crawl, by a crawl's rules: robots.txt, delays, public addresses and size caps."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from functools import partial
from typing import NamedTuple

from aiohttp import ClientResponse, CookieJar
from cachetools import TTLCache
from yarl import URL

from corpusmith.core.failures import PageError
from corpusmith.core.outcomes import Outcome, http_outcome
from corpusmith.core.urls import MAX_URL_LENGTH, as_requested, host_of, origin_of
from corpusmith.fetch import responses
from corpusmith.fetch.fetcher import BodyLimit, Fetcher, Message, RequestContext, Response
from corpusmith.fetch.network import open_fetcher
from corpusmith.fetch.politeness import Slot
from corpusmith.fetch.robots import rules_in
from corpusmith.fetch.site_files import fetch_site_file
from corpusmith.page.download import MAX_PAGE_BYTES, Download, has_text
from corpusmith.settings.fetching import FetchSettings
from corpusmith.settings.scope import StartSites

_ROBOTS_BYTES, _ROBOTS_SECONDS = 20_000_000, 3600
_REDIRECTS_THAT_KEEP_FORMS = (307, 308)


class _Robots(NamedTuple):
    compressed: bytes
    slot: Slot
    """Held, so that the host's Crawl-delay is remembered."""


class Client:
    def __init__(self, fetcher: Fetcher) -> None:
        self.fetcher = fetcher
        self._robots: TTLCache[str, _Robots] = TTLCache(
            _ROBOTS_BYTES, _ROBOTS_SECONDS, getsizeof=lambda robots: len(robots.compressed) + 2000
        )
        self._asking: dict[str, asyncio.Task[_Robots]] = {}

    @staticmethod
    def new_cookies() -> CookieJar:
        return CookieJar(unsafe=True, quote_cookie=False)  # "unsafe" lets a host that is an address have cookies

    async def download(
        self, url: str, *, form: bytes | None = None, cookies: CookieJar | None = None, referer: str = ""
    ) -> Download:
        """A page or a document, after its redirects. Raises PageError with the outcome that a crawl would give.

        `form` is URL-encoded, and makes it a POST. Without `cookies`, those that it is given last for its redirects.
        """
        cookies = self.new_cookies() if cookies is None else cookies
        for _ in range(1 + responses.MAX_REDIRECTS):
            context = RequestContext(message=message_for(url, cookies, form, referer))
            response = await self.send(url, partial(_body_limit, url), context)
            keep_cookies(cookies, response)
            if response.location is None:
                if refusal := responses.refusal_of(response, has_text(url, response.headers, True)):
                    raise PageError(*refusal)
                return Download.of(url, response.headers, response.body)
            if (url := as_requested(response.location, url) or "") == "" or len(url) > MAX_URL_LENGTH:
                break
            if response.status not in _REDIRECTS_THAT_KEEP_FORMS:
                form = None
        raise PageError(Outcome.BAD_REDIRECT)

    async def send(self, url: str, body_limit: BodyLimit, context: RequestContext) -> Response:
        """One request, if robots.txt allows it. Raises PageError."""
        if not rules_in((await self._robots_of(origin_of(url))).compressed).allows(url):
            raise PageError(Outcome.ROBOTS)
        return await self.fetcher.fetch_once(url, body_limit, context)

    async def _robots_of(self, origin: str) -> _Robots:
        if known := self._robots.get(origin):
            return known
        if origin not in self._asking:
            self._asking[origin] = asyncio.create_task(self._fetch_robots(origin))
            # Reading the exception keeps it out of the log, if all who waited have given up.
            self._asking[origin].add_done_callback(
                lambda task: (self._asking.pop(origin), task.cancelled() or task.exception())
            )
        return await asyncio.shield(self._asking[origin])

    async def _fetch_robots(self, origin: str) -> _Robots:
        url = f"{origin}/robots.txt"
        try:
            compressed = await fetch_site_file(self.fetcher.fetch_once, url, RequestContext(), on_cut=lambda _: None)
        except PageError as error:
            is_answer = error.outcome.startswith(http_outcome(5)) or error.outcome == http_outcome(429)
            raise PageError(Outcome.ROBOTS, f"which answers {error.outcome}") if is_answer else error from None
        slot = self.fetcher.politeness.slot_of(host_of(url))
        # Crawl-delay spaces the pages. The first one, for which somebody is waiting, follows robots.txt sooner.
        longer_by = max(rules_in(compressed).crawl_delay - slot.delay, 0)
        slot.delay, slot.counted_from = slot.delay + longer_by, slot.counted_from - longer_by
        robots = self._robots[origin] = _Robots(compressed, slot)
        return robots

    def close(self) -> None:
        for task in self._asking.values():
            task.cancel()


def _body_limit(url: str, answer: ClientResponse) -> int:
    is_wanted = has_text(url, answer.headers, with_documents=True)
    return MAX_PAGE_BYTES * (is_wanted and (answer.content_length or 0) <= MAX_PAGE_BYTES)


def keep_cookies(cookies: CookieJar, response: Response) -> None:
    cookies.update_cookies_from_headers(response.headers.getall("Set-Cookie", []), URL(response.url, encoded=True))


def message_for(url: str, cookies: CookieJar, form: bytes | None = None, referer: str = "") -> Message:
    """With the headers that a browser would add."""
    headers = {}
    if sent := cookies.filter_cookies(URL(url, encoded=True)):
        headers["Cookie"] = "; ".join(f"{name}={cookie.coded_value}" for name, cookie in sent.items())
    if source := referer and as_requested(referer):
        # Another site learns where we came from, but not from which page.
        headers["Referer"] = source if origin_of(source) == origin_of(url) else f"{origin_of(source)}/"
        if form is not None:
            headers["Origin"] = origin_of(source)
    if form is None:
        return Message("GET", headers)
    return Message("POST", headers | {"Content-Type": "application/x-www-form-urlencoded"}, form)


@asynccontextmanager
async def open_client(fetch_settings: FetchSettings, own_urls: Iterable[str] = ()) -> AsyncIterator[Client]:
    """`own_urls` are the operator's. As with start URLs, an address that they name may be fetched."""
    start_sites = StartSites.from_keys(
        key for origin in set(map(origin_of, own_urls)) for key in StartSites.keys(origin)
    )
    async with open_fetcher(fetch_settings, start_sites) as fetcher:
        client = Client(fetcher)
        try:
            yield client
        finally:
            client.close()
