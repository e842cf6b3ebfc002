"""The `wrapper` command and those under it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from corpusmith.console.common_options import json_option, yes_option
from corpusmith.console.fetch_options import fetch_options
from corpusmith.console.selection import setting_value

if TYPE_CHECKING:
    from corpusmith.settings.fetching import FetchSettings

Pairs = tuple[tuple[str, str], ...]


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise click.BadParameter(f"{text!r} must be a name, = and a value")
    return name.strip(), value


def _age(text: str) -> float:
    from corpusmith.scraper.rules.attribute_kinds import age_in

    return age_in(text)


def _pairs(option: str, name: str, metavar: str, text: str, **more: Any) -> Callable[[Any], Any]:
    return click.option(option, name, type=_pair, metavar=metavar, multiple=True, help=text, **more)


_file = click.argument("file", metavar="W.xml", type=click.Path(path_type=Path))
_stored = click.argument("name", metavar="PROJECT/WRAPPER")
_project_or_stored = click.argument("name", metavar="PROJECT[/WRAPPER]")
_parameters = _pairs("--param", "parameters", "NAME=VALUE", "A value for one of the wrapper's parameters.")
projects_option = click.option(
    "--projects",
    "folder",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="The folder of projects.  [default: $CORPUSMITH_PROJECTS, or ~/.local/share/corpusmith/projects]",
)


class _InOrder(click.Group):
    def list_commands(self, _: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder)
def wrapper() -> None:
    """Learn wrappers, which turn pages into tables, and keep their tables fresh."""


@wrapper.command()
@click.argument("output", metavar="OUT.xml", type=click.Path(path_type=Path, dir_okay=False))
@click.argument("page")
@_pairs(
    "--field", "fields", "NAME=VALUE", "A value on the page. Repeat a name for a list's first items.", required=True
)
@_pairs("--record", "records", "NAME=FIELD,...", "These fields repeat, in records of this name.")
@_pairs("--type", "types", "FIELD=TYPE", "A type instead of the detected one.")
@click.option("--browser", is_flag=True, help="Load a URL in Chromium, now and at each run.")
@fetch_options(delay=1)
def learn(
    output: Path, page: str, fields: Pairs, records: Pairs, types: Pairs, browser: bool, fetch_settings: "FetchSettings"
) -> None:
    """Learn a wrapper from example values on one page, a URL or a file."""
    from corpusmith.console.wrappers.learning import learn_file

    learn_file(output, page, fields, records, types, "browser" if browser else "http", fetch_settings)


@wrapper.command()
@_file
@click.argument("pages", metavar="PAGE...", nargs=-1, required=True)
@click.option("--match", "pattern", type=setting_value("Pattern"), metavar="REGEX", help="Only such URLs of a corpus.")
@json_option
@fetch_options(delay=1)
def apply(
    file: Path, pages: tuple[str, ...], pattern: str | None, as_json: bool, fetch_settings: "FetchSettings"
) -> None:
    """Read the records on these pages: URLs, files or a corpus folder.

    It goes to no other page; `run` does.
    """
    from corpusmith.console.wrappers.applying import apply_file

    apply_file(file, pages, pattern, as_json, fetch_settings)


@wrapper.command()
@_file
@_parameters
@json_option
@fetch_options(delay=1)
def run(file: Path, parameters: Pairs, as_json: bool, fetch_settings: "FetchSettings") -> None:
    """Carry out all its steps from its start URLs, and print the records."""
    from corpusmith.console.wrappers.applying import run_file

    run_file(file, dict(parameters), as_json, fetch_settings)


@wrapper.command()
@_file
def check(file: Path) -> None:
    """Check a wrapper's XML, and show the records that it gives."""
    from corpusmith.console.wrappers.applying import check_file

    check_file(file)


@wrapper.command()
@_file
@_project_or_stored
@click.option(
    "--mysql", type=click.Path(path_type=Path), metavar="FILE", help="XML with the project's <MySQLDirectives>."
)
@click.option("--force", is_flag=True, help="Replace a wrapper of this name. Its tables stay.")
@projects_option
def add(file: Path, name: str, mysql: Path | None, force: bool, folder: Path | None) -> None:
    """Put a copy of a wrapper in a project, which is created if need be."""
    from corpusmith.console.wrappers import storing

    storing.add(folder, file, name, mysql, force)


@wrapper.command("list")
@json_option
@projects_option
def list_wrappers(as_json: bool, folder: Path | None) -> None:
    """List the projects' wrappers, each with its last refresh."""
    from corpusmith.console.wrappers import storing

    storing.show_all(folder, as_json)


@wrapper.command()
@_project_or_stored
@_parameters
@click.option("--max-age", type=_age, metavar="TIME", help="Do nothing if the last good refresh is no older: 6h.")
@json_option
@projects_option
@fetch_options(delay=1)
def refresh(
    name: str,
    parameters: Pairs,
    max_age: float | None,
    as_json: bool,
    folder: Path | None,
    fetch_settings: "FetchSettings",
) -> None:
    """Run a wrapper, or all of a project, and store the rows as a new refresh."""
    from corpusmith.console.wrappers import storing

    storing.refresh_named(folder, name, dict(parameters), max_age, as_json, fetch_settings)


@wrapper.command()
@_stored
@click.option("--limit", type=click.IntRange(1), default=20, metavar="N", show_default=True, help="The most to show.")
@json_option
@projects_option
def history(name: str, limit: int, as_json: bool, folder: Path | None) -> None:
    """Show a wrapper's refreshes, the newest first."""
    from corpusmith.console.wrappers import storing

    storing.show_history(folder, name, limit, as_json)


@wrapper.command()
@_stored
@click.option("--record", metavar="NAME", help="The kind of record, if there are several.")
@click.option("--refresh", "number", type=click.IntRange(1), metavar="N", help="[default: the last good one]")
@_parameters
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
    from corpusmith.console.wrappers import storing

    output = None if str(output) == "-" else output
    if output and output.exists() and not force:
        raise click.UsageError(f"{output} exists. Choose another --output, or replace it with --force.")
    form = form or ("jsonl" if output and output.suffix.lower() in (".jsonl", ".json", ".ndjson") else "csv")
    storing.export(folder, name, record, number, dict(parameters), form, output)


@wrapper.command()
@_project_or_stored
@yes_option
@projects_option
def delete(name: str, yes: bool, folder: Path | None) -> None:
    """Delete a wrapper or a project, with its tables and their history."""
    from corpusmith.console.wrappers import storing

    storing.delete(folder, name, yes)
