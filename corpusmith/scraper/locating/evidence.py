"""Similarity measures for an element, beside its path: the form of its text, its inner tags and its box."""

import math
import re

from corpusmith.fetch.rendering.annotations import BOX, FONT
from corpusmith.page.node_text import UNSEEN_TAGS
from corpusmith.scraper.locating.page import CELLS, Element

_LONGEST_FORM = 40
_SKELETON_DEPTH, _SKELETON_WIDTH, _SKELETON_PARTS = 3, 12, 40


def form_of(text: str) -> str:
    """Replaces each number with 0, so `1 250 Kč` and `99 Kč` have the same form. A long text's form is empty."""
    return re.sub(r"\d([\d\s.,]*\d)?", "0", text) if len(text) <= _LONGEST_FORM else ""


def text_similarity(sample: str, text: str) -> float:
    if not text:
        return 0
    if (form := form_of(text)) and form == form_of(sample):
        return 1
    lengths = max(0.0, 1 - abs(math.log((min(len(text), 200) + 8) / (len(sample) + 8))) / 2)
    return 0.9 * lengths * (1 - abs(_share_of_digits(sample) - _share_of_digits(text[:200])))


def _share_of_digits(text: str) -> float:
    return min(1.0, 2 * sum(map(str.isdigit, text)) / len(text)) if text else 0


def skeleton_of(element: Element) -> frozenset[str]:
    """Returns the tag paths under an element, such as `td2/a`. Only cells are numbered, as other parts vary."""
    parts: list[str] = []
    level = [("", element.node)]
    for _ in range(_SKELETON_DEPTH):
        below = []
        for path, node in level:
            for number, child in zip(range(1, _SKELETON_WIDTH), node.iter(), strict=False):
                if (tag := child.tag) not in UNSEEN_TAGS:
                    parts.append(inner := f"{path}{tag}{number if tag in CELLS else ''}")
                    below.append((f"{inner}/", child))
        level = below[: max(_SKELETON_PARTS - len(parts), 0)]
    return frozenset(parts)


def skeleton_similarity(one: frozenset[str], other: frozenset[str]) -> float:
    """The Jaccard index of two skeletons, in which each level down weighs half as much."""
    shared, either = (sum(0.5 ** part.count("/") for part in parts) for parts in (one & other, one | other))
    return shared / either if either else 1


def visual_similarity(box: str, font: str, element: Element) -> float | None:
    """Compares box and font; None unless both come from a browser. The top edge varies, so it counts little."""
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
    return near / 8 + (0.5 if font == element.get(FONT) else 0)
