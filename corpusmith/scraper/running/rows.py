"""What a wrapper gives."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from corpusmith.scraper.rules.outline import Kind
from corpusmith.scraper.values import parse, parts_of

Value = str | list[str]


class Row(NamedTuple):
    kind: str
    source: str
    """The URL of the page that it began on."""
    values: dict[str, Value]
    """Every field of its kind; an absent one is empty."""

    @classmethod
    def of(cls, name: str, source: str, kind: Kind, found: Mapping[str, Value]) -> "Row":
        return cls(
            name, source, {key: found.get(key) or ([] if one.is_list else "") for key, one in kind.fields.items()}
        )

    def texts_of(self, name: str) -> list[str]:
        value = self.values.get(name, "")
        return value if isinstance(value, list) else [value] * bool(value)

    def as_json(self, kind: Kind) -> dict[str, Any]:
        typed = {
            name: [parse(text, field.format) for text in value]
            if isinstance(value, list)
            else parse(value, field.format)
            for name, value in self.values.items()
            if parts_of((field := kind.fields[name]).type)
        }
        return {"source": self.source, "record": self.kind, "fields": self.values, "typed": typed}
