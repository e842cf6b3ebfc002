"""A refresh's rows as CSV or JSONL."""

import json
from collections.abc import AsyncIterator

from corpusmith.core.errors import NotFoundError, UsageError
from corpusmith.scraper.projects.folder import StoredWrapper
from corpusmith.scraper.rules.elements import PAGE
from corpusmith.scraper.tables import Refresh, Value
from corpusmith.tools.spreadsheet import csv_line


def chosen_kind(made: Refresh, kind: str | None) -> str:
    """Returns the named kind of record. The name is optional if there is only one beside the page's fields."""
    kinds = list(made.layout)
    if kind is None:
        if len(usual := [name for name in kinds if name != PAGE] or kinds) > 1:
            raise UsageError(f"Name one of its kinds of record: {', '.join(kinds)}.")
        return usual[0]
    if kind not in kinds:
        raise NotFoundError(f'Refresh {made.number} has no record "{kind[:100]}". It has {", ".join(kinds)}.')
    return kind


async def rows_of(
    stored: StoredWrapper, made: Refresh, kind: str, start: int = 0, most: int | None = None
) -> AsyncIterator[dict[str, Value]]:
    names = [column.name for column in made.layout[kind]]
    async with stored.project.tables() as tables:
        async for row in tables.rows(stored.name, made, kind, start, most):
            yield dict(zip(names, row, strict=True))


async def lines_of(
    rows: AsyncIterator[dict[str, Value]], made: Refresh, kind: str, form: str, *, for_file: bool
) -> AsyncIterator[str]:
    """Yields lines with their ends. A CSV file gets a byte order mark, or Excel would not read it as UTF-8."""
    if form == "csv":
        yield ("\ufeff" if for_file else "") + csv_line([column.name for column in made.layout[kind]]) + "\r\n"
    async for row in rows:
        if form == "csv":
            yield csv_line(map(_cell, row.values())) + "\r\n"
        else:
            yield json.dumps(row, ensure_ascii=False) + "\n"


def _cell(value: Value) -> object:
    if isinstance(value, list):
        return "\n".join(value)
    if isinstance(value, bool):
        return str(value).lower()
    return int(value) if isinstance(value, float) and value.is_integer() else value
