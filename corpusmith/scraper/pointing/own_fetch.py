"""The server's own copy of the pages that the user clicked on, reached as a refresh will reach them."""

import asyncio
from contextlib import AsyncExitStack

from cachetools import TTLCache

from corpusmith.core.errors import CorpusmithError
from corpusmith.core.failures import PageError
from corpusmith.fetch.client import Client
from corpusmith.scraper.locating.cuts import Cut
from corpusmith.scraper.locating.page import Page
from corpusmith.scraper.locating.targets import link_of
from corpusmith.scraper.pointing.building import Intent, Pages
from corpusmith.scraper.pointing.carrying import carried
from corpusmith.scraper.pointing.starts import Templates
from corpusmith.scraper.rules.elements import Wrapper
from corpusmith.scraper.rules.writing import xml_of
from corpusmith.scraper.running.interpreter import Interpreter
from corpusmith.scraper.running.runner import Windows
from corpusmith.scraper.running.windows import Window

_KEPT, _KEPT_SECONDS = 8, 300


class OwnFetch:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._known: TTLCache[tuple[object, ...], Pages] = TTLCache(_KEPT, _KEPT_SECONDS)
        self._one_at_a_time = asyncio.Lock()

    async def pages(self, intent: Intent, runtime: str) -> Pages:
        """Raises CorpusmithError. They are kept until the user reloads, so that not every click costs a visit."""
        templates = Templates()
        way = Wrapper(children=tuple(templates.steps(intent.form_steps)))
        templates.require_defaults()
        key = (
            runtime,
            intent.documents,
            intent.url,
            xml_of(way),
            str(templates.defaults),
            intent.pages.detail and intent.pages.detail.url,
        )
        async with self._one_at_a_time:
            if key not in self._known:
                async with AsyncExitStack() as stack, Windows(self._client, stack).open(runtime) as window:
                    try:
                        await window.open(intent.url)
                    except PageError as error:
                        raise CorpusmithError(f"For the server, {intent.url[:200]} {error.in_words()}.") from None
                    values = {name: default or "" for name, default in templates.defaults.items()}
                    await Interpreter(way, lambda _: None).run(window, values)
                    self._known[key] = Pages(window.page, await _detail_page(intent, window))
            return self._known[key]


async def _detail_page(intent: Intent, window: Window) -> Page | None:
    if not (intent.pages.detail and intent.link):
        return None
    try:
        if url := link_of(intent.link):
            await window.open(url)
        elif window.runs_scripts and (control := carried(intent.link, Cut(), window.page)):
            await window.click(control)
        else:
            return None
    except PageError as error:
        raise CorpusmithError(f"For the server, the detail page {error.in_words()}.") from None
    return window.page
