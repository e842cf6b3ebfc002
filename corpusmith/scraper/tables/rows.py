"""Rows on their way into a table and out of it, in batches of a bounded size."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date
from typing import Any

from corpusmith.core.errors import CorpusmithError
from corpusmith.corpus_io.database.base import Database, Row, chunks
from corpusmith.scraper.tables.layout import Column, ColumnKind, Value
from corpusmith.scraper.tables.refresh import Content
from corpusmith.scraper.tables.spool import RowSpool

MOST_ROW_BYTES = 4_000_000
_WRITE_BYTES, _READ_BYTES, _READ_ROWS = 500_000, 8_000_000, 1000
_MOST_VARIABLES = 32_766  # in one statement of SQLite
_OVERHEAD_BYTES = 32_000  # the statement's own words, with the names of all columns
# SQLite would store anything, where MySQL refuses or rounds it.
_FITS: dict[ColumnKind, Callable[[Any], bool]] = {
    ColumnKind.TEXT: lambda value: type(value) is str,
    ColumnKind.INTEGER: lambda value: type(value) in (int, float) and -(2**63) <= value < 2**63,
    ColumnKind.NUMBER: lambda value: type(value) in (int, float) and math.isfinite(value),
    ColumnKind.BOOLEAN: lambda value: type(value) is bool,
    ColumnKind.DATE: lambda value: date.fromisoformat(value).isoformat() == value,
    ColumnKind.LIST: lambda value: type(value) is list,
}
_PLAIN: dict[ColumnKind, Callable[[Any], Value]] = {
    ColumnKind.TEXT: str,
    ColumnKind.INTEGER: lambda value: int(value) if value == int(value) else float(value),
    ColumnKind.NUMBER: float,
    ColumnKind.BOOLEAN: bool,
    ColumnKind.DATE: str,
    ColumnKind.LIST: json.loads,
}


async def write(database: Database, number: int, contents: Mapping[str, Content], spool: RowSpool) -> None:
    # Escaping can double a text.
    room = min(MOST_ROW_BYTES, (await database.statement_bytes() - _OVERHEAD_BYTES) // 2)
    batches: defaultdict[str, list[Row]] = defaultdict(list)
    counts: Counter[str] = Counter()
    held = 0

    async def flush() -> None:
        while batches:
            kind, rows = batches.popitem()
            for chunk in chunks(rows, _MOST_VARIABLES // len(rows[0])):
                await database.insert(f"`{contents[kind].table}`", f"_refresh, {_listed(contents[kind])}", chunk)

    for kind, values, size in spool.read():
        counts[kind] += 1
        if size > room:
            remedy = "Narrow its fields" if size > MOST_ROW_BYTES else "Raise the server's max_allowed_packet"
            raise CorpusmithError(
                f"Row {counts[kind]} of {kind!r} has {size:,} bytes, and {room:,} is the most. {remedy}."
            )
        if held + size > min(room, _WRITE_BYTES):
            await flush()
            held = 0
        checked = (_checked(value, column) for value, column in zip(values, contents[kind].columns, strict=True))
        batches[kind].append((number, counts[kind], *checked))
        held += size + 20  # with its two numbers
    await flush()


async def read(database: Database, number: int, content: Content, start: int, end: int) -> list[tuple[Value, ...]]:
    """The first batch of the rows from `start` to before `end`, counted from 0."""
    end = min(end, start + _READ_ROWS, start + _READ_BYTES // max(1, content.largest_row))
    rows = await database.run(
        f"SELECT {_listed(content)} FROM `{content.table}` WHERE _refresh = ? AND _row > ? AND _row <= ? ORDER BY _row",
        [number, start, end],
    )
    if len(rows) < end - start:
        raise CorpusmithError(f"Rows of refresh {number} have been deleted from {content.table} in {database.name}.")
    casts = [_PLAIN[column.kind] for column in content.columns]
    return [
        tuple(None if value is None else cast(value) for cast, value in zip(casts, row[1:], strict=True))
        for row in rows
    ]


def _listed(content: Content) -> str:
    return ", ".join(f"`{name}`" for name in ("_row", *content.column_names))


def _checked(value: Value, column: Column) -> Value:
    with suppress(TypeError, ValueError, OverflowError):
        if value is None:
            return None
        if _FITS[column.kind](value):
            return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else _PLAIN[column.kind](value)
    raise CorpusmithError(f"The {column.kind} column {column.name!r} cannot hold {value!r:.60}.")
