"""Fits a wrapper's tables to its layout. Columns are only ever added or widened, so older refreshes stay whole.

Names are entered in the catalog first, and the tables then made to match it. So the next refresh finishes what a
killed one began, though MySQL cannot roll back a change of structure.
"""

import re
import unicodedata
from collections.abc import Iterator, Set
from contextlib import suppress
from itertools import count

from corpusmith.core.errors import CorpusmithError
from corpusmith.corpus_io.database.base import Database, DatabaseError
from corpusmith.corpus_io.database.sqlite import SQLite
from corpusmith.scraper.tables.connection import lock_catalog, transaction
from corpusmith.scraper.tables.layout import Column, ColumnKind, Layout
from corpusmith.scraper.tables.refresh import Content

# An InnoDB row has about 8,100 bytes, and a text may take 41 of them.
MOST_COLUMNS = 190
_SQL_TYPES = {
    ColumnKind.TEXT: "LONGTEXT",
    ColumnKind.INTEGER: "BIGINT",
    ColumnKind.NUMBER: "DOUBLE",
    ColumnKind.BOOLEAN: "BOOLEAN",
    ColumnKind.DATE: "DATE",
    ColumnKind.LIST: "LONGTEXT",
}
_WITHOUT_DECOMPOSITION = str.maketrans({"ł": "l", "đ": "d", "ø": "o", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})
_INNODB_COLUMNS = {"db_row_id", "db_trx_id", "db_roll_ptr", "fts_doc_id"}


async def fit(database: Database, wrapper_id: int, project: str, wrapper: str, layout: Layout) -> dict[str, Content]:
    contents, all_columns = {}, {}
    async with transaction(database):
        await lock_catalog(database)
        tables = await tables_of(database, wrapper_id)
        for kind, columns in layout.items():
            table = tables.get(kind) or await _register_table(database, wrapper_id, project, wrapper, kind)
            names, all_columns[table] = await _register_columns(database, table, list(columns))
            if (count := len(all_columns[table])) > MOST_COLUMNS:
                remedy = "Use fewer fields." if len(columns) > MOST_COLUMNS else "Give the record a new name."
                raise CorpusmithError(
                    f"The table of {kind!r} in the wrapper {wrapper!r} would have {count} columns, counting those "
                    f"of earlier refreshes, and {MOST_COLUMNS} is the most. {remedy}"
                )
            contents[kind] = Content(table, list(columns), names)
    for table, named in all_columns.items():
        await _build_table(database, table, named)
        await _build_view(database, wrapper_id, table, named)
    return contents


async def allow_fractions(database: Database, content: Content, index: int) -> None:
    """Widens an integer column where MySQL would round. Unlike DOUBLE, DECIMAL keeps the integers in it exact."""
    if content.columns[index].kind is not ColumnKind.INTEGER or isinstance(database, SQLite):
        return
    column = content.column_names[index]
    if await database.run(f"SHOW COLUMNS FROM `{content.table}` WHERE Field = ? AND Type LIKE ?", [column, "bigint%"]):
        await database.run(f"ALTER TABLE `{content.table}` MODIFY `{column}` DECIMAL(34, 15)")


async def tables_of(database: Database, wrapper_id: int) -> dict[str, str]:
    """Returns table names by kind of record. After a kill, one may be in the catalog and not yet exist."""
    return dict(await database.run("SELECT kind, table_name FROM corpusmith_tables WHERE wrapper_id = ?", [wrapper_id]))


async def drop(database: Database, wrapper_id: int) -> None:
    tables = (await tables_of(database, wrapper_id)).values()
    for table in tables:
        await database.run(f"DROP VIEW IF EXISTS `{_view_name(table)}`")
        await database.run(f"DROP TABLE IF EXISTS `{table}`")
    async with transaction(database):
        await lock_catalog(database)
        await database.run_for_all("DELETE FROM corpusmith_columns WHERE table_name IN ({})", tables)
        await database.run("DELETE FROM corpusmith_tables WHERE wrapper_id = ?", [wrapper_id])
        await database.run("DELETE FROM corpusmith_wrappers WHERE id = ?", [wrapper_id])


