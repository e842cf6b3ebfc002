"""Commands that change a session, whether its crawl is running or not."""

import sys
from typing import TYPE_CHECKING

import click

from corpusmith.console.common_options import yes_option
from corpusmith.console.locate import Target, corpus_argument
from corpusmith.console.selection import host_name, host_option, outcome_name
from corpusmith.console.terminal import counted, say
from corpusmith.corpus_io.errors import WrongCallError
from corpusmith.corpus_io.outcomes import Outcome, is_failure

if TYPE_CHECKING:
    from corpusmith.corpus_io.store import Store


@click.command()
@corpus_argument
@host_option
@click.option("--outcome", "outcomes", type=outcome_name, metavar="NAME", multiple=True, help="URLs that ended so.")
def retry(target: Target, host: str | None, outcomes: tuple[str, ...]) -> None:
    """Queue URLs again, by host or outcome.

    Without --outcome: those that failed on the network or the server, and the queues of parked hosts.
    A host that is named also gets back what was set aside for its low yield, and is not judged by yield again.
    """
    if unfit := {Outcome.STORED, Outcome.QUEUED, Outcome.REMOVED} & set(outcomes):
        raise WrongCallError(f"URLs that are {unfit.pop()} cannot be queued again.")

    if Outcome.TRAP in outcomes and not host:
        raise WrongCallError("Name the --host whose traps are no traps; elsewhere they would only be refused again.")

    async def queue_again(store: "Store") -> tuple[int, int]:
        if host and not await store.knows_host(host):
            raise WrongCallError(f"The crawl has not met the host {host}. `corpusmith stats --hosts` lists hosts.")
        seen = store.state.counted("outcome")
        chosen = outcomes or [name for name in seen if is_failure(name) or (host and name == Outcome.LOW_YIELD)]
        freed = await store.pardon(host) if host or not outcomes else 0
        before = store.count("queued")
        if host and Outcome.TRAP in chosen:
            await store.switch_traps_off(host)
        if chosen:
            await store.queue_again(chosen, host)
        return store.count("queued") - before, freed

    queued, freed = target.change(queue_again)
    more = f", and {freed:,} no longer wait for their host" if freed else ""
    hint = "" if target.folder.is_locked() or not (queued or freed) else " Resume to fetch them."
    say(f"{counted(queued, 'URL')} {'is' if queued == 1 else 'are'} queued again{more}.{hint}")


@click.command()
@corpus_argument
@click.argument("hosts", nargs=-1, type=host_name, metavar="[HOST]...")
@click.option("--undo", is_flag=True, help="Lift the block, and queue its URLs again.")
def block(target: Target, hosts: tuple[str, ...], undo: bool) -> None:
    """Stop asking a host and the hosts under it, at once.

    What it has given stays in the corpus. With no HOST, lists what is blocked.
    """
    if not hosts:
        say("\n".join(sorted(target.ask(lambda database: database.blocked_names()))) or "No host is blocked.")
        return

    async def change(store: "Store") -> None:
        for name in hosts:
            if undo and name not in await store.blocked_names():
                raise WrongCallError(f"{name} is not blocked. `corpusmith block DIR` lists what is.")
            await store.set_blocked(name, not undo)
            known = await store.hosts_under(name)
            for host in known if undo else ():
                await store.queue_again([Outcome.BLOCKED], host)
            say(f"{'Unblocked' if undo else 'Blocked'} {name} and the hosts under it. Known hosts: {len(known):,}.")

    target.change(change)


@click.command()
@corpus_argument
@click.argument("names", nargs=-1, metavar="[URL | HOST]...")
@click.option("--host", "hosts", type=host_name, metavar="HOST", multiple=True, help="The same as a HOST argument.")
@yes_option
def remove(target: Target, names: tuple[str, ...], hosts: tuple[str, ...], yes: bool) -> None:
    """Take a URL or a whole host out of the corpus, for good.

    A host is also blocked. Readers pass over removed pages; `reprocess` writes files without them.
    """
    from corpusmith.crawler.rules.start_urls import spellings_of

    hosts += tuple(host_name(name) for name in names if "/" not in name)
    typed_urls = {name: spellings_of(name) for name in names if "/" in name}
    if not (hosts or typed_urls) or not all(typed_urls.values()):
        raise WrongCallError("Name http or https URLs, or hosts, to remove.")
    if hosts and not yes and sys.stdin.isatty():
        click.confirm(f"Remove all pages of {', '.join(hosts)} and of the hosts under it?", abort=True, err=True)

    async def change(store: "Store") -> None:
        for typed, urls in typed_urls.items():
            was_stored = await store.remove(urls)
            say(f"Removed {typed}." if was_stored else f"{typed} is not in the corpus, and will not be fetched.")
        for name in hosts:
            await store.set_blocked(name, True)
            urls = [
                fate.url
                for host in await store.hosts_under(name)
                async for fates in store.fates([Outcome.STORED], host)
                for fate in fates
            ]
            say(f"Removed {counted(await store.remove(urls), 'page')} of {name}, and blocked it.")

    target.change(change)
