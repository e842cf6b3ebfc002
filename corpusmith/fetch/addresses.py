"""From a host name to the addresses that may be connected to."""

import asyncio
import socket
import uuid
from collections.abc import Container, Sequence
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import Any

from aiodns import DNSResolver
from aiodns.error import ARES_EBADNAME, ARES_ENODATA, ARES_ENOTFOUND, DNSError
from cachetools import TTLCache
from pycares import ARES_FLAG_EDNS, ARES_FLAG_NOSEARCH

from corpusmith.core.concurrency import PrioritySemaphore
from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.sites import covering_name, is_address
from corpusmith.settings.scope import StartSites

_CACHED_HOSTS, _CACHE_SECONDS = 20_000, 600
_OPEN_LOOKUPS = 64
_PROBED_DOMAINS = ("com", "org")
_DENIALS = (ARES_ENOTFOUND, ARES_ENODATA, ARES_EBADNAME)
_IPV4_IN_LAST_BITS = (IPv6Network("::ffff:0:0/96"), IPv6Network("64:ff9b::/96"))
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Special-purpose ranges that `is_global` admits in some versions of Python.
_SPECIAL = (IPv4Network("192.0.0.0/24"), IPv4Network("192.88.99.0/24"), IPv6Network("3fff::/20"))


def _unwrapped(text: str) -> IPv4Address | IPv6Address:
    address = ip_address(text)
    if isinstance(address, IPv4Address):
        return address
    if any(address in network for network in _IPV4_IN_LAST_BITS):
        return IPv4Address(int(address) & 0xFFFF_FFFF)
    return address.sixtofour or address


def is_public(text: str) -> bool:
    address = _unwrapped(text)
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in network for network in _SPECIAL)


class AddressRule:
    """Allows public addresses, those in `AllowNetwork`, and those that a start URL names with their port."""

    def __init__(self, networks: Sequence[IPv4Network | IPv6Network], start_sites: StartSites) -> None:
        self._networks, self._start_sites = networks, start_sites
        self.allows = lru_cache(_CACHED_HOSTS)(self._allows)

    def _allows(self, text: str, port: int) -> bool:
        address = _unwrapped(text)
        return (
            is_public(text)
            or any(address in network for network in self._networks)
            or self._start_sites.names_literally(text, port)
            or (text in ("127.0.0.1", "::1") and self._start_sites.names_literally("localhost", port))
        )


def new_resolver(**options: Any) -> DNSResolver:
    """A URL's host is a whole name. With this machine's search domains appended, it would be another's."""
    return DNSResolver(tries=2, flags=ARES_FLAG_NOSEARCH | ARES_FLAG_EDNS, **options)


class NoSuchHostError(PageError):
    """DNS works, and says that the name has no address."""


class Addresses:
    """Resolves host names, with a cache, and gives out only the addresses that the rule allows."""

    def __init__(self, rule: AddressRule, resolver: DNSResolver, blocked: Container[str] = ()) -> None:
        self.has_resolved = False
        self._rule, self._resolver, self._blocked = rule, resolver, blocked
        self._cache: TTLCache[str, list[str]] = TTLCache(_CACHED_HOSTS, _CACHE_SECONDS)
        self._lookups = PrioritySemaphore(_OPEN_LOOKUPS)

    async def of(self, host: str, port: int, priority: int = 0) -> list[str]:
        """The allowed addresses, best first."""
        if self._blocked and (name := covering_name(host, self._blocked)):
            raise PageError(Outcome.BLOCKED, name)
        found = [host.strip("[]")] if is_address(host) else self._cache.get(host) or await self._look_up(host, priority)
        if allowed := [address for address in found if self._rule.allows(address, port)]:
            return allowed
        self._cache.pop(host, None)  # a hijacked resolver may know better at the next try
        raise PageError(Outcome.NON_PUBLIC_ADDRESS, f"{found[0]} port {port}")

    async def require_all_allowed(self, host: str, port: int, priority: int, *, afresh: bool) -> None:
        """For a name that a proxy resolves too, and may take any address of. Raises PageError."""
        if is_address(host):
            return
        for address in (None if afresh else self._cache.get(host)) or await self._look_up(host, priority):
            if not self._rule.allows(address, port):
                self._cache.pop(host, None)
                raise PageError(Outcome.NON_PUBLIC_ADDRESS, f"{address} port {port}")

    def cached(self, host: str) -> str | None:
        return next(iter(self._cache.get(host, ())), None)

    def put_last(self, host: str, address: str) -> None:
        """For an address that did not answer."""
        if address in (known := self._cache.get(host, [])):
            known.append(known.pop(known.index(address)))

    async def resolver_works(self, failing_host: str) -> bool:
        """Looks up a random name, which no cache has. Any answer, even NXDOMAIN, shows that the resolver works.

        One top-level domain can fail by itself, so others are asked as well.
        """
        domains = {failing_host.rpartition(".")[2], *_PROBED_DOMAINS}
        return any(await asyncio.gather(*map(self._answers_under, domains)))

    async def _answers_under(self, domain: str) -> bool:
        try:
            await self._query(f"corpusmith-{uuid.uuid4().hex}.{domain}")
        except PageError as error:
            return isinstance(error, NoSuchHostError)
        return True

    async def _look_up(self, host: str, priority: int) -> list[str]:
        await self._lookups.acquire(priority)
        try:
            found = self._cache[host] = await self._query(host)
        finally:
            self._lookups.release()
        self.has_resolved |= host != "localhost"
        return found

    async def _query(self, host: str) -> list[str]:
        try:
            answer = await self._resolver.getaddrinfo(host, type=socket.SOCK_STREAM)
        except (DNSError, UnicodeError) as error:
            is_denial = isinstance(error, UnicodeError) or error.args[0] in _DENIALS
            raise (NoSuchHostError if is_denial else PageError)(Outcome.DNS_ERROR, str(error.args[-1])) from error
        if not answer.nodes:
            raise NoSuchHostError(Outcome.DNS_ERROR, "the name has no address")
        # IPv4 first, and in a fixed order, so that hosts on one server meet at one address and share its delay.
        return sorted({node.addr[0].decode() for node in answer.nodes}, key=lambda address: (":" in address, address))
