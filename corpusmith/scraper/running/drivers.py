"""Drivers load pages and act on them for a wrapper, by plain HTTP or in a browser."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING, Protocol

from corpusmith.core.outcomes import PageError, may_pass
from corpusmith.core.sites import site_of
from corpusmith.core.urls import as_requested, host_of
from corpusmith.fetch.rendering.annotations import NUMBER
from corpusmith.scraper.locating.page import Element, HtmlPage
from corpusmith.scraper.locating.targets import link_of
from corpusmith.scraper.running import forms
from corpusmith.scraper.running.forms import NOT_DONE

if TYPE_CHECKING:
    from corpusmith.fetch.rendering.tab import Tab

_RETRY_SECONDS = (0.5, 2)


class Load(Protocol):
    """Fetches and parses a URL, by POST if there is a `form`. Raises PageError."""

    def __call__(self, url: str, form: bytes | None, referer: str, /) -> Awaitable[HtmlPage]: ...


class Driver(ABC):
    """Holds a current page, and changes it by opening, clicking, filling and submitting. Each may raise PageError."""

    page: HtmlPage
    """A new object after whatever may have changed it."""
    runs_scripts = False

    @abstractmethod
    async def open(self, url: str) -> None: ...

    @abstractmethod
    async def click(self, element: Element) -> None: ...

    @abstractmethod
    async def fill(self, control: Element, value: str) -> None: ...

    @abstractmethod
    async def submit(self, target: Element) -> None: ...

    @abstractmethod
    async def return_to(self, page: HtmlPage) -> None:
        """Goes back to a page that a click has left."""

    @abstractmethod
    def fork(self) -> AbstractAsyncContextManager["Driver"]:
        """Opens another driver with the same cookies."""

    async def pause(self, seconds: float) -> None:  # noqa: B027
        """Waits for the page's scripts. A driver that runs none returns at once."""

    def failed_requests(self, *, with_other_sites: bool = False) -> list[str]:
        """Describes the page's own requests that failed. Most of those to other sites are adverts and trackers."""
        return []


async def _with_retries(attempt: Callable[[], Awaitable[None]]) -> None:
    for seconds in _RETRY_SECONDS:
        try:
            return await attempt()
        except PageError as error:
            if not may_pass(error.outcome):
                raise
        await asyncio.sleep(seconds)
    return await attempt()


class HttpDriver(Driver):
    """A driver that follows links and sends forms through `load`, and runs no scripts."""

    def __init__(self, load: Load, referer: str = "") -> None:
        self._load, self._referer = load, referer
        self._filled: forms.Filled = {}

    async def open(self, url: str, form: bytes | None = None) -> None:
        async def attempt() -> None:
            self.page = await self._load(requested, form, self._referer)

        if not (requested := as_requested(url) or ""):
            raise PageError(NOT_DONE, f"{url[:200] or 'it'} is no web address")
        await _with_retries(attempt)
        self._referer, self._filled = self.page.url, {}

    async def click(self, element: Element) -> None:
        control = element.closest("a", "button", "input") or element
        if forms.is_submit_button(control):
            await self.submit(control)
        elif url := link_of(control):
            await self.open(url)
        else:
            raise PageError(NOT_DONE, 'it is no link and sends no form, so the wrapper needs runtime="browser"')

    async def fill(self, control: Element, value: str) -> None:
        forms.fill(self._filled, control, value)

    async def submit(self, target: Element) -> None:
        await self.open(*forms.submission(self._filled, target))

    async def return_to(self, page: HtmlPage) -> None:
        self.page, self._referer = page, page.url

    @asynccontextmanager
    async def fork(self) -> AsyncIterator[Driver]:
        yield HttpDriver(self._load, self._referer)


async def _load_nothing(url: str, *_: object) -> HtmlPage:
    raise PageError(NOT_DONE, f"{url[:200]} is not at hand")


def driver_on(page: HtmlPage, load: Load = _load_nothing) -> Driver:
    driver = HttpDriver(load, page.url)
    driver.page = page
    return driver


class BrowserDriver(Driver):
    """A driver for a browser's tab, which takes a new snapshot after each action."""

    runs_scripts = True

    def __init__(self, tab: "Tab") -> None:
        self._tab = tab

    async def open(self, url: str) -> None:
        await _with_retries(lambda: self._do(self._tab.open(url)))

    async def click(self, element: Element) -> None:
        if element.tag == "link":
            return await self.open(link_of(element) or "")
        return await self._do(self._tab.click(int(element.get(NUMBER))))

    async def fill(self, control: Element, value: str) -> None:
        value = forms.option_value(control, value) if control.tag == "select" else value
        value = value.lower() if control.get("type").lower() in ("checkbox", "radio") else value
        await self._do(self._tab.fill(int(control.get(NUMBER)), value))

    async def submit(self, target: Element) -> None:
        await self._do(self._tab.submit(int(target.get(NUMBER))))

    async def return_to(self, page: HtmlPage) -> None:
        if self.page.url != page.url:
            await self._do(self._tab.back())

    @asynccontextmanager
    async def fork(self) -> AsyncIterator[Driver]:
        async with self._tab.beside() as tab:
            yield BrowserDriver(tab)

    async def pause(self, seconds: float) -> None:
        await self._do(self._tab.pause(seconds))

    def failed_requests(self, *, with_other_sites: bool = False) -> list[str]:
        site = _site_of(self.page.url)
        refused = ((url, error) for url, error in self._tab.refused if with_other_sites or _site_of(url) == site)
        return [f"{url[:200]} {error.in_words()}" for url, error in refused]

    async def _do(self, action: Awaitable[None]) -> None:
        await action
        self.page = HtmlPage(*await self._tab.snapshot())


def _site_of(url: str) -> str:
    return site_of(host_of(requested)) if (requested := as_requested(url)) else ""
