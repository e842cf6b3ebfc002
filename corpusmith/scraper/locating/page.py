"""A page as wrappers see it. Elements are wrapped and studied lazily, as a wrapper looks at few of them.

An element's *marks* are the attributes that identify it: its id, its classes, `itemprop` and the like.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import regex
from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpusmith.core.urls import resolve
from corpusmith.fetch.rendering.annotations import BOX, NUMBER
from corpusmith.page.download import MAX_PAGE_BYTES, Download
from corpusmith.page.links import base_of
from corpusmith.page.node_text import UNSEEN_TAGS, is_hidden, lines_of, text_of
from corpusmith.page.tree import decode, parse_html

_NAMING_ATTRIBUTE = re.compile(
    r"itemprop|property|role|rel|name|headers|data-(test|qa|cy|auto|hook|component|field|label|th$|role|module)[\w-]*"
)
_MARKS_OF_A_KIND, _LONGEST_MARK = 8, 60
CELLS = ("td", "th")
_WIDEST, _LONGEST_REPEATED, _MOST_ADDED = 50, 1000, 200_000


class HtmlPage:
    """An HTML page parsed for wrappers, which makes its `Element`s on demand. Creating it may raise PageError."""

    def __init__(self, url: str, source: str | bytes, charset: str = "utf-8") -> None:
        self.url, self.charset = url, charset
        self._tree = parse_html(source)
        _expand_spans(self._tree)
        self._elements: dict[int, Element] = {}
        self._has: dict[str, bool] = {}
        assert self._tree.root
        self.root = self._elements[self._tree.root.mem_id] = Element(self, self._tree.root, None)

    @classmethod
    def of(cls, download: Download) -> "HtmlPage":
        """Decodes and parses a download. Raises PageError."""
        charset, _, source = decode(download, download.content(MAX_PAGE_BYTES))
        return cls(download.url, source, charset)

    @cached_property
    def base(self) -> str:
        return base_of(self._tree, self.url)

    @cached_property
    def labels(self) -> list["Element"]:
        return self.root.select("label[for]")

    def has(self, css: str) -> bool:
        if css not in self._has:
            self._has[css] = self.root.node.css_first(css) is not None
        return self._has[css]

    def numbered(self, number: int) -> "Element | None":
        """Returns the element that a browser's snapshot gave this number."""
        node = self.root.node.css_first(f'[{NUMBER}="{number}"]')
        return self.element(node) if node else None

    def absolute(self, reference: str) -> str:
        return resolve(reference.strip(), self.base) or ""

    def element(self, node: LexborNode) -> "Element":
        unknown = []
        while (element := self._elements.get(node.mem_id)) is None:
            unknown.append(node)
            node = node.parent or self.root.node
        for node in reversed(unknown):
            element = self._elements[node.mem_id] = Element(self, node, element)
        return element


class Element:
    """A node of a page with its text, marks and position. There is one for each node, so they compare by identity."""

    def __init__(self, page: HtmlPage, node: LexborNode, parent: "Element | None") -> None:
        self.page, self.node, self.parent = page, node, parent
        self.tag = tag = node.tag or ""
        self.attributes = attributes = node.attributes
        self.depth: int = parent.depth + 1 if parent else 0
        self.is_unseen: bool = tag in UNSEEN_TAGS or bool(parent and parent.is_unseen)
        # The classes of <body> describe the page, and not a place in it.
        self.marks = _marks_of(attributes) if attributes and self.depth > 1 else ()

    def __repr__(self) -> str:
        return f"<{self.tag}{''.join(self.marks)}>"

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute) or ""

    def select(self, css: str, most: int | None = None) -> list["Element"]:
        """Returns the matches among its descendants and itself."""
        return list(map(self.page.element, self.node.css(css)[:most]))

    @cached_property
    def children(self) -> list["Element"]:
        return [
            self.page.element(node) for node in self.node.iter() if node.is_element_node and node.tag not in UNSEEN_TAGS
        ]

    @property
    def siblings(self) -> list["Element"]:
        """Includes the element itself."""
        return self.parent.children if self.parent else [self]

    def upwards(self, until: "Element | None" = None) -> Iterator["Element"]:
        """Yields itself and its ancestors, stopping before `until` or the parent of `until`."""
        element: Element | None = self
        beyond = until.parent if until else None
        while element is not None and element is not until and element is not beyond:
            yield element
            element = element.parent

    @property
    def is_hidden(self) -> bool:
        """A browser's snapshot tells by the element's box. Otherwise only the markup can tell."""
        if self.get(NUMBER):
            return not self.get(BOX)
        return any(is_hidden(one.attributes) for one in self.upwards())

    def holds(self, other: "Element") -> bool:
        return any(element is self for element in other.upwards())

    def closest(self, *tags: str) -> "Element | None":
        return next((element for element in self.upwards() if element.tag in tags), None)

    @property
    def position(self) -> int:
        """Among its siblings with the same tag, from 1."""
        return self.parent._positions[self.node.mem_id] if self.parent else 1

    def position_in(self, scope: "Element") -> int:
        """A record's later siblings are counted from its first element."""
        if self.parent is None or self.parent is not scope.parent:
            return self.position
        node, position = self.node.prev, 1
        while node is not None and node.mem_id != scope.node.mem_id:
            if node.tag == self.tag:
                position += 1
            node = node.prev
        return position

    @cached_property
    def _positions(self) -> dict[int, int]:
        seen, positions = Counter[int](), {}
        for node in self.node.iter():
            positions[node.mem_id] = seen[node.tag_id] = seen[node.tag_id] + 1
        return positions

    @cached_property
    def text(self) -> str:
        return text_of(self.node)

    @cached_property
    def lines(self) -> list[str]:
        return lines_of(self.node)


