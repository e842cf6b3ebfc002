"""Ties a database to a corpus folder: each belongs to exactly one of the other."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from corpusmith.core.counters import Count
from corpusmith.core.errors import DamagedCorpusError, UsageError
from corpusmith.core.records import Series
from corpusmith.corpus_io.database.base import SCHEMA_VERSION, Database, DatabaseError, MySQLLogin, schema
from corpusmith.corpus_io.database.connection import database_at
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.writer import FileNumber
from corpusmith.corpus_io.state.ownership import OWNER_COLUMNS, Owner, Relation


@asynccontextmanager
async def connected(folder: CorpusFolder, login: MySQLLogin | None, *, exclusive: bool) -> AsyncIterator[Database]:
    database = database_at(login or folder.sqlite)
    try:
        await database.connect(exclusive=exclusive)
        yield database
    finally:
        await database.close()


def check_kind(folder: CorpusFolder, login: MySQLLogin | None) -> None:
    if (uses_mysql := folder.identity().uses_mysql) != bool(login):
        begun_on, remedy = ("MySQL", "Put back") if uses_mysql else ("SQLite", "Take out")
        raise UsageError(f"The crawl in {folder.path} was begun on {begun_on}. {remedy} <MySQLDirectives>.")


async def check_owner(folder: CorpusFolder, login: MySQLLogin) -> None:
    """Raises unless this folder may write to the database. It takes no lock, which would be in the owner's way."""
    async with connected(folder, login, exclusive=False) as database:
        if await is_bound(database, folder.identity().session_id):
            relation, owner = await asyncio.to_thread((await Owner.read(database)).relation_to, folder, login)
            if relation in (Relation.COPY, Relation.UNKNOWN):
                raise owner.refusal(relation, folder, database)


async def is_bound(database: Database, session_id: str | None) -> bool:
    """True if the database holds this session, False if it holds none. Raises if it holds anything else."""
    tables = await database.tables()
    if "crawlsession" not in tables:
        if taken := [table for table in schema() if table.lower() in tables]:
            raise UsageError(f"Something else has a table {taken[0]} in {database.name}. Use an empty database.")
        return False
    rows = await database.run("SELECT SessionID, SchemaVersion, Folder FROM CrawlSession")
    if not rows:
        return False
    owner, version, owners_folder = rows[0]
    if owner != session_id:
        raise UsageError(
            f"Another corpus ({owners_folder}) owns {database.name}. "
            "Use another database, or end that session with `corpusmith discard`. If its folder is gone, drop the "
            "database."
        )
    if version > SCHEMA_VERSION:
        raise DatabaseError(f"A newer Corpusmith wrote {database.name} (schema {version}). Upgrade to open it.")
    return True


async def require_bound(database: Database, folder: CorpusFolder) -> None:
    if not await is_bound(database, folder.identity().session_id):
        raise DamagedCorpusError(
            f"There is no crawl session in {database.name}, though {folder.path} holds one. "
            "Name the database that the crawl was begun with, or restore it."
        )


async def bind(database: Database, folder: CorpusFolder) -> None:
    """Sets up the database of a new session; a setup that was killed halfway is finished."""
    session_id = folder.identity().session_id
    if not folder.series_files() and not await is_bound(database, session_id):
        await database.create_tables()
        row = session_id, SCHEMA_VERSION, 0, *Owner.of(folder)
        await database.insert("CrawlSession", f"SessionID, SchemaVersion, Sequence, {OWNER_COLUMNS}", [row])
        folder.start_sites.unlink(missing_ok=True)
    await require_bound(database, folder)


async def other_owner(folder: CorpusFolder, login: MySQLLogin) -> str:
    """Whose the tables may be. Nothing if they are surely this folder's, or gone."""
    async with connected(folder, login, exclusive=False) as database:
        return await _other_owner(database, folder, login)


async def drop_session(folder: CorpusFolder, login: MySQLLogin) -> None:
    """Drops the tables, unless they may be another's."""
    async with connected(folder, login, exclusive=True) as database:
        if not await _other_owner(database, folder, login) and "crawlsession" in await database.tables():
            for table in reversed(schema()):
                await database.run(f"DROP TABLE IF EXISTS {table}")


async def _other_owner(database: Database, folder: CorpusFolder, login: MySQLLogin) -> str:
    try:
        if not await is_bound(database, folder.identity().session_id):
            return ""
    except UsageError:
        return "another crawl or program"
    owner = await Owner.read(database)
    is_own = owner.is_folder(folder, login)
    # The same path on another machine, or a cloned disk, shows only by the original having gone on.
    if is_own and owner.machine != Owner.of(folder).machine:
        with suppress(DamagedCorpusError):
            is_own = (await read_counters(database)).get(Count.VISITED, 0) <= folder.manifest().count(Count.VISITED)
    return "" if is_own else f"the crawl in {owner}"


async def committed_state(database: Database) -> Manifest:
    """Also of an older schema, as a reader does not migrate."""
    [(sequence, version)] = await database.run("SELECT Sequence, SchemaVersion FROM CrawlSession")
    files = await database.run(f"SELECT Name, Length, {'Revision' if version > 2 else 0} FROM CorpusFile")
    removed = await database.run("SELECT UrlHash FROM RemovedPage")
    superseded = await database.run("SELECT RecordKey FROM SupersededRecord") if version > 2 else ()
    return Manifest(
        sequence,
        {name: length for name, length, _ in files if length},
        await read_counters(database),
        {name: revision for name, _, revision in files if revision},
        frozenset(key for (key,) in removed),
        frozenset(key for (key,) in superseded),
    )


async def read_counters(database: Database) -> dict[str, int]:
    return {name: total for name, total in await database.run("SELECT Name, Total FROM Counter") if total}


# What the nodes of an earlier run have left, which any writer must respect.


async def leased_files(database: Database, condition: str = "1 = 1") -> set[FileNumber]:
    rows = await database.run(f"SELECT Series, Number FROM FileLease WHERE {condition}")
    return {(Series(series), number) for series, number in rows}


async def last_lease_end(database: Database) -> float:
    """Until when an ended node may be fetching. One that ended cleanly has given up the rest of its lease."""
    [(moment,)] = await database.run("SELECT COALESCE(MAX(LeasedUntil), 0) FROM CrawlNode WHERE IsEnded")
    return float(moment)


async def end_all_nodes(database: Database) -> float:
    """Ends the nodes that an earlier run has left. Returns until when they may still be fetching."""
    epochs = [epoch for (epoch,) in await database.run("SELECT Epoch FROM CrawlNode WHERE NOT IsEnded")]
    for epoch in epochs:
        await database.end_connection_of(epoch)
    await database.run_for_all("UPDATE CrawlNode SET IsEnded = 1 WHERE Epoch IN ({})", epochs)
    await database.run("DELETE FROM HostLease")
    return await last_lease_end(database)
