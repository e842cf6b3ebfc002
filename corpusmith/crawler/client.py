"""Fetches URLs on demand, outside a crawl, by a crawl's rules: robots.txt, delays, public addresses and size caps."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiohttp import ClientResponse
from cachetools import TTLCache

from corpusmith.corpus_io.outcomes import Outcome, http_outcome
from corpusmith.corpus_io.urls import MAX_URL_LENGTH, as_requested, host_of, origin_of
from corpusmith.crawler import responses
from corpusmith.crawler.hosts.robots import rules_in
from corpusmith.crawler.hosts.site_files import fetch_site_file
from corpusmith.crawler.net.failures import FetchError
from corpusmith.crawler.net.fetcher import Errand, Fetcher, Response
from corpusmith.crawler.net.network import open_fetcher
from corpusmith.crawler.net.politeness import Pace
from corpusmith.crawler.page.download import MAX_PAGE_BYTES, Download
from corpusmith.crawler.rules.manners import Manners
from corpusmith.crawler.rules.scope import StartSites

_ROBOTS_BYTES, _ROBOTS_SECONDS = 20_000_000, 3600


class _Robots(NamedTuple):
    compressed: bytes
    pace: Pace
    """Held, so that the host's Crawl-delay is remembered."""


class Client:
    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        self._robots: TTLCache[str, _Robots] = TTLCache(
            _ROBOTS_BYTES, _ROBOTS_SECONDS, getsizeof=lambda robots: len(robots.compressed) + 2000
        )
        self._asking: dict[str, asyncio.Task[_Robots]] = {}

    async def download(self, url: str) -> Download:
        """A page or a document, after its redirects. Raises FetchError with the outcome that a crawl would give."""
        for _ in range(1 + responses.MAX_REDIRECTS):
            response = await self.send(url)
            if response.location is None:
                if refusal := responses.refusal_of(response, responses.has_text(url, response.headers, True)):
                    raise FetchError(*refusal)
                return Download.of(url, response.headers, response.body)
            if (url := as_requested(response.location, url) or "") == "" or len(url) > MAX_URL_LENGTH:
                break
        raise FetchError(Outcome.BAD_REDIRECT)

    async def send(self, url: str) -> Response:
        """One request, if robots.txt allows it. Raises FetchError."""

        def body_limit(answer: ClientResponse) -> int:
            is_wanted = responses.has_text(url, answer.headers, with_documents=True)
            return MAX_PAGE_BYTES * (is_wanted and (answer.content_length or 0) <= MAX_PAGE_BYTES)

        if not rules_in((await self._robots_of(origin_of(url))).compressed).allows(url):
            raise FetchError(Outcome.ROBOTS)
        return await self._fetcher.fetch_once(url, body_limit, Errand())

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
            compressed = await fetch_site_file(self._fetcher.fetch_once, url, Errand(), on_cut=lambda _: None)
        except FetchError as error:
            is_answer = error.outcome.startswith(http_outcome(5)) or error.outcome == http_outcome(429)
            raise FetchError(Outcome.ROBOTS, f"which answers {error.outcome}") if is_answer else error from None
        pace = self._fetcher.politeness.pace_of(host_of(url))
        # Crawl-delay spaces the pages. The first one, for which somebody is waiting, follows robots.txt sooner.
        longer_by = max(rules_in(compressed).crawl_delay - pace.delay, 0)
        pace.delay, pace.counted_from = pace.delay + longer_by, pace.counted_from - longer_by
        robots = self._robots[origin] = _Robots(compressed, pace)
        return robots

    def close(self) -> None:
        for task in self._asking.values():
            task.cancel()


@asynccontextmanager
async def open_client(manners: Manners, own_urls: Iterable[str] = ()) -> AsyncIterator[Client]:
    """`own_urls` are the operator's. As with start URLs, an address that they name may be fetched."""
    start_sites = StartSites.from_keys(
        key for origin in set(map(origin_of, own_urls)) for key in StartSites.keys(origin)
    )
    async with open_fetcher(manners, start_sites) as fetcher:
        client = Client(fetcher)
        try:
            yield client
        finally:
            client.close()
