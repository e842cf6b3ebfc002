"""Keeps a paged list from giving a record twice, and from going round for ever."""

from collections.abc import Mapping

import xxhash

from corpusmith.scraper.locating.finder import Scope
from corpusmith.scraper.locating.page import Element, Page
from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.running import pager
from corpusmith.scraper.running.places import Place, Records, matches_of


class Paging:
    def __init__(self, rule: rules.Pages, values: Mapping[str, str]) -> None:
        self.lists = {id(record): Records(record, Place(), values) for record in rule.all_of(rules.Record)}
        self._rule, self._values = rule, values
        self._last: dict[int, list[int]] = {}
        self._seen: set[tuple[int, ...]] = set()

    def first_new(self, key: int, page: Page) -> int:
        """After "load more", a list begins with what it held before. A list seen earlier has nothing new."""
        prints, last = self._prints(key, page), self._last.get(key, [])
        if (key, hash(tuple(prints))) in self._seen:
            return len(prints)
        return len(last) if prints[: len(last)] == last else 0

    def has_news(self, page: Page) -> bool:
        if self.lists:
            return any(self.first_new(key, page) < len(records.on(page)) for key, records in self.lists.items())
        return (_print_of(Scope(page.root)),) not in self._seen

    def note_read(self, page: Page) -> None:
        self._last = {key: self._prints(key, page) for key in self.lists}
        self._seen.update((key, hash(tuple(prints))) for key, prints in self._last.items())
        if not self.lists:
            self._seen.add((_print_of(Scope(page.root)),))

    def next_control(self, page: Page) -> Element | None:
        for given in self._rule.all_of(rules.Next):
            return next(filter(pager.is_usable, matches_of(given, Scope(page.root), self._values)), None)
        return pager.next_control(page, {scope.root for records in self.lists.values() for scope in records.on(page)})

    def _prints(self, key: int, page: Page) -> list[int]:
        return list(map(_print_of, self.lists[key].on(page)))


def _print_of(scope: Scope) -> int:
    """Records with no text differ by their pictures."""
    text = "\n".join(part.text for part in (scope.root, *scope.later_siblings))
    return xxhash.xxh3_64_intdigest((text or " ".join(image.get("src") for image in scope.select("img"))).encode())
