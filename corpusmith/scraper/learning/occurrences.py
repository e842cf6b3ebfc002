"""Where a typed value stands on a page. It often stands in several places, so each gets a likelihood."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from corpusmith.page.node_text import INLINE_TAGS, UNSEEN_TAGS
from corpusmith.scraper.learning.cutting import cuts_for, is_whole_in, squeezed
from corpusmith.scraper.locating import labels
from corpusmith.scraper.locating.cuts import ADDRESS_ATTRIBUTES, Cut
from corpusmith.scraper.locating.page import Element, HtmlPage, words_in

_MOST_OCCURRENCES, _MENU_ITEMS = 300, 8
_VALUE_ATTRIBUTES = (*ADDRESS_ATTRIBUTES, "datetime", "alt", "title", "value", "content")
_HEADINGS = {"h1": 3, "h2": 1, "h3": 0.5}
_ASIDE_TAGS = ("nav", "footer", "aside", "button", "select", "dialog", "figcaption")
_ASIDE_WORDS = re.compile(r"crumb|^(footer|related|comments?|modal|popup|menu|nav|navigation|sticky|share|toc)$")


class Occurrence(NamedTuple):
    """One place where an example value stands, with the cut that extracts it."""

    element: Element
    value: str
    cut: Cut
    fit: float
    """1 if the value is the element's whole text; less, the more has to be cut away."""


class PageText:
    """Finds values in a page's visible text, whatever their markup, case and spacing, or else in attributes."""

    def __init__(self, page: HtmlPage) -> None:
        self._page = page
        nodes = (node for node in page.root.node.traverse(include_text=True) if node.is_text_node)
        texts = [
            (node.parent, text)
            for node in nodes
            if node.parent and node.parent.tag not in UNSEEN_TAGS and (text := squeezed(node.text_content or ""))
        ]
        self._parents = [parent for parent, _ in texts]
        self._ends = list(accumulate(len(text) for _, text in texts))
        self._text = "".join(text for _, text in texts)

    def occurrences(self, value: str) -> list[Occurrence]:
        if not (wanted := squeezed(value)):
            return []
        holders: dict[Element, None] = {}
        for hit in islice(re.finditer(re.escape(wanted), self._text), 20 * _MOST_OCCURRENCES):
            first, last = (
                self._page.element(self._parents[bisect_right(self._ends, at)]) for at in (hit.start(), hit.end() - 1)
            )
            if not (holder := common_ancestor([first, last])).is_unseen:
                holders[holder] = None
        whole = [element for element in holders if is_whole_in(value, element.text)]
        shortest = set(sorted(whole, key=lambda element: len(element.text))[:_MOST_OCCURRENCES])
        found = [one for element in whole if element in shortest for one in _occurrences(element, value)]
        # The middle of a word is the last resort.
        in_words = (one for element in islice(holders, 20) for one in _occurrences(element, value))
        return found or self._in_attributes(value) or list(in_words)

    def _in_attributes(self, value: str) -> list[Occurrence]:
        def holds(element: Element, name: str) -> bool:
            if name in ADDRESS_ATTRIBUTES:
                return self._page.absolute(element.get(name)) == self._page.absolute(value)
            return squeezed(element.get(name)) == squeezed(value)

        return [
            Occurrence(element, value, Cut(attribute=name), 1)
            for name in _VALUE_ATTRIBUTES
            for element in self._page.root.select(f"body [{name}]")
            if not element.is_unseen and holds(element, name)
        ][:_MOST_OCCURRENCES]


def _occurrences(holder: Element, value: str) -> list[Occurrence]:
    element = without_bare_markup(holder)
    share = min(len(value) / max(len(element.text), 1), 1)
    return [Occurrence(element, value, cut, _fit(cut, share)) for cut in cuts_for(element, value)]


def _fit(cut: Cut, share: float) -> float:
    """Rates a cut. One at a label or at punctuation will work on other pages; one inside a sentence may not."""
    if cut == Cut():
        return 1
    if not re.search(r"\w$", cut.after) and not re.match(r"\w", cut.before):
        return 0.9 if cut.after.endswith(":") else float(0.85 * share**0.25)
    return float(0.7 * share**0.5)


