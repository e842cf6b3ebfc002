"""The `copy` command."""

from pathlib import Path

import click

from corpusmith.console.common_options import corpus_argument
from corpusmith.console.summary import totals_line
from corpusmith.console.terminal import progress_bar, say
from corpusmith.core.display import counted, human_bytes
from corpusmith.core.errors import UsageError
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.crawler.operations import copying
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.crawler.reports.statistics import Statistics


@click.command()
@corpus_argument
@click.option("--to", required=True, type=click.Path(file_okay=False), metavar="DIR2", help="The copy's folder.")
@click.option(
    "--mysql",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="XML with the <MySQLDirectives> of the copy's database.  [default: SQLite]",
)
def copy(crawl: Crawl, to: str, mysql: Path | None) -> None:
    """Back a crawl up, restore it, or move it to another database.

    The copy is a whole crawl, with a configuration and a database of its own. The original may be running.
    Run again, it brings the copy up to date.
    """

    if not to.strip():
        raise UsageError("--to is empty. Name the copy's folder.")
    folder = CorpusFolder(Path(to).expanduser())
    with progress_bar("Copying", None, shows_count=False) as advance:
        copied = copying.copy(crawl, folder, mysql, advance)
    unchanged = f"; {copied.unchanged_files:,} had not changed" if copied.unchanged_files else ""
    say(f"Copied the database and {counted(copied.files, 'file')} ({human_bytes(copied.size)}){unchanged}.")
    say(f"{folder.path} holds {totals_line(Statistics.of(folder))}. Its configuration is {folder.own_config}.")
