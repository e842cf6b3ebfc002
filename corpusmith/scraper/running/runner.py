"""Runs a wrapper from each of its starts."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from corpusmith.core.errors import UsageError
from corpusmith.core.outcomes import PageError
from corpusmith.corpus_io.files.corpus import Corpus
from corpusmith.fetch.client import Client, open_client
from corpusmith.scraper.locating.cuts import found_by
from corpusmith.scraper.locating.page import HtmlPage
from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.rules.checks import numbers_of, series_of
from corpusmith.scraper.rules.templates import filled_url, own_origins
from corpusmith.scraper.running.drivers import BrowserDriver, Driver, HttpDriver, driver_on
from corpusmith.scraper.running.forms import NOT_DONE
from corpusmith.scraper.running.interpreter import GONE, Interpreter, StepError
from corpusmith.scraper.running.rows import Row
from corpusmith.settings.fetching import FetchSettings

if TYPE_CHECKING:
    from corpusmith.fetch.rendering.browser import Browser

_LONGEST_PARAMETER = 2000


def parameters_for(wrapper: rules.Wrapper, given: Mapping[str, str]) -> dict[str, str]:
    """Returns a value for each parameter: the given one or its default. Raises UsageError."""
    declared = wrapper.parameters
    for name, value in given.items():
        if name not in declared:
            known = f"It has {', '.join(declared)}" if declared else "It has none"
            raise UsageError(f'The wrapper has no parameter "{name[:100]}". {known}.')
        if len(value) > _LONGEST_PARAMETER or not value.isprintable():
            raise UsageError(f'The parameter "{name}" must be one line of at most {_LONGEST_PARAMETER} characters.')
    values = {name: given.get(name, default) for name, default in declared.items()}
    if missing := [name for name, value in values.items() if value is None]:
        raise UsageError(f"The wrapper needs a value for its parameter {', '.join(missing)}.")
    return {name: str(value) for name, value in values.items()}


def starts_of(wrapper: rules.Wrapper) -> list[rules.Start]:
    if not (starts := wrapper.all_of(rules.Start)):
        raise UsageError('The wrapper does not say where to begin. Add a <start url="..."/> to it.')
    return starts


def fetch_settings_for(wrapper: rules.Wrapper, fetch_settings: FetchSettings) -> FetchSettings:
    return fetch_settings if wrapper.delay is None else replace(fetch_settings, delay=wrapper.delay)


async def rows_on(wrapper: rules.Wrapper, page: HtmlPage) -> list[Row]:
    """Returns the rows of this one page, without navigating."""
    rows: list[Row] = []
    await Interpreter(wrapper, rows.append, navigates=False).run(driver_on(page), {})
    return rows


class Drivers:
    """Opens HTTP or browser drivers, each with its own cookies. The browser is launched when first needed."""

    def __init__(self, client: Client, stack: AsyncExitStack) -> None:
        self._client, self._stack = client, stack
        self._browser: Browser | None = None
        self._launching = asyncio.Lock()

    async def page_at(self, url: str, runtime: str) -> HtmlPage:
        """Raises PageError."""
        async with self.open(runtime) as driver:
            await driver.open(url)
            return driver.page

    @asynccontextmanager
    async def open(self, runtime: str) -> AsyncIterator[Driver]:
        if runtime == "browser":
            from corpusmith.fetch.rendering.browser import open_browser

            async with self._launching:
                self._browser = self._browser or await self._stack.enter_async_context(open_browser(self._client))
            async with self._browser.tab() as tab:
                yield BrowserDriver(tab)
            return
        cookies = self._client.new_cookies()

        async def load(url: str, form: bytes | None, referer: str) -> HtmlPage:
            return HtmlPage.of(await self._client.download(url, form=form, cookies=cookies, referer=referer))

        yield HttpDriver(load)


@asynccontextmanager
async def open_drivers(fetch_settings: FetchSettings, own_urls: list[str]) -> AsyncIterator[Drivers]:
    async with open_client(fetch_settings, own_urls) as client, AsyncExitStack() as stack:
        yield Drivers(client, stack)


async def run_wrapper(
    interpreter: Interpreter, parameters: Mapping[str, str], fetch_settings: FetchSettings, folder: Path
) -> None:
    """Runs the wrapper from each start. A corpus's relative path starts at `folder`. Raises StepError."""
    wrapper = interpreter.wrapper
    starts = starts_of(wrapper)
    own_urls = [f"{origin}/" for origin in own_origins(wrapper)]
    async with open_drivers(fetch_settings_for(wrapper, fetch_settings), own_urls) as drivers:
        for start in starts:
            for values in _values_of(start, parameters):
                if start.corpus:
                    await run_on_corpus(interpreter, folder / Path(start.corpus).expanduser(), start.match, values)
                else:
                    async with drivers.open(wrapper.runtime) as driver:
                        await _run_from(start, interpreter, driver, values, is_only=len(starts) == 1)


async def _run_from(
    start: rules.Start, interpreter: Interpreter, driver: Driver, values: Mapping[str, str], *, is_only: bool
) -> None:
    if not (url := filled_url(start.url, values)):
        raise StepError(f"With these parameters, {start} gives no http or https URL.")
    try:
        await driver.open(url)
    except PageError as error:
        # A range may have gaps.
        if error.outcome not in GONE or (is_only and not start.children):
            raise StepError(f"{url[:200]} {error.in_words()}.") from None
        interpreter.health.warn(f"{url[:200]} {error.in_words()}.")
    else:
        await interpreter.run(driver, values)


def _values_of(start: rules.Start, parameters: Mapping[str, str]) -> Iterator[dict[str, str]]:
    series = {
        one.name: [f"{number:0{one.digits}}" for number in numbers_of(one)]
        if isinstance(one, rules.Range)
        else [item.value for item in one.all_of(rules.Item)]
        for one in series_of(start)
    }
    return ({**parameters, **dict(zip(series, chosen, strict=True))} for chosen in product(*series.values()))


async def run_on_corpus(interpreter: Interpreter, path: Path, pattern: str | None, values: Mapping[str, str]) -> None:
    """Runs the wrapper on each stored HTML page whose URL matches. Links are followed within the corpus."""
    corpus = Corpus(path)

    async def load(url: str, form: bytes | None, _: str) -> HtmlPage:
        if form is not None or (record := corpus.get(url)) is None:
            raise PageError(NOT_DONE, f"{url[:200]} is not in the corpus")
        return HtmlPage(record.url, record.original_bytes())

    for record in corpus:
        if "html" in record.media_type and (not pattern or found_by(pattern, record.url) is not None):
            await interpreter.run(driver_on(HtmlPage(record.url, record.original_bytes()), load), values)
            await asyncio.sleep(0)  # lets Ctrl-C cancel the task