async def _register_table(database: Database, wrapper_id: int, project: str, wrapper: str, kind: str) -> str:
    entered = {table for (table,) in await database.run("SELECT table_name FROM corpusmith_tables")}
    taken = entered | set(map(_view_name, entered))
    for table in _table_names(project, wrapper, kind):
        needed = table, _view_name(table)
        # The database may also hold tables of the user's own.
        if taken.isdisjoint(needed) and not any([await database.columns(name) for name in needed]):
            break
    await database.insert("corpusmith_tables", "table_name, wrapper_id, kind", [(table, wrapper_id, kind)])
    return table


async def _register_columns(
    database: Database, table: str, columns: list[Column]
) -> tuple[list[str], dict[str, Column]]:
    """The SQL names of these columns, and all the columns that the table has ever had."""
    sql = "SELECT column_name, name, kind FROM corpusmith_columns WHERE table_name = ? ORDER BY place"
    known = {key: Column(name, ColumnKind(kind)) for key, name, kind in await database.run(sql, [table])}
    names: list[str] = []
    added = []
    for column in columns:
        name = next((name for name, other in known.items() if other == column and name not in names), None)
        if not name:
            is_retyped = any(other.name == column.name and other.kind != column.kind for other in known.values())
            name = _column_name(column, known.keys(), is_retyped=is_retyped)
            known[name] = column
            added.append((table, len(known), name, column.name, column.kind.value))
        names.append(name)
    await database.insert("corpusmith_columns", "table_name, place, column_name, name, kind", added)
    return names, known


async def _build_table(database: Database, table: str, columns: dict[str, Column]) -> None:
    present = await database.columns(table)
    missing = [f"`{name}` {_SQL_TYPES[column.kind]}" for name, column in columns.items() if name not in present]
    if present:
        statements = [f"ALTER TABLE `{table}` ADD COLUMN {definition}" for definition in missing]
    else:
        parts = "_refresh BIGINT NOT NULL", "_row BIGINT NOT NULL", *missing, "PRIMARY KEY (_refresh, _row)"
        statements = database.translate_schema(
            f"CREATE TABLE IF NOT EXISTS `{table}` ({', '.join(parts)})"
            " ENGINE=InnoDB ROW_FORMAT=DYNAMIC DEFAULT CHARSET=utf8mb4"
        )
    for statement in statements:
        await database.run(statement)


async def _build_view(database: Database, wrapper_id: int, table: str, columns: dict[str, Column]) -> None:
    """MySQL fixes a view's columns when it is made."""
    view = _view_name(table)
    if not await database.columns(view) >= {"_row", *columns}:
        with suppress(DatabaseError):  # the account may not have the right, and nothing here reads the view
            await database.run(f"DROP VIEW IF EXISTS `{view}`")
            await database.run(
                f"CREATE VIEW `{view}` AS SELECT t.*, r.parameters AS _parameters FROM corpusmith_refreshes r "
                f"JOIN `{table}` t ON t._refresh = r.number WHERE r.wrapper_id = {wrapper_id:d} AND r.is_latest = 1"
            )


def _table_names(project: str, wrapper: str, kind: str) -> Iterator[str]:
    """Yields candidates, the best first. Each leaves room for its view's suffix in MySQL's 64 characters."""
    name = f"{_plain(project, 'project', 14)}_{_plain(wrapper, 'wrapper', 20)}_{_plain(kind, 'records', 14)}"
    return _numbered(f"t_{name}" if re.match(r"\d|sqlite_", name) else name)


def _view_name(table: str) -> str:
    return f"{table}_latest"


def _column_name(column: Column, taken: Set[str], *, is_retyped: bool) -> str:
    """Returns a free SQL name. It never starts with `_`, which is kept for the bookkeeping columns."""
    name = _plain(column.name, "field", 48) + (f"_{column.kind}" if is_retyped else "")
    names = _numbered(f"c_{name}" if name[0].isdigit() else name)
    return next(name for name in names if name not in taken and name not in _INNODB_COLUMNS)


def _plain(name: str, fallback: str, length: int) -> str:
    """Makes any text part of an SQL identifier, with only `a-z`, `0-9` and `_`."""
    letters = unicodedata.normalize("NFKD", name).casefold().translate(_WITHOUT_DECOMPOSITION)
    words = re.findall("[a-z0-9]+", "".join(letter for letter in letters if not unicodedata.combining(letter)))
    return "_".join(words)[:length].rstrip("_") or fallback


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}_{number}" for number in count(2))
