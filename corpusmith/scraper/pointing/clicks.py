"""What a click on an element means, and what its field might be called."""

import re
from collections.abc import Container
from itertools import islice

from corpusmith.page.node_text import INLINE_TAGS
from corpusmith.scraper.learning.finds import label_side_of
from corpusmith.scraper.learning.occurrences import without_bare_markup
from corpusmith.scraper.locating import labels
from corpusmith.scraper.locating.cuts import Cut
from corpusmith.scraper.locating.finder import DomScope
from corpusmith.scraper.locating.page import Element, words_of
from corpusmith.scraper.locating.targets import CLICKABLE, link_at
from corpusmith.scraper.values import ValueType, detect
from corpusmith.scraper.values.formats import QUANTITIES

_TELLING_WORDS = (
    *("price", "author", "date", "time", "brand", "sku", "rating", "address", "location", "company", "category"),
    *("description", "summary", "ingredient", "instruction", "area", "weight", "stock", "title", "name"),
)
_OF_ICONS = ("icon", "svg", "png", "gif", "jpg", "img", "fa")
_HEADING = re.compile(r"h[1-6]")


def readings_of(clicked: Element) -> dict[str, tuple[Element, Cut]]:
    """Returns what can be read of a clicked element: its text, picture or link, the likeliest first."""
    readings = {}
    if clicked.text:
        readings["text"] = _text_reading(clicked)
    if picture := next((one for one in clicked.select("img", 1) if one.get("src") or one.get("data-src")), None):
        readings["picture"] = picture, Cut(attribute="data-src" if picture.get("data-src") else "src")
    if link := link_at(clicked):
        readings["link"] = link, Cut(attribute="href")
    return readings or {"text": (clicked, Cut())}


def _text_reading(clicked: Element) -> tuple[Element, Cut]:
    """A click on `Floor: 3`, or on its label, means the 3."""
    element = without_bare_markup(clicked)
    if element.parent and re.fullmatch(r"[\d\s.,]+", element.text) and detect([element.parent.text]).type in QUANTITIES:
        element = element.parent  # which has the number's unit
    is_label = element.tag in INLINE_TAGS and labels.inner_label(element) == element.text
    if is_label and (parent := element.parent):
        numbers = [number for number, line in enumerate(parent.lines, 1) if line.startswith(element.text)]
        if numbers and len(parent.lines) > 1:
            return parent, Cut(line=numbers[0], after=element.text)
        element = parent if numbers else element
    label = labels.inner_label(element)
    is_title = any(_HEADING.fullmatch(one.tag) or one.tag == "a" for one in (clicked, element))
    has_label = label and label != element.text and len(label.split()) <= 3 and len(element.lines) == 1
    return element, Cut(after=label) if has_label and not is_title else Cut()


def control_around(clicked: Element) -> Element:
    """Returns the button or link around a clicked icon or word."""
    return next((one for one in islice(clicked.upwards(), 6) if one.select(CLICKABLE, 1) == [one]), clicked)


def name_for(element: Element, cut: Cut, taken: Container[str]) -> str:
    name = re.sub(r"[{}]", "", _name_for(element, cut)).strip() or "text"
    return next(one for one in (name, *(f"{name} {number}" for number in range(2, 1000))) if one not in taken)


def _name_for(element: Element, cut: Cut) -> str:
    if cut.attribute:
        return "link" if cut.attribute == "href" else "picture"
    label, near = labels.label_of(element), list(islice(element.upwards(), 3))
    if cut.after or label.is_firm:
        return labels.plain_label(cut.after or label.text)
    if any(_HEADING.fullmatch(one.tag) for one in near):
        return "title"
    if (side := label_side_of(element, DomScope(element.page.root))) != "before":
        parts = re.findall(r"[^\W\d_]+", labels.label_at(side, element, element.page.root).text.lower())
        return " ".join(parts) if side == "after" else next((one for one in parts[::-1] if one not in _OF_ICONS), "")
    for around in near:
        words = {word.removesuffix("s") for word in words_of(around.marks)}
        if telling := next((word for word in _TELLING_WORDS if word.removesuffix("s") in words), None):
            return telling
    kind = detect(cut.parts_of(element)).type
    is_plain = kind in (ValueType.TEXT, ValueType.YES_NO)
    return next((mark[1:] for mark in element.marks if is_plain and re.fullmatch(r"\.[a-z]{4,15}", mark)), str(kind))
