"""Ties a database to a corpus folder: each belongs to exactly one of the other."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from corpusmith.corpus_io.database.base import Database, DatabaseError, MySQLLogin, schema
from corpusmith.corpus_io.database.dialects import database_at
from corpusmith.corpus_io.errors import DamagedCorpusError, WrongCallError
from corpusmith.corpus_io.folder import CorpusFolder, Manifest

SCHEMA_VERSION = 2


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
        raise WrongCallError(f"The crawl in {folder.path} was begun on {begun_on}. {remedy} <MySQLDirectives>.")


async def is_bound(database: Database, session_id: str | None) -> bool:
    """True if the database holds this session, False if it holds none. Raises if it holds anything else."""
    tables = await database.tables()
    if "crawlsession" not in tables:
        if taken := [table for table in schema() if table.lower() in tables]:
            raise WrongCallError(f"Something else has a table {taken[0]} in {database.name}. Use an empty database.")
        return False
    rows = await database.run("SELECT SessionID, SchemaVersion, Folder FROM CrawlSession")
    if not rows:
        return False
    owner, version, owners_folder = rows[0]
    if owner != session_id:
        raise WrongCallError(
            f"Another corpus ({owners_folder}) owns {database.name}. "
            "Use another database, or end that session with `corpusmith discard`."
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
        row = session_id, SCHEMA_VERSION, str(folder.path), 0
        await database.insert("CrawlSession", "SessionID, SchemaVersion, Folder, Sequence", [row])
        folder.start_sites.unlink(missing_ok=True)
    await require_bound(database, folder)
    if await database.run("SELECT 1 FROM CrawlSession WHERE SchemaVersion < ?", [SCHEMA_VERSION]):
        await database.create_tables()  # each version so far has only added tables
        await database.run("UPDATE CrawlSession SET SchemaVersion = ?", [SCHEMA_VERSION])


async def drop_session(folder: CorpusFolder, login: MySQLLogin) -> None:
    """Drops the folder's tables. Another session's are left alone, and the folder can still be discarded."""
    async with connected(folder, login, exclusive=True) as database:
        with suppress(WrongCallError):
            if await is_bound(database, folder.identity().session_id):
                for table in reversed(schema()):
                    await database.run(f"DROP TABLE IF EXISTS {table}")


async def committed_state(database: Database) -> Manifest:
    [(sequence,)] = await database.run("SELECT Sequence FROM CrawlSession")
    lengths = await database.run("SELECT Name, Length FROM CorpusFile")
    return Manifest(sequence, dict(lengths), await read_counters(database))


async def read_counters(database: Database) -> dict[str, int]:
    return {name: total for name, total in await database.run("SELECT Name, Total FROM Counter") if total}
