"""Keeps a paged list from giving a record twice, and from looping."""

from collections.abc import Iterator, Mapping
from itertools import chain
from operator import eq
from typing import NamedTuple

import xxhash

from corpusmith.scraper.locating.finder import DomScope
from corpusmith.scraper.locating.page import Element, HtmlPage
from corpusmith.scraper.locating.targets import link_of
from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.running import pager
from corpusmith.scraper.running.scopes import Records, ScopeRef, matches_of


class _RecordHash(NamedTuple):
    digest: int
    links: int
    """A hash of the record's links alone; 0 if it has none."""


class Paging:
    """The state of one `<pages>` rule: finds the "next" control, and tells new records from those already read."""

    def __init__(self, rule: rules.Pages, values: Mapping[str, str]) -> None:
        self.lists = {id(record): Records(record, ScopeRef(), values) for record in _records_in(rule)}
        self._rule, self._values = rule, values
        self._last: dict[int, list[_RecordHash]] = {}
        self._seen: set[tuple[int, int]] = set()
        self._hashed: tuple[HtmlPage, dict[int, list[_RecordHash]]] | None = None

    def new_records(self, key: int, page: HtmlPage) -> list[int]:
        """Returns the indexes of unread records. Equal records without links may be distinct, so each counts."""
        hashes, last = self._hashes_on(page)[key], self._last.get(key, [])
        if (key, hash(tuple(hashes))) in self._seen:
            return []
        # After "load more", a list begins with what it held before, but for a "2 minutes ago" here and there.
        has_grown = len(hashes) > len(last) and 2 * sum(map(eq, hashes, last)) > len(last)
        kept = {index for index, old in enumerate(last) if has_grown and old.links == hashes[index].links}
        return [index for index, one in enumerate(hashes) if index not in kept and (key, one.digest) not in self._seen]

    def has_news(self, page: HtmlPage) -> bool:
        if self.lists:
            return any(self.new_records(key, page) for key in self.lists)
        return (0, _hash_of(DomScope(page.root)).digest) not in self._seen

    def digest(self, page: HtmlPage) -> int:
        return hash(tuple(chain.from_iterable(self._hashes_on(page).values())) or _hash_of(DomScope(page.root)))

    def is_empty(self, page: HtmlPage) -> bool:
        return bool(self.lists) and not any(records.on(page) for records in self.lists.values())

    def note_read(self, page: HtmlPage) -> None:
        self._last = self._hashes_on(page)
        for key, hashes in self._last.items():
            self._seen.update([(key, hash(tuple(hashes)))], ((key, one.digest) for one in hashes if one.links))
        if not self.lists:
            self._seen.add((0, _hash_of(DomScope(page.root)).digest))

    def next_control(self, page: HtmlPage) -> Element | None:
        for given in self._rule.all_of(rules.Next):
            return next(filter(pager.is_usable, matches_of(given, DomScope(page.root), self._values)), None)
        return pager.next_control(page, {scope.root for records in self.lists.values() for scope in records.on(page)})

    def _hashes_on(self, page: HtmlPage) -> dict[int, list[_RecordHash]]:
        if self._hashed is None or self._hashed[0] is not page:
            self._hashed = page, {key: list(map(_hash_of, records.on(page))) for key, records in self.lists.items()}
        return self._hashed[1]


def _records_in(rule: rules.Rule) -> Iterator[rules.RecordRule]:
    for child in rule.children:
        if isinstance(child, rules.RecordRule):
            yield child
        elif isinstance(child, rules.If | rules.Else):
            yield from _records_in(child)


def _hash_of(scope: DomScope) -> _RecordHash:
    """Hashes a record's text and first links. Records with no text differ by their images."""
    text = "\n".join(part.text for part in (scope.root, *scope.later_siblings))
    links = list(filter(None, map(link_of, scope.select("a[href]", 5)))) if scope.root.parent else []
    parts = [text or " ".join(image.get("src") for image in scope.select("img")), *links]
    return _RecordHash(xxhash.xxh3_64_intdigest(" ".join(parts).encode()), hash(tuple(links)) if links else 0)
