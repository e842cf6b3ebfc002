"""One tab of the browser. Each action returns when the page has settled, or raises PageError."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.urls import normalise
from corpusmith.fetch.rendering.annotations import NUMBERS_A_DOCUMENT
from corpusmith.fetch.rendering.chromium import close_quietly
from corpusmith.fetch.rendering.devtools import BrowserGoneError, DevTools, PageChangedError
from corpusmith.fetch.rendering.relay import Relay
from corpusmith.fetch.rendering.traffic import Traffic
from corpusmith.page.download import MAX_PAGE_BYTES

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, CDPSession, Dialog, Page

_TICK_SECONDS, _QUIET_SECONDS = 0.05, 0.4
# A page that asks for nothing and still changes for this long is taken to be animated.
_RESTLESS_SECONDS = 3


class Snapshot(NamedTuple):
    """A tab's URL and its DOM as HTML, at one moment."""

    url: str
    html: str


class Tab:
    """Acts on one page as a user would. Elements are named by the numbers that a snapshot has given them."""

    def __init__(self, page: "Page", session: "CDPSession", main_frame: str, relay: Relay) -> None:
        self._page, self._main_frame, self._relay = page, main_frame, relay
        self._traffic = Traffic(session, main_frame, relay)
        self._devtools = DevTools(page, session, main_frame, self._traffic, relay.fetcher.timeout)
        self._documents, self._popup_url = 0, ""
        session.on("Page.frameNavigated", self._on_navigated)
        session.on("Page.windowOpen", self._on_popup)
        page.on("dialog", _answer_dialog)
        page.on("popup", lambda popup: close_quietly(popup.close()))

    @property
    def refused(self) -> list[tuple[str, PageError]]:
        """The scripts and the data that its pages asked for in vain."""
        return self._traffic.refused

    def beside(self) -> AbstractAsyncContextManager["Tab"]:
        """Another tab with the same cookies."""
        return open_tab(self._page.context, self._relay)

    async def open(self, url: str) -> None:
        if normalise(url) is None:
            raise PageError(Outcome.RENDER_FAILED, "it is no web address")
        async with self._action():
            reply = await self._devtools.send("Page.navigate", url=url)
            if reply.get("errorText") and not self._traffic.failure:
                raise PageError(Outcome.RENDER_FAILED, reply["errorText"])

    async def snapshot(self, *, annotated: bool = True) -> Snapshot:
        """With `annotated`, each element has the attributes of annotations.py."""
        try:
            return await self._snapshot(annotated)
        except PageChangedError:
            await self.pause(0)
            return await self._snapshot(annotated)

    async def click(self, number: int) -> None:
        url, self._popup_url = self._page.url, ""
        async with self._action():
            await self._devtools.call("click", number)
        if self._page.url == url and normalise(self._popup_url):  # a script's way to open a link
            await self.open(self._popup_url)

    async def fill(self, number: int, value: str) -> None:
        """A list takes an option's label or value. A checkbox or a radio button takes `yes` or `no`."""
        async with self._action():
            await self._devtools.call("fill", number, value)

    async def submit(self, number: int) -> None:
        """A form, or anything in one. A control outside any form gets the Enter key."""
        async with self._action():
            if not await self._devtools.call("submit", number):
                await self._devtools.wait_for(self._page.keyboard.press("Enter"))

    async def back(self) -> None:
        history = await self._devtools.send("Page.getNavigationHistory")
        earlier = history["entries"][: history["currentIndex"]]
        if not earlier or normalise(earlier[-1]["url"]) is None:
            raise PageError(Outcome.RENDER_FAILED, "there is no page to go back to")
        async with self._action():
            await self._devtools.send("Page.navigateToHistoryEntry", entryId=earlier[-1]["id"])

    async def pause(self, seconds: float) -> None:
        async with self._action():
            await asyncio.sleep(seconds)

    async def _snapshot(self, annotated: bool) -> Snapshot:
        options = {"annotated": annotated, "firstNumber": 1 + max(self._documents - 1, 0) * NUMBERS_A_DOCUMENT}
        url, html = await self._devtools.call("snapshot", options, MAX_PAGE_BYTES)
        if html is None:
            raise PageError(Outcome.TOO_LARGE, "when rendered")
        return Snapshot(url, html)

    @asynccontextmanager
    async def _action(self) -> AsyncIterator[None]:
        self._traffic.begin_action()
        yield
        await self._settle()

    async def _settle(self) -> None:
        """Until requests and DOM changes have ceased, or time is up. Waiting for a host's delay does not count."""
        traffic, spent, restless = self._traffic, 0.0, 0.0
        while True:
            began = monotonic()
            await asyncio.sleep(_TICK_SECONDS)
            if traffic.failure:
                raise traffic.failure
            if awaited := traffic.awaited:
                restless = 0
                if any(request.is_page for request in awaited) or not any(map(self._relay.is_with_server, awaited)):
                    continue
            elif await self._is_quiet():
                return
            elif not traffic.awaited and began > traffic.active_at:
                restless += monotonic() - began
            spent += min(monotonic() - began, _QUIET_SECONDS)  # a longer step was a wait for us
            if restless > _RESTLESS_SECONDS or spent > _RESTLESS_SECONDS + self._relay.fetcher.timeout:
                return

    async def _is_quiet(self) -> bool:
        try:
            url, unchanged_for = await self._devtools.call("state")
        except PageChangedError:
            return False
        traffic = self._traffic
        if traffic.awaited or traffic.failure or min(unchanged_for, monotonic() - traffic.active_at) < _QUIET_SECONDS:
            return False
        if normalise(url) is None:
            raise PageError(Outcome.RENDER_FAILED, f"it ends at {url[:100]}")
        return True

    def _on_navigated(self, event: dict[str, Any]) -> None:
        if event["frame"]["id"] == self._main_frame:
            self._documents += 1

    def _on_popup(self, event: dict[str, Any]) -> None:
        self._popup_url = event["url"]


async def _answer_dialog(dialog: "Dialog") -> None:
    with suppress(Exception):  # its page may be gone
        await (dialog.accept() if dialog.type in ("confirm", "beforeunload") else dialog.dismiss())


@asynccontextmanager
async def open_tab(context: "BrowserContext", relay: Relay) -> AsyncIterator[Tab]:
    try:
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        main_frame = (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        tab = Tab(page, session, main_frame, relay)
        await session.send("Page.enable")
        await session.send("Fetch.enable")
    except Exception as error:  # when its driver dies, Playwright raises no error class of its own
        raise BrowserGoneError from error
    try:
        yield tab
    finally:
        await tab._traffic.close()
        await close_quietly(page.close())
