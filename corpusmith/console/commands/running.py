"""The commands `start` and `resume`."""

from contextlib import suppress
from pathlib import Path

import click

from corpusmith.console.common_options import corpus_argument
from corpusmith.console.config_options import from_options, setting_options
from corpusmith.console.summary import daemon_line, outcomes_to_explain, parked_lines, status_line, totals_line
from corpusmith.console.terminal import say, tell
from corpusmith.console.watching import watching_meanwhile
from corpusmith.core.errors import DamagedCorpusError, UsageError
from corpusmith.core.outcomes import Outcome, meaning_of
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.state.inspection import Inspection
from corpusmith.crawler.operations import running
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.crawler.reports.statistics import Statistics
from corpusmith.settings.xml import load

detach_option = click.option("--detach", is_flag=True, help="Run as a daemon, with its log in the corpus folder.")
nodes_option = click.option(
    "--nodes", type=click.IntRange(1, 256), metavar="N", help="Crawl as N nodes, on Ray and MySQL."
)
ray_option = click.option("--ray", metavar="ADDRESS", help="The Ray cluster for --nodes.  [default: a local one]")


@click.command(params=setting_options())
@click.argument("sources", nargs=-1, metavar="CONFIG.xml | URL...")
@detach_option
@nodes_option
@ray_option
def start(sources: tuple[str, ...], detach: bool, nodes: int | None, ray: str | None, **given: tuple[str, ...]) -> None:
    """Start a new crawl, from an XML file or from URLs.

    \b
      corpusmith start crawl.xml
      corpusmith start https://www.example.cz/ --to corpus
    """
    first = sources[0] if sources else ""
    names_file = len(sources) == 1 and "://" not in first
    if given["to"] and not (names_file and Path(first).is_file()):
        configuration = from_options({"urls": sources, **given})
    elif not names_file or not (Path(first).exists() or first.lower().endswith(".xml")):
        raise UsageError("Give an XML file, or start URLs and the corpus folder: corpusmith start URL --to DIR")
    elif any(given.values()):
        raise UsageError(f"Options go with start URLs. Put the settings into {first}, or use --url-file for a list.")
    else:
        configuration = load(Path(first))
    running.start(configuration, _launch(detach, nodes, ray))
    _conclude(Crawl(CorpusFolder(configuration.settings.to), configuration.path), detach)


@click.command()
@corpus_argument
@detach_option
@nodes_option
@ray_option
@click.option("--take-over", is_flag=True, help="Make the MySQL database this folder's, though another folder had it.")
def resume(crawl: Crawl, detach: bool, nodes: int | None, ray: str | None, take_over: bool) -> None:
    """Go on with a crawl, with its configuration file as it is now."""
    if take_over:
        running.take_over(crawl)
    if not (crawl.folder.is_locked() or crawl.folder.identity().reprocessed_from):
        with suppress(DamagedCorpusError):  # opening the session mends the manifest, or says what else is wrong
            tell(f"Resuming: {totals_line(Statistics.of(crawl.folder))}.")
    if running.resume(crawl, _launch(detach, nodes, ray)):
        _conclude(crawl, detach)
    else:
        say(status_line(Statistics.of(crawl.folder)))


def _launch(detach: bool, nodes: int | None, ray: str | None) -> running.LaunchOptions:
    if detach:
        return running.LaunchOptions("daemon", nodes, ray)
    return running.LaunchOptions("this", nodes, ray, watching_meanwhile)


def _conclude(crawl: Crawl, detach: bool) -> None:
    if detach:
        say(daemon_line(crawl.folder.path))
        return
    stats = Statistics.of(crawl.folder)

    async def explain_outcomes(database: Inspection) -> None:
        for outcome in outcomes_to_explain(stats):
            example = (await database.examples(outcome))[0]
            detail = f" ({example.detail})" if example.detail else ""
            tell(f"  {stats.outcomes[outcome]:,} {outcome}: {example.url} {meaning_of(outcome)}{detail}")
            if outcome == Outcome.OUT_OF_SCOPE:
                tell("  A redirect leads there. To crawl that site, make it a start URL.")

    with suppress(OSError):  # the terminal may be gone
        say(status_line(stats))
        for line in parked_lines(stats):
            tell(line)
        if not stats.stored and stats.outcomes:
            tell("Nothing was stored. What became of the URLs:")
            crawl.ask(explain_outcomes)
        elif not stats.stored:
            tell("Nothing was stored.")
