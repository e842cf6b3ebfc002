"""MySQL and MariaDB, through aiomysql."""

import asyncio
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import aiomysql
from pymysql.constants import CR, ER

from corpusmith.corpus_io.database.base import Database, DatabaseAwayError, DatabaseError, MySQLLogin, Row
from corpusmith.corpus_io.urls import signed_hash

_CONNECT_SECONDS, _SILENCE_SECONDS = 10, 1800
# The server needs a moment to notice that a killed crawler is gone.
_LOCK_SECONDS = 3
_MARIADB_CONNECTION_KILLED = 1927
_PASSING_FAULTS = {
    *(0, CR.CR_CONNECTION_ERROR, CR.CR_CONN_HOST_ERROR, CR.CR_SERVER_GONE_ERROR, CR.CR_SERVER_LOST),
    *(ER.CON_COUNT_ERROR, ER.SERVER_SHUTDOWN, ER.QUERY_INTERRUPTED, ER.LOCK_DEADLOCK, ER.LOCK_WAIT_TIMEOUT),
    _MARIADB_CONNECTION_KILLED,
    4031,  # MySQL dropped an idle connection
}
_REFUSED_LOGIN = {ER.ACCESS_DENIED_ERROR, ER.DBACCESS_DENIED_ERROR, ER.TABLEACCESS_DENIED_ERROR, 1698}


class MySQL(Database):
    for_update = "FOR UPDATE"

    def __init__(self, login: MySQLLogin, epoch: int = 0) -> None:
        """A node is exclusive only among the connections of its own `epoch`."""
        self._epoch = epoch
        self.name = f"the database `{login.database}` at {login.server}"
        self._login = login
        self._connection: Any = None
        self._locking_connection: int | None = None

    async def connect(self, *, exclusive: bool) -> None:
        await self.close()
        login = self._login
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                self._connection = await aiomysql.connect(
                    **_endpoint(login.server),
                    user=login.user,
                    # aiomysql sends a password as Latin-1, where other clients send UTF-8.
                    password=login.password.encode().decode("latin-1"),
                    charset="utf8mb4",
                    autocommit=True,
                )
        except (aiomysql.Error, OSError) as error:
            raise self._explained(error) from error
        await self.run("SET SESSION sql_mode = 'TRADITIONAL', sql_notes = 0, time_zone = '+00:00'")
        quoted = f"`{login.database.replace('`', '``')}`"
        if not await self.run("SELECT 1 FROM information_schema.schemata WHERE schema_name = ?", [login.database]):
            await self.run(f"CREATE DATABASE IF NOT EXISTS {quoted}")
        await self.run(f"USE {quoted}")
        if exclusive:
            await self._lock()

    async def end_connection_of(self, epoch: int) -> None:
        """That rolls back the node's transaction, and frees its locks."""
        [(holder,)] = await self.run("SELECT IS_USED_LOCK(?)", [self._lock_name(epoch)])
        if holder:
            with suppress(DatabaseError):  # it has just ended by itself
                await self.run(f"KILL {holder:d}")

    def _lock_name(self, epoch: int) -> str:
        return f"corpusmith{signed_hash(self._login.database)}{f'-{epoch}' if epoch else ''}"

    async def _lock(self) -> None:
        lock_name = self._lock_name(self._epoch)
        [(holder, own)] = await self.run("SELECT IS_USED_LOCK(?), CONNECTION_ID()", [lock_name])
        if holder and holder == self._locking_connection:  # the server has not noticed that we lost it
            with suppress(DatabaseError):
                await self.run(f"KILL {holder:d}")
        [(granted,)] = await self.run("SELECT GET_LOCK(?, ?)", [lock_name, _LOCK_SECONDS])
        if not granted:
            raise (DatabaseAwayError if self._locking_connection else DatabaseError)(
                f"Another crawler is using {self.name}. Stop it, or give this crawl a database of its own."
            )
        self._locking_connection = own

    async def close(self) -> None:
        if self._connection:
            connection, self._connection = self._connection, None
            with suppress(aiomysql.Error, OSError, RuntimeError):  # a lost connection cannot say goodbye
                await connection.ensure_closed()
            connection.close()

    async def run(self, sql: str, parameters: Row = ()) -> Sequence[tuple[Any, ...]]:
        self.asked_at = time.monotonic()
        # A writer's statements are short, so a long silence means a broken link. A reader's may take hours.
        limit = _SILENCE_SECONDS if self._locking_connection else None
        try:
            async with asyncio.timeout(limit), self._connection.cursor() as cursor:
                await cursor.execute(self._with_values(sql, parameters) if parameters else sql)
                rows: Sequence[tuple[Any, ...]] = await cursor.fetchall()
                return rows
        except (aiomysql.Error, OSError) as error:
            raise self._explained(error) from error
        finally:
            self.asked_at = None

    async def begin(self, *, writing: bool) -> None:
        await self.run("START TRANSACTION" if writing else "START TRANSACTION WITH CONSISTENT SNAPSHOT")

    async def tables(self) -> set[str]:
        return {name.lower() for (name,) in await self.run("SHOW TABLES")}

    async def columns(self, table: str) -> set[str]:
        sql = "SELECT column_name FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ?"
        return {name for (name,) in await self.run(sql, [table])}

    async def statement_bytes(self) -> int:
        [(size,)] = await self.run("SELECT @@max_allowed_packet")
        return int(size)

    def translate_schema(self, create_table: str) -> list[str]:
        return [create_table]

    def on_conflict(self, key: str, assignments: str) -> str:
        if "MariaDB" in self._connection.get_server_info():
            return "ON DUPLICATE KEY UPDATE " + re.sub(r"new\.(\w+)", r"VALUES(\1)", assignments)
        return f"AS new ON DUPLICATE KEY UPDATE {assignments}"

    def pair_set(self, pairs: str) -> str:
        return f"({pairs})"

    def union_part(self, select: str) -> str:
        return f"({select})"

    def by_index(self, index: str) -> str:
        return f"FORCE INDEX ({index})"

    def _with_values(self, sql: str, parameters: Row) -> str:
        """Most values are integers, which need none of the driver's escaping."""
        escape = self._connection.escape
        values = tuple(value if type(value) is int else escape(value) for value in parameters)
        return sql.replace("%", "%%").replace("?", "%s") % values

    def _explained(self, error: Exception) -> DatabaseError:
        server, login = ("<server>", "<name> and <password>") if self.is_for_crawl else ("the address", "the login")
        if isinstance(error, OSError | aiomysql.InterfaceError) or error.args[0] in _PASSING_FAULTS:
            cause = error.args[-1] if error.args else "no answer"
            away = DatabaseAwayError(f"Cannot reach {self.name}: {cause}. Check {server}, and that the server runs.")
            away.is_contention = error.args[:1] in ((ER.LOCK_DEADLOCK,), (ER.LOCK_WAIT_TIMEOUT,))
            return away
        remedy = f" Check {login}, and the account's rights." if error.args[0] in _REFUSED_LOGIN else ""
        return DatabaseError(f"Cannot use {self.name}: {error.args[-1]}.{remedy}")


def _endpoint(server: str) -> dict[str, str | int]:
    if server.startswith("/"):
        return {"unix_socket": server}
    host, colon, port = server.rpartition(":")
    if not colon or server.endswith("]"):
        host, port = server, "3306"
    return {"host": host.strip("[]"), "port": int(port)}
