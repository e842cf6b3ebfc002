"""Commands that keep hosts and pages out of a corpus, whether its crawl is running or not."""

import sys
from typing import TYPE_CHECKING

import click

from corpusmith.console.common_options import yes_option
from corpusmith.console.locate import Target, corpus_argument
from corpusmith.console.selection import host_name
from corpusmith.console.terminal import counted, say
from corpusmith.corpus_io.errors import WrongCallError
from corpusmith.corpus_io.outcomes import Outcome

if TYPE_CHECKING:
    from corpusmith.corpus_io.store import Store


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
