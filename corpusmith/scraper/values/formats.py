"""The types that a field can have, and the columns that each fills."""

from enum import StrEnum
from typing import NamedTuple

from corpusmith.scraper.tables.layout import ColumnKind


class ValueType(StrEnum):
    """The type of a field, which decides the typed columns that are stored beside its text."""

    TEXT = "text"
    INTEGER = "integer"
    NUMBER = "number"
    YES_NO = "yes/no"
    DATE = "date"
    PRICE = "price"
    AREA = "area"
    LENGTH = "length"
    WEIGHT = "weight"
    URL = "url"


class Format(NamedTuple):
    """A field's type, with the conventions needed to parse its values."""

    type: ValueType = ValueType.TEXT
    decimal: str = ""
    """The decimal mark, `,` or `.`, if known. It decides what `1,250` is."""
    order: str = ""
    """`DMY` or `MDY`, if known. It decides what `3/4/2026` is."""
    language: str = ""
    """That of the months' names, if known. `listopad` is October in Croatian, and November in Czech."""


QUANTITIES = (ValueType.PRICE, ValueType.AREA, ValueType.LENGTH, ValueType.WEIGHT)
_PLAIN_KINDS = {
    ValueType.INTEGER: ColumnKind.INTEGER,
    ValueType.NUMBER: ColumnKind.NUMBER,
    ValueType.YES_NO: ColumnKind.BOOLEAN,
    ValueType.DATE: ColumnKind.DATE,
}


def parts_of(type: ValueType) -> dict[str, ColumnKind]:
    if type in QUANTITIES:
        return {"amount": ColumnKind.NUMBER, "unit": ColumnKind.TEXT}
    return {"value": _PLAIN_KINDS[type]} if type in _PLAIN_KINDS else {}
