"""The commands that watch and steer a crawl. They need only its files, so they start at once."""

import json
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from corpusmith.console import summary, watching
from corpusmith.console.common_options import corpus_argument
from corpusmith.console.terminal import say
from corpusmith.core.display import harmless
from corpusmith.crawler.operations import orders
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.crawler.reports.statistics import Statistics

if TYPE_CHECKING:
    pass

_HOST_STATES = ("crawling", "done", "low-yield", "parked")


@click.command()
@corpus_argument
def watch(crawl: Crawl) -> None:
    """Show live statistics and the URLs being fetched.

    Ctrl-C ends the view; the crawl goes on.
    """
    with suppress(KeyboardInterrupt):
        watching.watch(crawl.folder, sys.stdout, threading.Event())
        say(summary.report(Statistics.of(crawl.folder)))


@click.command()
@corpus_argument
@click.option("--json", "as_json", is_flag=True, help="As one JSON object.")
@click.option("--save", type=click.Path(dir_okay=False, path_type=Path), help="Write them to this file too.")
@click.option(
    "--hosts", type=int, is_flag=False, flag_value=50, metavar="[N]", help="List the N hosts with the most words."
)
@click.option("--state", type=click.Choice(_HOST_STATES), help="List only the hosts in this state.")
def stats(crawl: Crawl, as_json: bool, save: Path | None, hosts: int | None, state: str | None) -> None:
    """Print a crawl's statistics."""
    if hosts is None and state is None:
        statistics = Statistics.of(crawl.folder)
        text = json.dumps(statistics.as_json(), indent=2) if as_json else summary.report(statistics)
    else:
        ranking = crawl.ask(lambda database: database.ranking(state, max(hosts or 50, 1)))
        text = json.dumps([host.as_json() for host in ranking], indent=2) if as_json else summary.host_table(ranking)
    if save:
        save.write_text(f"{harmless(text)}\n", encoding="utf-8")
    say(text)


@click.command()
@corpus_argument
def pause(crawl: Crawl) -> None:
    """Hold a running crawl until `resume`."""
    orders.pause(crawl)
    say(summary.status_line(Statistics.of(crawl.folder)))


@click.command()
@corpus_argument
def stop(crawl: Crawl) -> None:
    """End a running crawl cleanly."""
    was_running = orders.stop(crawl)
    say(summary.stop_line(Statistics.of(crawl.folder), was_running))
