"""Commands that keep hosts and pages out of a corpus, whether its crawl is running or not."""

import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from corpusmith.console.common_options import yes_option
from corpusmith.console.locate import Target, corpus_argument
from corpusmith.console.terminal import say, tell
from corpusmith.core.display import counted
from corpusmith.core.errors import CorpusmithError, UsageError
from corpusmith.core.outcomes import Outcome
from corpusmith.core.sites import covering_name
from corpusmith.settings.start_urls import host_name

if TYPE_CHECKING:
    from corpusmith.corpus_io.state.inspection import Inspection
    from corpusmith.corpus_io.state.store import Store

_URLS_SHOWN = 20


@click.command()
@corpus_argument
@click.argument("hosts", nargs=-1, metavar="[HOST]...")
@click.option("--undo", is_flag=True, help="Lift the block, and queue its URLs again.")
def block(target: Target, hosts: tuple[str, ...], undo: bool) -> None:
    """Stop asking a host and the hosts under it, at once.

    What it has given stays in the corpus. With no HOST, lists what is blocked.
    """
    if not hosts:
        say("\n".join(sorted(target.ask(lambda database: database.blocked_names()))) or "No host is blocked.")
    elif undo:
        target.change(lambda store: _unblock(store, hosts))
    else:
        names = list(map(host_name, hosts))
        target.change(lambda store: _block(store, names))


async def _block(store: "Store", names: Sequence[str]) -> None:
    for name in names:
        await store.set_blocked(name, True)
        say(f"Blocked {name} and the hosts under it. Known hosts: {len(await store.hosts_under(name)):,}.")


async def _unblock(store: "Store", typed: Sequence[str]) -> None:
    """A block goes after its URLs are queued, so that the same command finishes what was interrupted."""
    blocked = await store.blocked_names()
    known = {name: await store.hosts_under(name) for name in (n if n in blocked else host_name(n) for n in typed)}
    staying = blocked - known.keys()
    for name, hosts in known.items():
        if above := covering_name(name, staying):
            raise UsageError(f"{name} is blocked with all of {above}. Nothing was changed. Unblock {above}.")
        if name not in blocked and not hosts:
            raise UsageError(f"{name} is not blocked. `corpusmith block DIR` lists what is.")
    for name, hosts in known.items():
        for host in hosts:
            if not covering_name(host, staying):
                await store.queue_again([Outcome.BLOCKED], host)
        await store.set_blocked(name, False)
        done = f"Unblocked {name} and the hosts under it" if name in blocked else f"{name} is not blocked"
        under = ", ".join(sorted(other for other in staying if covering_name(other, [name])))
        say(f"{done}. Known hosts: {len(hosts):,}." + (f" Still blocked: {under}." if under else ""))


@click.command()
@corpus_argument
@click.argument("names", nargs=-1, metavar="[URL | HOST]...")
@click.option("--host", "hosts", type=host_name, metavar="HOST", multiple=True, help="The same as a HOST argument.")
@yes_option
def remove(target: Target, names: tuple[str, ...], hosts: tuple[str, ...], yes: bool) -> None:
    """Erase a page, or all pages of a host, for good.

    A host is also blocked. For a host, and for a page that is stored under another URL than the one named, it asks
    first; a script needs --yes.
    """
    from corpusmith.crawler.operations.repeats import find_repeats

    typed_urls = {name: _urls_named(name) for name in names if re.search("[/?#]", name)}
    hosts = (*hosts, *(_host_named(name) for name in names if name not in typed_urls))
    if not (hosts or typed_urls):
        raise UsageError("Name http or https URLs, or hosts, to remove.")
    urls = [url for spellings in typed_urls.values() for url in spellings]
    if hosts and not yes:
        _confirm_hosts(target.ask(lambda database: _describe(database, hosts)))
    others = _agreed(target.ask(lambda database: database.aliases_of(urls)), yes)
    try:
        repeats = find_repeats(target.folder, [*urls, *others], hosts)
        removed = target.change(lambda store: store.remove([*urls, *others], hosts, repeats))
    except KeyboardInterrupt:
        raise CorpusmithError("Interrupted, perhaps with the text still there. Run the same command again.") from None
    for typed, spellings in (typed_urls | {url: [url] for url in others}).items():
        say(_said_of_url(typed, {removed.outcomes[url] for url in spellings}))
    for name, pages in removed.pages_of_hosts.items():
        say(
            f"Removed {counted(pages, 'page')} of {name}, and blocked it."
            if pages
            else f"No page of {name} is left, and it is blocked."
        )
    if staying := target.ask(lambda database: _what_stays(database, urls, others, hosts)):
        raise CorpusmithError(
            f"These stay, and may have that text:\n{_listed(staying)}\nIf they should go too, name them to `remove`."
        )


