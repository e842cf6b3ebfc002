"""Commands that begin, steer and end a crawl. Each imports its heavy parts itself, so that the others start fast."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from corpusmith.console.common_options import yes_option
from corpusmith.console.locate import Target, corpus_argument
from corpusmith.console.setting_command import WithSettingOptions
from corpusmith.console.summary import status_line, totals_line
from corpusmith.console.terminal import say
from corpusmith.core.errors import CorpusmithError, DamagedCorpusError, UsageError
from corpusmith.crawler.reports.activity import Order, State, give_order, read_activity
from corpusmith.crawler.reports.statistics import Statistics

_OBEY_SECONDS = 60

detach_option = click.option("--detach", is_flag=True, help="Run as a daemon, with its log in the corpus folder.")
nodes_option = click.option(
    "--nodes", type=click.IntRange(1, 256), metavar="N", help="Crawl as N nodes, on Ray and MySQL."
)
ray_option = click.option("--ray", metavar="ADDRESS", help="The Ray cluster for --nodes.  [default: a local one]")


@click.command(cls=WithSettingOptions)
@click.argument("sources", nargs=-1, metavar="CONFIG.xml | URL...")
@detach_option
@nodes_option
@ray_option
def start(sources: tuple[str, ...], detach: bool, nodes: int | None, ray: str | None, **given: Any) -> None:
    """Start a new crawl, from an XML file or from URLs.

    \b
      corpusmith start crawl.xml
      corpusmith start https://www.example.cz/ --to corpus
    """
    from corpusmith.console import config_options, running
    from corpusmith.settings import xml

    launch = running.LaunchOptions(detach, nodes, ray)
    first = sources[0] if sources else ""
    names_file = len(sources) == 1 and "://" not in first
    if given.get("targetpath") and not (names_file and Path(first).is_file()):
        running.start(*config_options.from_options(sources, given), launch)
    elif not names_file or not (Path(first).exists() or first.lower().endswith(".xml")):
        raise UsageError("Give an XML file, or start URLs and the corpus folder: corpusmith start URL --to DIR")
    elif any(given.values()):
        raise UsageError(f"Options go with start URLs. Put the settings into {first}, or use --url-file for a list.")
    else:
        running.start(xml.load(Path(first)), Path(first), launch)


@click.command()
@corpus_argument
@detach_option
@nodes_option
@ray_option
@click.option("--take-over", is_flag=True, help="Make the MySQL database this folder's, though another folder had it.")
def resume(target: Target, detach: bool, nodes: int | None, ray: str | None, take_over: bool) -> None:
    """Go on with a crawl, with its configuration file as it is now."""
    if take_over:
        import asyncio

        target.change(lambda _: asyncio.sleep(0), takes_over=True)
    if read_activity(target.folder).state is State.PAUSED:
        from corpusmith.crawler.operations.running import record_session

        if nodes or ray:
            raise UsageError("A paused crawl keeps its nodes. Resume without --nodes, or stop it first.")
        record_session(target.folder, target.config_path(), target.configuration().settings)
        _order(target, Order.RUN, lambda state: state not in (State.PAUSED, State.STARTING))
    else:
        from corpusmith.console import running

        running.resume(target, running.LaunchOptions(detach, nodes, ray))


@click.command()
@corpus_argument
def pause(target: Target) -> None:
    """Hold a running crawl until `resume`."""
    if not target.folder.is_locked():
        raise CorpusmithError(f"No crawl is running on {target.folder.path}.")
    _order(target, Order.PAUSE, lambda state: state is State.PAUSED)


@click.command()
@corpus_argument
def stop(target: Target) -> None:
    """End a running crawl cleanly."""
    if target.folder.is_locked():
        _order(target, Order.STOP, lambda state: False)
    else:
        say(f"No crawl is running on {target.folder.path}.")


def _order(target: Target, order: Order, is_obeyed: Callable[[State], bool]) -> None:
    """Returns once the crawl has obeyed or ended."""
    folder = target.folder
    give_order(folder, order)
    deadline = time.monotonic() + _OBEY_SECONDS
    while folder.is_locked() and not is_obeyed(read_activity(folder).state):
        if time.monotonic() > deadline:
            raise CorpusmithError(
                f"The crawl (process {read_activity(folder).pid}) has not obeyed yet. The order stands."
            )
        time.sleep(0.05)
    stats = Statistics.of(folder)
    if stats.activity.state is State.FAILED:
        raise CorpusmithError(stats.activity.note)
    say(status_line(stats))


@click.command()
@corpus_argument
@yes_option
def discard(target: Target, yes: bool) -> None:
    """Delete a session's own files and tables, for a fresh start."""
    import asyncio

    from corpusmith.corpus_io.state.sessions import drop_session, other_owner

    folder = target.folder
    with folder.locked():
        login = target.login()
        try:
            contents = totals_line(Statistics.of(folder))
        except DamagedCorpusError:
            contents = "damaged"
        owner = asyncio.run(other_owner(folder, login)) if login else ""
        tables = f" and its tables in `{login.database}`" if login and not owner else ""
        if not yes and not click.confirm(f"Delete the corpus in {folder.path} ({contents}){tables}?", err=True):
            raise CorpusmithError("Nothing was deleted.")
        if login and not owner:
            asyncio.run(drop_session(folder, login))
        folder.delete_session()
    say(f"Discarded the session in {folder.path}.")
    for link in folder.linked_series():
        say(f"The files in {link.resolve()} were left, as {link.name} only links to them.")
    if login and owner:
        say(f"The database `{login.database}` was left as it is: it belongs to {owner}.")
