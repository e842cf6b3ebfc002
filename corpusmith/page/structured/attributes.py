"""Microdata and RDFa Lite: the two syntaxes that declare items in the attributes of a page's elements."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.urls import resolve
from corpusmith.page.node_text import text_of
from corpusmith.page.structured.items import Item, one_or_list, short_name

_DEEPEST = 50
# Nested properties and `itemref` can repeat the same content any number of times.
_MOST_CHARACTERS, _CHARACTERS_A_VALUE = 20_000_000, 50
_ADDRESSES = {
    **dict.fromkeys(("a", "area", "link"), "href"),
    **dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src"),
    "object": "data",
}
_VALUES = {"time": "datetime", "data": "value", "meter": "value", "input": "value"}


class Syntax(NamedTuple):
    """The names of the attributes that Microdata or RDFa uses."""

    scope: str
    types: str
    properties: str
    identifier: str


MICRODATA = Syntax("itemscope", "itemtype", "itemprop", "itemid")
RDFA = Syntax("typeof", "typeof", "property", "resource")


def attribute_items(tree: LexborHTMLParser, base: str, syntax: Syntax, only: Collection[str] = ()) -> list[Item]:
    """The outer items, in page order, perhaps with `only` some properties of text. Raises PageError."""
    scopes = tree.css(f"[{syntax.scope}]")
    return _Reading(tree, base, syntax, only, scopes).outer_items() if scopes else []


class _Reading:
    def __init__(
        self, tree: LexborHTMLParser, base: str, syntax: Syntax, only: Collection[str], scopes: list[LexborNode]
    ) -> None:
        self._tree, self._base, self._syntax, self._only, self._scopes = tree, base, syntax, only, scopes
        self._scope_ids = {scope.mem_id for scope in scopes}
        self._scope_at = {key: key for key in self._scope_ids}
        self._members: dict[int, list[LexborNode]] = defaultdict(list)
        for node in tree.css(f"[{syntax.properties}]"):
            self._members[self._owner(node)].append(node)
        declarations = " ".join(node.attrs.sget("prefix") for node in tree.css("[prefix]")) if syntax is RDFA else ""
        self._prefixes = dict(re.findall(r"(?<!\S)([\w-]+):\s+(https?://schema\.org/)", declarations))
        self._by_id: dict[str, LexborNode] | None = None
        self._used: set[int] = set()
        self._characters_left = _MOST_CHARACTERS

    def outer_items(self) -> list[Item]:
        """An item that is a property of nothing counts too: many sites forget the scope around it."""
        items = {
            scope.mem_id: self._item(scope, ())
            for scope in self._scopes
            if not self._names(scope) and scope.mem_id not in self._used
        }
        for scope in self._scopes:
            if scope.mem_id not in self._used:
                items[scope.mem_id] = self._item(scope, ())
        return [items[scope.mem_id] for scope in self._scopes if scope.mem_id in items]

    def _names(self, node: LexborNode) -> list[str]:
        return node.attrs.sget(self._syntax.properties).split()

    def _term(self, name: str, scope: LexborNode | None = None) -> str:
        """RDFa may name schema.org by any prefix. A type of another vocabulary is spelled out."""
        prefix, colon, rest = name.partition(":")
        if colon and prefix in self._prefixes:
            return short_name(self._prefixes[prefix] + rest)
        for _ in range(_DEEPEST if self._syntax is RDFA and not colon else 0):
            if scope is None or not scope.is_element_node or "vocab" in scope.attrs:
                return short_name((scope.attrs.sget("vocab") if scope and scope.is_element_node else "") + name)
            scope = scope.parent
        return short_name(name)

    def _owner(self, node: LexborNode) -> int:
        """The nearest scope around it, or 0."""
        passed, parent = [], node.parent
        while parent is not None and (key := parent.mem_id) not in self._scope_at:
            passed.append(key)
            parent = parent.parent
        owner = 0 if parent is None else self._scope_at[parent.mem_id]
        self._scope_at.update(dict.fromkeys(passed, owner))
        return owner

    def _item(self, scope: LexborNode, within: tuple[int, ...]) -> Item:
        self._used.add(scope.mem_id)
        attributes, within = scope.attrs, (*within, scope.mem_id)
        item: Item = {}
        if types := [self._term(name, scope) for name in attributes.sget(self._syntax.types).split()]:
            item["@type"] = one_or_list(types)
        if identifier := attributes.sget(self._syntax.identifier).strip():
            item["@id"] = resolve(identifier, self._base) or identifier
        members = [*self._members.get(scope.mem_id, ()), *self._referred(attributes.sget("itemref"))]
        properties = defaultdict(list)
        for node in {node.mem_id: node for node in members}.values():
            self._spend(_CHARACTERS_A_VALUE)
            names = [name for name in dict.fromkeys(map(self._term, self._names(node))) if not name.startswith("@")]
            if names and (value := self._value(node, names, within)) is not None:
                for name in names:
                    properties[name].append(value)
        # As in <span itemprop=author itemscope>A name</span>. Without a property's name it may be a whole page.
        if not members and (names := self._names(scope)) and (value := self._text(scope, names)):
            item["@value"] = value
        return item | {name: one_or_list(values) for name, values in properties.items()}

    def _referred(self, identifiers: str) -> list[LexborNode]:
        if not identifiers:
            return []
        if self._by_id is None:
            self._by_id = {node.id or "": node for node in reversed(self._tree.css("[id]"))}
        members = []
        for root in filter(None, map(self._by_id.get, dict.fromkeys(identifiers.split()))):
            inside, owner = root.css(f"[{self._syntax.properties}]"), self._owner(root)
            self._spend(_CHARACTERS_A_VALUE * (1 + len(inside)))
            members += [node for node in inside if self._owner(node) == owner]
        return members

    def _value(self, node: LexborNode, names: list[str], within: tuple[int, ...]) -> Any:
        if node.mem_id not in self._scope_ids:
            return self._text(node, names)
        if node.mem_id in within or len(within) >= _DEEPEST:
            return None
        before = self._characters_left
        item = self._item(node, within)
        self._spend((before - self._characters_left) * (len(names) - 1))
        return item

    def _text(self, node: LexborNode, names: list[str]) -> str | None:
        if self._only and not any(name in self._only for name in names):
            return None
        attributes, tag = node.attrs, node.tag or ""
        if value := attributes.sget("content"):  # on any element, as schema.org's own examples have it
            pass
        elif address := attributes.sget("resource") or attributes.sget(_ADDRESSES.get(tag, "href")):
            # For a link that stands for a name, the value is its text.
            is_name = tag == "a" and "url" not in names and ("name" in names or "author" in names)
            value = (is_name and text_of(node)) or resolve(address.strip(), self._base) or address
        elif names[0].endswith("-input"):  # schema.org's short form for a field of a form
            value = f"{'required ' if 'required' in attributes else ''}name={attributes.sget('name')}"
        else:
            value = attributes.sget(_VALUES.get(tag, "content")) or text_of(node)
        self._spend(len(value) * len(names))
        return value.strip()

    def _spend(self, characters: int) -> None:
        self._characters_left -= characters
        if self._characters_left < 0:
            raise PageError(Outcome.TOO_LARGE, "its marked items repeat too much of it")
