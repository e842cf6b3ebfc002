"""Puts a fetcher together."""

import resource
from collections.abc import AsyncIterator, Container
from contextlib import asynccontextmanager, suppress

from corpusmith.fetch.addresses import Addresses, AddressRule, new_resolver
from corpusmith.fetch.bandwidth import Bandwidth
from corpusmith.fetch.connections import Connections
from corpusmith.fetch.fetcher import Fetcher, request_headers
from corpusmith.fetch.leases import AddressLeases
from corpusmith.fetch.politeness import Politeness
from corpusmith.settings.fetching import FetchSettings
from corpusmith.settings.scope import StartSites

_OPEN_REQUESTS, _IDLE_CONNECTIONS = 1000, 600
_OTHER_FILES = 100


@asynccontextmanager
async def open_fetcher(
    fetch_settings: FetchSettings,
    start_sites: StartSites,
    blocked: Container[str] = (),
    leases: AddressLeases | None = None,
    *,
    workers: int = 1,
) -> AsyncIterator[Fetcher]:
    sockets = _open_file_limit() - _OTHER_FILES - 2 * workers
    # A finished request's socket closes a moment after the next one has opened, so each place may hold two.
    open_requests = max(min(_OPEN_REQUESTS, sockets // 3), 1)
    bandwidth = Bandwidth(fetch_settings.max_bandwidth) if fetch_settings.max_bandwidth else None
    politeness = Politeness(fetch_settings.delay, fetch_settings.ip_delay, open_requests, bandwidth, leases)
    resolver = new_resolver(timeout=min(fetch_settings.timeout, 5))
    addresses = Addresses(AddressRule(fetch_settings.allowed_networks, start_sites), resolver, blocked)
    connections = Connections(request_headers(fetch_settings.contact), min(_IDLE_CONNECTIONS, sockets // 4), leases)
    try:
        yield Fetcher(addresses, politeness, connections, fetch_settings.timeout)
    finally:
        await connections.close()
        await resolver.close()


def _open_file_limit() -> int:
    """After raising it as far as is useful and allowed."""
    wanted = 4 * (_OPEN_REQUESTS + _IDLE_CONNECTIONS)
    soft, hard = (wanted if limit < 0 else limit for limit in resource.getrlimit(resource.RLIMIT_NOFILE))
    with suppress(OSError, ValueError):
        if soft < min(wanted, hard):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(wanted, hard), resource.getrlimit(resource.RLIMIT_NOFILE)[1])
            )
            return min(wanted, hard)
    return soft
