"""MySQL and MariaDB, through aiomysql."""

import asyncio
import re
import ssl
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import aiomysql
from pymysql.constants import CR, ER

from corpusmith.core.urls import signed_hash
from corpusmith.corpus_io.database.base import Database, DatabaseAwayError, DatabaseError, MySQLLogin, Row
from corpusmith.corpus_io.database.mysql_connection import open_connection

_CONNECT_SECONDS, _SILENCE_SECONDS = 10, 1800
# The server needs a moment to notice that a killed crawler is gone.
_LOCK_SECONDS = 3
# The servers' default. Our lock ends with its connection, and a command may think for long between two statements.
_LEAST_IDLE_SECONDS = 28_800
# uvloop raises RuntimeError on a write to a connection that was reset.
_DRIVER_ERRORS = (aiomysql.Error, OSError, RuntimeError)
_CONNECTION_LOST = {
    *(CR.CR_CONNECTION_ERROR, CR.CR_CONN_HOST_ERROR, CR.CR_SERVER_GONE_ERROR, CR.CR_SERVER_LOST),
    *(ER.NET_READ_ERROR, ER.NET_READ_INTERRUPTED, ER.NET_ERROR_ON_WRITE, ER.NET_WRITE_INTERRUPTED),
    *(ER.SERVER_SHUTDOWN, ER.QUERY_INTERRUPTED, ER.ABORTING_CONNECTION, ER.NEW_ABORTING_CONNECTION),
    1927,  # MariaDB: killed
    4031,  # MySQL: idle for too long
}
_NOT_SERVING = {
    *(ER.CON_COUNT_ERROR, ER.TOO_MANY_USER_CONNECTIONS, ER.USER_LIMIT_REACHED, ER.CANT_CREATE_THREAD),
    *(ER.OPTION_PREVENTS_STATEMENT, 1792, 1836),  # read-only, as in a failover
    ER.UNKNOWN_COM_ERROR,  # Galera: not ready
    3032,  # MySQL: offline mode
}
_CONTENTION = {ER.LOCK_DEADLOCK, ER.LOCK_WAIT_TIMEOUT, ER.CHECKREAD}
_REFUSED_LOGIN = {ER.ACCESS_DENIED_ERROR, ER.DBACCESS_DENIED_ERROR, ER.TABLEACCESS_DENIED_ERROR, 1698}


class MySQL(Database):
    """A database on a server. An exclusive connection holds a named lock, which ends with it."""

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
                self._connection = await open_connection(login)
        except _DRIVER_ERRORS as error:
            raise self._explained(error) from error
        [(idle_seconds,)] = await self.run("SELECT @@wait_timeout")
        await self.run(
            "SET SESSION sql_mode = 'TRADITIONAL', sql_notes = 0, time_zone = '+00:00', wait_timeout = ?",
            [max(idle_seconds, _LEAST_IDLE_SECONDS)],
        )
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
            with suppress(*_DRIVER_ERRORS):  # a lost connection cannot say goodbye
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
        except _DRIVER_ERRORS as error:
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
        # The driver gives no number where it finds the connection closed or out of step.
        is_numbered = isinstance(error, aiomysql.Error) and error.args and isinstance(error.args[0], int)
        code = error.args[0] if is_numbered else CR.CR_SERVER_LOST
        cause = str(error.args[-1]).rstrip(".") if error.args else "no answer"
        if isinstance(error, RuntimeError | aiomysql.InterfaceError):
            cause = "the connection was lost"
        if isinstance(error, ssl.SSLError):
            return DatabaseAwayError(f"TLS with {self.name} failed: {cause}. Check the server's TLS, or <tls>.")
        if code in _CONNECTION_LOST:
            return DatabaseAwayError(f"Cannot reach {self.name}: {cause}. Check {server}, and that the server runs.")
        if code in _NOT_SERVING | _CONTENTION:
            away = DatabaseAwayError(f"Cannot use {self.name} just now: {cause}.")
            away.is_contention = code in _CONTENTION
            return away
        remedy = f" Check {login}, and the account's rights." if code in _REFUSED_LOGIN else ""
        if code == ER.ACCESS_DENIED_ERROR and self._login.tls == "off":
            remedy += " A server that requires TLS says the same, and <tls> is off."
        return DatabaseError(f"Cannot use {self.name}: {cause}.{remedy}")
