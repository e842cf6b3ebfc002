"""Runs a wrapper's file, and prints what it gives."""

from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import uvloop

from corpusmith.console.sources import Source, in_order, source_of
from corpusmith.console.terminal import say, tell
from corpusmith.console.wrappers.showing import outline_lines, print_row
from corpusmith.core.display import counted
from corpusmith.core.errors import CorpusmithError
from corpusmith.core.failures import PageError
from corpusmith.scraper.locating.page import Page
from corpusmith.scraper.rules.elements import PAGE
from corpusmith.scraper.rules.reading import load_wrapper
from corpusmith.scraper.running.interpreter import Interpreter
from corpusmith.scraper.running.rows import Row
from corpusmith.scraper.running.runner import (
    fetch_settings_for,
    open_windows,
    parameters_for,
    run_on_corpus,
    run_wrapper,
)
from corpusmith.scraper.running.windows import showing
from corpusmith.settings.fetching import FetchSettings

_TABS = 4


def check_file(file: Path) -> None:
    say("\n".join(outline_lines(load_wrapper(file))))


def run_file(file: Path, given: Mapping[str, str], as_json: bool, fetch_settings: FetchSettings) -> None:
    wrapper = load_wrapper(file)
    interpreter = Interpreter(wrapper, lambda row: print_row(row, interpreter.kinds, as_json))
    try:
        uvloop.run(run_wrapper(interpreter, parameters_for(wrapper, given), fetch_settings, file.absolute().parent))
    except CorpusmithError:
        _warn(interpreter.health.troubles())
        raise
    _conclude(interpreter)


def apply_file(
    file: Path, typed: Sequence[str], pattern: str | None, as_json: bool, fetch_settings: FetchSettings
) -> None:
    wrapper, sources = load_wrapper(file), list(map(source_of, typed))
    defaults = {name: default or "" for name, default in wrapper.parameters.items()}
    current, failures = "", 0

    def show(row: Row) -> None:
        print_row(row._replace(source=current or row.source), interpreter.kinds, as_json)

    interpreter = Interpreter(wrapper, show, navigates=False)

    async def read_all() -> None:
        nonlocal current, failures
        async with AsyncExitStack() as stack:
            if urls := [source.url for source in sources if not source.path]:
                windows = await stack.enter_async_context(
                    open_windows(fetch_settings_for(wrapper, fetch_settings), urls)
                )

            async def fetch(source: Source) -> Page | None:
                return None if source.path else await windows.page_at(source.url, wrapper.runtime)

            async for source, fetched in in_order(sources, fetch, _TABS if wrapper.runtime == "browser" else 16):
                current, rows_before = source.typed, interpreter.health.rows.total()
                if source.path and source.path.is_dir():
                    current = ""
                    await run_on_corpus(interpreter, source.path, pattern, defaults)
                    continue
                try:
                    if isinstance(fetched, PageError):
                        raise fetched
                    await interpreter.run(showing(fetched or Page.of(source.read())), defaults)
                except PageError as error:
                    failures += 1
                    tell(f"{source.typed} {error.in_words()}.")
                    continue
                if interpreter.health.rows.total() == rows_before:
                    tell(f"The wrapper matches nothing on {source.typed}: another kind of page, or a changed site.")
                    if PAGE in interpreter.kinds:
                        show(Row.of(PAGE, source.url, interpreter.kinds[PAGE], {}))

    uvloop.run(read_all())
    if failures:
        raise CorpusmithError(f"{failures} of {counted(len(sources), 'page')} could not be read.")
    _conclude(interpreter)


def _conclude(interpreter: Interpreter) -> None:
    _warn(interpreter.health.warnings())
    if failure := interpreter.health.failure(None, may_be_empty=interpreter.wrapper.may_be_empty):
        raise CorpusmithError(failure)


def _warn(warnings: Sequence[str]) -> None:
    for warning in warnings:
        tell(f"Warning: {warning}")
