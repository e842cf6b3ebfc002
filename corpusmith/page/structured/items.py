"""Items of every syntax have the shape of JSON-LD: `@type`, `@id`, and one value or a list for each property."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from corpusmith.core.outcomes import Outcome, PageError

Item = dict[str, Any]

_SCHEMA_ORG = re.compile(r"(?:(?:https?:)?(?://)?(?:www\.)?schema\.org/|schema:)", re.IGNORECASE)
_REFERENCES_DEEP = 3
_FILLED_CHARACTERS, _MOST_CHARACTERS, _CHARACTERS_A_VALUE = 1_000_000, 15_000_000, 20


def short_name(term: str) -> str:
    """`https://schema.org/Product` is `Product`. The terms of other vocabularies stay whole."""
    return term[prefix.end() :].strip("/") if (prefix := _SCHEMA_ORG.match(term)) else term


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def one_or_list(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def types_of(item: Item) -> set[str]:
    """The short names of an item's types, in lower case."""
    return {short_name(name.strip()).lower() for name in listed(item.get("@type")) if isinstance(name, str)}


def named_types(texts: Iterable[str]) -> frozenset[str]:
    """From lists such as `Product, Offer`."""
    return frozenset(short_name(name).lower() for text in texts for name in re.findall(r"[^\s,;]+", text))


def every_item(items: Sequence[Item]) -> Iterator[Item]:
    """The outer items first, so a page's own product comes before those that it only mentions."""
    level: list[Any] = list(items)
    while level:
        yield from (value for value in level if isinstance(value, dict))
        inner = (value.values() if isinstance(value, dict) else value for value in level)
        level = [value for values in inner for value in values if isinstance(value, dict | list)]


def by_identifier(items: Iterable[Item]) -> dict[str, Item]:
    """The fullest description of each `@id`."""
    described: dict[str, Item] = {}
    for item in items:
        if isinstance(name := item.get("@id"), str) and len(item) > len(described.get(name, "1")):
            described[name] = item
    return described


def select(items: Sequence[Item], types: Collection[str]) -> Iterator[Item]:
    """The items of these types at any depth, or with no types the outer ones. Raises PageError."""
    expander = _ReferenceExpander(by_identifier(every_item(items)))
    for item in (item for item in every_item(items) if not types_of(item).isdisjoint(types)) if types else items:
        yield expander.of(item, (item.get("@id"),))


class _ReferenceExpander:
    """Replaces `@id` references by their items, within limits, as they may form cycles or multiply at each level."""

    def __init__(self, described: dict[str, Item]) -> None:
        self._described, self._characters = described, 0

    def of(self, value: Any, within: tuple[Any, ...]) -> Any:
        self._characters += _CHARACTERS_A_VALUE + (len(value) if isinstance(value, str) else 0)
        if self._characters > _MOST_CHARACTERS:
            raise PageError(Outcome.TOO_LARGE, "as items")
        if isinstance(value, list):
            return [self.of(part, within) for part in value]
        if not isinstance(value, dict):
            return value
        name = value.get("@id")
        is_reference = isinstance(name, str) and name in self._described and value.keys() <= {"@id", "@type"}
        may_grow = len(within) <= _REFERENCES_DEEP and self._characters < _FILLED_CHARACTERS
        if is_reference and name not in within and may_grow:
            value, within = self._described[str(name)], (*within, name)
        self._characters += sum(map(len, value))
        return {key: self.of(part, within) for key, part in value.items()}
