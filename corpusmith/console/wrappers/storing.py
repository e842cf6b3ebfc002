"""The `wrapper` commands that work on projects: stored wrappers, and the tables of their refreshes."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import click
import uvloop

from corpusmith.console.common_options import json_option, yes_option
from corpusmith.console.fetch_options import fetch_options
from corpusmith.console.terminal import exit_on_signals, progress_bar, say, say_json, tell
from corpusmith.console.wrappers.commands import Pairs, file_argument, parameters_option, projects_option
from corpusmith.core.display import counted, harmless
from corpusmith.core.errors import CorpusmithError, NotFoundError, UsageError
from corpusmith.core.xml_file import xml_bytes
from corpusmith.corpus_io.files.folder import replacing
from corpusmith.scraper.projects.exporting import chosen_kind, lines_of, rows_of
from corpusmith.scraper.projects.folder import Project, Projects, StoredWrapper
from corpusmith.scraper.projects.refreshing import chosen_refresh, refresh, refresh_as_json
from corpusmith.scraper.projects.summary import summaries
from corpusmith.scraper.rules.attribute_kinds import age_in
from corpusmith.scraper.rules.xml import read_wrapper
from corpusmith.scraper.running.runner import starts_of
from corpusmith.scraper.tables import Refresh
from corpusmith.settings.fetching import FetchSettings
from corpusmith.settings.xml import load_mysql

_stored = click.argument("name", metavar="PROJECT/WRAPPER")
_project_or_stored = click.argument("name", metavar="PROJECT[/WRAPPER]")


def _wrappers(folder: Path | None, name: str) -> list[StoredWrapper]:
    project, _, own = name.partition("/")
    found = Project(Projects(folder), project)
    if not (wrappers := [StoredWrapper(found, own).existing()] if own else found.wrappers()):
        raise NotFoundError(f'There is no project "{project}" with wrappers in {found.projects.path}.')
    return wrappers


def _wrapper(folder: Path | None, name: str) -> StoredWrapper:
    if len(wrappers := _wrappers(folder, name)) > 1:
        raise UsageError(f"Name one wrapper: {', '.join(map(str, wrappers))}.")
    return wrappers[0]


@click.command()
@file_argument
@_project_or_stored
@click.option(
    "--mysql", type=click.Path(path_type=Path), metavar="FILE", help="XML with the project's <MySQLDirectives>."
)
@click.option("--force", is_flag=True, help="Replace a wrapper of this name. Its tables stay.")
@projects_option
def add(file: Path, name: str, mysql: Path | None, force: bool, folder: Path | None) -> None:
    """Put a copy of a wrapper in a project, which is created if need be."""
    project, _, own = name.partition("/")
    stored, xml = StoredWrapper(Project(Projects(folder), project), own or file.stem), xml_bytes(file)
    for start in starts_of(read_wrapper(xml, file.name)):
        if start.corpus and not Path(start.corpus).expanduser().is_absolute():
            whole = file.absolute().parent / start.corpus
            raise UsageError(f'In a project, {start} needs the whole path of its corpus: corpus="{whole}".')
    if stored.path.exists() and not force and stored.xml() != xml:
        raise UsageError(f"There is already a wrapper {stored}. Name another, or replace it with --force.")
    if mysql:
        uvloop.run(stored.project.use_mysql(load_mysql(mysql)))
    stored.save(xml)
    say(f"Added {stored} as {stored.path}.")


@click.command("list")
@json_option
@projects_option
def list_(as_json: bool, folder: Path | None) -> None:
    """List the projects' wrappers, each with its last refresh."""
    projects = Projects(folder)
    found = [summary for project in projects.all() for summary in uvloop.run(summaries(project))]
    for summary in found:
        if as_json:
            say_json(summary.as_json())
        else:
            every = f"  every {summary.interval}" if summary.interval else ""
            last = _refresh_lines(summary.last) if summary.last else ["not refreshed yet"]
            say("\n  ".join([f"{summary.stored}{every}", *filter(None, [summary.trouble]), *last]))
    if not found:
        tell(f"There is no wrapper in {projects.path}. `corpusmith wrapper add` puts one there.")


@click.command("refresh")
@_project_or_stored
@parameters_option
@click.option("--max-age", type=age_in, metavar="TIME", help="Do nothing if the last good refresh is no older: 6h.")
@json_option
@projects_option
@fetch_options(delay=1)
def refresh_(
    name: str,
    parameters: Pairs,
    max_age: float | None,
    as_json: bool,
    folder: Path | None,
    fetch_settings: FetchSettings,
) -> None:
    """Run a wrapper, or all of a project, and store the rows as a new refresh."""
    exit_on_signals()
    wrappers, given, failed = _wrappers(folder, name), dict(parameters), []
    is_named = len(wrappers) == 1
    for stored in wrappers:
        try:
            if (own := given if is_named else _parameters_of(stored, given)) is None:
                tell(f"{stored} is left out, as it needs a --param.")
                continue
            made = _refresh(stored, own, max_age, fetch_settings)
        except CorpusmithError as error:
            if is_named:
                raise
            tell(f"{stored}: {error}")
        else:
            if as_json:
                say_json({"wrapper": str(stored), **refresh_as_json(made)})
            else:
                say(f"{stored}  " + "\n".join(_refresh_lines(made)))
            if not made.error:
                continue
        failed.append(str(stored))
    if failed:
        raise CorpusmithError(f"Could not refresh {', '.join(failed)}. Any earlier good refresh stays the latest.")


