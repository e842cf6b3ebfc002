"""The `Domain` table: which hosts have work, which the scheduler holds, and their totals.

| State   | The host                                            |
| idle    | has nothing queued                                  |
| waiting | may not be asked before its time                    |
| ready   | waits for room in the scheduler                     |
| active  | is held by the scheduler                            |
| parked  | gives no pages; the crawl seldom stays up for it    |
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from corpusmith.core.sites import site_of
from corpusmith.core.visits import ClaimedHost, Parked, ReleasedHost, RobotsFile
from corpusmith.corpus_io.database.base import Database, chunks, placeholders

# The yield scores (the column `Debt`) from which other hosts go first, and from which a host's links are set aside.
LOW_PRIORITY_SCORE, LOW_YIELD_SCORE = 10, 20
LOW_PRIORITY_OFFSET = 2**48
"""Added to the ids of a host's links, which lets all other hosts go first."""
_HEAD_OF_QUEUE = (
    # Not MIN(ID), for which MariaDB reads all of a host's links here.
    "(SELECT ID FROM LinkToVisitQueue {index} WHERE DomainID = Domain.ID ORDER BY ID LIMIT 1)"
    f" + CASE WHEN Debt >= {LOW_PRIORITY_SCORE} THEN {LOW_PRIORITY_OFFSET} ELSE 0 END"
)
_TOTALS = "Queued, Visited, StoredPages, Words, WireBytes"
MAX_REASON_LENGTH = 500
_TRUSTED = -1e12
_SHOWN_STATE = (
    f"CASE WHEN State = 'parked' THEN State WHEN Debt >= {LOW_YIELD_SCORE} THEN 'low-yield' "
    "WHEN Queued = 0 THEN 'done' ELSE 'crawling' END"
)


@dataclass(slots=True)
class HostTotals:
    """The counters of one host, or what a commit adds to them."""

    queued: int = 0
    visited: int = 0
    stored: int = 0
    words: int = 0
    wire_bytes: int = 0


@dataclass(frozen=True, slots=True)
class HostSummary:
    """One host as the operator is shown it."""

    name: str
    state: str
    reason: str
    next_allowed: float
    totals: HostTotals

    def as_json(self) -> dict[str, str | int]:
        return {"host": self.name, "state": self.state, "reason": self.reason} | asdict(self.totals)

    @property
    def is_parked(self) -> bool:
        return self.state == "parked"


@dataclass(frozen=True, slots=True)
class Unclaimed:
    """The hosts with queued links that the scheduler does not hold."""

    oldest_ready: int | None = None
    """The first link of the hosts that may be asked now."""
    next_waiting: tuple[str, float] | None = None
    """The name and time of the waiting host that is due first."""


def _head_of_queue(database: Database) -> str:
    return _HEAD_OF_QUEUE.format(index=database.by_index("QueueByDomain"))


async def ids_of(database: Database, names: Iterable[str]) -> dict[str, int]:
    return dict(await database.run_for_all("SELECT Name, ID FROM Domain WHERE Name IN ({})", names))


async def register(database: Database, names: Collection[str]) -> dict[str, int]:
    """The id of each host, new ones included."""
    ids = await ids_of(database, names)
    new = [name for name in names if name not in ids]
    await database.insert("Domain", "Name", ([name] for name in new))
    return ids | await ids_of(database, new)


async def add_totals(database: Database, totals: Mapping[str, HostTotals]) -> None:
    rows = ([name, *(getattr(added, field) for field in added.__slots__)] for name, added in totals.items())
    await database.upsert("Domain", f"Name, {_TOTALS}", rows, key="Name", add=_TOTALS)
    sites = Counter[str]()
    for name, added in totals.items():
        if added.visited:
            sites[site_of(name)] += added.visited
    await database.upsert("Site", "Name, Visited", sites.items(), key="Name", add="Visited")


async def wake_idle(database: Database, host_ids: Iterable[int]) -> None:
    """For hosts that got new links. They pass through `waiting`, as their delay may still be running."""
    # SUBSTR keeps the planner off the index of states, which holds every idle host.
    await database.run_for_all(
        f"UPDATE Domain SET State = 'waiting', HeadID = {_head_of_queue(database)} "
        "WHERE ID IN ({}) AND SUBSTR(State, 1) = 'idle'",
        host_ids,
    )


