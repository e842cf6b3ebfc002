"""The tables of one project's wrappers. The caller lets only one refresh or deletion of a wrapper run at a time."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from corpusmith.core.errors import UsageError
from corpusmith.corpus_io.database.base import Database, MySQLLogin
from corpusmith.scraper.tables import rows, structure
from corpusmith.scraper.tables.connection import Connection, lock_catalog, transaction
from corpusmith.scraper.tables.layout import Layout, Value
from corpusmith.scraper.tables.refresh import (
    REFRESH_COLUMNS,
    Content,
    Refresh,
    digest,
    from_row,
    storable,
    timestamp,
    to_row,
)
from corpusmith.scraper.tables.spool import RowSpool

_LONGEST_ERROR = 10_000
_OF_WRAPPER = "wrapper_id = (SELECT id FROM corpusmith_wrappers WHERE digest = ?)"


class Tables:
    """Stores and reads the refreshes of one project's wrappers, with their rows."""

    def __init__(self, connection: Connection, project: str) -> None:
        self._connection = connection
        self._project = project

    async def store(
        self,
        wrapper: str,
        parameters: Mapping[str, str],
        layout: Layout,
        spool: RowSpool,
        started: datetime,
        health: Mapping[str, Any],
    ) -> Refresh:
        """Stores the spool's rows as a new refresh: all of them or, if it is interrupted, none."""
        return await self._add(wrapper, _unnumbered(parameters, started, "", health), layout, spool)

    async def note_failure(
        self, wrapper: str, parameters: Mapping[str, str], started: datetime, error: str, health: Mapping[str, Any]
    ) -> Refresh:
        error = error[:_LONGEST_ERROR] or "The refresh failed."
        return await self._add(wrapper, _unnumbered(parameters, started, error, health), {}, None)

    async def refreshes(self, wrapper: str, most: int = 50, before: int | None = None) -> list[Refresh]:
        """Returns the newest first, optionally only those numbered below `before`."""
        return await self._select(wrapper, {} if before is None else {"number < ?": _bounded(before)}, most)

    async def refresh(self, wrapper: str, number: int) -> Refresh | None:
        return next(iter(await self._select(wrapper, {"number = ?": _bounded(number)}, 1)), None)

    async def last(self, wrapper: str, parameters: Mapping[str, str] | None = None, *, good: bool) -> Refresh | None:
        """Returns the newest refresh: with these parameters if any are given, and a successful one if `good`."""
        conditions: dict[str, Value] = {"is_latest = ?": 1} if good else {}
        if parameters is not None:
            conditions["parameters_digest = ?"] = digest(parameters)
        return next(iter(await self._select(wrapper, conditions, 1)), None)

    async def rows(
        self, wrapper: str, refresh: Refresh, kind: str, start: int = 0, most: int | None = None
    ) -> AsyncIterator[tuple[Value, ...]]:
        """Yields rows with the columns of the refresh's own layout, skipping the first `start`."""
        if not (content := refresh.contents.get(kind)):
            raise UsageError(f"Refresh {refresh.number} of the wrapper {wrapper!r} has no records named {kind!r}.")
        start = max(0, start)
        end = content.rows if most is None else min(content.rows, start + most)
        while start < end:
            async with self._connection.use() as database:
                batch = await rows.read(database, refresh.number, content, start, end)
            start += len(batch)
            for row in batch:
                yield row

    async def wrappers(self) -> list[str]:
        async with self._connection.use() as database:
            found = await database.run("SELECT name, digest FROM corpusmith_wrappers")
        return sorted(name for name, key in found if key == self._digest(name))

    async def keep_last(self, wrapper: str, count: int) -> None:
        """Deletes older refreshes, except the last good one of each set of parameters."""

        async def delete_old(database: Database) -> None:
            history = await database.run(
                f"SELECT number, is_latest FROM corpusmith_refreshes WHERE {_OF_WRAPPER} ORDER BY number DESC",
                [self._digest(wrapper)],
            )
            old = [number for number, is_latest in history[max(0, count) :] if not is_latest]
            if not old or not (wrapper_id := await self._find(database, wrapper)):
                return
            tables = (await structure.tables_of(database, wrapper_id)).values()
            tables_built = [table for table in tables if await database.columns(table)]
            async with transaction(database):
                for table in tables_built:
                    await database.run_for_all(f"DELETE FROM `{table}` WHERE _refresh IN ({{}})", old)
                await lock_catalog(database)
                sql = f"DELETE FROM corpusmith_refreshes WHERE wrapper_id = {wrapper_id:d} AND number IN ({{}})"
                await database.run_for_all(sql, old)

        await self._connection.retrying(delete_old)

    async def delete(self, wrapper: str) -> None:
        async with self._connection.use() as database:
            if wrapper_id := await self._find(database, wrapper):
                async with transaction(database):  # first, so that a kill leaves no refresh without its rows
                    await lock_catalog(database)
                    await database.run("DELETE FROM corpusmith_refreshes WHERE wrapper_id = ?", [wrapper_id])
                await structure.drop(database, wrapper_id)

    async def _add(self, wrapper: str, refresh: Refresh, layout: Layout, spool: RowSpool | None) -> Refresh:
        """Waits for a server that is away. The refresh is added once, even if the answer to its COMMIT is lost."""
        made: Refresh | None = None

        async def add(database: Database) -> Refresh:
            nonlocal made
            wrapper_id = await self._register(database, wrapper)
            contents = await self._fit(database, wrapper_id, wrapper, layout, spool) if spool else {}
            async with transaction(database):
                sql = f"SELECT last_number FROM corpusmith_wrappers WHERE id = ? {database.for_update}"
                if not made or (await database.run(sql, [wrapper_id]))[0][0] < made.number:
                    number = await _next_number(database, wrapper_id)
                    if spool:
                        await rows.write(database, number, contents, spool)
                    made = await _record(database, wrapper_id, refresh._replace(number=number, contents=contents))
            return made

        return await self._connection.retrying(add)

    async def _fit(
        self, database: Database, wrapper_id: int, wrapper: str, layout: Layout, spool: RowSpool
    ) -> dict[str, Content]:
        contents = {
            kind: content._replace(rows=spool.counts[kind], largest_row=spool.largest_row)
            for kind, content in (await structure.fit(database, wrapper_id, self._project, wrapper, layout)).items()
        }
        for kind, index in spool.float_columns:
            await structure.allow_fractions(database, contents[kind], index)
        return contents

    async def _select(self, wrapper: str, conditions: Mapping[str, Value], most: int) -> list[Refresh]:
        where = " AND ".join([_OF_WRAPPER, *conditions])
        async with self._connection.use() as database:
            found = await database.run(
                f"SELECT {REFRESH_COLUMNS} FROM corpusmith_refreshes WHERE {where} ORDER BY number DESC LIMIT ?",
                [self._digest(wrapper), *conditions.values(), _bounded(most)],
            )
        return list(map(from_row, found))

    def _digest(self, wrapper: str) -> str:
        return digest({"project": self._project, "wrapper": storable(wrapper)})

    async def _find(self, database: Database, wrapper: str) -> int | None:
        found = await database.run("SELECT id FROM corpusmith_wrappers WHERE digest = ?", [self._digest(wrapper)])
        return found[0][0] if found else None

    async def _register(self, database: Database, wrapper: str) -> int:
        while not (wrapper_id := await self._find(database, wrapper)):
            row = self._digest(wrapper), storable(self._project), storable(wrapper), 0
            await database.insert("corpusmith_wrappers", "digest, project, name, last_number", [row])
        return wrapper_id


