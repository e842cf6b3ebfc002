"""Requests in this process, with the names that a name server of the test's own gives."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from ipaddress import ip_network

import pytest

from corpusmith.core.outcomes import PageError
from corpusmith.fetch import fetcher as fetcher_module
from corpusmith.fetch.fetcher import Fetcher, RequestContext, Response
from corpusmith.settings.fetching import FetchSettings
from corpusmith.settings.scope import StartSites

SERVFAIL, NXDOMAIN = 2, 3
Zone = Callable[[str], int | list[str]]
"""From a name to its IPv4 addresses, or to an error code."""


def open_fetcher(timeout: float = 10):
    """It may fetch the addresses that `web.site()` gives by default."""
    fetch_settings = FetchSettings(delay=0, timeout=timeout, allowed_networks=[ip_network("127.1.0.0/16")])
    return fetcher_module.open_fetcher(fetch_settings, StartSites())


async def get(fetcher: Fetcher, url: str) -> Response:
    return await fetcher.fetch_once(url, lambda _: 10**7, RequestContext())


async def failure_of(fetcher: Fetcher, url: str) -> PageError:
    with pytest.raises(PageError) as caught:
        await get(fetcher, url)
    return caught.value


class _NameServer(asyncio.DatagramProtocol):
    def __init__(self, zone: Zone) -> None:
        self._zone = zone

    def connection_made(self, transport):
        self._transport = transport

    def datagram_received(self, query, sender):
        question, labels, at = query[12 : query.index(b"\0", 12) + 5], [], 0
        while size := question[at]:
            labels.append(question[at + 1 : at + 1 + size].decode().lower())
            at += 1 + size
        found = self._zone(".".join(labels))
        code, addresses = (found, []) if isinstance(found, int) else (0, found if question[-3] == 1 else [])
        records = b"".join(b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton(address) for address in addresses)
        header = query[:2] + bytes([0x81, 0x80 | code, 0, 1, 0, len(addresses), 0, 0, 0, 0])
        self._transport.sendto(header + question + records, sender)


@asynccontextmanager
async def fetcher_in(zone: Zone) -> AsyncIterator[Fetcher]:
    """Its machine has the search domain `office.test`."""
    loop = asyncio.get_running_loop()
    transport, _ = await loop.create_datagram_endpoint(lambda: _NameServer(zone), ("127.0.0.1", 0))
    own = {"nameservers": ["127.0.0.1"], "udp_port": transport.get_extra_info("sockname")[1]}
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                fetcher_module, "new_resolver", partial(fetcher_module.new_resolver, **own, domains=["office.test"])
            )
            async with open_fetcher() as fetcher:
                yield fetcher
    finally:
        transport.close()
