"""A browser that may fetch the given sites, and what its snapshots say."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpusmith.fetch.client import open_client
from corpusmith.fetch.rendering.annotations import NUMBER
from corpusmith.fetch.rendering.browser import Browser, open_browser
from corpusmith.fetch.rendering.tab import Tab
from corpusmith.settings.fetching import FetchSettings
from tests.support.web import Reply, Site


@asynccontextmanager
async def browser_for(*sites: Site, delay: float = 0, timeout: float = 30) -> AsyncIterator[Browser]:
    fetch_settings = FetchSettings(delay=delay, timeout=timeout)
    async with open_client(fetch_settings, [site.url() for site in sites]) as client, open_browser(client) as browser:
        yield browser


def script(source: str, **headers: str) -> Reply:
    return Reply(source, content_type="text/javascript", headers=headers)


async def element(tab: Tab, selector: str) -> LexborNode:
    return LexborHTMLParser((await tab.snapshot()).html).css_first(selector)


async def number(tab: Tab, selector: str) -> int:
    return int((await element(tab, selector)).attributes[NUMBER])


async def text(tab: Tab, selector: str = "body") -> str:
    return (await element(tab, selector)).text().strip()
