"""The commands `remove` and `discard`."""

import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from corpusmith.console.common_options import corpus_argument, yes_option
from corpusmith.console.summary import totals_line
from corpusmith.console.terminal import say, tell
from corpusmith.core.display import counted
from corpusmith.core.errors import CorpusmithError, DamagedCorpusError, UsageError
from corpusmith.core.outcomes import Outcome
from corpusmith.core.urls import path_of
from corpusmith.corpus_io.state.inspection import Inspection
from corpusmith.crawler.operations import removing
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.crawler.reports.statistics import Statistics
from corpusmith.settings.start_urls import host_name, spellings_of

_URLS_SHOWN = 20


@click.command()
@corpus_argument
@click.argument("names", nargs=-1, metavar="[URL | HOST]...")
@click.option("--host", "hosts", type=host_name, metavar="HOST", multiple=True, help="The same as a HOST argument.")
@yes_option
def remove(crawl: Crawl, names: tuple[str, ...], hosts: tuple[str, ...], yes: bool) -> None:
    """Erase a page, or all pages of a host, for good.

    A host is also blocked. For a host, and for a page that is stored under another URL than the one named, it asks
    first; a script needs --yes.
    """

    typed_urls = {name: _urls_named(name) for name in names if re.search("[/?#]", name)}
    hosts = (*hosts, *(_host_named(name) for name in names if name not in typed_urls))
    if not (hosts or typed_urls):
        raise UsageError("Name http or https URLs, or hosts, to remove.")
    urls = [url for spellings in typed_urls.values() for url in spellings]
    if hosts and not yes:
        _confirm_hosts(crawl.ask(lambda database: _describe(database, hosts)))
    others = _agreed(crawl.ask(lambda database: database.aliases_of(urls)), yes)
    try:
        removed = removing.remove(crawl, urls, others, hosts)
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
    if removed.staying:
        listed = _listed(removed.staying)
        raise CorpusmithError(
            f"These stay, and may have that text:\n{listed}\nIf they should go too, name them to `remove`."
        )


@click.command()
@corpus_argument
@yes_option
def discard(crawl: Crawl, yes: bool) -> None:
    """Delete a session's own files and tables, for a fresh start."""
    folder = crawl.folder

    def confirm(database: str) -> bool:
        try:
            contents = totals_line(Statistics.of(folder))
        except DamagedCorpusError:
            contents = "damaged"
        tables = f" and its tables in `{database}`" if database else ""
        return yes or click.confirm(f"Delete the corpus in {folder.path} ({contents}){tables}?", err=True)

    remark = removing.discard(crawl, confirm)
    say(f"Discarded the session in {folder.path}.")
    for link in folder.linked_series():
        say(f"The files in {link.resolve()} were left, as {link.name} only links to them.")
    if remark:
        say(remark)


def _said_of_url(typed: str, outcomes: set[str]) -> str:
    if Outcome.STORED in outcomes:
        return f"Removed {typed}."
    if Outcome.REMOVED in outcomes:
        return f"{typed} was removed before."
    if any(outcomes):
        return f"{typed} is not in the corpus, and will not be fetched."
    return f"The crawl has never met {typed}, so check its spelling. It will not be fetched."


def _urls_named(text: str) -> list[str]:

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


async def _describe(database: Inspection, names: Sequence[str]) -> str:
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

    if yes:  # many sites redirect whatever they have deleted to their front page
        return [url for url, named in aliases.items() if path_of(url) or not path_of(named)]
    if not (aliases and sys.stdin.isatty()):
        return []
    tell(f"These may have the same text:\n{_listed(aliases)}")
    return list(aliases) if click.confirm("Erase those too?", err=True) else []


def _listed(others: Mapping[str, str]) -> str:
    lines = [f"  {other} (for {named})" for other, named in list(others.items())[:_URLS_SHOWN]]
    if len(others) > _URLS_SHOWN:
        lines.append(f"  and {len(others) - _URLS_SHOWN:,} more")
    return "\n".join(lines)
