"""The commands `block` and `retry`."""

import click

from corpusmith.console.common_options import corpus_argument
from corpusmith.console.selection import host_option, outcome_name
from corpusmith.console.summary import block_line, unblock_line
from corpusmith.console.terminal import say
from corpusmith.core.display import counted
from corpusmith.crawler.operations import requeueing
from corpusmith.crawler.operations.crawls import Crawl


@click.command()
@corpus_argument
@click.argument("hosts", nargs=-1, metavar="[HOST]...")
@click.option("--undo", is_flag=True, help="Lift the block, and queue its URLs again.")
def block(crawl: Crawl, hosts: tuple[str, ...], undo: bool) -> None:
    """Stop asking a host and the hosts under it, at once.

    What it has given stays in the corpus. With no HOST, lists what is blocked.
    """
    if not hosts:
        say("\n".join(sorted(crawl.ask(lambda database: database.blocked_names()))) or "No host is blocked.")
    elif undo:
        say("\n".join(map(unblock_line, requeueing.unblock(crawl, hosts))))
    else:
        say("\n".join(map(block_line, requeueing.block(crawl, hosts))))


@click.command()
@corpus_argument
@host_option
@click.option("--outcome", "outcomes", metavar="NAME", multiple=True, help="URLs that ended so.")
def retry(crawl: Crawl, host: str | None, outcomes: tuple[str, ...]) -> None:
    """Queue URLs again, by host or outcome.

    Without --outcome: those that failed on the network or the server, and the queues of parked hosts.
    A host that is named gets back every URL that gave no page, whatever it answered, and is not judged by yield again.
    """
    queued, freed, rechecks = requeueing.retry(crawl, host, [outcome_name(text, crawl) for text in outcomes])
    more = f", and {freed:,} no longer {'waits for its' if freed == 1 else 'wait for their'} host" if freed else ""
    said = [f"{counted(queued, 'URL')} {'is' if queued == 1 else 'are'} queued again{more}."]
    if rechecks:
        said.append(f"{counted(rechecks, 'stored page')} will be checked for a notice of an outage.")
    if (queued or freed or rechecks) and not crawl.folder.is_locked():
        said.append("Resume to fetch them.")
    say(" ".join(said))
