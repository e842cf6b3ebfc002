"""What a wrapper gives: its kinds of record, and their rows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from corpusmith.scraper.rules.elements import PAGE, Field, RecordRule, Rule, Wrapper
from corpusmith.scraper.values import parse, parts_of

Value = str | list[str]


class RecordKind:
    """The fields of one kind of record, including those inherited from the record around it."""

    def __init__(self, outer: "RecordKind | None" = None) -> None:
        self.fields: dict[str, Field] = dict(outer.fields) if outer else {}
        self.inherited = set(self.fields)

    @property
    def own_fields(self) -> list[str]:
        return [name for name in self.fields if name not in self.inherited]


def kinds_of(wrapper: Wrapper) -> dict[str, RecordKind]:
    """Returns a wrapper's kinds of record by name. Fields of one name, as in an `if` and `else`, are one column."""
    kinds = {PAGE: RecordKind()}

    def gather(rule: Rule, name: str) -> None:
        for child in rule.children:
            if isinstance(child, Field):
                kinds[name].fields.setdefault(child.name, child)
            elif isinstance(child, RecordRule):
                kinds.setdefault(child.name, RecordKind(None if name == PAGE else kinds[name]))
            gather(child, child.name if isinstance(child, RecordRule) else name)

    gather(wrapper, PAGE)
    return {name: kind for name, kind in kinds.items() if kind.own_fields}


class Row(NamedTuple):
    """One record as read: its kind, its page, and the text of each field."""

    kind: str
    source: str
    """The URL of the page that it began on."""
    values: dict[str, Value]
    """Every field of its kind; an absent one is empty."""

    @classmethod
    def of(cls, name: str, source: str, kind: RecordKind, found: Mapping[str, Value]) -> "Row":
        values = {key: found.get(key) or ([] if one.is_list else "") for key, one in kind.fields.items()}
        return cls(name, source, values)

    def texts_of(self, name: str) -> list[str]:
        if not (value := self.values.get(name)):
            return []
        return value if isinstance(value, list) else [value]

    def as_json(self, kind: RecordKind) -> dict[str, Any]:
        typed = {
            name: [parse(text, field.format) for text in value]
            if isinstance(value, list)
            else parse(value, field.format)
            for name, value in self.values.items()
            if parts_of((field := kind.fields[name]).type)
        }
        return {"source": self.source, "record": self.kind, "fields": self.values, "typed": typed}
