"""A connection to the catalog that tasks can share, and that outlives a failure."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import TypeVar

from corpusmith.corpus_io.database.base import Database, DatabaseAwayError, DatabaseError, MySQLLogin
from corpusmith.corpus_io.database.connection import Reconnecting, database_at

_Result = TypeVar("_Result")

FORMAT_VERSION = 1
_PATIENCE_SECONDS = 600
_OPENING_TRIES, _PAUSE_SECONDS = 50, 0.1


class Connection(Reconnecting):
    """The database of the wrappers' tables, for one task at a time. It creates the catalog if there is none."""

    def __init__(self, place: Path | MySQLLogin) -> None:
        super().__init__(database_at(place))
        self._database.is_for_crawl = False
        self._is_file = isinstance(place, Path)
        self._lock = asyncio.Lock()

    @asynccontextmanager
    async def use(self) -> AsyncIterator[Database]:
        """An error or a cancellation rolls back what is uncommitted."""
        async with self._lock:
            try:
                self._is_connected = await self._is_alive()
                async with super().use() as database:
                    yield database
            except BaseException:
                await self.close()
                raise

    async def retrying(self, work: Callable[[Database], Awaitable[_Result]]) -> _Result:
        """Runs `work` again while the server is away, for ten minutes. A COMMIT that failed may have taken effect."""
        return await self._retrying(lambda: work(self._database), _PATIENCE_SECONDS)

    async def _is_alive(self) -> bool:
        """A server may hang up while a refresh fetches its pages."""
        with suppress(DatabaseAwayError):
            return self._is_connected and (self._is_file or bool(await self._database.run("SELECT 1")))
        return False

    async def _connect(self) -> None:
        if self._is_file:
            await self._open_file()
        else:
            await self._database.connect(exclusive=False)
            # Adding a column waits for every reader's open transaction, by default for a day or more.
            await self._database.run("SET SESSION lock_wait_timeout = 60")
            # With no snapshot and no gap locks, a long transaction is not in the way of other wrappers'.
            await self._database.run("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
        await _prepare_catalog(self._database)

    async def _open_file(self) -> None:
        """When two processes turn a new file to WAL at once, SQLite refuses one without waiting."""
        for tries_left in reversed(range(_OPENING_TRIES)):
            try:
                await self._database.connect(exclusive=True)  # which sets WAL, and locks nothing
                return
            except DatabaseError as error:
                if not tries_left or getattr(error.__cause__, "sqlite_errorname", "") != "SQLITE_BUSY":
                    raise
            await self._database.close()
            await asyncio.sleep(_PAUSE_SECONDS)


async def lock_catalog(database: Database) -> None:
    """Until the transaction ends. Writers go one at a time, so that they neither pick the same name nor deadlock."""
    await database.run(f"SELECT version FROM corpusmith_format WHERE id = 1 {database.for_update}")


@asynccontextmanager
async def transaction(database: Database) -> AsyncIterator[None]:
    """Within `Connection.use`, which rolls it back."""
    await database.begin(writing=True)
    yield
    await database.run("COMMIT")


async def _prepare_catalog(database: Database) -> None:
    exists = await database.columns("corpusmith_format")
    versions = await database.run("SELECT version FROM corpusmith_format") if exists else []
    if not versions:
        await database.create_tables(__package__)
        await database.upsert("corpusmith_format", "id, version", [(1, FORMAT_VERSION)], key="id", replace="id")
    elif (version := versions[0][0]) > FORMAT_VERSION:
        raise DatabaseError(
            f"A newer Corpusmith wrote the wrappers' tables in {database.name} (format {version}). "
            "Upgrade to open them."
        )
