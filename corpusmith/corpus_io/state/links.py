"""The seen-set (`SubDomains`) and the queue (`LinkToVisitQueue`)."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from corpusmith.core.urls import MAX_URL_LENGTH, host_of, signed_hash
from corpusmith.core.visits import Discovery, Link, Role
from corpusmith.corpus_io.database.base import Database, Row, chunks, placeholders
from corpusmith.corpus_io.state import hosts

_QUEUE_COLUMNS = "DomainID, LinkToVisit, Depth, Hops, Tries, NotBefore, Role"
_PATH_COLUMNS = "DomainID, PathHash, Scheme, Port, Path, Depth, Outcome, Detail, PageNumber, Role"
_HOSTS_PER_READ = 100
BEGINNING = -(2**63)

UrlKey = tuple[int, int]
"""A URL's key in the seen-set: its host's id and its hash."""


class UrlStatus(NamedTuple):
    """What the seen-set says of a URL."""

    url: str
    depth: int
    outcome: str
    detail: str = ""
    page_number: int | None = None
    role: int = Role.PAGE


async def statuses_at(database: Database, urls: Mapping[UrlKey, str]) -> dict[str, UrlStatus]:
    """Those of the URLs that are known."""
    statuses = {}
    for keys in chunks(sorted(urls)):
        for host_id, path_hash, depth, outcome, detail, page_number, role in await database.run(
            "SELECT DomainID, PathHash, Depth, Outcome, Detail, PageNumber, Role FROM SubDomains "
            f"WHERE (DomainID, PathHash) IN {database.pair_set(str(keys)[1:-1])}"
        ):
            url = urls[host_id, path_hash]
            statuses[url] = UrlStatus(url, depth, outcome, detail or "", page_number, role)
    return statuses


async def look_up(database: Database, urls: Sequence[str]) -> dict[str, UrlStatus]:
    host_ids = await hosts.ids_of(database, set(map(host_of, urls)))
    keys = {(host_ids[host], signed_hash(url)): url for url in urls if (host := host_of(url)) in host_ids}
    return await statuses_at(database, keys)


def path_row(key: UrlKey, host: str, status: UrlStatus | Discovery) -> Row:
    scheme, _, rest = status.url[:MAX_URL_LENGTH].partition("://")
    port, slash, path = rest[len(host) :].partition("/")
    detail = status.detail[:MAX_URL_LENGTH].encode(errors="replace").decode() if status.detail else None
    page_number = status.page_number if isinstance(status, UrlStatus) else None
    return *key, scheme, port, slash + path, status.depth, str(status.outcome), detail, page_number, int(status.role)


async def add_paths(database: Database, rows: Iterable[Row]) -> None:
    await database.insert("SubDomains", _PATH_COLUMNS, rows)


async def change_paths(database: Database, rows: Iterable[Row]) -> None:
    changed = "Depth, Outcome, Detail, PageNumber, Role"
    await database.upsert("SubDomains", _PATH_COLUMNS, rows, key="DomainID, PathHash", replace=changed)


async def change_statuses(database: Database, statuses: Iterable[UrlStatus], host_ids: Mapping[str, int]) -> None:
    named = ((host_of(status.url), status) for status in statuses)
    await change_paths(
        database, (path_row((host_ids[host], signed_hash(status.url)), host, status) for host, status in named)
    )


async def select_statuses(
    database: Database, condition: str, parameters: Row, key: str = "S.ID"
) -> dict[int, UrlStatus]:
    rows = await database.run(
        f"SELECT {key}, Scheme, Name, Port, Path, Depth, Outcome, Detail, PageNumber, Role "
        f"FROM SubDomains S JOIN Domain ON Domain.ID = S.DomainID WHERE {condition}",
        parameters,
    )
    return {
        row[0]: UrlStatus(f"{row[1]}://{row[2]}{row[3]}{row[4]}", row[5], row[6], row[7] or "", *row[8:])
        for row in rows
    }


async def scan_statuses(
    database: Database, outcomes: Sequence[str], host: str | None, after: int
) -> dict[int, UrlStatus]:
    """The next URLs that have one of the outcomes, each under the position to go on after."""
    key, of_host = ("PathHash", "Name = ? AND") if host else ("S.ID", "")
    condition = f"{of_host} {key} > ? AND Outcome IN ({placeholders(outcomes)}) ORDER BY {key} LIMIT 5000"
    return await select_statuses(database, condition, [*filter(None, [host]), after, *map(str, outcomes)], key)


async def enqueue(database: Database, discoveries: Iterable[tuple[int, Discovery]]) -> None:
    """Each with its host's id."""
    rows = ((host_id, found.url, found.depth, found.hops, 0, 0, int(found.role)) for host_id, found in discoveries)
    await database.insert("LinkToVisitQueue", _QUEUE_COLUMNS, rows)


async def enqueue_again(database: Database, retries: Iterable[tuple[Link, float]]) -> None:
    rows = (
        (link.host_id, link.url, link.depth, link.hops, link.tries + 1, when, int(link.role)) for link, when in retries
    )
    await database.insert("LinkToVisitQueue", _QUEUE_COLUMNS, rows)


async def dequeue(database: Database, links: Iterable[Link]) -> None:
    await database.run_for_all("DELETE FROM LinkToVisitQueue WHERE ID IN ({})", (link.id for link in links))


async def read_queues(database: Database, after_ids: Mapping[int, int], count: int) -> list[Link]:
    """For each host id, the next `count` links after the given link id, oldest first."""
    source = f"SELECT ID, {_QUEUE_COLUMNS} FROM LinkToVisitQueue {database.by_index('QueueByDomain')}"
    links: list[Link] = []
    for group in chunks(after_ids.items(), _HOSTS_PER_READ):
        sql = " UNION ALL ".join(
            database.union_part(f"{source} WHERE DomainID = {host:d} AND ID > {after:d} ORDER BY ID LIMIT {count:d}")
            for host, after in group
        )
        links += (Link(*row) for row in sorted(await database.run(sql)))
    return links
