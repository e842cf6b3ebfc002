"""Commands that look at a crawl, running or not."""

import json
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from corpusmith.console import summary, watching
from corpusmith.console.locate import Target, corpus_argument
from corpusmith.console.terminal import progress_bar, say, tell
from corpusmith.core.display import counted, harmless, human_bytes
from corpusmith.core.errors import DamagedCorpusError, UsageError
from corpusmith.crawler.reports.statistics import Statistics

if TYPE_CHECKING:
    from corpusmith.corpus_io.state.inspection import Inspection

_HOST_STATES = ("crawling", "done", "low-yield", "parked")


@click.command()
@corpus_argument
def watch(target: Target) -> None:
    """Show live statistics and the URLs being fetched.

    Ctrl-C ends the view; the crawl goes on.
    """
    with suppress(KeyboardInterrupt):
        watching.watch(target.folder, sys.stdout, threading.Event())
        say(summary.report(Statistics.of(target.folder)))


@click.command()
@corpus_argument
@click.option("--json", "as_json", is_flag=True, help="As one JSON object.")
@click.option("--save", type=click.Path(dir_okay=False, path_type=Path), help="Write them to this file too.")
@click.option(
    "--hosts", type=int, is_flag=False, flag_value=50, metavar="[N]", help="List the N hosts with the most words."
)
@click.option("--state", type=click.Choice(_HOST_STATES), help="List only the hosts in this state.")
def stats(target: Target, as_json: bool, save: Path | None, hosts: int | None, state: str | None) -> None:
    """Print a crawl's statistics."""
    if hosts is None and state is None:
        statistics = Statistics.of(target.folder)
        text = json.dumps(statistics.as_json(), indent=2) if as_json else summary.report(statistics)
    else:
        ranking = target.ask(lambda database: database.ranking(state, max(hosts or 50, 1)))
        text = json.dumps([host.as_json() for host in ranking], indent=2) if as_json else summary.host_table(ranking)
    if save:
        save.write_text(f"{harmless(text)}\n", encoding="utf-8")
    say(text)


@click.command()
@corpus_argument
@click.argument("url")
def why(target: Target, url: str) -> None:
    """Tell what became of a URL, and which rule decided."""
    from corpusmith.crawler.operations.explanation import explain
    from corpusmith.crawler.seeding import saved_start_sites
    from corpusmith.settings.start_urls import spellings_of

    if not (spellings := spellings_of(url)):
        raise UsageError(f'"{url}" is no http or https URL.')
    scope = None
    with suppress(UsageError):  # without the configuration, known URLs can still be explained
        settings = target.configuration().settings
        scope = settings.scope(saved_start_sites(target.folder))

    async def explain_all(database: "Inspection") -> None:
        for spelling in sorted(await database.statuses(spellings)) or spellings[:1]:
            async for line in explain(spelling, database, scope):
                say(line)

    target.ask(explain_all)


@click.command()
@corpus_argument
def verify(target: Target) -> None:
    """Check the three series against each other and the database."""
    from corpusmith.corpus_io.state.verify import Verdict
    from corpusmith.corpus_io.state.verify import verify as check

    async def run(database: "Inspection") -> Verdict:
        with progress_bar("Verifying", (await database.committed()).stored_pages) as advance:
            return await check(target.folder, database, advance)

    verdict = target.ask(run)
    if verdict.problems:
        say("\n".join(verdict.problems))
        raise DamagedCorpusError(f"The corpus in {target.folder.path} is damaged.")
    if verdict.uncommitted_bytes:
        tell(f"{human_bytes(verdict.uncommitted_bytes)} were written after the last commit; `resume` cuts them away.")
    say(f"OK: {verdict.pages:,} pages, each once in each series, and the database agrees.")
    if verdict.is_unpublished:
        tell("Readers still see the commit before. The command that was cut off, or `resume`, shows them this one.")
    if verdict.erased:
        tell(f"The files also hold {counted(verdict.erased, 'erased page')}, which `resume` or `remove` takes out.")
