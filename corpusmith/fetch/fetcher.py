"""One polite request: to an allowed address, after its delays, capped in time and size. No redirect is followed."""

import asyncio
import os
import re
import resource
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Mapping
from contextlib import asynccontextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from importlib.metadata import version
from time import time
from typing import NamedTuple

import aiohttp
from multidict import CIMultiDictProxy
from yarl import URL

from corpusmith.core import clock
from corpusmith.core.clock import now_in_utc
from corpusmith.core.concurrency import PrioritySemaphore
from corpusmith.core.exchanges import Exchange
from corpusmith.core.outcomes import PROXY_FAULT, Outcome, PageError, http_outcome
from corpusmith.core.urls import as_requested, escape_raw_bytes, host_of, origin_of, port_of
from corpusmith.fetch.addresses import Addresses, AddressRule, new_resolver
from corpusmith.fetch.connections import Connections
from corpusmith.fetch.outages import RECHECK_SECONDS, OutageWatch
from corpusmith.fetch.politeness import Bandwidth, Politeness, RequestPermit, SharedAddresses
from corpusmith.fetch.tls import MOST_MISSING_ISSUERS, MissingIssuerError, Trust
from corpusmith.settings.fetching import FetchSettings
from corpusmith.settings.scope import StartSites

_OPEN_REQUESTS, _IDLE_CONNECTIONS, _OTHER_FILES = 1000, 600, 100
_ADDRESSES_TRIED = 3
_ERROR_BODY_BYTES = 256_000
_LARGE_BODY_BYTES, _LARGE_BODIES = 500_000, 32
_LOGIN_REFUSED = "it wants another name or password"
_REDIRECTS = (301, 302, 303, 307, 308)
_FROM_FIRST_BYTE = re.compile(r"bytes[ =]0-(\d{1,18})/(\d{1,18})", re.IGNORECASE)
_ISSUER_BYTES, _ISSUER_REDIRECTS = 64_000, 3

BodyLimit = Callable[[aiohttp.ClientResponse], int]
"""Given the headers of a successful response, the most bytes of its body to read."""


Fetch = Callable[[str, BodyLimit, "RequestContext"], Awaitable["Response"]]


class Message(NamedTuple):
    """The method, headers and body of a request."""

    method: str = "GET"
    headers: Mapping[str, str] | None = None
    """Beside those of every request, or in their place."""
    body: bytes | None = None


GET = Message()


class RequestContext(NamedTuple):
    """What the requests for one link have in common."""

    priority: int = 0
    exchanges: list[Exchange] | None = None
    """If given, every response is added."""
    message: Message = GET


class Response(NamedTuple):
    """An HTTP response, with its body read up to the caller's limit."""

    url: str
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes
    """As it came over the wire, so perhaps compressed."""
    is_whole: bool

    @property
    def location(self) -> str | None:
        """Where a redirect points, with any raw bytes escaped as they were sent."""
        if self.status not in _REDIRECTS or (location := self.headers.get("Location")) is None:
            return None
        return escape_raw_bytes(location.encode("utf-8", "surrogateescape"))


def request_headers(contact: str | None) -> dict[str, str]:
    contact_part = f"; +{escape_raw_bytes(contact.encode())}" if contact else ""
    return {
        "User-Agent": f"Mozilla/5.0 (compatible; corpusmith/{version('corpusmith')}{contact_part})",
        "Accept": "text/html, application/xhtml+xml, text/plain;q=0.9, */*;q=0.1",
        "Accept-Encoding": "gzip, br, zstd",
    }


