"""Items of every syntax have the shape of JSON-LD: `@type`, `@id`, and one value or a list for each property."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

Item = dict[str, Any]

_SCHEMA_ORG = re.compile(r"(?:(?:https?:)?(?://)?(?:www\.)?schema\.org/|schema:)", re.IGNORECASE)
_REFERENCES_DEEP, _REFERENCES_FOLLOWED = 3, 200


def short_name(term: str) -> str:
    """`https://schema.org/Product` is `Product`. The terms of other vocabularies stay whole."""
    return term[prefix.end() :].strip("/") if (prefix := _SCHEMA_ORG.match(term)) else term


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def one_or_list(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def types_of(item: Item) -> set[str]:
    """In lower case."""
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
    """The items of these types at any depth, or with no types the outer ones. References by `@id` are filled in."""
    described = by_identifier(every_item(items))
    for item in (item for item in every_item(items) if not types_of(item).isdisjoint(types)) if types else items:
        yield _Filling(described).of(item, (item.get("@id"),)) if described else item


class _Filling:
    """References may form rings, or multiply at each level."""

    def __init__(self, described: dict[str, Item]) -> None:
        self._described, self._left = described, _REFERENCES_FOLLOWED

    def of(self, value: Any, within: tuple[Any, ...]) -> Any:
        if isinstance(value, list):
            return [self.of(part, within) for part in value]
        if not isinstance(value, dict):
            return value
        name = value.get("@id")
        is_reference = isinstance(name, str) and name in self._described and value.keys() <= {"@id", "@type"}
        if is_reference and name not in within and len(within) <= _REFERENCES_DEEP and self._left:
            self._left -= 1
            value, within = self._described[str(name)], (*within, name)
        return {key: self.of(part, within) for key, part in value.items()}
