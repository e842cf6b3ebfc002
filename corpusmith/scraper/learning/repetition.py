"""From one or more picked values to what repeats around them: the members of a list, or records."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from corpusmith.scraper.learning.finds import find_for, find_for_all
from corpusmith.scraper.learning.occurrences import common_ancestor
from corpusmith.scraper.locating import evidence, labels
from corpusmith.scraper.locating.finder import DomScope, is_alike
from corpusmith.scraper.locating.page import Element
from corpusmith.scraper.locating.targets import by_locators
from corpusmith.scraper.rules.elements import Find, locators_of

_LEVELS, _SIBLINGS_STUDIED = 10, 60
_NO_RECORDS = ("td", "th", "tbody", "thead", "body", "html", "main")
_LIST_TAGS = ("li", "tr", "dt", "dd", "option")
_LONG_LIST = 5


class Repetition(NamedTuple):
    """The members of a list on the example page, and the rules that find them."""

    finds: list[Find]
    members: list[Element]

    def member_around(self, element: Element) -> Element | None:
        members = set(self.members)
        return next((one for one in element.upwards() if one in members), None)


def repetition_around(examples: Sequence[Element], scope: DomScope, *, is_sure: bool = False) -> Repetition | None:
    """Returns the list that the examples lie in. A single example needs a similar sibling, unless `is_sure`."""
    if (level := _level_of(examples, scope)) is None:
        if len(examples) == 1 and not is_sure:
            return None
        level = 0
    units = list(dict.fromkeys(_above(element, level) for element in examples))
    alike = [*units, *(one for one in _twins(examples[0], level) if one not in units)]
    with_shape = level > 0 or (_is_composite(units[0]) and len(examples) == 1)
    attempts = [_attempt([find_for_all(alike, scope, with_shape=with_shape)], scope)]
    if with_shape and not set(units) <= set(attempts[0].members):
        attempts.append(_attempt([find_for_all(alike, scope, with_shape=False)], scope))
    best = max(attempts, key=lambda attempt: len(set(units).intersection(attempt.members)))
    if len(examples) > 2 and (narrow := _within_their_container(units, best, scope)):
        return narrow
    return best if best.members else None


def repeats(element: Element, scope: DomScope) -> bool:
    """Whether the element lies in a list. It looks only at the neighbours, so it is cheap."""
    return _level_of([element], scope) is not None


def lone_record(parts: Sequence[Element], scope: DomScope) -> Repetition:
    """For a page with one result, whose parts the user has declared a record."""
    around = [one for one in common_ancestor(parts).upwards(scope.root) if one.depth > 1]
    unit = next((one for one in around if one not in parts and one.tag not in _NO_RECORDS), parts[0])
    return _attempt([find_for_all([unit], scope, with_shape=True)], scope)


def _attempt(finds: list[Find], scope: DomScope) -> Repetition:
    return Repetition(finds, by_locators(locators_of(finds), scope))


def _within_their_container(units: list[Element], wide: Repetition, scope: DomScope) -> Repetition | None:
    """Narrows a repetition to one container, if the examples are all of its members and other lists look alike."""
    container = common_ancestor(units)
    inside = [member for member in wide.members if container.holds(member)]
    if len(inside) == len(wide.members) or len(inside) > len(units) or container is scope.root:
        return None
    outside = set(wide.members).difference(inside)
    # A page's next list may be in several parts, so take the widest element that holds no other list.
    while container.parent and container.parent is not scope.root and not any(map(container.parent.holds, outside)):
        container = container.parent
    finds = [find_for(container, scope).changed(sample=""), find_for_all(units, DomScope(container), with_shape=False)]
    narrow = _attempt(finds, scope)
    return narrow if set(units) <= set(narrow.members) else None


def _level_of(examples: Sequence[Element], scope: DomScope) -> int | None:
    """Returns how many levels above a value its record is: the lowest that repeats and is not part of a record."""
    plain: tuple[int, int] | None = None
    for level, unit in enumerate(islice(examples[0].upwards(scope.root), _LEVELS)):
        units = {_above(element, level) for element in examples}
        if len({one.parent for one in units}) < len(units):
            return plain[0] if plain and (len(examples) > 2 or plain[1] >= _LONG_LIST) else level
        if unit.tag in _NO_RECORDS or not (twins := _twins(examples[0], level)):
            continue
        if _is_composite(unit):
            return plain[0] if plain and plain[1] >= max(_LONG_LIST, len(twins) + 1) else level
        if not plain and (unit.tag in _LIST_TAGS or (unit.marks and len(twins) > 1) or len(twins) >= _LONG_LIST):
            if len({one.position for one in units}) > 1:
                return level
            plain = level, len(twins) + 1
    return plain[0] if plain else None


def _above(element: Element, level: int) -> Element:
    return list(islice(element.upwards(), level + 1))[-1]


def _twins(element: Element, level: int) -> list[Element]:
    """Returns the siblings of the ancestor at `level` that look like it and hold such a value too."""
    unit = _above(element, level)
    path = list(element.upwards(unit))[::-1]
    skeleton, label = evidence.skeleton_of(unit), labels.label_of(element, unit)
    at = unit.siblings.index(unit)
    twins = []
    for sibling in unit.siblings[max(at - _SIBLINGS_STUDIED, 0) : at + _SIBLINGS_STUDIED]:
        if sibling is not unit and sibling.tag == unit.tag and is_alike(unit, sibling, skeleton):
            counterparts = _counterparts(path, sibling)
            # The rows of a table of properties look alike, but each has its own label.
            if any(not label.is_firm or labels.label_of(one, sibling).text == label.text for one in counterparts):
                twins.append(sibling)
    return twins


def _counterparts(path: list[Element], sibling: Element) -> list[Element]:
    found = [sibling]
    for step in path:
        found = [
            child
            for one in found[:20]
            for child in one.children
            if child.tag == step.tag and (not step.marks or not set(step.marks).isdisjoint(child.marks))
        ]
    return found


def _is_composite(unit: Element) -> bool:
    """Whether it has at least two texts or images, as a record does."""
    parts = (node for node in unit.node.traverse(include_text=True) if node.tag == "img" or _has_text(node))
    return len(list(islice(parts, 2))) == 2 and bool(unit.children)


def _has_text(node: LexborNode) -> bool:
    return node.is_text_node and not node.is_empty_text_node
