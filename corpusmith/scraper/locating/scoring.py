"""How well an element fits a locator, from 0 to 1."""

from functools import lru_cache

from corpusmith.scraper.locating import evidence, labels
from corpusmith.scraper.locating.locator import Locator, any_of
from corpusmith.scraper.locating.page import CELLS, Element, words_of

_TAG, _OWN_MARKS, _CONTEXT, _TAG_PATH = 1.0, 2.5, 3.0, 1.0
_POSITION, _FIRM_LABEL, _LOOSE_LABEL, _TEXT, _LOOK, _SKELETON = 0.8, 4.0, 0.6, 1.0, 1.0, 1.5
_MAIN_HEADING = 8.0  # a page has one, whatever else changes
_COLUMN = 3.0
_DECAY, _FOREIGN = 0.8, 0.4
_STEPS_COMPARED = 7
_STRUCK, _BESIDE = ("del", "s", "strike"), ("aside", "nav", "footer")


class Scorer:
    """Scores elements of one page against one locator, and says whether a score is enough."""

    def __init__(self, locator: Locator, *, of_many: bool = False) -> None:
        """With `of_many` it scores a list's members, and ignores position, label and text, in which they differ."""
        self.locator, self._of_many = locator, of_many
        self._own, *outer = locator.steps
        self._context = [(frozenset(step.marks), _DECAY**level) for level, step in enumerate(outer) if step.marks]
        self._known_marks = frozenset(mark for step in outer for mark in step.marks)
        self._tags = {step.tag for step in locator.steps}
        self._context_weight = sum(weight for _, weight in self._context)
        self._label, self.is_label_firm = labels.plain_label(locator.label), locator.label.endswith(":")
        self._lineages: dict[Element, tuple[frozenset[str], float, int]] = {}
        self._contexts: dict[tuple[Element, Element], float] = {}
        self._tag_weight = _MAIN_HEADING if self._own.tag == "h1" else _TAG
        self._structure_weight = (
            self._tag_weight + _OWN_MARKS * (1 if self._own.marks else 0.3) + _CONTEXT * self._context_share + _TAG_PATH
        )

    @property
    def _context_share(self) -> float:
        return 1 if self._context else 0.2

    def structure(self, element: Element, scope: Element) -> float:
        """The part of the score that is cheap: tags and marks."""
        own = self._own
        score = self._tag_weight if own.tag in (element.tag, "*") else 0
        if own.marks:
            score += _OWN_MARKS * mark_similarity(own.marks, element.marks)
        elif not element.marks:
            score += _OWN_MARKS * 0.3
        parent = element.parent or element
        if (context := self._contexts.get((parent, scope))) is None:
            context = self._contexts[parent, scope] = self._context_of(parent, scope)
        return (score + context) / self._structure_weight

    def score(self, element: Element, scope: Element, *, in_its_place: bool = False) -> float:
        """`in_its_place` supposes that the element had moved to where the example was."""
        locator, weight = self.locator, self._structure_weight
        parts = [(weight, self.structure(element, scope))]
        if locator.skeleton:
            parts.append((_SKELETON, evidence.skeleton_similarity(locator.skeleton, evidence.skeleton_of(element))))
        if not self._of_many:
            parts.append((_POSITION, 1 if in_its_place else self._position(element, scope)))
            if locator.steps[-1].tag in CELLS:
                cell = list(element.upwards(scope))[-1]
                parts.append((_COLUMN, cell.position == locator.steps[-1].position))
            if self._label:
                is_same = self.has_label(element, scope)
                parts.append((_FIRM_LABEL if self.is_label_firm else _LOOSE_LABEL, is_same))
            if locator.sample:
                parts.append((_TEXT, evidence.text_similarity(locator.sample, element.text)))
            if locator.box and (look := evidence.visual_similarity(locator.box, locator.font, element)) is not None:
                parts.append((_LOOK, 1 if in_its_place else look))
        return sum(weight * value for weight, value in parts) / sum(weight for weight, _ in parts)

    def traits(self, element: Element, scope: Element) -> list[str]:
        """Returns the marks and the form of text that could tell it from the example, the nearest first."""
        marks = [mark for around in element.upwards(scope) for mark in around.marks]
        if self._of_many:
            return marks
        form = evidence.form_of(element.text) if self.locator.sample else ""
        return [*marks, *([f"~{form}"] if "0" in form else [])]

    def accepts(self, element: Element, scope: Element, score: float) -> bool:
        if (
            score <= self.locator.above
            or self._is_elsewhere(element, scope)
            or self._is_labelled_otherwise(element, scope)
        ):
            return False
        higher = [trait for trait, least in self.locator.unlike if score <= least]
        return not higher or set(self.traits(element, scope)).isdisjoint(higher)

    def _is_labelled_otherwise(self, element: Element, scope: Element) -> bool:
        """An element with another firm label is another value, unless it alone has the example's marks."""
        if not self.is_label_firm or self.has_label(element, scope):
            return False
        return labels.label_at(self.locator.label_side, element, scope).is_firm and not self.is_named(element, scope)

    def has_label(self, element: Element, scope: Element) -> bool:
        return labels.has_label(element, scope, self._label, self.locator.label_side)

    def _is_elsewhere(self, element: Element, scope: Element) -> bool:
        """Refuses a struck-out price for a current one or the reverse, and a sidebar's cards for the results."""
        tags = {one.tag for one in element.upwards(scope)}
        if tags.isdisjoint(_STRUCK) != self._tags.isdisjoint(_STRUCK):
            return True
        return self._of_many and not (tags - self._tags).isdisjoint(_BESIDE)

    def is_named(self, element: Element, scope: Element) -> bool:
        """Whether it alone has the example's marks."""
        marks = self._own.marks
        if not marks or element.marks != marks or not (css := "".join(any_of((mark,)) for mark in marks)):
            return False
        return scope.select(css, 2) == [element]

    def _context_of(self, parent: Element, scope: Element) -> float:
        marks, foreign, depth = self._lineage(parent, scope)
        found = sum(weight * (len(wanted & marks) / len(wanted)) ** 0.5 for wanted, weight in self._context)
        context = found / (self._context_weight + _FOREIGN * foreign) if self._context else 1 / (1 + foreign)
        outer = self.locator.steps[1:_STEPS_COMPARED]
        pairs = zip(outer, parent.upwards(scope), strict=False)
        alike = next(
            (level for level, (step, around) in enumerate(pairs) if step.tag != around.tag), min(len(outer), depth)
        )
        tag_path = 0.6 * (alike / len(outer) if outer else 1) + 0.4 / (1 + abs(depth + 1 - len(self.locator.steps)))
        return float(_CONTEXT * self._context_share * context + _TAG_PATH * tag_path)

    def _lineage(self, element: Element, scope: Element) -> tuple[frozenset[str], float, int]:
        """Returns the learnt marks on it and its ancestors, a penalty for unknown ancestors, and its depth."""
        unknown, found = [], (frozenset[str](), 0.0, 0)
        for around in element.upwards(scope):
            if around in self._lineages:
                found = self._lineages[around]
                break
            unknown.append(around)
        for around in reversed(unknown):
            marks, foreign, depth = found
            shared = self._known_marks.intersection(around.marks)
            penalty = 1 if around.marks and not shared else 0
            found = self._lineages[around] = marks | shared, _DECAY * foreign + penalty, depth + 1
        return found

    def _position(self, element: Element, scope: Element) -> float:
        pairs = zip(self.locator.steps[:_STEPS_COMPARED], element.upwards(), strict=False)
        matches = [step.position == around.position_in(scope) and step.tag == around.tag for step, around in pairs]
        # One step out of place is another element, however many others agree.
        return 1 if all(matches) else 0.4 * sum(matches) / len(matches)


@lru_cache(5000)
def mark_similarity(wanted: tuple[str, ...], found: tuple[str, ...]) -> float:
    """A renamed class often keeps a word: `price` becomes `product-price`."""
    shared = sum(map(_weight, set(wanted) & set(found)))
    exact = shared / (sum(map(_weight, wanted)) + 0.25 * len(set(found) - set(wanted)))
    words = words_of(wanted)
    return max(exact, 0.5 * len(words & words_of(found)) / len(words)) if words else exact


def _weight(mark: str) -> float:
    return 1 if mark[0] == "." else 2
