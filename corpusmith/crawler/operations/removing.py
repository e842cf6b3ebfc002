"""Erases pages, hosts, or a whole crawl."""

import asyncio
from collections.abc import Callable, Sequence
from typing import NamedTuple

from corpusmith.core.errors import CorpusmithError
from corpusmith.corpus_io.state.inspection import Inspection
from corpusmith.corpus_io.state.sessions import drop_session, other_owner
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.crawler.operations.repeats import find_repeats


class Removed(NamedTuple):
    """What `remove` has done, and what it has left."""

    outcomes: dict[str, str]
    """What each URL was before. Nothing if the crawl had not met it."""
    pages_of_hosts: dict[str, int]
    staying: dict[str, str]
    """The pages that may still have that text, each with the URL or host that it came from."""


def remove(crawl: Crawl, urls: Sequence[str], aliases: Sequence[str], hosts: Sequence[str]) -> Removed:
    """Erases the pages of these URLs, of the aliases that the user agreed to, and of these hosts, which it blocks."""
    going = [*urls, *aliases]
    repeats = find_repeats(crawl.folder, going, hosts)
    removal = crawl.change(lambda store: store.remove(going, hosts, repeats))

    async def what_stays(database: Inspection) -> dict[str, str]:
        staying = await database.aliases_of(urls) | await database.kept_elsewhere(hosts)
        staying |= await database.repeats_left(going, hosts)
        for name in hosts:
            bare = name.removeprefix("www.")
            if bare != name and (host := await database.host(bare)) and host.totals.stored:
                staying[bare] = name
        return staying

    return Removed(removal.outcomes, removal.pages_of_hosts, crawl.ask(what_stays))


def discard(crawl: Crawl, confirm: Callable[[str], bool]) -> str:
    """Deletes a session's own files and tables. Returns a remark, if the tables were left as another crawl's.

    `confirm` is given the name of the database whose tables would go, or nothing.
    """
    folder = crawl.folder
    with folder.locked():
        login = crawl.login()
        owner = asyncio.run(other_owner(folder, login)) if login else ""
        if not confirm(login.database if login and not owner else ""):
            raise CorpusmithError("Nothing was deleted.")
        if login and not owner:
            asyncio.run(drop_session(folder, login))
        folder.delete_session()
    return f"The database `{login.database}` was left as it is: it belongs to {owner}." if login and owner else ""
