"""The `copy` command."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from corpusmith.console.locate import Target, corpus_argument
from corpusmith.console.summary import totals_line
from corpusmith.console.terminal import progress_bar, say
from corpusmith.core.display import counted, human_bytes
from corpusmith.core.errors import UsageError
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.crawler.reports.statistics import Statistics

if TYPE_CHECKING:
    from corpusmith.settings.model import MySQLDirectives


@click.command()
@corpus_argument
@click.option("--to", required=True, type=click.Path(file_okay=False), metavar="DIR2", help="The copy's folder.")
@click.option(
    "--mysql",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="XML with the <MySQLDirectives> of the copy's database.  [default: SQLite]",
)
def copy(target: Target, to: str, mysql: Path | None) -> None:
    """Back a crawl up, restore it, or move it to another database.

    The copy is a whole crawl, with a configuration and a database of its own. The original may be running.
    Run again, it brings the copy up to date.
    """
    import asyncio

    from corpusmith.crawler.operations import copying

    if not to.strip():
        raise UsageError("--to is empty. Name the copy's folder.")
    folder = CorpusFolder(Path(to).expanduser())
    if folder.has_session():
        copying.require_related(target.folder, folder)
    elif folder.path.resolve().is_relative_to(target.folder.path.resolve()):
        raise UsageError(f"{folder.path} is inside the corpus. Name a folder outside it as --to.")
    directives = _database_of(folder, mysql)
    with progress_bar("Copying", None, shows_count=False) as advance:
        copied = asyncio.run(
            copying.copy(target.folder, target.config_path(), target.login(), folder, directives, advance)
        )
    unchanged = f"; {copied.unchanged_files:,} had not changed" if copied.unchanged_files else ""
    say(f"Copied the database and {counted(copied.files, 'file')} ({human_bytes(copied.size)}){unchanged}.")
    say(f"{folder.path} holds {totals_line(Statistics.of(folder))}. Its configuration is {folder.own_config}.")


def _database_of(folder: CorpusFolder, mysql: Path | None) -> "MySQLDirectives | None":
    """A copy keeps the database that it was made with. No password goes into its folder."""
    from pydantic import SecretStr

    from corpusmith.settings.xml import load_mysql

    own = load_mysql(folder.own_config) if folder.has_session() and folder.identity().uses_mysql else None
    if not mysql:
        return own
    named = load_mysql(mysql)
    if folder.has_session() and (own is None or own.database != named.database):
        raise UsageError(
            f"{folder.path} is on {f'the database `{own.database}`' if own else 'SQLite'}. "
            "Leave out --mysql, or choose another folder."
        )
    if not named.password.get_secret_value():
        return named
    return named.model_copy(update={"password": SecretStr(""), "password_from": mysql.resolve()})