def _said_of_url(typed: str, outcomes: set[str]) -> str:
    if Outcome.STORED in outcomes:
        return f"Removed {typed}."
    if Outcome.REMOVED in outcomes:
        return f"{typed} was removed before."
    if any(outcomes):
        return f"{typed} is not in the corpus, and will not be fetched."
    return f"The crawl has never met {typed}, so check its spelling. It will not be fetched."


def _urls_named(text: str) -> list[str]:
    from corpusmith.settings.start_urls import spellings_of

    if not (urls := spellings_of(text)) or ("://" not in text and "@" in re.split("[/?#]", text)[0]):
        raise UsageError(f'"{text}" is no http or https URL.')
    host_name(urls[0])
    if re.search(r"\s\w+://", text.strip()) or re.match(r"[^?]*[,;]https?://", text):
        raise UsageError(f'"{text}" holds several URLs. Give each as an argument of its own.')
    if text.endswith("*"):
        raise UsageError(f'"{text}" looks like a pattern. Name each URL, or a whole host.')
    return urls


def _host_named(text: str) -> str:
    if Path(text).is_file():
        raise UsageError(f"{text} is a file. To remove the URLs in it: xargs corpusmith remove DIR < {text}")
    if re.search(r":\d*$", text.strip()):
        raise UsageError(f'"{text}" has a port. Add a / to name its front page, or name the host alone.')
    return host_name(text)


async def _describe(database: "Inspection", names: Sequence[str]) -> str:
    parts = []
    for name in names:
        hosts, pages = await database.stored_under(name)
        parts.append(f"all of {name} ({counted(pages, 'page')} on {counted(hosts, 'host')})")
    return ", ".join(parts)


def _confirm_hosts(described: str) -> None:
    if not sys.stdin.isatty():
        raise UsageError(f"This would erase {described} for good. Nothing was removed. Add --yes to do it.")
    if not click.confirm(f"Erase {described} for good?", err=True):
        raise CorpusmithError("Nothing was removed.")


def _agreed(aliases: Mapping[str, str], yes: bool) -> list[str]:
    """Those of them that may go too."""
    from corpusmith.core.urls import path_of

    if yes:  # many sites redirect whatever they have deleted to their front page
        return [url for url, named in aliases.items() if path_of(url) or not path_of(named)]
    if not (aliases and sys.stdin.isatty()):
        return []
    tell(f"These may have the same text:\n{_listed(aliases)}")
    return list(aliases) if click.confirm("Erase those too?", err=True) else []


async def _what_stays(
    database: "Inspection", urls: Sequence[str], others: Sequence[str], hosts: Sequence[str]
) -> dict[str, str]:
    staying = await database.aliases_of(urls) | await database.kept_elsewhere(hosts)
    staying |= await database.repeats_left([*urls, *others], hosts)
    for name in hosts:
        if (bare := name.removeprefix("www.")) != name and (host := await database.host(bare)) and host.totals.stored:
            staying[bare] = name
    return staying


def _listed(others: Mapping[str, str]) -> str:
    lines = [f"  {other} (for {named})" for other, named in list(others.items())[:_URLS_SHOWN]]
    if len(others) > _URLS_SHOWN:
        lines.append(f"  and {len(others) - _URLS_SHOWN:,} more")
    return "\n".join(lines)
