"""aiohttp sessions that connect only where they are told to, and keep few sockets open."""

import socket
from collections import OrderedDict
from collections.abc import Callable, Container
from urllib.request import getproxies_environment

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.connector import Connection

from corpusmith.core import clock
from corpusmith.fetch.lenient_http import LenientConnector
from corpusmith.fetch.proxies import Proxies

_KEEP_ALIVE_SECONDS = 4.0
_MAX_HEADER_BYTES, _MAX_HEADERS = 128 * 1024, 1000


class _PinnedResolver(AbstractResolver):
    """Answers with the address that was checked, so that DNS cannot name another when we connect."""

    def __init__(self, proxies: Container[tuple[str | None, int | None]]) -> None:
        self._proxies = proxies
        self.pins: dict[str, str] = {}

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        if (host, port) in self._proxies:
            return await aiohttp.ThreadedResolver().resolve(host, port, family)
        address = self.pins[host]
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        return [ResolveResult(hostname=host, host=address, port=port, family=family, proto=0, flags=0)]

    async def close(self) -> None:
        pass


class Connections:
    """The aiohttp session for each origin. `before_send` runs once connected, and may raise to stop a request."""

    def __init__(self, headers: dict[str, str], kept_open: int, before_send: Callable[[], None] | None = None) -> None:
        self._request_class = _checking(before_send) if before_send else aiohttp.ClientRequest
        self.proxies = Proxies(getproxies_environment())
        self._proxy_ends = {(proxy.raw_host, proxy.port) for proxy in self.proxies.by_scheme.values()}
        self._resolver = _PinnedResolver(self._proxy_ends)
        self.pins = self._resolver.pins
        self._keeping = self._session(headers, keep_alive=True)
        self._closing = self._session(headers, keep_alive=False)
        self._kept_open = kept_open
        self._last_used: OrderedDict[str, float] = OrderedDict()

    def is_proxy(self, error: aiohttp.ClientConnectorError) -> bool:
        """Whether it was a proxy that could not be found, reached or trusted."""
        return (error.host, error.port) in self._proxy_ends

    def session_for(self, origin: str) -> aiohttp.ClientSession:
        """aiohttp does not cap idle sockets, so only so many origins at a time get a lasting connection."""
        now, last_used = clock.now(), self._last_used
        # aiohttp's sweep closes an idle socket within two timeouts.
        while last_used and next(iter(last_used.values())) < now - 2.5 * _KEEP_ALIVE_SECONDS:
            last_used.popitem(last=False)
        if origin not in last_used and len(last_used) >= self._kept_open:
            return self._closing
        last_used[origin] = now
        last_used.move_to_end(origin)
        return self._keeping

    async def close(self) -> None:
        await self._keeping.close()
        await self._closing.close()

    def _session(self, headers: dict[str, str], *, keep_alive: bool) -> aiohttp.ClientSession:
        connector = LenientConnector(
            resolver=self._resolver,
            use_dns_cache=False,
            limit=0,
            force_close=not keep_alive,
            keepalive_timeout=_KEEP_ALIVE_SECONDS if keep_alive else None,
        )
        session = aiohttp.ClientSession(
            connector=connector,
            headers=headers,
            request_class=self._request_class,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,  # workers do that, on their own cores
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=_MAX_HEADERS,
        )
        # After a disconnect aiohttp would repeat the request at once, past any delay. No public option says no.
        session._retry_connection = False
        return session


def _checking(before_send: Callable[[], None]) -> type[aiohttp.ClientRequest]:
    class CheckedRequest(aiohttp.ClientRequest):
        async def send(self, conn: Connection) -> aiohttp.ClientResponse:
            before_send()
            return await super().send(conn)

    return CheckedRequest
