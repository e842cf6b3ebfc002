"""Runs the commands that work on projects."""

import sys
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import click
import uvloop

from corpusmith.console.terminal import exit_on_signals, progress_bar, say, say_json, tell
from corpusmith.console.wrappers.showing import refresh_lines
from corpusmith.core.display import counted, harmless
from corpusmith.core.errors import CorpusmithError, NotFoundError, UsageError
from corpusmith.core.xml_file import xml_bytes
from corpusmith.corpus_io.files.folder import replacing
from corpusmith.scraper.projects.exporting import chosen_kind, lines_of, rows_of
from corpusmith.scraper.projects.folder import Project, Projects, StoredWrapper
from corpusmith.scraper.projects.refreshing import chosen_refresh, refresh, refresh_as_json
from corpusmith.scraper.projects.summary import summaries
from corpusmith.scraper.rules.reading import read_wrapper
from corpusmith.scraper.running.runner import starts_of
from corpusmith.scraper.tables import Refresh
from corpusmith.settings.fetching import FetchSettings
from corpusmith.settings.xml import load_mysql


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


def add(folder: Path | None, file: Path, name: str, mysql: Path | None, force: bool) -> None:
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


def show_all(folder: Path | None, as_json: bool) -> None:
    projects = Projects(folder)
    found = [summary for project in projects.all() for summary in uvloop.run(summaries(project))]
    for summary in found:
        if as_json:
            say_json(summary.as_json())
        else:
            every = f"  every {summary.interval}" * bool(summary.interval)
            last = refresh_lines(summary.last) if summary.last else ["not refreshed yet"]
            say("\n  ".join([f"{summary.stored}{every}", *filter(None, [summary.trouble]), *last]))
    if not found:
        tell(f"There is no wrapper in {projects.path}. `corpusmith wrapper add` puts one there.")


def refresh_named(
    folder: Path | None,
    name: str,
    given: Mapping[str, str],
    max_age: float | None,
    as_json: bool,
    fetch_settings: FetchSettings,
) -> None:
    exit_on_signals()
    wrappers, failed = _wrappers(folder, name), []
    is_named = len(wrappers) == 1
    for stored in wrappers:
        try:
            if (own := given if is_named else _own(stored, given)) is None:
                tell(f"{stored} is left out, as it needs a --param.")
                continue
            made = _refresh(stored, own, max_age, fetch_settings)
        except CorpusmithError as error:
            if is_named:
                raise
            tell(f"{stored}: {error}")
        else:
            say_json({"wrapper": str(stored), **refresh_as_json(made)}) if as_json else _say(made, f"{stored}  ")
            if not made.error:
                continue
        failed.append(str(stored))
    if failed:
        raise CorpusmithError(f"Could not refresh {', '.join(failed)}. Any earlier good refresh stays the latest.")


def _own(stored: StoredWrapper, given: Mapping[str, str]) -> dict[str, str] | None:
    """Those of the given parameters that it has. None if it needs more."""
    values = {name: given.get(name, default) for name, default in stored.load().parameters.items()}
    return None if None in values.values() else {name: str(value) for name, value in values.items()}


def _refresh(
    stored: StoredWrapper, given: Mapping[str, str], max_age: float | None, fetch_settings: FetchSettings
) -> Refresh:
    if stored.is_refreshing:
        tell(f"{stored} is being refreshed. Waiting for that to end.")
    with progress_bar(f"Reading the rows of {stored}", None) as advance:
        return uvloop.run(refresh(stored, given, fetch_settings, max_age, advance))


def _say(made: Refresh, prefix: str = "") -> None:
    say(prefix + "\n".join(refresh_lines(made)))


def show_history(folder: Path | None, name: str, limit: int, as_json: bool) -> None:
    stored = _wrapper(folder, name)

    async def read() -> list[Refresh]:
        async with stored.project.tables() as tables:
            return await tables.refreshes(stored.name, limit)

    for made in (found := uvloop.run(read())):
        say_json(refresh_as_json(made)) if as_json else _say(made)
    if not found:
        tell(f"{stored} has not been refreshed yet.")


def export(
    folder: Path | None,
    name: str,
    record: str | None,
    number: int | None,
    given: Mapping[str, str],
    form: str,
    output: Path | None,
) -> None:
    exit_on_signals()
    stored = _wrapper(folder, name)

    async def write() -> None:
        made = await chosen_refresh(stored, number, given)
        kind = chosen_kind(made, record)
        with ExitStack() as stack:
            file = stack.enter_context(replacing(output)) if output else sys.stdout.buffer
            async for line in lines_of(rows_of(stored, made, kind), made, kind, form, for_file=bool(output)):
                file.write((harmless(line.replace("\r\n", "\n")) if file.isatty() else line).encode())
            file.flush()
        if output:
            tell(f"Wrote {counted(made.counts[kind], 'row')} of refresh {made.number} to {output}.")

    uvloop.run(write())


def delete(folder: Path | None, name: str, is_confirmed: bool) -> None:
    project_name, _, own = name.partition("/")
    project = Project(Projects(folder), project_name)
    doomed = _wrapper(folder, name) if own else project.existing()
    what = name if own else f"{project.name} and its {counted(len(project.wrappers()), 'wrapper')}"
    if not is_confirmed:
        click.confirm(f"Delete {what}, with all tables and refreshes?", abort=True, err=True)
    uvloop.run(doomed.delete())
    say(f"Deleted {what}.")
