"""Searches a page for what fits a locator: first where it should be, then further afield."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from corpusmith.scraper.locating import evidence, labels
from corpusmith.scraper.locating.locator import Locator, Step, any_of
from corpusmith.scraper.locating.page import Element
from corpusmith.scraper.locating.scoring import Scorer, mark_similarity

_SURE, _CERTAIN, _NAMED = 0.85, 0.96, 0.2
_MOST_CANDIDATES, _FINALISTS, _FINALISTS_BY_LABEL = 300, 12, 150
_ANCHORS = 3
_PLACEHOLDER = re.compile(r"\{\{|\$\{|<%")
_SAME_LIST, _SAME_KIND, _SAME_SKELETON = 0.9, 0.6, 0.5


class DomScope(NamedTuple):
    """The part of a page in which a rule searches: the whole page, or one record."""

    root: Element
    later_siblings: Sequence[Element] = ()
    """The further elements of a record that spans several."""

    def select(self, css: str, most: int | None = None) -> list[Element]:
        return [element for part in (self.root, *self.later_siblings) for element in part.select(css, most)]


class Candidate(NamedTuple):
    """An element with its score against a locator, from 0 to 1."""

    element: Element
    score: float


def best_match(scorer: Scorer, scope: DomScope) -> Candidate | None:
    if element := _at_learnt_path(scorer.locator.steps, scope.root):
        score = scorer.score(element, scope.root)
        if score >= _CERTAIN and scorer.accepts(element, scope.root, score):
            return Candidate(element, score)
    accepted: list[Candidate] = []
    for matches in ranked(scorer, scope):
        accepted += [
            match
            for match in matches
            if scorer.accepts(match.element, scope.root, match.score) and not _is_stand_in(scorer, match, scope)
        ]
        if any(match.score >= _SURE for match in accepted):
            break
    if len(accepted) < 2:
        return next(iter(accepted), None)

    def rank(match: Candidate) -> float:
        # An element inserted between a label and its value scores for the label, so the value's marks get a bonus.
        return round(match.score + (_NAMED if scorer.is_named(match.element, scope.root) else 0), 6)

    return max(accepted, key=rank)


def _at_learnt_path(steps: Sequence[Step], root: Element) -> Element | None:
    """Follows the learnt path exactly. In most records nothing has moved, which saves the search."""
    if root.parent is None:
        return None
    node = root.node
    for step in reversed(steps):
        alike = (child for child in node.iter() if child.tag == step.tag)
        if (found := next(islice(alike, step.position - 1, None), None)) is None:
            return None
        node = found
    return root.page.element(node)


def _is_stand_in(scorer: Scorer, match: Candidate, scope: DomScope) -> bool:
    """A weak match without the field's marks is refused while other records have them: this one lacks the field."""
    marks = scorer.locator.steps[0].marks
    if match.score >= _SURE or scope.root.parent is None or scorer.is_label_firm or not (css := any_of(marks)):
        return False
    return not mark_similarity(marks, match.element.marks) and match.element.page.has(css)


def ranked(scorer: Scorer, scope: DomScope) -> Iterator[list[Candidate]]:
    """Yields the scored candidates of each search, from the narrowest search to the widest."""
    seen, root = {scope.root}, scope.root
    for css in _searches(scorer.locator.steps, is_in_record=root.parent is not None):
        fresh = [one for one in scope.select(css, _MOST_CANDIDATES) if one not in seen and not one.is_unseen]
        seen.update(fresh)
        if len(fresh) > _FINALISTS:
            by_structure = sorted(fresh, key=lambda element: -round(scorer.structure(element, root), 6))
            fresh = by_structure[:_FINALISTS] + _also_worth_scoring(scorer, by_structure[_FINALISTS:], root)
        yield [Candidate(element, scorer.score(element, root)) for element in fresh]


