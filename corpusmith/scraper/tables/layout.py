"""The columns of each kind of record, under the names that the user gave them."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple


class ColumnKind(StrEnum):
    """The type of a column's values, which each database maps to an SQL type."""

    TEXT = "text"
    INTEGER = "integer"
    """Exact to 64 bits. It also takes a fraction, as a column is typed by its first values."""
    NUMBER = "number"
    BOOLEAN = "boolean"
    DATE = "date"
    LIST = "list"
    """Of texts. SQL sees a JSON array."""


class Column(NamedTuple):
    """A column's name as the user gave it, and its type."""

    name: str
    kind: ColumnKind


Layout = Mapping[str, Sequence[Column]]
"""By kind of record."""
Value = str | int | float | bool | list[str] | None
"""A date is a string such as `2026-04-03`."""
