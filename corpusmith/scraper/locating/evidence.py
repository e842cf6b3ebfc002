"""What can be said of an element beside its path: its label, the look of its text, its inner structure and its box."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from corpusmith.crawler.page.node_text import UNSEEN_TAGS, last_line_of
from corpusmith.crawler.page.text import clean_line
from corpusmith.crawler.rendering.marks import BOX, FONT
from corpusmith.scraper.locating.page import Element

LONGEST_LABEL = 40
_LABEL_LEVELS, _LABEL_SIBLINGS = 4, 6
_INNER_LABEL = re.compile(rf"[^\W\d][^:：\d]{{0,{LONGEST_LABEL}}}[:：](?!//)")
_LABEL_TAGS = ("th", "dt", "label")
_SKELETON_DEPTH, _SKELETON_WIDTH, _SKELETON_PARTS = 3, 12, 40


class Label(NamedTuple):
    text: str = ""
    is_firm: bool = False
    """It is plainly a label, and not just what happens to stand before."""


def plain_label(text: str) -> str:
    return text.strip(" :：*▲▼△▽↑↓⇅").casefold()


def label_of(element: Element, scope: Element | None = None) -> Label:
    """The head of its column, or else the short text just before it."""
    for level, around in enumerate(element.upwards(scope)):
        if level == _LABEL_LEVELS:
            break
        if around.tag == "td" and (head := _column_head(around)):
            return Label(head, True)
        node, passed = around.node.prev, 0
        while node is not None and passed < _LABEL_SIBLINGS:
            if text := _last_line(node):
                if len(text) > LONGEST_LABEL:
                    return Label()
                is_pair = around.tag == "td" and len(around.siblings) == 2
                is_named = node.is_element_node and "label" in node.attrs.sget("class").lower()
                return Label(text, text.endswith((":", "：")) or node.tag in _LABEL_TAGS or is_pair or is_named)
            node, passed = node.prev, passed + 1
    return Label()


def inner_label(element: Element) -> str:
    """As in `<li>Floor: 3</li>`."""
    return found[0] if (found := _INNER_LABEL.match(element.text)) else ""


def has_label(element: Element, scope: Element, plain: str) -> bool:
    return plain_label(label_of(element, scope).text) == plain or plain_label(inner_label(element)) == plain


def _last_line(node: LexborNode) -> str:
    if node.is_text_node:
        return "" if node.is_empty_text_node else clean_line(node.text_content or "")
    if node.tag in UNSEEN_TAGS:
        return ""
    return last_line_of(node)


def _column_head(cell: Element) -> str:
    if cell.parent is None or (table := cell.closest("table")) is None:
        return ""
    heads = _column_heads(table)
    cells = cell.siblings if heads else ()
    return heads[cells.index(cell)] if heads and len(cells) == len(heads) else ""


@lru_cache(4)
def _column_heads(table: Element) -> list[str]:
    node = table.node.css_first("tr")
    cells = (row := table.page.element(node)).children if node else []
    is_head = len(cells) > 1 and (all(cell.tag == "th" for cell in cells) or bool(row.closest("thead")))
    return [cell.text[:LONGEST_LABEL].strip() for cell in cells] if is_head else []


def form_of(text: str) -> str:
    """`1 250 Kč` and `99 Kč` have the same one. Long texts have none."""
    return re.sub(r"\d([\d\s.,]*\d)?", "0", text) if len(text) <= LONGEST_LABEL else ""


def text_likeness(sample: str, text: str) -> float:
    if not text:
        return 0
    if (form := form_of(text)) and form == form_of(sample):
        return 1
    lengths = max(0.0, 1 - abs(math.log((min(len(text), 200) + 8) / (len(sample) + 8))) / 2)
    return 0.9 * lengths * (1 - abs(_share_of_digits(sample) - _share_of_digits(text[:200])))


def _share_of_digits(text: str) -> float:
    return min(1.0, 2 * sum(map(str.isdigit, text)) / len(text)) if text else 0


def skeleton_of(element: Element) -> frozenset[str]:
    """The paths of tags under it, such as `td2/a`. Only cells are numbered, as other parts come and go."""
    parts: list[str] = []
    level = [("", element.node)]
    for _ in range(_SKELETON_DEPTH):
        below = []
        for path, node in level:
            for number, child in zip(range(1, _SKELETON_WIDTH), node.iter(), strict=False):
                if (tag := child.tag) not in UNSEEN_TAGS:
                    parts.append(inner := f"{path}{tag}{number if tag in ('td', 'th') else ''}")
                    below.append((f"{inner}/", child))
        level = below[: max(_SKELETON_PARTS - len(parts), 0)]
    return frozenset(parts)


def skeleton_likeness(one: frozenset[str], other: frozenset[str]) -> float:
    """Outer parts count most."""
    shared, either = (sum(0.5 ** part.count("/") for part in parts) for parts in (one & other, one | other))
    return shared / either if either else 1


def look_likeness(box: str, font: str, element: Element) -> float | None:
    """None unless a browser saw both. A page's height varies with its content, so the top edge counts little."""
    try:
        left, top, _, height = map(float, box.split())
        own_left, own_top, _, own_height = map(float, element.get(BOX).split())
    except ValueError:
        return None
    near = (
        2 / (1 + abs(left - own_left) / 50)
        + 1 / (1 + abs(top - own_top) / 300)
        + 1 / (1 + abs(height - own_height) / 10)
    )
    return near / 8 + (font == element.get(FONT)) / 2