def _also_worth_scoring(scorer: Scorer, others: list[Element], root: Element) -> list[Element]:
    """Picks, of the candidates that missed the shortlist, those with the learnt label or position."""
    steps = scorer.locator.steps[:4]

    def stands_out(element: Element) -> bool:
        if scorer.is_label_firm:
            return scorer.has_label(element, root)
        return all(step.position == around.position for step, around in zip(steps, element.upwards(), strict=False))

    return list(filter(stands_out, others[:_FINALISTS_BY_LABEL]))[:_FINALISTS]


def all_matches(locator: Locator, scope: DomScope) -> list[Element]:
    """Returns a list's members in page order. The best match is the model for the others."""
    scorer, root = Scorer(locator, of_many=True), scope.root
    scores: dict[Element, float] = {}
    for css in _searches(locator.steps, is_in_record=root.parent is not None, of_many=True):
        found = (element for element in scope.select(css) if element is not root and not element.is_unseen)
        structures = {element: scorer.structure(element, root) for element in found}
        least = _SAME_KIND * max(structures.values(), default=0)
        scores = {element: scorer.score(element, root) for element, score in structures.items() if score >= least}
        scores = {element: score for element, score in scores.items() if scorer.accepts(element, root, score)}
        if max(scores.values(), default=0) >= _SURE:
            break
    if not scores:
        return []
    best = max(scores, key=scores.__getitem__)
    least = _SAME_LIST * scorer.structure(best, root)
    parents = dict.fromkeys(element.parent for element in scores if scorer.structure(element, root) >= least)
    members = [
        sibling
        for parent in parents
        for sibling in (parent.children if parent else ())
        if sibling.tag == best.tag and is_alike(best, sibling, locator.skeleton) and not _is_no_record(sibling)
    ]
    outermost = set(members)
    return [one for one in members if outermost.isdisjoint(one.parent.upwards(root) if one.parent else ())]


def _is_no_record(element: Element) -> bool:
    """Whether it is a table's header row, or the hidden template from which a script makes records."""
    return labels.is_head_row(element) or (element.is_hidden and bool(_PLACEHOLDER.search(element.text)))


def is_alike(model: Element, other: Element, skeleton: frozenset[str]) -> bool:
    """Whether a sibling is a record too, and no advert or heading."""
    shares_marks = not set(model.marks).isdisjoint(other.marks)
    if not skeleton:
        return shares_marks or not (model.marks or other.marks) or other.tag == "li"
    own_parts, other_parts = ({mark for child in one.children for mark in child.marks} for one in (model, other))
    if not shares_marks and own_parts and other_parts and own_parts.isdisjoint(other_parts):
        return False
    similarity = evidence.skeleton_similarity(skeleton, evidence.skeleton_of(other))
    if shares_marks:
        return similarity >= (0.1 if set(model.marks) == set(other.marks) else 0.25)
    least = _SAME_SKELETON if bool(model.marks) == bool(other.marks) or other.tag == "tr" else 0.7
    return similarity >= (least if other.marks else 0.8 * least)


@lru_cache(500)
def _searches(steps: tuple[Step, ...], *, is_in_record: bool, of_many: bool = False) -> list[str]:
    own, *outer = steps
    marks = any_of(own.marks)
    if is_in_record:
        return [own.tag, marks] if marks else [own.tag]
    anchors = [css for step in outer if (css := any_of(step.marks))][:_ANCHORS]
    by_tags = " > ".join(step.tag for step in reversed(steps[:5]))
    narrow = "".join(f"{anchor} " for anchor in anchors[:1]) + (
        f"{own.tag}{marks}" if marks or not outer else f"{outer[0].tag} > {own.tag}"
    )
    if not marks and outer and (parent := any_of(outer[0].marks)):
        narrow = f"{parent} > {own.tag}"
    wide = [f"{own.tag}{marks}" if marks else "", *(f"{anchor} {own.tag}" for anchor in anchors[:2]), by_tags]
    if of_many:
        return [narrow, ", ".join(filter(None, wide))]
    return list(filter(None, dict.fromkeys([narrow, marks, *wide[1:], "h1" if own.tag == "h1" else ""])))