class Fetcher:
    """Sends a request to a URL, and returns its response or raises PageError. It does not look at robots.txt."""

    def __init__(self, addresses: Addresses, politeness: Politeness, connections: Connections, timeout: float) -> None:
        self.open_requests: dict[str, float] = {}
        """Each URL being fetched, and since when."""
        self._addresses, self.politeness, self._connections = addresses, politeness, connections
        self.timeout = timeout
        self._large_bodies = PrioritySemaphore(_LARGE_BODIES)
        self._trust = Trust()
        self.outages = OutageWatch(addresses, can_connect_directly=not connections.proxies.by_scheme)

    async def fetch(self, url: str, body_limit: BodyLimit, context: RequestContext) -> Response:
        """While the fault is on our side it waits and tries again, so that an outage costs no URL a try."""
        while True:
            try:
                return await self.fetch_once(url, body_limit, context)
            except PageError as error:
                if not await self.outages.is_our_fault(error, host_of(url)):
                    raise
            await asyncio.sleep(RECHECK_SECONDS)

    async def wait_for_address(self, url: str) -> float:
        """The seconds that a request would wait behind the other hosts on its server."""
        try:
            return self.politeness.expected_wait((await self._addresses.of(host_of(url), port_of(url)))[0])
        except PageError:
            return 0

    async def fetch_once(self, url: str, body_limit: BodyLimit, context: RequestContext) -> Response:
        """Sends the request at most once. Raises PageError."""
        for _ in range(MOST_MISSING_ISSUERS):
            try:
                return await self._fetch_from_any(url, body_limit, context)
            except PageError as error:
                cause = getattr(error.__cause__, "certificate_error", None)
                if error.outcome != Outcome.TLS_ERROR or not isinstance(cause, MissingIssuerError):
                    raise
                await self._trust.add_issuer(origin_of(url), cause, partial(self._fetch_issuer, context.priority))
        return await self._fetch_from_any(url, body_limit, context)

    async def _fetch_issuer(self, priority: int, url: str) -> bytes:
        context = RequestContext(priority, message=Message(headers={"Accept": "*/*", "Accept-Encoding": "identity"}))
        for _ in range(1 + _ISSUER_REDIRECTS):
            response = await self._fetch_from_any(url, lambda _: _ISSUER_BYTES, context)
            if response.location is None:
                if response.status != 200:
                    raise PageError(http_outcome(response.status))
                if not response.is_whole:
                    raise PageError(Outcome.TOO_LARGE)
                return response.body
            if not (url := as_requested(response.location, url) or ""):
                break
        raise PageError(Outcome.BAD_REDIRECT)

    async def _fetch_from_any(self, url: str, body_limit: BodyLimit, context: RequestContext) -> Response:
        host = host_of(url)
        addresses = await self._addresses.of(host, port_of(url), context.priority)
        *first_choices, last_choice = addresses[:_ADDRESSES_TRIED]
        for address in first_choices:
            try:
                return await self._fetch_from(address, host, url, body_limit, context)
            except PageError as error:
                if not isinstance(error.__cause__, aiohttp.ClientConnectorError):
                    raise
        return await self._fetch_from(last_choice, host, url, body_limit, context)

    async def _fetch_from(
        self, address: str, host: str, url: str, body_limit: BodyLimit, context: RequestContext
    ) -> Response:
        async with self.politeness.permit(host, address, context.priority) as permit:
            self._connections.pins[host] = address
            self.open_requests[url] = clock.now()
            try:
                async with asyncio.timeout(self.timeout) as deadline:
                    return await self._exchange(url, address, permit, deadline, body_limit, context)
            except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
                self._addresses.put_last(host, address)
                if isinstance(error, TimeoutError):
                    permit.overloaded()
                    raise PageError(Outcome.TIMEOUT, f"after {self.timeout:g} s") from error
                if isinstance(error, aiohttp.ClientConnectorError) and self._connections.is_proxy(error):
                    raise PageError(PROXY_FAULT, _explained(error).detail) from error
                raise _explained(error) from error
            finally:
                del self.open_requests[url], self._connections.pins[host]

    async def _exchange(
        self,
        url: str,
        address: str,
        permit: RequestPermit,
        deadline: asyncio.Timeout,
        body_limit: BodyLimit,
        context: RequestContext,
    ) -> Response:
        origin, target = origin_of(url), URL(url, encoded=True)
        session, proxy = self._connections.session_for(origin), self._connections.proxies.of(target)
        is_tls = target.scheme == "https"
        # A proxy resolves the name for itself. Only a certificate would show that it reached the right server.
        is_unpinned = proxy is not None and not is_tls
        if is_unpinned:
            await self._addresses.require_all_allowed(host_of(url), port_of(url), context.priority, afresh=False)
        method, headers, sent = context.message
        tls = self._trust.context_for(origin) if is_tls else True
        async with session.request(
            method, target, headers=headers, data=sent, allow_redirects=False, proxy=proxy, ssl=tls
        ) as answer:
            if proxy and answer.status == 407:
                raise PageError(PROXY_FAULT, _LOGIN_REFUSED)
            self.outages.answered(address, port_of(url))
            if answer.status in (429, 503):
                permit.overloaded(_retry_after(answer.headers.get("Retry-After", "")))
            else:
                permit.answered()
            limit = body_limit(answer) if 200 <= answer.status < 300 else _ERROR_BODY_BYTES
            body = await self._read(answer, limit, permit, deadline)
        if is_unpinned:
            await self._addresses.require_all_allowed(host_of(url), port_of(url), context.priority, afresh=True)
        response = Response(url, answer.status, answer.headers, body, is_whole=0 < limit >= permit.body_bytes)
        if answer.status == 206 and "Range" not in answer.request_info.headers and _has_whole_range(response):
            response = response._replace(status=200)
        if context.exchanges is not None:
            context.exchanges.append(_for_archive(answer, response, address))
        return response

    async def _read(
        self, answer: aiohttp.ClientResponse, limit: int, permit: RequestPermit, deadline: asyncio.Timeout
    ) -> bytes:
        """Only a few bodies at a time may grow large. Waiting for that does not count towards the timeout."""
        chunks, is_large = [], False
        try:
            while limit and permit.body_bytes <= limit and (chunk := await answer.content.readany()):
                chunks.append(chunk)
                permit.body_bytes += len(chunk)
                if permit.body_bytes > _LARGE_BODY_BYTES and not is_large:
                    loop = asyncio.get_running_loop()
                    remaining = (deadline.when() or 0) - loop.time()
                    deadline.reschedule(None)
                    await self._large_bodies.acquire(0)
                    is_large = True
                    deadline.reschedule(loop.time() + remaining)
            return b"".join(chunks)
        finally:
            if is_large:
                self._large_bodies.release()


