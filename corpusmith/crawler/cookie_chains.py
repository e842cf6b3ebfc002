"""Redirects that lead back to the URL that was asked for, as when a site sets a cookie before it shows a page.

A redirect's target is one more queued URL, but a URL is queued once. So a chain that may come back is followed
within the visit. Cookies last for one chain.
"""

from functools import partial

from aiohttp import ClientResponse, CookieJar
from cachetools import TTLCache

from corpusmith.corpus_io.outcomes import Outcome
from corpusmith.corpus_io.sites import site_of
from corpusmith.corpus_io.urls import MAX_URL_LENGTH, as_requested, host_of, normalise, origin_of, without_session
from corpusmith.corpus_io.work import CAME_BACK, Link
from corpusmith.crawler import responses
from corpusmith.crawler.client import Client, keep_cookies, message_for
from corpusmith.crawler.hosts.host import Host, is_far_off
from corpusmith.crawler.hosts.robots import RobotsRules
from corpusmith.crawler.net.failures import FetchError
from corpusmith.crawler.net.fetcher import BodyLimit, Errand, Response
from corpusmith.crawler.removed_urls import RemovedUrls
from corpusmith.crawler.rules.scope import Scope

_TIMES_ASKED = 3
# After so many chains in a row that led elsewhere, a host's redirects are left to the queue.
_CHAINS_IN_VAIN = 3
_JARS, _JAR_SECONDS = 5000, 3600


class CookieChains:
    """Each hop meets robots.txt, Exclude, the address rule and politeness. None but the last is read as a page."""

    def __init__(self, client: Client, scope: Scope, removed: RemovedUrls, with_documents: bool) -> None:
        self._client, self._scope, self._removed, self._with_documents = client, scope, removed, with_documents
        self._jars: TTLCache[str, CookieJar] = TTLCache(_JARS, _JAR_SECONDS)
        """For the targets of redirects, while they wait in the queue."""

    async def fetch(self, host: Host, link: Link, robots: RobotsRules, errand: Errand) -> Response:
        """The link's last response, which is a redirect unless its chain came back. Raises FetchError."""
        limit = partial(responses.body_limit, link, self._with_documents)
        jar = self._jars.pop(link.url, None) if link.hops else None
        first = await self._client.fetcher.fetch(
            link.url, limit, errand if jar is None else _with(errand, link.url, jar)
        )
        host.needs_cookies |= link.hops == CAME_BACK and first.location is None
        if first.location is None or not (target := normalise(first.location, link.url)):
            return first
        jar = Client.new_cookies() if jar is None else jar
        keep_cookies(jar, first)
        is_same_url = _is_same(target, link.url)
        if is_same_url or link.hops == CAME_BACK or self._may_come_back(host, first, target):
            if page := await self._follow(link, first, jar, robots, limit, errand):
                host.needs_cookies, host.chains_in_vain = host.needs_cookies or not is_same_url, 0
                return page
            host.chains_in_vain += 1
        if len(jar):
            self._jars[target] = jar
        return first

    def has_cookies_for(self, target: str) -> bool:
        return target in self._jars

    def _may_come_back(self, host: Host, redirect: Response, target: str) -> bool:
        if host.chains_in_vain >= _CHAINS_IN_VAIN or redirect.status in responses.PERMANENT_REDIRECTS:
            return False
        if host.needs_cookies or responses.names_in_query(target, redirect.url):
            return True
        is_ours = site_of(host_of(target)) == site_of(host.name) or not self._scope.refusal(target)
        return is_ours and "Set-Cookie" in redirect.headers

    async def _follow(
        self, link: Link, response: Response, jar: CookieJar, robots: RobotsRules, limit: BodyLimit, errand: Errand
    ) -> Response | None:
        """None if the chain ends elsewhere, or at a URL that may not be asked."""
        times_back = 0
        asked = {(link.url, "")}
        for _ in range(responses.MAX_REDIRECTS):
            url = response.location and as_requested(response.location, response.url)
            if not (url and await self._may_ask(url)):
                return None
            is_back = _is_same(str(normalise(url)), link.url)
            times_back += is_back
            sent = _with(errand, url, jar)
            request = url, (sent.message.headers or {}).get("Cookie", "")
            if request in asked or times_back >= _TIMES_ASKED:
                break
            asked.add(request)
            if origin_of(url) != origin_of(link.url):
                try:
                    response = await self._client.send(url, _no_body, sent)
                except FetchError:
                    return None
            elif robots.allows(url):
                response = await self._client.fetcher.fetch(url, limit if is_back else _no_body, sent)
            else:
                return None
            keep_cookies(jar, response)
            if is_back and response.location is None:
                return response
        if times_back:
            raise FetchError(Outcome.BAD_REDIRECT, "it leads back to itself")
        return None

    async def _may_ask(self, url: str) -> bool:
        normal = str(normalise(url))
        held_until = self._client.fetcher.politeness.pace_of(host_of(url)).held_until
        if len(url) > MAX_URL_LENGTH or self._scope.exclusion(normal) or is_far_off(held_until):
            return False
        return not await self._removed.has(normal)


def _is_same(target: str, url: str) -> bool:
    """A server may insist on its own spelling, such as one with a session id."""
    return url in (target, without_session(target))


def _with(errand: Errand, url: str, jar: CookieJar) -> Errand:
    return errand._replace(message=message_for(url, cookies=jar))


def _no_body(_: ClientResponse) -> int:
    return 0
