"""Fetches URLs on demand, outside a crawl, by a crawl's rules: robots.txt, delays, public addresses and size caps."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, closing
from functools import partial

from aiohttp import ClientResponse, CookieJar
from yarl import URL

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.urls import MAX_URL_LENGTH, as_requested, origin_of
from corpusmith.fetch import responses
from corpusmith.fetch.fetcher import BodyLimit, Fetcher, Message, RequestContext, Response, open_fetcher
from corpusmith.fetch.robots_cache import RobotsCache
from corpusmith.page.download import MAX_PAGE_BYTES, Download, has_text
from corpusmith.settings.fetching import FetchSettings
from corpusmith.settings.scope import StartSites

_REDIRECTS_THAT_KEEP_FORMS = (307, 308)


class Client:
    """Fetches URLs that come from no crawl's queue, each if its robots.txt allows it."""

    def __init__(self, fetcher: Fetcher) -> None:
        self.fetcher, self.robots = fetcher, RobotsCache(fetcher)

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
                responses.require_body(response, has_text(url, response.headers, with_documents=True))
                return Download.of(url, response.headers, response.body)
            url = as_requested(response.location, url) or ""
            if not url or len(url) > MAX_URL_LENGTH:
                break
            if response.status not in _REDIRECTS_THAT_KEEP_FORMS:
                form = None
        raise PageError(Outcome.BAD_REDIRECT)

    async def send(self, url: str, body_limit: BodyLimit, context: RequestContext) -> Response:
        """One request, if robots.txt allows it. Raises PageError."""
        if not await self.robots.allows(url):
            raise PageError(Outcome.ROBOTS)
        return await self.fetcher.fetch_once(url, body_limit, context)

    def close(self) -> None:
        self.robots.close()


def _body_limit(url: str, answer: ClientResponse) -> int:
    is_wanted = has_text(url, answer.headers, with_documents=True)
    return MAX_PAGE_BYTES if is_wanted and (answer.content_length or 0) <= MAX_PAGE_BYTES else 0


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
        with closing(Client(fetcher)) as client:
            yield client
