"""Copies tables from one database to another of either kind, a few rows at a time."""

import re
from collections.abc import AsyncIterator, Callable, Sequence

from corpusmith.corpus_io.database.base import Database, Row, chunks, columns_of, schema

_ROWS_AT_ONCE, _ROWS_WITH_FILES_AT_ONCE = 9000, 100
# A character can take four bytes in a statement, and a row's numbers some more.
_BYTES_A_CHARACTER, _BYTES_A_ROW = 4, 300


async def replace_rows(source: Database, target: Database, table: str, on_rows: Callable[[int], None]) -> None:
    """Inside a transaction on each side. What an older source lacks stays empty, or gets its default."""
    await target.run(f"DELETE FROM {table}")
    create_table, present = schema()[table], await source.columns(table)
    if not (columns := [column for column in columns_of(create_table) if column in present]):
        return
    limit = await target.statement_bytes()
    async for rows in _pages(source, table, columns, create_table):
        for some in chunks(rows):
            await _insert(target, table, ", ".join(columns), some, limit)
        on_rows(len(rows))


async def _pages(source: Database, table: str, columns: list[str], create_table: str) -> AsyncIterator[Sequence[Row]]:
    key = _key_of(create_table)
    count = _ROWS_WITH_FILES_AT_ONCE if "MEDIUMBLOB" in create_table else _ROWS_AT_ONCE
    select, order = f"SELECT {', '.join(columns)} FROM {table}", f"ORDER BY {', '.join(key)} LIMIT {count}"
    # Spelled out, as MariaDB uses no index to compare pairs.
    later = f"{key[0]} >= ? AND ({key[0]} > ? OR {key[-1]} > ?)"
    rows = await source.run(f"{select} {order}")
    while rows:
        yield rows
        first, last = (rows[-1][columns.index(column)] for column in (key[0], key[-1]))
        rows = await source.run(f"{select} WHERE {later} {order}", [first, first, last])


def _key_of(create_table: str) -> list[str]:
    """One column, or two."""
    if pair := re.search(r"PRIMARY KEY \((\w+), (\w+)\)", create_table):
        return list(pair.groups())
    return [column for column, definition in columns_of(create_table).items() if "PRIMARY KEY" in definition]


async def _insert(target: Database, table: str, columns: str, rows: Sequence[Row], limit: int) -> None:
    characters = sum([len(value) for row in rows for value in row if type(value) in (str, bytes)])
    if len(rows) > 1 and _BYTES_A_CHARACTER * characters + _BYTES_A_ROW * len(rows) > limit:
        for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
            await _insert(target, table, columns, half, limit)
    else:
        await target.insert(table, columns, rows)
