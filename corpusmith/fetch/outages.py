"""Tells a failure of our own network, resolver or proxy from a failure of the host that was asked."""

import asyncio
import errno
import logging
import os
import socket
from collections import OrderedDict
from collections.abc import Awaitable, Callable

import aiohttp
from cachetools import TTLCache

from corpusmith.core import clock
from corpusmith.core.outcomes import PROXY_FAULT, Outcome, PageError
from corpusmith.core.sites import has_known_suffix
from corpusmith.fetch.addresses import Addresses, NoSuchHostError

log = logging.getLogger(__name__)

RECHECK_SECONDS = 2.0
_CANARIES, _FEWEST_CANARIES = 20, 3
_DOUBT_SECONDS = 600
# As long as the next request may take to fail, unless a host answers before.
_SHOWN_SECONDS = 60
_CONNECT_SECONDS = 2
_OUT_OF_RESOURCES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)
_NO_ROUTE = (errno.ENETUNREACH, errno.ENETDOWN, errno.EADDRNOTAVAIL)


class LocalFaultError(PageError):
    """A request was not sent, for a reason on our side that `detail` gives as a sentence."""


class OutageWatch:
    """Says whether a failed request was our own fault, by trying the resolver and addresses that answered before."""

    def __init__(self, addresses: Addresses, *, can_connect_directly: bool) -> None:
        self._addresses, self._can_connect_directly = addresses, can_connect_directly
        self._canaries: OrderedDict[str, int] = OrderedDict()
        """The last addresses that answered, with their port."""
        self._last_answer = 0.0
        self._checks: TTLCache[str, asyncio.Future[bool]] = TTLCache(4, RECHECK_SECONDS + 2 * _CONNECT_SECONDS)
        self._outage, self._outage_until = "", 0.0

    @property
    def outage(self) -> str:
        return self._outage if clock.now() < self._outage_until else ""

    def answered(self, address: str, port: int) -> None:
        self._last_answer = clock.now()
        self._outage_until = min(self._outage_until, self._last_answer + 2 * RECHECK_SECONDS)
        self._canaries[address] = port
        self._canaries.move_to_end(address)
        if len(self._canaries) > _CANARIES:
            self._canaries.popitem(last=False)

    async def is_our_fault(self, error: PageError, host: str) -> bool:
        if not (outage := await self._diagnose(error, host)):
            return False
        if outage != self.outage:
            log.warning("%s The crawl waits.", outage)
        self._outage, self._outage_until = outage, clock.now() + _SHOWN_SECONDS
        return True

    async def _diagnose(self, error: PageError, host: str) -> str:
        cause = error.__cause__
        if error.outcome == PROXY_FAULT:
            return f"The proxy does not serve us: {error.detail}."
        if isinstance(error, LocalFaultError):
            return error.detail
        if isinstance(cause, OSError) and cause.errno in _OUT_OF_RESOURCES:
            return f"This machine is short of resources: {os.strerror(cause.errno)}."
        if error.outcome == Outcome.DNS_ERROR:
            # Where hosts answer and no name ever resolved, the crawl has no need of a resolver.
            is_needed = self._addresses.has_resolved or not self._canaries
            if isinstance(error, NoSuchHostError) or not (is_needed and has_known_suffix(host)):
                return ""
            works = await self._check("resolver", lambda: self._addresses.resolver_works(host))
            return "" if works else f"Our DNS resolver does not answer: {error.detail}."
        if error.outcome not in (Outcome.CONNECTION_ERROR, Outcome.TIMEOUT, Outcome.CUT_SHORT):
            return ""
        if clock.now() - self._last_answer < 0.05 or not self._can_connect_directly:
            return ""
        # A few servers can all shut us out at once, so their silence counts for a while only.
        is_telling = len(self._canaries) == _CANARIES or clock.now() - self._last_answer < _DOUBT_SECONDS
        if len(self._canaries) >= _FEWEST_CANARIES and is_telling:
            works = await self._check("network", self._any_canary_answers)
            return "" if works else "Our network seems to be down: no host that answered before can be reached."
        if isinstance(cause, aiohttp.ClientConnectorError) and cause.errno in _NO_ROUTE and self._has_no_routes(host):
            return f"Our network is down: {os.strerror(cause.errno)}."
        return ""

    async def _check(self, name: str, check: Callable[[], Awaitable[bool]]) -> bool:
        """However many requests fail together, one check answers for them all."""
        if (shared := self._checks.get(name)) is None:
            shared = self._checks[name] = asyncio.ensure_future(check())
            loop = asyncio.get_running_loop()
            shared.add_done_callback(lambda _: loop.call_later(RECHECK_SECONDS / 2, self._checks.pop, name, None))
        return await asyncio.shield(shared)

    async def _any_canary_answers(self) -> bool:
        latest, *others = reversed(self._canaries.items())
        return await _answers(*latest) or any(await asyncio.gather(*(_answers(*canary) for canary in others)))

    def _has_no_routes(self, host: str) -> bool:
        """Neither to this host nor to any canary. Having no IPv6 is no outage."""
        address = self._addresses.cached(host) or host
        return ":" not in address and not any(map(_has_route, [address, *self._canaries]))


async def _answers(address: str, port: int) -> bool:
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            (await asyncio.get_running_loop().create_connection(asyncio.Protocol, address, port))[0].close()
    except OSError as error:
        return isinstance(error, ConnectionError)  # a refusal, too, came over the network
    return True


def _has_route(address: str) -> bool:
    """Connecting a datagram socket sends nothing."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect((address, 9))
    except OSError:
        return False
    return True
