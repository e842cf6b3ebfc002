"""One run of a wrapper, and its row in the catalog."""

import hashlib
import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from corpusmith.corpus_io.database.base import Row
from corpusmith.scraper.tables.layout import Column, ColumnKind

REFRESH_COLUMNS = "number, started, ended, parameters, error, health, contents"


class Content(NamedTuple):
    """Where a refresh keeps one kind of record."""

    table: str
    columns: list[Column]
    column_names: list[str]
    rows: int = 0
    largest_row: int = 0


class Refresh(NamedTuple):
    """One stored run of a wrapper: its number, times, parameters and health, and its tables or its error."""

    number: int
    started: str
    ended: str
    parameters: dict[str, str]
    error: str
    """Empty if it was good."""
    health: dict[str, Any]
    contents: dict[str, Content]
    """By kind of record. Empty if it failed."""

    @property
    def counts(self) -> dict[str, int]:
        return {kind: content.rows for kind, content in self.contents.items()}

    @property
    def layout(self) -> dict[str, list[Column]]:
        return {kind: content.columns for kind, content in self.contents.items()}


def to_row(refresh: Refresh) -> Row:
    contents = {kind: content._asdict() for kind, content in refresh.contents.items()}
    fields = (*refresh[:-1], contents)
    return [
        field if isinstance(field, int) else storable(field if isinstance(field, str) else _json(field))
        for field in fields
    ]


def from_row(row: Row) -> Refresh:
    number, started, ended, parameters, error, health, stored = row
    contents = {
        kind: Content(**fields | {"columns": [Column(name, ColumnKind(of)) for name, of in fields["columns"]]})
        for kind, fields in json.loads(stored).items()
    }
    return Refresh(number, started, ended, json.loads(parameters), error, json.loads(health), contents)


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def digest(names: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps(sorted(names.items())).encode()).hexdigest()


def storable(text: str) -> str:
    """Replaces the surrogates that stand for undecodable bytes in a command's arguments."""
    return text.encode(errors="replace").decode()


def _json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False)
