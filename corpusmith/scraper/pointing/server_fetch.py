"""The server's own copy of the pages that the user clicked on, reached as a refresh will reach them."""

import asyncio
from contextlib import AsyncExitStack

from cachetools import TTLCache

from corpusmith.core.errors import CorpusmithError
from corpusmith.core.outcomes import PageError
from corpusmith.fetch.client import Client
from corpusmith.scraper.locating.cuts import Cut
from corpusmith.scraper.locating.page import HtmlPage
from corpusmith.scraper.locating.targets import link_of
from corpusmith.scraper.pointing.building import PagePair, ResolvedDraft, relocate
from corpusmith.scraper.pointing.starts import Templates
from corpusmith.scraper.rules.elements import Wrapper
from corpusmith.scraper.rules.xml import xml_of
from corpusmith.scraper.running.drivers import Driver
from corpusmith.scraper.running.interpreter import Interpreter
from corpusmith.scraper.running.runner import Drivers

_KEPT, _KEPT_SECONDS = 8, 300


class ServerFetcher:
    """Fetches a draft's pages as a refresh will, through its form steps, and caches them."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._known: TTLCache[tuple[object, ...], PagePair] = TTLCache(_KEPT, _KEPT_SECONDS)
        self._one_at_a_time = asyncio.Lock()

    async def pages(self, resolved: ResolvedDraft, runtime: str) -> PagePair:
        """They are cached until the user reloads, so that a click costs no fetch. Raises CorpusmithError."""
        templates = Templates()
        way = Wrapper(children=tuple(templates.steps(resolved.form_steps)))
        templates.require_defaults()
        key = (
            runtime,
            resolved.documents,
            resolved.url,
            xml_of(way),
            str(templates.defaults),
            resolved.pages.detail and resolved.pages.detail.url,
        )
        async with self._one_at_a_time:
            if key not in self._known:
                async with AsyncExitStack() as stack, Drivers(self._client, stack).open(runtime) as driver:
                    try:
                        await driver.open(resolved.url)
                    except PageError as error:
                        raise CorpusmithError(f"For the server, {resolved.url[:200]} {error.in_words()}.") from None
                    values = {name: default or "" for name, default in templates.defaults.items()}
                    await Interpreter(way, lambda _: None).run(driver, values)
                    self._known[key] = PagePair(driver.page, await _detail_page(resolved, driver))
            return self._known[key]


async def _detail_page(resolved: ResolvedDraft, driver: Driver) -> HtmlPage | None:
    if not (resolved.pages.detail and resolved.link):
        return None
    try:
        if url := link_of(resolved.link):
            await driver.open(url)
        elif driver.runs_scripts and (control := relocate(resolved.link, Cut(), driver.page)):
            await driver.click(control)
        else:
            return None
    except PageError as error:
        raise CorpusmithError(f"For the server, the detail page {error.in_words()}.") from None
    return driver.page
