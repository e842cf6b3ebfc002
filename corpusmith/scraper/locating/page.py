"""A page whose elements are studied only when asked for: a wrapper looks at few of them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import regex
from selectolax.lexbor import LexborNode

from corpusmith.core.urls import resolve
from corpusmith.fetch.rendering.marks import BOX, NUMBER
from corpusmith.page.download import MAX_PAGE_BYTES, Download
from corpusmith.page.links import base_of
from corpusmith.page.node_text import UNSEEN_TAGS, is_hidden, lines_of, text_of
from corpusmith.page.tree import decode, parse_html
from corpusmith.scraper.locating.spans import spell_out_spans

_NAMING_ATTRIBUTE = re.compile(
    r"itemprop|property|role|rel|name|headers|data-(test|qa|cy|auto|hook|component|field|label|th$|role|module)[\w-]*"
)
_MARKS_OF_A_KIND, _LONGEST_MARK = 8, 60


class Page:
    def __init__(self, url: str, source: str | bytes, charset: str = "utf-8") -> None:
        """Raises PageError."""
        self.url, self.charset = url, charset
        self._tree = parse_html(source)
        spell_out_spans(self._tree)
        self._elements: dict[int, Element] = {}
        self._has: dict[str, bool] = {}
        assert self._tree.root
        self.root = self._elements[self._tree.root.mem_id] = Element(self, self._tree.root, None)

    @classmethod
    def of(cls, download: Download) -> "Page":
        """Raises PageError."""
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
        """In a browser's snapshot."""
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
    """There is one for each node, so they compare by identity."""

    def __init__(self, page: Page, node: LexborNode, parent: "Element | None") -> None:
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
        """Among itself and what it holds."""
        return list(map(self.page.element, self.node.css(css)[:most]))

    @cached_property
    def children(self) -> list["Element"]:
        return [
            self.page.element(node) for node in self.node.iter() if node.is_element_node and node.tag not in UNSEEN_TAGS
        ]

    @property
    def siblings(self) -> list["Element"]:
        """With itself."""
        return self.parent.children if self.parent else [self]

    def upwards(self, until: "Element | None" = None) -> Iterator["Element"]:
        """Itself and its ancestors, without `until`. A record's later siblings end below its parent."""
        element: Element | None = self
        beyond = until.parent if until else None
        while element is not None and element is not until and element is not beyond:
            yield element
            element = element.parent

    @property
    def is_hidden(self) -> bool:
        """Without a browser, only as far as its markup says."""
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
            position += node.tag == self.tag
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
    """Of a class or a field's name: `salePrice`, `sale-price` and `Sale price` have the same."""
    return frozenset(
        word.lower() for word in regex.findall(r"\p{Lu}?\p{Ll}{2,}|\p{Lu}{3,}(?!\p{Ll})", name) if len(word) > 2
    )


def words_of(marks: Iterable[str]) -> frozenset[str]:
    return words_in(" ".join(mark.rpartition("=")[2] for mark in marks))


def _marks_of(attributes: dict[str, str | None]) -> tuple[str, ...]:
    """As in CSS: `#id`, `.class`, `[itemprop=name]`."""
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
    """Serial numbers become `*`, and so do signs that a path could not hold."""
    changing = r"(\d{2,}|[^\w-])+" if attribute == "class" else r"(\d|[^\w-])+"
    words = [
        re.sub(changing, "*", word)[:_LONGEST_MARK] for word in (value.split() if attribute == "class" else [value])
    ]
    form = {"class": ".{}", "id": "#{}"}.get(attribute) or f"[{attribute}={{}}]"
    return tuple(map(form.format, dict.fromkeys(words)))[:_MARKS_OF_A_KIND]
