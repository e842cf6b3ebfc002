"""Redirects that lead back to the URL that was asked for, as when a site sets a cookie before it shows a page.

A redirect's target is one more queued URL, but a URL is queued once. So a chain that may come back is followed
within the visit. Cookies last for one chain.
"""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

from aiohttp import ClientResponse, CookieJar
from cachetools import TTLCache

from corpusmith.core.exchanges import Exchange
from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.sites import site_of
from corpusmith.core.urls import as_requested, host_of, normalise, origin_of, without_session
from corpusmith.core.visits import Link
from corpusmith.crawler.engine.admission import Admission
from corpusmith.crawler.frontier.attempt import Attempt
from corpusmith.crawler.frontier.host import Host
from corpusmith.crawler.frontier.signatures import without_query
from corpusmith.fetch import responses
from corpusmith.fetch.client import Client, keep_cookies, message_for
from corpusmith.fetch.fetcher import BodyLimit, RequestContext, Response
from corpusmith.settings.scope import Scope

_TIMES_ASKED = 3
# After so many chains by one target that did not come back, or so many such targets, redirects are left to the queue.
_CHAINS_IN_VAIN, _TARGETS_IN_VAIN = 3, 50
_JARS, _JAR_SECONDS = 5000, 3600
_KEPT_BYTES = 16_000_000


@dataclass(slots=True)
class _HostCookies:
    are_needed: bool = False
    chains_in_vain: Counter[str] = field(default_factory=Counter)
    """The chains that were followed and did not come back, by their first target."""


class CookieChains:
    """Fetches a link, and follows its redirects with cookies if they may lead back to it. Each hop meets all rules."""

    def __init__(self, client: Client, scope: Scope, admission: Admission, with_documents: bool) -> None:
        self._client, self._scope, self._admission, self._with_documents = client, scope, admission, with_documents
        self._hosts: WeakKeyDictionary[Host, _HostCookies] = WeakKeyDictionary()
        self._jars: TTLCache[str, CookieJar] = TTLCache(_JARS, _JAR_SECONDS)
        """For the targets of redirects, while they wait in the queue."""
        self._answers: TTLCache[str, tuple[Response, list[Exchange]]] = TTLCache(
            _KEPT_BYTES, _JAR_SECONDS, getsizeof=lambda answer: len(answer[0].body) + 2000
        )
        """The pages at which a chain ended, kept for when their URL comes out of the queue."""

    async def fetch(self, attempt: Attempt) -> Response:
        """The link's last response, which is a redirect unless its chain came back. Raises PageError."""
        link, context = attempt.link, attempt.context
        jar = self._jars.pop(link.url, None) if link.hops else None
        if link.hops and (kept := self._answers.pop(link.url, None)):
            if context.exchanges is not None:
                context.exchanges.extend(kept[1])
            return kept[0]
        sent = context if jar is None else _with(context, link.url, jar)
        first = await self._client.fetcher.fetch(link.url, self._limit(link, link.url), sent)
        # The commit queues a URL again if its chain has come back to it with a cookie.
        may_be_back = jar is not None and link.hops > 1
        if first.location is None:
            if may_be_back:
                self._hosts.setdefault(attempt.host, _HostCookies()).are_needed = True
            return first
        if not (target := normalise(first.location, link.url)):
            return first
        jar = Client.new_cookies() if jar is None else jar
        keep_cookies(jar, first)
        is_same_url = _is_same(target, link.url)
        if is_same_url or may_be_back or self._may_come_back(attempt.host, first, target):
            cookies = self._hosts.setdefault(attempt.host, _HostCookies())
            if page := await self._follow(attempt, first, jar):
                cookies.are_needed |= not is_same_url
                del cookies.chains_in_vain[without_query(target)]
                return page
            cookies.chains_in_vain[without_query(target)] += 1
        if len(jar):
            self._jars[target] = jar
        return first

    def has_cookies_for(self, target: str) -> bool:
        return target in self._jars

    def _may_come_back(self, host: Host, redirect: Response, target: str) -> bool:
        if redirect.status in responses.PERMANENT_REDIRECTS:
            return False
        if cookies := self._hosts.get(host):
            in_vain = cookies.chains_in_vain
            if in_vain[without_query(target)] >= _CHAINS_IN_VAIN or len(in_vain) >= _TARGETS_IN_VAIN:
                return False
        if (cookies and cookies.are_needed) or responses.names_in_query(target, redirect.url):
            return True
        is_ours = site_of(host_of(target)) == site_of(host.name) or not self._scope.refusal(target)
        return is_ours and "Set-Cookie" in redirect.headers

    async def _follow(self, attempt: Attempt, response: Response, jar: CookieJar) -> Response | None:
        """None if the chain ends elsewhere, or at a URL that may not be fetched."""
        link, context, times_back = attempt.link, attempt.context, 0
        asked = {(link.url, "")}
        for hop in range(responses.MAX_REDIRECTS):
            url = response.location and as_requested(response.location, response.url)
            if not (url and await self._admission.allows_unqueued(url)):
                return None
            is_back = _is_same(str(normalise(url)), link.url)
            if is_back:
                times_back += 1
            sent = _with(context, url, jar)
            request = url, (sent.message.headers or {}).get("Cookie", "")
            if request in asked or times_back >= _TIMES_ASKED:
                break
            asked.add(request)
            if origin_of(url) != origin_of(link.url):
                try:
                    response = await self._client.send(url, _no_body, sent)
                except PageError:
                    return None
            elif not attempt.robots.allows(url):
                return None
            elif is_back:
                response = await self._client.fetcher.fetch(url, self._limit(link, url), sent)
            elif hop == 0 and url == normalise(url):
                response = await self._fetch_target(link, url, sent)
            else:
                response = await self._client.fetcher.fetch(url, _no_body, sent)
            keep_cookies(jar, response)
            if is_back and response.location is None:
                return response
        if times_back:
            raise PageError(Outcome.BAD_REDIRECT, "it leads back to itself")
        return None

    async def _fetch_target(self, link: Link, url: str, context: RequestContext) -> Response:
        """The redirect's own target will be queued, so a page there is kept for that visit."""
        exchanges: list[Exchange] = []
        own_context = context if context.exchanges is None else context._replace(exchanges=exchanges)
        response = await self._client.fetcher.fetch(url, self._limit(link, url), own_context)
        if response.status == 200 and response.location is None and len(response.body) < _KEPT_BYTES / 10:
            self._answers[url] = response, exchanges
        elif context.exchanges is not None:
            context.exchanges.extend(exchanges)
        return response

    def _limit(self, link: Link, url: str) -> BodyLimit:
        return partial(responses.body_limit, link if url == link.url else link._replace(url=url), self._with_documents)


def _is_same(target: str, url: str) -> bool:
    """A server may insist on its own spelling, such as one with a session id."""
    return url in (target, without_session(target))


def _with(context: RequestContext, url: str, jar: CookieJar) -> RequestContext:
    return context._replace(message=message_for(url, cookies=jar))


def _no_body(_: ClientResponse) -> int:
    return 0