def _has_whole_range(response: Response) -> bool:
    if not (match := _FROM_FIRST_BYTE.fullmatch(response.headers.get("Content-Range", ""))):
        return False
    last, size = map(int, match.groups())
    return last + 1 >= size and (len(response.body) == size or not response.is_whole)


def _for_archive(answer: aiohttp.ClientResponse, response: Response, address: str) -> Exchange:
    major, minor = answer.version or (1, 1)
    reason = answer.reason if response.status == answer.status else "OK"  # readers of archives pass over a 206
    lines = [f"HTTP/{major}.{minor} {response.status} {reason}".encode("utf-8", "surrogateescape")]
    head = b"\r\n".join([*lines, *map(b": ".join, answer.raw_headers), b"", b""])
    is_chunked = "chunked" in answer.headers.get("Transfer-Encoding", "").lower()
    return Exchange(response.url, address, now_in_utc(), head, response.body, is_chunked, response.is_whole)


def _explained(error: Exception) -> PageError:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return PageError(Outcome.TLS_ERROR, getattr(error.certificate_error, "verify_message", "bad certificate"))
    if isinstance(error, aiohttp.ClientSSLError | ssl.SSLError):
        return PageError(Outcome.TLS_ERROR, str(error.strerror))
    if isinstance(error, aiohttp.ClientPayloadError):
        return PageError(Outcome.CUT_SHORT, "the connection ended before the body did")
    if isinstance(error, aiohttp.ClientHttpProxyError):
        if error.status == 407:
            return PageError(PROXY_FAULT, _LOGIN_REFUSED)
        return PageError(Outcome.CONNECTION_ERROR, f"the proxy answered {error.status}")
    if isinstance(error, aiohttp.ClientResponseError | aiohttp.http.HttpProcessingError):
        cause = error.message.partition(":")[0].strip()[:80]  # the rest quotes the server's bytes
        return PageError(Outcome.CONNECTION_ERROR, f"the answer is not valid HTTP: {cause}".rstrip(": "))
    if isinstance(error, aiohttp.ServerDisconnectedError):
        return PageError(Outcome.CONNECTION_ERROR, "the server hung up")
    if isinstance(error, OSError) and error.errno and error.errno > 0:
        return PageError(Outcome.CONNECTION_ERROR, os.strerror(error.errno))
    return PageError(Outcome.CONNECTION_ERROR, str(error) or type(error).__name__)


def _retry_after(header: str) -> float:
    try:
        date = parsedate_tz(header)
        seconds = mktime_tz(date) - time() if date else float(header)
    except (ValueError, OverflowError):
        return 0
    return seconds if seconds > 0 else 0


@asynccontextmanager
async def open_fetcher(
    fetch_settings: FetchSettings,
    start_sites: StartSites,
    blocked: Container[str] = (),
    shared: SharedAddresses | None = None,
    *,
    workers: int = 1,
) -> AsyncIterator[Fetcher]:
    sockets = _open_file_limit() - _OTHER_FILES - 2 * workers
    # A finished request's socket closes a moment after the next one has opened, so each request may hold two.
    open_requests = max(min(_OPEN_REQUESTS, sockets // 3), 1)
    bandwidth = Bandwidth(fetch_settings.max_bandwidth) if fetch_settings.max_bandwidth else None
    politeness = Politeness(fetch_settings.delay, fetch_settings.ip_delay, open_requests, bandwidth, shared)
    resolver = new_resolver(timeout=min(fetch_settings.timeout, 5))
    addresses = Addresses(AddressRule(fetch_settings.allowed_networks, start_sites), resolver, blocked)
    kept_open = min(_IDLE_CONNECTIONS, sockets // 4)
    connections = Connections(request_headers(fetch_settings.contact), kept_open, shared.check if shared else None)
    try:
        yield Fetcher(addresses, politeness, connections, fetch_settings.timeout)
    finally:
        await connections.close()
        await resolver.close()


def _open_file_limit() -> int:
    """After raising it as far as is useful and allowed."""
    wanted = 4 * (_OPEN_REQUESTS + _IDLE_CONNECTIONS)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (wanted if limit < 0 else limit for limit in limits)
    with suppress(OSError, ValueError):
        if soft < min(wanted, hard):
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(wanted, hard), limits[1]))
            return min(wanted, hard)
    return soft