async def wake_due(database: Database, now: float) -> None:
    await database.run(
        "UPDATE Domain SET State = 'ready' WHERE State IN ('waiting', 'parked') AND NextAllowed <= ?", [now]
    )


async def claim(database: Database, room: int) -> tuple[list[ClaimedHost], Unclaimed]:
    """Hands the scheduler up to `room` hosts that are ready, those with the oldest links first."""
    rows = await database.run(
        "SELECT ID, Name, TimesParked, Debt, Visited, COALESCE(Memory, ''), TrapsOff, NextAllowed, HeadID "
        f"FROM Domain {database.by_index('DomainByHead')} WHERE State = 'ready' ORDER BY HeadID LIMIT ?",
        [room + 1],
    )
    sites = {row[1]: site_of(row[1]) for row in rows[:room]}
    pages = await site_pages(database, set(sites.values()))
    claimed = {row[0]: replace(ClaimedHost(*row[:-1]), site_pages=pages.get(sites[row[1]], 0)) for row in rows[:room]}
    await database.run_for_all("UPDATE Domain SET State = 'active', Reason = '' WHERE ID IN ({})", claimed)
    for row in await database.run_for_all(
        "SELECT DomainID, Origin, FetchedAt, Body, TdmRep FROM RobotsFile WHERE DomainID IN ({})", claimed
    ):
        claimed[row[0]].robots_files.append(RobotsFile(*row))
    due = await database.run(
        "SELECT Name, NextAllowed FROM Domain WHERE State = 'waiting' ORDER BY NextAllowed LIMIT 1"
    )
    return list(claimed.values()), Unclaimed(
        (rows[room][-1] or 0) if len(rows) > room else None, (due[0][0], due[0][1]) if due else None
    )


async def release(database: Database, hosts: Sequence[ReleasedHost]) -> None:
    """Takes hosts back from the scheduler. All their finished links must be committed."""
    columns = "State, NextAllowed, TimesParked, Reason, Memory"
    rows = (
        (host.name, state, host.next_allowed, host.times_parked, reason[:MAX_REASON_LENGTH], host.memory)
        for host in hosts
        for state, reason in [("parked", host.parked_because) if host.parked_because else ("waiting", host.remark)]
    )
    await database.upsert("Domain", f"Name, {columns}", rows, key="Name", replace=columns)
    await database.run_for_all(
        f"UPDATE Domain SET HeadID = {_head_of_queue(database)}, "
        "State = CASE WHEN Queued = 0 THEN 'idle' ELSE State END WHERE Name IN ({})",
        (host.name for host in hosts),
    )


async def save_checkpoints(database: Database, hosts: Sequence[ReleasedHost]) -> None:
    columns = "NextAllowed, TimesParked, Memory"
    rows = ((host.name, host.next_allowed, host.times_parked, host.memory) for host in hosts)
    await database.upsert("Domain", f"Name, {columns}", rows, key="Name", replace=columns)


async def take_back(database: Database, condition: str) -> None:
    """Frees hosts whose scheduler is gone."""
    await database.run(
        f"UPDATE Domain SET HeadID = {_head_of_queue(database)}, "
        f"State = CASE WHEN Queued = 0 THEN 'idle' ELSE 'waiting' END WHERE {condition}"
    )


async def reclaim(database: Database, *, with_parked: bool) -> None:
    """At the start of a run: frees the hosts that the last run held, and may give parked ones another try."""
    await take_back(database, "State = 'active'")
    if with_parked:
        await database.run("UPDATE Domain SET State = 'ready' WHERE State = 'parked'")


async def count_in(database: Database, states: str, at_most: int) -> int:
    [(count,)] = await database.run(
        f"SELECT COUNT(*) FROM (SELECT 1 FROM Domain {database.by_index('DomainByHead')} "
        f"WHERE State IN ({placeholders(states.split())}) LIMIT {at_most:d}) Counted",
        states.split(),
    )
    return int(count)


async def site_pages(database: Database, sites: Iterable[str]) -> dict[str, int]:
    return dict(await database.run_for_all("SELECT Name, Visited FROM Site WHERE Name IN ({})", sites))


async def next_worth_waiting_for(database: Database, until: float) -> tuple[str, float] | None:
    """The first parked host that has given pages and is due by then."""
    rows = await database.run(
        "SELECT Name, NextAllowed FROM Domain WHERE State = 'parked' AND NextAllowed <= ? AND StoredPages > 0 "
        "ORDER BY NextAllowed LIMIT 1",
        [until],
    )
    return (rows[0][0], rows[0][1]) if rows else None


