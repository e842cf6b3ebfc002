"""Questions to a session's database, which a crawl may be writing meanwhile."""

import random
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from corpusmith.corpus_io.database.base import Database, MySQLLogin, chunks, placeholders
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.writer import FileNumber
from corpusmith.corpus_io.state import aliases, hosts, links, sessions
from corpusmith.corpus_io.state.hosts import HostSummary
from corpusmith.corpus_io.state.links import UrlStatus
from corpusmith.corpus_io.state.ownership import Owner, Relation


class Inspection:
    """Answers questions about a session's URLs and hosts. All answers describe the same commit."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def committed(self) -> Manifest:
        return await sessions.committed_state(self._database)

    async def leased_files(self) -> set[FileNumber]:
        return await sessions.leased_files(self._database)

    async def statuses(self, urls: Sequence[str]) -> dict[str, UrlStatus]:
        return await links.look_up(self._database, urls)

    async def examples(self, outcome: str) -> list[UrlStatus]:
        """The first URLs that had this outcome."""
        return list((await links.scan_statuses(self._database, [outcome], None, links.BEGINNING)).values())

    async def sample(self, outcome: str, host: str | None, count: int) -> list[UrlStatus]:
        return await _sample(self._database, outcome, host, count)

    async def aliases_of(self, urls: Sequence[str]) -> dict[str, str]:
        return await aliases.aliases_of(self._database, urls)

    async def kept_elsewhere(self, names: Sequence[str]) -> dict[str, str]:
        return await aliases.kept_elsewhere(self._database, names)

    async def repeats_left(self, urls: Sequence[str], names: Sequence[str]) -> dict[str, str]:
        return await aliases.repeats_left(self._database, urls, names)

    async def stored_under(self, name: str) -> tuple[int, int]:
        """How many known hosts have this name or one under it, and their stored pages."""
        names = await hosts.under(self._database, name)
        rows = await self._database.run_for_all("SELECT StoredPages FROM Domain WHERE Name IN ({})", names)
        return len(names), sum(pages for (pages,) in rows)

    async def blocked_names(self) -> set[str]:
        return await hosts.blocked(self._database)

    async def ranking(self, state: str | None, limit: int) -> list[HostSummary]:
        return await hosts.ranking(self._database, state, limit)

    async def host(self, name: str) -> HostSummary | None:
        return next(iter(await hosts.summaries(self._database, "WHERE Name = ?", [name])), None)

    async def recount(self) -> tuple[dict[str, int], int]:
        """The URLs by outcome, and the rows of the queue, counted the slow way."""
        outcomes = await self._database.run("SELECT Outcome, COUNT(*) FROM SubDomains GROUP BY Outcome")
        [(queued,)] = await self._database.run("SELECT COUNT(*) FROM LinkToVisitQueue")
        return dict(outcomes), queued


@asynccontextmanager
async def snapshot(folder: CorpusFolder, login: MySQLLogin | None) -> AsyncIterator[Database]:
    """The session's database, inside a transaction that only reads."""
    sessions.check_kind(folder, login)
    folder.require_whole()
    async with sessions.connected(folder, login, exclusive=False) as database:
        await sessions.require_bound(database, folder)
        await database.begin(writing=False)
        if login and not (owner := await Owner.read(database)).is_folder(folder, login):
            # The original's database is true of a copy only until the original goes on.
            committed, own = await sessions.committed_state(database), folder.manifest()
            if committed != replace(own, sequence=committed.sequence):
                relation, owner = owner.relation_to(folder, login)
                if relation is Relation.COPY:
                    raise owner.refusal(relation, folder, database)
        yield database


@asynccontextmanager
async def inspect(folder: CorpusFolder, login: MySQLLogin | None) -> AsyncIterator[Inspection]:
    async with snapshot(folder, login) as database:
        yield Inspection(database)


_PROBES, _ROUNDS = 900, 20
_MASK = 2**31 - 1


async def _sample(database: Database, outcome: str, host: str | None, count: int) -> list[UrlStatus]:
    if host is None and len(probed := await _probe(database, outcome, count)) == count:
        return probed
    where, parameters = ("Outcome = ? AND Name = ?", [outcome, host]) if host else ("Outcome = ?", [outcome])
    shuffled = f"((PathHash & {_MASK}) * {random.randrange(1, _MASK, 2)}) & {_MASK}"
    found = await links.select_statuses(database, f"{where} ORDER BY {shuffled} LIMIT {count:d}", parameters)
    return list(found.values())


async def _probe(database: Database, outcome: str, count: int) -> list[UrlStatus]:
    """Tries random ids, which finds enough of any outcome that is not rare."""
    [(last_id,)] = await database.run("SELECT COALESCE(MAX(ID), 0) FROM SubDomains")
    ids = random.sample(range(1, last_id + 1), min(last_id, _PROBES * _ROUNDS))
    found: list[UrlStatus] = []
    for group in chunks(ids, _PROBES):
        hits = await links.select_statuses(
            database, f"Outcome = ? AND S.ID IN ({placeholders(group)})", [outcome, *group]
        )
        found += (hits[id_] for id_ in group if id_ in hits)
        if len(found) >= count:
            break
    return found[:count]
