"""Keeps a paged list from giving a record twice, and from going round for ever."""

from collections.abc import Iterator, Mapping
from itertools import chain
from operator import eq
from typing import NamedTuple

import xxhash

from corpusmith.scraper.locating.finder import Scope
from corpusmith.scraper.locating.page import Element, Page
from corpusmith.scraper.locating.targets import link_of
from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.running import pager
from corpusmith.scraper.running.places import Place, Records, matches_of


class _Print(NamedTuple):
    digest: int
    links: int
    """A digest of its links alone, or 0."""


class Paging:
    def __init__(self, rule: rules.Pages, values: Mapping[str, str]) -> None:
        self.lists = {id(record): Records(record, Place(), values) for record in _records_in(rule)}
        self._rule, self._values = rule, values
        self._last: dict[int, list[_Print]] = {}
        self._seen: set[tuple[int, int]] = set()
        self._printed: tuple[Page, dict[int, list[_Print]]] | None = None

    def new_records(self, key: int, page: Page) -> list[int]:
        """Their indexes. Two records without a link may rightly be equal, so only a whole run of those is old."""
        prints, last = self._prints_on(page)[key], self._last.get(key, [])
        if (key, hash(tuple(prints))) in self._seen:
            return []
        # After "load more", a list begins with what it held before, but for a "2 minutes ago" here and there.
        has_grown = len(prints) > len(last) and 2 * sum(map(eq, prints, last)) > len(last)
        kept = {index for index, old in enumerate(last) if has_grown and old.links == prints[index].links}
        return [index for index, one in enumerate(prints) if index not in kept and (key, one.digest) not in self._seen]

    def has_news(self, page: Page) -> bool:
        if self.lists:
            return any(self.new_records(key, page) for key in self.lists)
        return (0, _print_of(Scope(page.root)).digest) not in self._seen

    def digest(self, page: Page) -> int:
        return hash(tuple(chain.from_iterable(self._prints_on(page).values())) or _print_of(Scope(page.root)))

    def is_empty(self, page: Page) -> bool:
        return bool(self.lists) and not any(records.on(page) for records in self.lists.values())

    def note_read(self, page: Page) -> None:
        self._last = self._prints_on(page)
        for key, prints in self._last.items():
            self._seen.update([(key, hash(tuple(prints)))], ((key, one.digest) for one in prints if one.links))
        if not self.lists:
            self._seen.add((0, _print_of(Scope(page.root)).digest))

    def next_control(self, page: Page) -> Element | None:
        for given in self._rule.all_of(rules.Next):
            return next(filter(pager.is_usable, matches_of(given, Scope(page.root), self._values)), None)
        return pager.next_control(page, {scope.root for records in self.lists.values() for scope in records.on(page)})

    def _prints_on(self, page: Page) -> dict[int, list[_Print]]:
        if self._printed is None or self._printed[0] is not page:
            self._printed = page, {key: list(map(_print_of, records.on(page))) for key, records in self.lists.items()}
        return self._printed[1]


def _records_in(rule: rules.Rule) -> Iterator[rules.Record]:
    for child in rule.children:
        if isinstance(child, rules.Record):
            yield child
        elif isinstance(child, rules.If | rules.Else):
            yield from _records_in(child)


def _print_of(scope: Scope) -> _Print:
    """Records with no text differ by their pictures."""
    text = "\n".join(part.text for part in (scope.root, *scope.later_siblings))
    links = list(filter(None, map(link_of, scope.select("a[href]", 5)))) if scope.root.parent else []
    parts = [text or " ".join(image.get("src") for image in scope.select("img")), *links]
    return _Print(xxhash.xxh3_64_intdigest(" ".join(parts).encode()), hash(tuple(links)) * bool(links))