@lru_cache(20_000)
def words_in(name: str) -> frozenset[str]:
    """Splits a class or a field's name into words: `salePrice`, `sale-price` and `Sale price` give the same."""
    return frozenset(
        word.lower() for word in regex.findall(r"\p{Lu}?\p{Ll}{2,}|\p{Lu}{3,}(?!\p{Ll})", name) if len(word) > 2
    )


def words_of(marks: Iterable[str]) -> frozenset[str]:
    return words_in(" ".join(mark.rpartition("=")[2] for mark in marks))


def _marks_of(attributes: dict[str, str | None]) -> tuple[str, ...]:
    """Returns the attributes that identify an element, written as in CSS: `#id`, `.class`, `[itemprop=name]`."""
    marks: tuple[str, ...] = ()
    for name, value in attributes.items():
        if value and _names_its_element(name):
            marks += _marks_in(name, value[:500])
    return marks


@lru_cache(2000)
def _names_its_element(attribute: str) -> bool:
    return attribute in ("id", "class") or bool(_NAMING_ATTRIBUTE.fullmatch(attribute))


@lru_cache(20_000)
def _marks_in(attribute: str, value: str) -> tuple[str, ...]:
    """Serial numbers become `*`, and so do characters that a path cannot hold."""
    changing = r"(\d{2,}|[^\w-])+" if attribute == "class" else r"(\d|[^\w-])+"
    words = [
        re.sub(changing, "*", word)[:_LONGEST_MARK] for word in (value.split() if attribute == "class" else [value])
    ]
    form = {"class": ".{}", "id": "#{}"}.get(attribute) or f"[{attribute}={{}}]"
    return tuple(map(form.format, dict.fromkeys(words)))[:_MARKS_OF_A_KIND]


def _expand_spans(tree: LexborHTMLParser) -> None:
    """Repeats the cells that span rows or columns, so that a cell's position is its column."""
    spanning = tree.css("td[rowspan], th[rowspan], td[colspan], th[colspan]")
    groups = {group.mem_id: group for cell in spanning if cell.parent and (group := cell.parent.parent)}
    room = _MOST_ADDED
    for group in groups.values():
        room -= _expand_group(group, tree.create_node("td"), room)


def _expand_group(group: LexborNode, empty: LexborNode, room: int) -> int:
    """Returns how many cells it added."""
    hanging: dict[int, tuple[LexborNode, int]] = {}  # by column: a cell from above, and its last row
    added = 0
    for number, row in enumerate(row for row in group.iter() if row.tag == "tr"):
        cells, column = [cell for cell in row.iter() if cell.tag in CELLS], 0
        hanging = {at: above for at, above in hanging.items() if above[1] >= number}
        for cell in cells if added < room else ():
            while column in hanging:
                cell.insert_before(hanging[column][0])
                column, added = column + 1, added + 1
            # A last cell shifts nothing, and an advert across a table must not look like its rows.
            width = 1 if cell is cells[-1] and cell.tag == "td" else min(_span(cell, "colspan"), _WIDEST)
            height = _span(cell, "rowspan")
            # In a table that lays out a page, a cell may hold the whole list.
            repeated = cell if max(width, height) > 1 and len(cell.html or "") <= _LONGEST_REPEATED else empty
            for extra in range(width):
                stand_in = repeated if cell.tag == "th" or not extra else empty
                if extra:
                    cell.insert_after(stand_in)
                if height > 1:
                    hanging[column + extra] = stand_in, number + height - 1
            column, added = column + width, added + width - 1
        while cells and column in hanging and added < room:
            row.insert_child(hanging[column][0])
            column, added = column + 1, added + 1
    return added


def _span(cell: LexborNode, name: str) -> int:
    text = cell.attrs.sget(name).strip()
    return max(int(text), 1) if text.isdecimal() and len(text) < 6 else 1
