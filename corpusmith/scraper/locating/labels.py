"""What names a value for a reader: the text before or after it, the head of its column, or an icon."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from selectolax.lexbor import LexborNode

from corpusmith.page.node_text import UNSEEN_TAGS, last_line_of
from corpusmith.page.text import clean_line
from corpusmith.scraper.locating.page import Element

_LONGEST_LABEL = 40
_LABEL_LEVELS, _LABEL_SIBLINGS = 4, 6
_INNER_LABEL = re.compile(rf"[^\W\d][^:：\d]{{0,{_LONGEST_LABEL}}}[:：](?!//)")
_LABEL_TAGS = ("th", "dt", "label")
_ICON_TAGS = ("i", "span", "svg", "img")

Side = Literal["before", "after", "icon"]


class Label(NamedTuple):
    """The text that names a value, and whether it is certainly a label."""

    text: str = ""
    is_firm: bool = False
    """It has a colon or a label's markup, and is not just the text that happens to come before."""


def plain_label(text: str) -> str:
    return text.strip(" :：*▲▼△▽↑↓⇅").casefold()


def label_of(element: Element, scope: Element | None = None) -> Label:
    """Returns the header of the element's column, or else the short text just before it."""
    for level, around in enumerate(element.upwards(scope)):
        if level == _LABEL_LEVELS:
            break
        if around.tag == "td" and (head := _column_head(around)):
            return Label(head, True)
        node, passed = around.node.prev, 0
        while node is not None and passed < _LABEL_SIBLINGS:
            if text := _last_line(node):
                if len(text) > _LONGEST_LABEL:
                    return Label()
                is_pair = around.tag == "td" and len(around.siblings) == 2
                is_named = node.is_element_node and "label" in node.attrs.sget("class").lower()
                return Label(text, text.endswith((":", "：")) or node.tag in _LABEL_TAGS or is_pair or is_named)
            node, passed = node.prev, passed + 1
    return Label()


def inner_label(element: Element) -> str:
    """Returns the label with which the element's own text begins, as in `<li>Floor: 3</li>`."""
    return found[0] if (found := _INNER_LABEL.match(element.text)) else ""


def label_at(side: Side, element: Element, scope: Element) -> Label:
    if side == "before":
        return Label(inner, True) if (inner := inner_label(element)) else label_of(element, scope)
    text = _text_after(element, scope) if side == "after" else _icon_of(element)
    return Label(text, bool(text))


def has_label(element: Element, scope: Element, plain: str, side: Side = "before") -> bool:
    if side == "before":
        return plain_label(label_of(element, scope).text) == plain or plain_label(inner_label(element)) == plain
    found = plain_label(label_at(side, element, scope).text)
    if side == "icon" or abs(len(found) - len(plain)) > 2:
        return found == plain
    return found.startswith(plain[: max(3, len(plain) - 2)])  # 1 bath, 2 baths


def _text_after(element: Element, scope: Element) -> str:
    """Returns a label that follows its value and is all that does, as in `<p><b>3</b> beds</p>`."""
    row = next((one for one in element.upwards(scope) if one.text != element.text), None)
    rest = row.text.removeprefix(element.text).strip() if row and row.text.startswith(element.text) else ""
    return rest if len(rest) <= _LONGEST_LABEL and not re.search(r"\d", rest) else ""


def _icon_of(element: Element) -> str:
    """Returns the name of the icon with which the element or its parent begins."""
    for row in filter(None, (element, element.parent)):
        if row.text == element.text and (first := next(row.node.iter(), None)) and first.tag in _ICON_TAGS:
            inner = first.css_first("use") or first
            names = (inner.attrs.sget(name) for name in ("href", "xlink:href", "alt", "src", "class"))
            if first.tag == "svg" or not first.text(strip=True):
                return clean_line(next(filter(None, names), ""))[-_LONGEST_LABEL:].strip()
    return ""


def _last_line(node: LexborNode) -> str:
    if node.is_text_node:
        return "" if node.is_empty_text_node else clean_line(node.text_content or "")
    if node.tag in UNSEEN_TAGS:
        return ""
    return last_line_of(node)


def _column_head(cell: Element) -> str:
    if cell.parent is None or (table := cell.closest("table")) is None:
        return ""
    heads, cells = row.children if (row := _head_row(table)) else (), cell.siblings
    is_whole = len(cells) == len(heads) or (len(cells) < len(heads) and len(cells) > 1 and cells[-1].get("colspan"))
    return heads[cells.index(cell)].text[:_LONGEST_LABEL].strip() if is_whole else ""


def is_head_row(row: Element) -> bool:
    table = row.closest("table") if row.tag == "tr" else None
    return table is not None and _head_row(table) is row


@lru_cache(4)
def _head_row(table: Element) -> Element | None:
    """Returns the table's header row. Old pages use bold cells instead of <th>."""

    def is_bold(row: Element) -> bool:
        return all(cell.text == "".join(one.text for one in cell.select("b, strong", 1)) for cell in row.children)

    first, *second = table.select("tr", 2) or [table]
    if len(first.children) < 2 or first is table:
        return None
    is_marked = all(cell.tag == "th" for cell in first.children) or first.closest("thead")
    return first if is_marked or (second and first.text and is_bold(first) and not is_bold(second[0])) else None