def without_bare_markup(element: Element) -> Element:
    """Climbs out of a <b> or a link around the whole value, which the next page may lack."""
    while element.tag in INLINE_TAGS and element.parent and element.parent.text == element.text:
        if element.marks and element.parent.tag not in _HEADINGS:
            break
        element = element.parent
    return element


def common_ancestor(elements: Sequence[Element]) -> Element:
    shared = set(elements[0].upwards()).intersection(*(element.upwards() for element in elements[1:]))
    return max(shared, key=lambda element: element.depth)


def likelihood(occurrence: Occurrence, name: str) -> float:
    """Scores how likely it is that the user meant this occurrence, and that other pages have it too."""
    element, named = occurrence.element, words_in(name)
    score = 4 * occurrence.fit
    near = list(islice(element.upwards(), 4))
    by_marks = (2 * 0.7**level for level, one in enumerate(near) if _resembles(named, one.marks))
    score += max(by_marks, default=0) * occurrence.fit**2
    after = labels.inner_label(element) if occurrence.cut.own_text else occurrence.cut.after
    label = labels.Label(after, after.endswith(":")) if after else labels.label_of(element)
    others = [labels.label_at(side, element, element.page.root).text for side in ("after", "icon")]
    if _resembles(named, others):
        score += 2
    elif _resembles(named, [label.text]):
        score += 1.5
    if occurrence.fit >= 1:
        score += max(_HEADINGS.get(one.tag, 0) for one in near)
    around = [one for one in element.upwards() if one.depth > 1]
    is_in_prose = element.tag in INLINE_TAGS and not element.marks and not label.is_firm and len(near[:2][-1].text) > 60
    is_in_menu = bool(element.marks) and sum(one.marks == element.marks for one in element.siblings[:50]) > _MENU_ITEMS
    signs = (
        (1, label.is_firm),
        (0.5, any(one.marks for one in near[:2])),
        (-1.5, any(one.tag in _ASIDE_TAGS for one in around)),
        (-1.5, any(_ASIDE_WORDS.search(word) for one in around[:6] for word in words_in(" ".join(one.marks)))),
        (-1, element.is_hidden),
        (-1, is_in_prose),
        (-1, is_in_menu),
    )
    return score + sum(weight for weight, applies in signs if applies)


def _resembles(named: frozenset[str], texts: Sequence[str]) -> bool:
    return any(word[:6] == other[:6] for other in words_in(" ".join(texts)) for word in named)


def series_among(by_value: Sequence[Sequence[Occurrence]], name: str) -> list[tuple[float, list[Occurrence]]]:
    """Groups occurrences by their tag path, with at most one for each value, and scores each group."""
    groups: dict[tuple[object, ...], dict[int, Occurrence]] = defaultdict(dict)
    for index, occurrences in enumerate(by_value):
        for occurrence in sorted(occurrences, key=lambda one: -one.fit):
            for reading in _readings(occurrence):
                groups[_place_of(reading.element)].setdefault(index, reading)
    series = []
    for group in groups.values():
        members = list(group.values())
        usual = sum(likelihood(member, name) for member in members[:5]) / len(members[:5])
        series.append((20 * len(members) / len(by_value) + usual, members))
    return series


def _readings(occurrence: Occurrence) -> list[Occurrence]:
    """Members differ in their inner markup, so each also counts for the ancestors that add no text."""
    readings, element = [occurrence], occurrence.element
    while not occurrence.cut.attribute and element.parent and element.tag not in ("li", "td", "dd"):
        if len((element := element.parent).text) > len(occurrence.element.text) + 3:
            break
        readings.append(occurrence._replace(element=element, fit=occurrence.fit + (0.01 if element.tag == "li" else 0)))
    return readings


def _place_of(element: Element) -> tuple[object, ...]:
    return tuple((one.tag, one.position) if one.tag == "td" else one.tag for one in element.upwards())
