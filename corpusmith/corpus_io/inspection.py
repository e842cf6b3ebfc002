"""Questions to a session's database, which a crawl may be writing meanwhile."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from corpusmith.corpus_io import aliases, binding, hosts, links, sampling
from corpusmith.corpus_io.cluster import roster
from corpusmith.corpus_io.database.base import Database, MySQLLogin
from corpusmith.corpus_io.folder import CorpusFolder
from corpusmith.corpus_io.hosts import HostSummary
from corpusmith.corpus_io.links import Fate
from corpusmith.corpus_io.manifest import Manifest
from corpusmith.corpus_io.ownership import Owner, Relation
from corpusmith.corpus_io.writer import FileNumber


class Inspection:
    """All answers describe the same commit."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def committed(self) -> Manifest:
        return await binding.committed_state(self._database)

    async def leased_files(self) -> set[FileNumber]:
        return await roster.leased_files(self._database)

    async def fates(self, urls: Sequence[str]) -> dict[str, Fate]:
        return await links.look_up(self._database, urls)

    async def examples(self, outcome: str) -> list[Fate]:
        """The first URLs that had this outcome."""
        return list((await links.scan_fates(self._database, [outcome], None, links.BEGINNING)).values())

    async def sample(self, outcome: str, host: str | None, count: int) -> list[Fate]:
        return await sampling.sample(self._database, outcome, host, count)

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
    binding.check_kind(folder, login)
    folder.require_whole()
    async with binding.connected(folder, login, exclusive=False) as database:
        await binding.require_bound(database, folder)
        await database.begin(writing=False)
        if login and not (owner := await Owner.read(database)).is_folder(folder, login):
            # The original's database is true of a copy only until the original goes on.
            committed, own = await binding.committed_state(database), folder.manifest()
            if committed != replace(own, sequence=committed.sequence):
                relation, owner = owner.relation_to(folder, login)
                if relation is Relation.COPY:
                    raise owner.refusal(relation, folder, database)
        yield database


@asynccontextmanager
async def inspect(folder: CorpusFolder, login: MySQLLogin | None) -> AsyncIterator[Inspection]:
    async with snapshot(folder, login) as database:
        yield Inspection(database)