def _parameters_of(stored: StoredWrapper, given: Mapping[str, str]) -> dict[str, str] | None:
    """Returns the values of this wrapper's parameters, or None if one is neither given nor has a default."""
    values = {name: given.get(name, default) for name, default in stored.load().parameters.items()}
    return None if None in values.values() else {name: str(value) for name, value in values.items()}


def _refresh(
    stored: StoredWrapper, given: Mapping[str, str], max_age: float | None, fetch_settings: FetchSettings
) -> Refresh:
    if stored.is_refreshing:
        tell(f"{stored} is being refreshed. Waiting for that to end.")
    with progress_bar(f"Reading the rows of {stored}", None) as advance:
        return uvloop.run(refresh(stored, given, fetch_settings, max_age, advance))


@click.command()
@_stored
@click.option("--limit", type=click.IntRange(1), default=20, metavar="N", show_default=True, help="The most to show.")
@json_option
@projects_option
def history(name: str, limit: int, as_json: bool, folder: Path | None) -> None:
    """Show a wrapper's refreshes, the newest first."""
    stored = _wrapper(folder, name)

    async def read() -> list[Refresh]:
        async with stored.project.tables() as tables:
            return await tables.refreshes(stored.name, limit)

    for made in (found := uvloop.run(read())):
        if as_json:
            say_json(refresh_as_json(made))
        else:
            say("\n".join(_refresh_lines(made)))
    if not found:
        tell(f"{stored} has not been refreshed yet.")


@click.command()
@_stored
@click.option("--record", metavar="NAME", help="The kind of record, if there are several.")
@click.option("--refresh", "number", type=click.IntRange(1), metavar="N", help="[default: the last good one]")
@parameters_option
@click.option("--format", "form", type=click.Choice(["csv", "jsonl"], False), help="[default: by the suffix, or csv]")
@click.option(
    "--output", "-o", type=click.Path(path_type=Path, dir_okay=False), metavar="FILE", help="[default: stdout]"
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@projects_option
def export(
    name: str,
    record: str | None,
    number: int | None,
    parameters: Pairs,
    form: str | None,
    output: Path | None,
    force: bool,
    folder: Path | None,
) -> None:
    """Write a refresh's rows as CSV or JSONL."""
    output = None if str(output) == "-" else output
    if output and output.exists() and not force:
        raise click.UsageError(f"{output} exists. Choose another --output, or replace it with --force.")
    form = form or ("jsonl" if output and output.suffix.lower() in (".jsonl", ".json", ".ndjson") else "csv")
    exit_on_signals()
    stored = _wrapper(folder, name)

    async def write() -> None:
        made = await chosen_refresh(stored, number, dict(parameters))
        kind = chosen_kind(made, record)
        with ExitStack() as stack:
            file = stack.enter_context(replacing(output)) if output else sys.stdout.buffer
            async for line in lines_of(rows_of(stored, made, kind), made, kind, form, for_file=bool(output)):
                file.write((harmless(line.replace("\r\n", "\n")) if file.isatty() else line).encode())
            file.flush()
        if output:
            tell(f"Wrote {counted(made.counts[kind], 'row')} of refresh {made.number} to {output}.")

    uvloop.run(write())


@click.command()
@_project_or_stored
@yes_option
@projects_option
def delete(name: str, yes: bool, folder: Path | None) -> None:
    """Delete a wrapper or a project, with its tables and their history."""
    project_name, _, own = name.partition("/")
    project = Project(Projects(folder), project_name)
    chosen = _wrapper(folder, name) if own else project.existing()
    what = name if own else f"{project.name} and its {counted(len(project.wrappers()), 'wrapper')}"
    if not yes:
        click.confirm(f"Delete {what}, with all tables and refreshes?", abort=True, err=True)
    uvloop.run(chosen.delete())
    say(f"Deleted {what}.")


def _refresh_lines(made: Refresh) -> Iterator[str]:
    given = "".join(f"  {name}={value}" for name, value in made.parameters.items())
    counts = ", ".join(f"{kind} {count:,}" for kind, count in made.counts.items())
    result = f"failed: {made.error}" if made.error else f"rows: {counts}, from {counted(made.health['pages'], 'page')}"
    yield f"refresh {made.number}  {made.started[:19]}Z{given}  {result}"
    yield from (f"  Warning: {warning}" for warning in made.health["warnings"])
