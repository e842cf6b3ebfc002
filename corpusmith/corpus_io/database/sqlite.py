"""SQLite, on a thread of its own so that the event loop never waits for the disk."""

import asyncio
import os
import re
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from corpusmith.corpus_io.database.base import Database, DatabaseError, Row

_Result = TypeVar("_Result")
_INDEX = re.compile(r",\s*KEY (\w+) (\([^)]*\))")
_PRAGMAS = (
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 16000; PRAGMA secure_delete = ON"
)
_CACHE_KIB = 128_000
_BUSY_SECONDS, _WAIT_FOR_READERS_MS = 60, 10_000


class SQLite(Database):
    """A database in one file, which a writer puts in WAL mode."""

    for_update = ""

    def __init__(self, path: Path) -> None:
        self.name = f"the database {path}"
        self._path = path
        self._thread = ThreadPoolExecutor(1, "sqlite")
        self._connection: sqlite3.Connection | None = None
        self._unlocked_since: int | None = None
        """The time of the file's last change, if it is read without locks."""

    async def connect(self, *, exclusive: bool) -> None:
        """The folder's lock is what keeps a second writer away."""

        def open_file() -> None:
            # Statements differ in their number of rows, so a cache of them would only hold memory.
            self._connection = sqlite3.connect(
                self._uri(), uri=True, timeout=_BUSY_SECONDS, isolation_level=None, cached_statements=0
            )
            self._connection.executescript(f"PRAGMA cache_size = -{_CACHE_KIB}; {_PRAGMAS if exclusive else ''}")

        await self._on_thread(open_file)

    def _uri(self) -> str:
        path = self._path.absolute()
        # A reader must create the log's index, unless a writer has left one. With no log, the file is all there is.
        if not os.access(path.parent, os.W_OK) and path.exists() and not Path(f"{path}-wal").exists():
            self._unlocked_since = path.stat().st_mtime_ns
            return f"{path.as_uri()}?immutable=1"
        return path.as_uri()

    async def close(self) -> None:
        if self._connection:
            await self._on_thread(self._connection.close)
            self._connection = None
            if self._unlocked_since and self._unlocked_since != self._path.stat().st_mtime_ns:
                raise DatabaseError(f"A crawl began to write to {self.name} while it was being read. Try again.")

    async def run(self, sql: str, parameters: Row = ()) -> Sequence[tuple[Any, ...]]:
        connection = self._connection
        assert connection
        return await self._on_thread(lambda: connection.execute(sql, parameters).fetchall())

    async def begin(self, *, writing: bool) -> None:
        await self.run("BEGIN IMMEDIATE" if writing else "BEGIN")

    async def tables(self) -> set[str]:
        return {name.lower() for (name,) in await self.run("SELECT name FROM sqlite_master WHERE type = 'table'")}

    async def columns(self, table: str) -> set[str]:
        return {name for (name,) in await self.run("SELECT name FROM pragma_table_info(?)", [table])}

    async def statement_bytes(self) -> int:
        assert self._connection
        return await self._on_thread(partial(self._connection.getlimit, sqlite3.SQLITE_LIMIT_LENGTH))

    def translate_schema(self, create_table: str) -> list[str]:
        table = create_table.split()[5]
        indexes = [f"CREATE INDEX IF NOT EXISTS {name} ON {table} {on}" for name, on in _INDEX.findall(create_table)]
        plain = _INDEX.sub("", create_table.rpartition(" ENGINE=")[0])
        # AUTOINCREMENT, because the id of a finished link must never be given out again.
        plain = plain.replace("BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY", "INTEGER PRIMARY KEY AUTOINCREMENT")
        return [plain.replace("BIGINT NOT NULL PRIMARY KEY", "INTEGER PRIMARY KEY"), *indexes]

    def on_conflict(self, key: str, assignments: str) -> str:
        return f"ON CONFLICT ({key}) DO UPDATE SET {assignments.replace('new.', 'excluded.')}"

    def pair_set(self, pairs: str) -> str:
        return f"(SELECT column1, column2 FROM (VALUES {pairs}))"

    def union_part(self, select: str) -> str:
        return f"SELECT * FROM ({select})"

    def by_index(self, index: str) -> str:
        return f"INDEXED BY {index}"

    async def wipe_deleted(self) -> None:
        await self.run("VACUUM")  # secure_delete misses the old place of a row that was moved within its page
        await self.run(f"PRAGMA busy_timeout = {_WAIT_FOR_READERS_MS}")  # a crawl may be waiting for us
        [(is_busy, _, _)] = await self.run("PRAGMA wal_checkpoint(TRUNCATE)")
        await self.run(f"PRAGMA busy_timeout = {1000 * _BUSY_SECONDS}")
        if is_busy:
            raise DatabaseError(f"another command, such as `copy`, is still reading {self.name}")

    async def _on_thread(self, work: Callable[[], _Result]) -> _Result:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        except sqlite3.Error as error:
            is_disk = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR"))
            remedy = " Check the disk and resume; no page is lost." if self.is_for_crawl else " Check the disk."
            raise DatabaseError(f"Cannot use {self.name}: {error}.{remedy if is_disk else ''}") from error
