"""A running Chromium, and its tabs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING

from corpusmith.fetch.client import Client
from corpusmith.fetch.fetcher import Fetch
from corpusmith.fetch.rendering.chromium import close_quietly, running_chromium
from corpusmith.fetch.rendering.devtools import BrowserGoneError
from corpusmith.fetch.rendering.relay import Relay, new_assets
from corpusmith.fetch.rendering.tab import Tab, open_tab

if TYPE_CHECKING:
    from playwright import async_api

_ANSWER_SECONDS = 30


class Browser:
    """Opens tabs in one Chromium, and starts it again if it has died."""

    def __init__(self, client: Client) -> None:
        self._client, self._assets = client, new_assets()
        self._running, self._one_start = AsyncExitStack(), asyncio.Lock()
        self._chromium: async_api.Browser | None = None

    @asynccontextmanager
    async def tab(self, send: Fetch | None = None, send_page: Fetch | None = None) -> AsyncIterator[Tab]:
        """With cookies of its own. Its requests go through the client, unless other ways are given."""
        send = send or self._client.send
        relay = Relay(send, send_page or send, self._client.fetcher, self._assets)
        context = await self._new_context()
        try:
            async with open_tab(context, relay) as tab:
                yield tab
        finally:
            await close_quietly(context.close())

    async def start(self) -> None:
        """In place of the Chromium that ran before, if any."""
        await self.close()
        self._chromium = await self._running.enter_async_context(running_chromium())

    async def close(self) -> None:
        self._chromium = None
        await self._running.aclose()

    async def _new_context(self) -> "async_api.BrowserContext":
        async with self._one_start:
            for is_second_try in (False, True):
                if is_second_try or not self._chromium:
                    await self.start()
                assert self._chromium
                with suppress(Exception):  # Chromium or Playwright's driver has died, or hangs
                    opening = self._chromium.new_context(service_workers="block", accept_downloads=False)
                    return await asyncio.wait_for(opening, _ANSWER_SECONDS)
        raise BrowserGoneError


@asynccontextmanager
async def open_browser(client: Client) -> AsyncIterator[Browser]:
    """Raises CorpusmithError if Playwright or Chromium is missing."""
    browser = Browser(client)
    try:
        await browser.start()
        yield browser
    finally:
        await browser.close()