@asynccontextmanager
async def open_tables(place: Path | MySQLLogin, project: str) -> AsyncIterator[Tables]:
    """`place` is an SQLite file, or a database that other projects and a crawl may share."""
    connection = Connection(place)
    try:
        async with connection.use():  # a wrong place is reported before any page is fetched
            pass
        yield Tables(connection, project)
    finally:
        await connection.close()


async def _next_number(database: Database, wrapper_id: int) -> int:
    await database.run("UPDATE corpusmith_wrappers SET last_number = last_number + 1 WHERE id = ?", [wrapper_id])
    [(number,)] = await database.run("SELECT last_number FROM corpusmith_wrappers WHERE id = ?", [wrapper_id])
    return int(number)


def _unnumbered(parameters: Mapping[str, str], started: datetime, error: str, health: Mapping[str, Any]) -> Refresh:
    return Refresh(0, timestamp(started), "", dict(parameters), error, dict(health), {})


async def _record(database: Database, wrapper_id: int, refresh: Refresh) -> Refresh:
    row = to_row(refresh._replace(ended=timestamp(datetime.now(UTC))))
    key = wrapper_id, digest(refresh.parameters)
    await lock_catalog(database)
    if not refresh.error:
        await database.run(
            "UPDATE corpusmith_refreshes SET is_latest = 0 "
            "WHERE wrapper_id = ? AND parameters_digest = ? AND is_latest = 1",
            key,
        )
    columns = f"{REFRESH_COLUMNS}, wrapper_id, parameters_digest, is_latest"
    await database.insert("corpusmith_refreshes", columns, [(*row, *key, int(not refresh.error))])
    return from_row(row)


def _bounded(number: int) -> int:
    """A number from a URL may be one that SQL cannot take."""
    return min(max(0, number), 2**63 - 1)
