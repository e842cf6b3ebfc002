"""`wrapper check`, `run` and `apply`: the commands that read a wrapper's file and print what it gives."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import click
import uvloop

from corpusmith.console.common_options import json_option
from corpusmith.console.fetch_options import fetch_options
from corpusmith.console.selection import setting_value
from corpusmith.console.sources import Source, in_order, source_of
from corpusmith.console.terminal import say, say_json, tell
from corpusmith.console.wrappers.commands import Pairs, file_argument, parameters_option
from corpusmith.core.display import counted, shortened
from corpusmith.core.errors import CorpusmithError
from corpusmith.core.outcomes import PageError
from corpusmith.scraper.locating.page import HtmlPage
from corpusmith.scraper.rules.elements import PAGE, Wrapper
from corpusmith.scraper.rules.xml import load_wrapper
from corpusmith.scraper.running.drivers import driver_on
from corpusmith.scraper.running.interpreter import Interpreter
from corpusmith.scraper.running.rows import RecordKind, Row, kinds_of
from corpusmith.scraper.running.runner import (
    fetch_settings_for,
    open_drivers,
    parameters_for,
    run_on_corpus,
    run_wrapper,
)
from corpusmith.settings.fetching import FetchSettings

_TABS, _DOWNLOADS = 4, 16  # pages that are loaded at once
_SAMPLES, _SAMPLE_LENGTH = 3, 70


@click.command()
@file_argument
def check(file: Path) -> None:
    """Check a wrapper's XML, and show the records that it gives."""
    say("\n".join(outline_lines(load_wrapper(file))))


@click.command()
@file_argument
@parameters_option
@json_option
@fetch_options(delay=1)
def run(file: Path, parameters: Pairs, as_json: bool, fetch_settings: FetchSettings) -> None:
    """Carry out all its steps from its start URLs, and print the records."""
    wrapper, given = load_wrapper(file), dict(parameters)
    interpreter = Interpreter(wrapper, lambda row: _print_row(row, interpreter.kinds, as_json))
    try:
        uvloop.run(run_wrapper(interpreter, parameters_for(wrapper, given), fetch_settings, file.absolute().parent))
    except CorpusmithError:
        _warn(interpreter.health.run_warnings())
        raise
    _conclude(interpreter)


@click.command()
@file_argument
@click.argument("pages", metavar="PAGE...", nargs=-1, required=True)
@click.option("--match", "pattern", type=setting_value("Pattern"), metavar="REGEX", help="Only such URLs of a corpus.")
@json_option
@fetch_options(delay=1)
def apply(
    file: Path, pages: tuple[str, ...], pattern: str | None, as_json: bool, fetch_settings: FetchSettings
) -> None:
    """Read the records on these pages: URLs, files or a corpus folder.

    It goes to no other page; `run` does.
    """
    wrapper, sources = load_wrapper(file), list(map(source_of, pages))
    defaults = {name: default or "" for name, default in wrapper.parameters.items()}
    current, failures = "", 0

    def show(row: Row) -> None:
        _print_row(row._replace(source=current or row.source), interpreter.kinds, as_json)

    interpreter = Interpreter(wrapper, show, navigates=False)

    async def read_all() -> None:
        nonlocal current, failures
        async with AsyncExitStack() as stack:
            if urls := [source.url for source in sources if not source.path]:
                drivers = await stack.enter_async_context(
                    open_drivers(fetch_settings_for(wrapper, fetch_settings), urls)
                )

            async def fetch(source: Source) -> HtmlPage | None:
                return None if source.path else await drivers.page_at(source.url, wrapper.runtime)

            at_once = _TABS if wrapper.runtime == "browser" else _DOWNLOADS
            async for source, fetched in in_order(sources, fetch, at_once):
                current, rows_before = source.typed, interpreter.health.rows.total()
                if source.path and source.path.is_dir():
                    current = ""
                    await run_on_corpus(interpreter, source.path, pattern, defaults)
                    continue
                try:
                    if isinstance(fetched, PageError):
                        raise fetched
                    await interpreter.run(driver_on(fetched or HtmlPage.of(source.read())), defaults)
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


def _print_row(row: Row, kinds: Mapping[str, RecordKind], as_json: bool) -> None:
    if as_json:
        return say_json(row.as_json(kinds[row.kind]))
    width = max(map(len, row.values))
    lines = [f"{row.kind}  {row.source}"]
    for name, value in row.values.items():
        text = f"\n{'':{width + 4}}".join(value) if isinstance(value, list) else value
        lines.append(f"  {name:{width}}  {text}".rstrip())
    return say("\n".join(lines) + "\n")


def outline_lines(wrapper: Wrapper, rows: Sequence[Row] | None = None) -> Iterator[str]:
    """Lists each kind of record with its fields, and with sample values if `rows` are given."""
    for name, kind in kinds_of(wrapper).items():
        own = [row for row in rows or () if row.kind == name]
        yield name if rows is None else f"{name}: {counted(len(own), 'row')}"
        width = max(map(len, kind.fields))
        for field in kind.fields.values():
            texts = [text for row in own for text in row.texts_of(field.name)]
            sample = shortened(" | ".join(texts[:_SAMPLES]), _SAMPLE_LENGTH)
            count = f"  ({len(texts):,})" if len(texts) > 1 else ""
            value_type = f"{field.type} list" if field.is_list else field.type
            yield f"  {field.name:{width}}  {value_type:10}  {sample}{count}".rstrip()
