"""The operator's removal of URLs and hosts, as one transaction."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from corpusmith.corpus_io import erasure, hosts, links
from corpusmith.corpus_io.database.base import Database, chunks
from corpusmith.corpus_io.hosts import HostTotals
from corpusmith.corpus_io.links import Fate
from corpusmith.corpus_io.outcomes import Outcome, is_failure
from corpusmith.corpus_io.sites import covering_name
from corpusmith.corpus_io.tombstones import traces_key
from corpusmith.corpus_io.url_index import UrlIndex
from corpusmith.corpus_io.urls import host_of, normalise, path_of, signed_hash

_URLS_AT_ONCE, _QUEUE_ROWS_AT_ONCE = 5000, 20_000
_COPIES = (Outcome.DUPLICATE, Outcome.NEAR_DUPLICATE)
# Their detail ends in the URL that has their text, or had it.
_POINTERS = (Outcome.REDIRECT, Outcome.REMOVED, *_COPIES)
# The detail of any other outcome counts as quoting the page.
_UNQUOTED = {
    *(*_POINTERS, Outcome.OUT_OF_SCOPE, Outcome.EXCLUDED, Outcome.TRAP, Outcome.BLOCKED, Outcome.ROBOTS),
    *(Outcome.NON_PUBLIC_ADDRESS, Outcome.SITEMAP, Outcome.NO_SITEMAP, Outcome.BAD_REDIRECT, Outcome.MEDIA_TYPE),
}


class Removal(NamedTuple):
    """The stored pages that went."""

    urls: set[str]
    pages_of_hosts: dict[str, int]


async def remove(
    database: Database, index: UrlIndex, urls: Sequence[str], names: Sequence[str], *, with_warc: bool
) -> Removal:
    """A URL that is not stored yet never will be, and the hosts of these `names` and under them are blocked."""
    urls = list(dict.fromkeys(urls))
    leads_to = {named: other for other, named in (await same_pages(database, urls)).items()}
    stored: set[str] = set()
    queued: set[str] = set()
    for some in chunks(urls, _URLS_AT_ONCE):
        known = await links.look_up(database, some)
        stored.update(url for url, fate in known.items() if fate.outcome == Outcome.STORED)
        queued.update(url for url, fate in known.items() if fate.outcome == Outcome.QUEUED)
        await _remove_urls(database, index, [known.get(url, Fate(url, 0, "")) for url in some], leads_to)
    await _dequeue(database, queued)
    pages_of_hosts = {name: await _remove_hosts(database, index, name) for name in dict.fromkeys(names)}
    if with_warc and (stored or any(pages_of_hosts.values())):
        await _remove_traces_of_copies(database, stored, names)
    return Removal(stored, pages_of_hosts)


async def _remove_urls(
    database: Database, index: UrlIndex, fates: Collection[Fate], leads_to: Mapping[str, str]
) -> None:
    await erasure.erase(database, await erasure.stored_among(fates, index))
    counters: Counter[str] = Counter({f"outcome:{Outcome.REMOVED}": len(fates)})
    counters.subtract(f"outcome:{fate.outcome}" for fate in fates if fate.outcome not in ("", "queued", "stored"))
    queued = Counter(host_of(fate.url) for fate in fates if fate.outcome == Outcome.QUEUED)
    counters["queued"] -= queued.total()
    host_ids = await hosts.register(database, {host_of(fate.url) for fate in fates})
    await erasure.add_counts(database, counters, {host: HostTotals(queued=-count) for host, count in queued.items()})
    removed = []
    for fate in fates:
        # Where it led is kept, so that the same command names that page again for as long as it stays.
        other = _pointer(fate) or leads_to.get(fate.url)
        removed.append(
            Fate(fate.url, fate.depth, Outcome.REMOVED, f"it led to {other}" if other else "", None, fate.role)
        )
    await links.change_fates(database, removed, host_ids)
    await _add_tombstones(database, {signed_hash(fate.url): _is_quoted(fate.outcome, fate.detail) for fate in fates})


async def _remove_hosts(database: Database, index: UrlIndex, name: str) -> int:
    await hosts.set_blocked(database, name, True)
    pages, was_quoted = 0, False
    for host, host_id in (await hosts.ids_of(database, await hosts.under(database, name))).items():
        after = links.BEGINNING
        while fates := await links.scan_fates(database, [Outcome.STORED], host, after):
            await _remove_urls(database, index, fates.values(), {})
            pages, after = pages + len(fates), max(fates)
        of_host = f"DomainID = {host_id:d} AND Detail IS NOT NULL"
        for (outcome,) in await database.run(f"SELECT DISTINCT Outcome FROM SubDomains WHERE {of_host}"):
            if _is_quoted(outcome):
                await database.run(f"UPDATE SubDomains SET Detail = NULL WHERE {of_host} AND Outcome = ?", [outcome])
                was_quoted = True
    await _add_tombstones(database, {traces_key(name): was_quoted})
    return pages


async def _remove_traces_of_copies(database: Database, urls: Collection[str], names: Collection[str]) -> None:
    """The archived response of a duplicate holds the same text. The URL itself may be fetched again."""
    after = links.BEGINNING
    while fates := await links.scan_fates(database, _COPIES, None, after):
        copies = [fate for fate in fates.values() if fate.detail in urls or covering_name(host_of(fate.detail), names)]
        await _add_tombstones(database, {traces_key(fate.url): False for fate in copies})
        after = max(fates)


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


async def same_pages(database: Database, urls: Sequence[str]) -> dict[str, str]:
    """Other URLs that hold the text of one of these, or will: each with the one that leads to it."""
    own = await links.look_up(database, urls)
    upcoming = {other: url for url in urls for other in _other_spellings(url)}
    upcoming |= {other: url for url, fate in own.items() if (other := _pointer(fate))}
    # Where another spelling of a page that had its own text redirects says nothing about that text.
    unresolved = {url for url in urls if url not in own or own[url].outcome not in (Outcome.STORED, Outcome.REMOVED)}
    unresolved |= {url for url, fate in own.items() if _pointer(fate)}
    met, found = set(urls), {}
    while asked := {url: named for url, named in upcoming.items() if url not in met}:
        met.update(asked)
        upcoming = {}
        for url, fate in (await links.look_up(database, list(asked))).items():
            if fate.outcome in (Outcome.STORED, Outcome.QUEUED) or _is_quoted(fate.outcome, fate.detail):
                found[url] = asked[url]
            elif asked[url] in unresolved and (other := _pointer(fate)):
                upcoming[other] = asked[url]
    return found


async def kept_elsewhere(database: Database, names: Collection[str]) -> dict[str, str]:
    """Other hosts' stored pages that were kept in place of these hosts' own, each with one URL that copies it."""
    kept: dict[str, str] = {}
    for host in [host for name in names for host in await hosts.under(database, name)]:
        after = links.BEGINNING
        while fates := await links.scan_fates(database, _COPIES, host, after):
            copies = {fate.detail: fate.url for fate in fates.values()}
            others = await links.look_up(database, [url for url in copies if not covering_name(host_of(url), names)])
            kept |= {url: copies[url] for url, fate in others.items() if fate.outcome == Outcome.STORED}
            after = max(fates)
    return kept


def _other_spellings(url: str) -> Iterable[str]:
    authority, (path, mark, query) = url.split("/", 3)[2].removeprefix("www."), path_of(url).partition("?")
    for scheme in ("http", "https"):
        for www in ("", "www."):
            for ending in {path, path.removesuffix("/"), f"{path.removesuffix('/')}/".lstrip("/")}:
                if other := normalise(f"{scheme}://{www}{authority}/{ending}{mark}{query}"):
                    yield other


def _pointer(fate: Fate) -> str | None:
    return normalise(fate.detail.rpartition(" ")[2]) if fate.outcome in _POINTERS and fate.detail else None


def _is_quoted(outcome: str, detail: str = "some") -> bool:
    return bool(detail) and outcome not in _UNQUOTED and (outcome == Outcome.CHALLENGE or not is_failure(outcome))
