"""The operator's removal of URLs and hosts, as one transaction."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from corpusmith.core.counters import Count, CountBy
from corpusmith.core.outcomes import Outcome
from corpusmith.core.urls import host_of, signed_hash
from corpusmith.corpus_io.database.base import Database, chunks
from corpusmith.corpus_io.files.traces import traces_key
from corpusmith.corpus_io.files.url_index import UrlIndex
from corpusmith.corpus_io.state import erasure, hosts, links
from corpusmith.corpus_io.state.aliases import (
    HAS_REPEATS,
    aliases_of,
    has_excerpt,
    has_urls,
    may_quote_page,
    note_repeats,
    statuses_of,
    target_of,
)
from corpusmith.corpus_io.state.batch_writer import add_counts
from corpusmith.corpus_io.state.hosts import HostTotals
from corpusmith.corpus_io.state.links import UrlStatus

_URLS_AT_ONCE, _QUEUE_ROWS_AT_ONCE = 5000, 20_000
_COUNTED_APART = ("", Outcome.QUEUED, Outcome.STORED)


class Removal(NamedTuple):
    """What `remove` found: the earlier outcome of each URL, and the stored pages of each host."""

    outcomes: dict[str, str]
    """What each URL was before. Nothing if the crawl had not met it."""
    pages_of_hosts: dict[str, int]


class TextRepeats(NamedTuple):
    """Where else the text of the pages to remove stands."""

    pages: dict[str, set[str]]
    """The stored pages, each with those whose text it has. They stay, and are noted."""
    responses: set[str]
    """The URLs that only the WARC files hold. Their records go."""


async def remove(
    database: Database, index: UrlIndex, urls: Sequence[str], names: Sequence[str], repeats: TextRepeats
) -> Removal:
    """A URL that is not stored yet never will be, and the hosts of these `names` and under them are blocked."""
    details = {named: other for other, named in (await aliases_of(database, urls)).items()}
    details |= await note_repeats(database, repeats.pages)
    await _add_tombstones(database, dict.fromkeys(map(traces_key, repeats.responses), False))
    outcomes: dict[str, str] = {}
    for some in chunks(dict.fromkeys(urls), _URLS_AT_ONCE):
        known = await links.look_up(database, some)
        statuses = [known.get(url, UrlStatus(url, 0, "")) for url in some]
        outcomes |= {status.url: status.outcome for status in statuses}
        await _remove_urls(database, index, statuses, details)
    await _dequeue(database, {url for url, outcome in outcomes.items() if outcome == Outcome.QUEUED})
    return Removal(
        outcomes, {name: await _remove_hosts(database, index, name, details) for name in dict.fromkeys(names)}
    )


async def _remove_urls(
    database: Database, index: UrlIndex, statuses: Collection[UrlStatus], details: Mapping[str, str]
) -> None:
    await erasure.erase(database, await erasure.stored_among(statuses, index))
    counters: Counter[str] = Counter({CountBy.OUTCOME.of(Outcome.REMOVED): len(statuses)})
    counters.subtract(CountBy.OUTCOME.of(status.outcome) for status in statuses if status.outcome not in _COUNTED_APART)
    queued = Counter(host_of(status.url) for status in statuses if status.outcome == Outcome.QUEUED)
    counters[Count.QUEUED] -= queued.total()
    host_ids = await hosts.register(database, {host_of(status.url) for status in statuses})
    await add_counts(database, counters, {host: HostTotals(queued=-count) for host, count in queued.items()})
    removed = (
        UrlStatus(
            status.url,
            status.depth,
            Outcome.REMOVED,
            _lasting_detail(status) or details.get(status.url, ""),
            None,
            status.role,
        )
        for status in statuses
    )
    await links.change_statuses(database, removed, host_ids)
    await _add_tombstones(database, {signed_hash(status.url): has_excerpt(status) for status in statuses})


def _lasting_detail(status: UrlStatus) -> str:
    """Where its text stays, so that the same command names those pages again for as long as they are stored."""
    return status.detail if target_of(status) or status.detail == HAS_REPEATS else ""


async def _remove_hosts(database: Database, index: UrlIndex, name: str, details: Mapping[str, str]) -> int:
    await hosts.set_blocked(database, name, True)
    pages = 0
    for host in await hosts.under(database, name):
        async for statuses in statuses_of(database, [Outcome.STORED], host):
            await _remove_urls(database, index, statuses, details)
            pages += len(statuses)
    await _erase_traces_of_hosts(database, name)
    return pages


async def _erase_traces_of_hosts(database: Database, name: str) -> None:
    was_quoted = False
    for host_id in (await hosts.ids_of(database, await hosts.under(database, name))).values():
        of_host = f"DomainID = {host_id:d} AND Detail IS NOT NULL"
        for (outcome,) in await database.run(f"SELECT DISTINCT Outcome FROM SubDomains WHERE {of_host}"):
            if may_quote_page(outcome):
                await database.run(f"UPDATE SubDomains SET Detail = NULL WHERE {of_host} AND Outcome = ?", [outcome])
                was_quoted = True
    await _add_tombstones(database, {traces_key(name): was_quoted})


async def _add_tombstones(database: Database, were_quoted: Mapping[int, bool]) -> None:
    for was_quoted, kept in ((True, "HadExcerpt"), (False, "UrlHash")):  # an earlier excerpt is not forgotten
        rows = ((key, int(was_quoted)) for key, quoted in were_quoted.items() if quoted == was_quoted)
        await database.upsert("RemovedPage", "UrlHash, HadExcerpt", rows, key="UrlHash", replace=kept)


async def _dequeue(database: Database, urls: Collection[str]) -> None:
    """The queue has no index by URL, so each host's part is read once."""
    for host_id in (await hosts.ids_of(database, set(map(host_of, urls)))).values():
        after = 0
        while queue := await links.read_queues(database, {host_id: after}, _QUEUE_ROWS_AT_ONCE):
            await links.dequeue(database, (link for link in queue if link.url in urls))
            after = queue[-1].id
        await hosts.take_back(database, f"ID = {host_id:d} AND Queued = 0")


async def finish_removals_of_schema_2(database: Database) -> None:
    """Those only hid stored pages. This leaves the tombstones and the tables that `remove` would have."""
    was_removed = f"FROM SubDomains WHERE Outcome = '{Outcome.REMOVED}'"
    await database.run(f"DELETE FROM Sketch WHERE PageNumber IN (SELECT PageNumber {was_removed})")
    await database.run("UPDATE SubDomains SET PageNumber = NULL WHERE Outcome = ?", [str(Outcome.REMOVED)])
    await _add_tombstones(database, {key: True for (key,) in await database.run(f"SELECT PathHash {was_removed}")})
    for name in await hosts.blocked(database):
        if await has_urls(database, name, Outcome.REMOVED) and not await has_urls(database, name, Outcome.STORED):
            await _erase_traces_of_hosts(database, name)
