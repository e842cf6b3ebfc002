"""The `wrapper` group of commands, and the options that they share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from corpusmith.console.lazy_group import LazyGroup

_LEARNING = "corpusmith.console.wrappers.learning"
_APPLYING = "corpusmith.console.wrappers.applying"
_STORING = "corpusmith.console.wrappers.storing"
_COMMANDS = {
    "learn": (_LEARNING, "Learn a wrapper from example values on one page, a URL or a file."),
    "apply": (_APPLYING, "Read the records on these pages: URLs, files or a corpus folder."),
    "run": (_APPLYING, "Carry out all its steps from its start URLs, and print the records."),
    "check": (_APPLYING, "Check a wrapper's XML, and show the records that it gives."),
    "add": (_STORING, "Put a copy of a wrapper in a project, which is created if need be."),
    "list": (_STORING, "List the projects' wrappers, each with its last refresh."),
    "refresh": (_STORING, "Run a wrapper, or all of a project, and store the rows as a new refresh."),
    "history": (_STORING, "Show a wrapper's refreshes, the newest first."),
    "export": (_STORING, "Write a refresh's rows as CSV or JSONL."),
    "delete": (_STORING, "Delete a wrapper or a project, with its tables and their history."),
}
Pairs = tuple[tuple[str, str], ...]


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise click.BadParameter(f"{text!r} must be a name, = and a value")
    return name.strip(), value


def pairs_option(option: str, name: str, metavar: str, text: str, **more: Any) -> Callable[[Any], Any]:
    return click.option(option, name, type=_pair, metavar=metavar, multiple=True, help=text, **more)


file_argument = click.argument("file", metavar="W.xml", type=click.Path(path_type=Path))
parameters_option = pairs_option("--param", "parameters", "NAME=VALUE", "A value for one of the wrapper's parameters.")
projects_option = click.option(
    "--projects",
    "folder",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="The folder of projects.  [default: $CORPUSMITH_PROJECTS, or ~/.local/share/corpusmith/projects]",
)


@click.group(cls=LazyGroup, lazy=_COMMANDS)
def wrapper() -> None:
    """Learn wrappers, which turn pages into tables, and keep their tables fresh."""