async def under(database: Database, name: str) -> list[str]:
    """The known hosts with this name or one below it."""
    rows = await database.run(
        "SELECT Name FROM Domain WHERE Name = ? OR SUBSTR(Name, ?) = ?", [name, -len(name) - 1, f".{name}"]
    )
    return [host for (host,) in rows]


async def blocked(database: Database) -> set[str]:
    return {name for (name,) in await database.run("SELECT Name FROM BlockedHost")}


async def set_blocked(database: Database, name: str, is_blocked: bool) -> None:
    await database.run("DELETE FROM BlockedHost WHERE Name = ?", [name])
    if is_blocked:
        await database.insert("BlockedHost", "Name", [[name]])


async def save_robots(database: Database, robots_files: Iterable[RobotsFile]) -> None:
    latest = {(file.host_id, file.origin): file for file in robots_files}
    rows = ((*key, file.fetched_at, file.compressed_body, file.compressed_tdmrep) for key, file in latest.items())
    key, columns = "DomainID, Origin", "FetchedAt, Body, TdmRep"
    for chunk in chunks(rows, 7):  # each can be 1 MB, and a statement has a size limit
        await database.upsert("RobotsFile", f"{key}, {columns}", chunk, key=key, replace=columns)


async def save_yield_scores(database: Database, yield_scores: Mapping[str, float]) -> None:
    await database.upsert("Domain", "Name, Debt", yield_scores.items(), key="Name", replace="Debt")


async def reset_host(database: Database, name: str | None) -> int:
    """Ends the parking of one host or of all, and has their robots.txt read again.

    A host that is named also stops waiting, and is never judged by its yield again.
    """
    if name is None:
        chosen, waiting, parameters = "State = 'parked'", "State = 'parked'", []
    else:
        chosen, waiting, parameters = "Name = ?", "State IN ('parked', 'waiting') AND Name = ?", [name]
        await save_yield_scores(database, {name: _TRUSTED})
        await database.run("UPDATE Domain SET NextAllowed = 0 WHERE Name = ?", [name])
    await database.run(
        f"UPDATE RobotsFile SET FetchedAt = 0 WHERE DomainID IN (SELECT ID FROM Domain WHERE {chosen})", parameters
    )
    [(count,)] = await database.run(f"SELECT COALESCE(SUM(Queued), 0) FROM Domain WHERE {waiting}", parameters)
    await database.run(f"UPDATE Domain SET State = 'ready', TimesParked = 0, Reason = '' WHERE {waiting}", parameters)
    return int(count)


def is_reset(host: ClaimedHost) -> bool:
    """Whether the operator has named it to `reset_host`."""
    return host.yield_score < _TRUSTED / 2


async def remarks(database: Database, limit: int) -> list[tuple[str, str]]:
    """The first finished hosts that have a remark, each with it. This scans all hosts."""
    rows = await database.run("SELECT Name, Reason FROM Domain WHERE State = 'idle' AND Reason <> '' LIMIT ?", [limit])
    return [(name, reason) for name, reason in rows]


async def parked(database: Database, limit: int) -> Parked:
    [(count, queued)] = await database.run("SELECT COUNT(*), SUM(Queued) FROM Domain WHERE State = 'parked'")
    first = await summaries(database, "WHERE State = 'parked' ORDER BY NextAllowed LIMIT ?", [limit])
    return Parked(count, int(queued or 0), [f"{host.name}: {host.reason}" for host in first])


async def summaries(database: Database, where: str, parameters: Sequence[object]) -> list[HostSummary]:
    rows = await database.run(
        f"SELECT Name, {_SHOWN_STATE}, Reason, NextAllowed, {_TOTALS} FROM Domain {where}", parameters
    )
    return [HostSummary(name, state, reason, due, HostTotals(*totals)) for name, state, reason, due, *totals in rows]


async def ranking(database: Database, state: str | None, limit: int) -> list[HostSummary]:
    """By words. `state` is as `summaries` shows it."""
    where, parameters = (f"WHERE {_SHOWN_STATE} = ?", [state]) if state else ("", [])
    return await summaries(database, f"{where} ORDER BY Words DESC, Visited DESC, ID LIMIT ?", [*parameters, limit])
