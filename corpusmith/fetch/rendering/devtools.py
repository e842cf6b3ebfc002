"""Commands to one page, none of which waits for ever."""

import asyncio
import json
from collections.abc import Awaitable
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TypeVar

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.fetch.rendering.traffic import Traffic

if TYPE_CHECKING:
    from playwright.async_api import CDPSession, Page

_Result = TypeVar("_Result")
_TICK_SECONDS = 0.1
_LONGEST_SCRIPT_SECONDS = 10


class BrowserGoneError(PageError):
    """Chromium or its driver has ended, so another try may work."""

    def __init__(self) -> None:
        super().__init__(Outcome.RENDER_FAILED, "Chromium has ended")


class PageChangedError(PageError):
    """The document that a command was meant for has made way for another."""

    def __init__(self) -> None:
        super().__init__(Outcome.RENDER_FAILED, "the page changed meanwhile")


class DevTools:
    """Sends DevTools commands to one page. Each returns its result, or raises PageError if it hangs or crashes."""

    def __init__(self, page: "Page", session: "CDPSession", main_frame: str, traffic: Traffic, timeout: float) -> None:
        self._page, self._session, self._main_frame, self._traffic = page, session, main_frame, traffic
        self._timeout = min(timeout, _LONGEST_SCRIPT_SECONDS)
        self._fault: PageError | None = None
        page.on("crash", self._on_crash)

    async def send(self, method: str, **parameters: object) -> dict[str, Any]:
        return await self.wait_for(self._session.send(method, parameters))

    async def call(self, name: str, *arguments: object) -> Any:
        """A function of actions.js."""
        world = await self.send("Page.createIsolatedWorld", frameId=self._main_frame, worldName="corpusmith")
        reply = await self.send(
            "Runtime.evaluate",
            expression=f"{_scripts()}\ncorpusmithActions.{name}(...{json.dumps(arguments)})",
            contextId=world["executionContextId"],
            returnByValue=True,
        )
        if thrown := reply.get("exceptionDetails", {}).get("exception"):
            detail = thrown.get("value") or thrown.get("description", "")
            raise PageError(Outcome.RENDER_FAILED, detail.partition("\n")[0])
        return reply["result"].get("value")

    async def wait_for(self, command: Awaitable[_Result]) -> _Result:
        """Raises PageError. A page that waits for us cannot answer, so that time does not count."""
        task, waited = asyncio.ensure_future(command), 0.0
        try:
            while not (await asyncio.wait([task], timeout=_TICK_SECONDS))[0] and not self._fault:
                if self._traffic.is_idle:
                    waited += _TICK_SECONDS
                if waited > self._timeout:
                    self._fault = PageError(Outcome.RENDER_FAILED, f"a script ran for over {self._timeout:g} s")
                elif self._page.is_closed():
                    raise BrowserGoneError
            if self._fault:
                raise self._fault
            if (error := task.exception()) is not None:
                raise self._explained(str(error)) from error
            return task.result()
        finally:
            if not task.cancel():
                with suppress(asyncio.CancelledError):
                    task.exception()  # read, it stays out of the log

    def _on_crash(self, _: object) -> None:
        self._fault = PageError(Outcome.RENDER_FAILED, "the tab crashed")

    def _explained(self, message: str) -> PageError:
        """Playwright tells its errors apart only by their words."""
        if "crashed" in message:
            return PageError(Outcome.RENDER_FAILED, "the tab crashed")
        if any(words in message for words in ("context with", "context was destroyed", "navigated", "active page")):
            return PageChangedError()
        if "closed" in message or self._page.is_closed():
            return BrowserGoneError()
        return PageError(Outcome.RENDER_FAILED, message.partition("\n")[0])


@cache
def _scripts() -> str:
    return "\n".join(files(__package__).joinpath(name).read_text("utf-8") for name in ("snapshot.js", "actions.js"))
