"""Learns an element's `<find>` rule: its evidence, and the scores that keep look-alikes from matching."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from corpusmith.fetch.rendering.annotations import BOX, FONT
from corpusmith.scraper.locating import evidence, labels
from corpusmith.scraper.locating.cuts import Cut
from corpusmith.scraper.locating.finder import DomScope, best_match, ranked
from corpusmith.scraper.locating.locator import Step, path_text, step_of
from corpusmith.scraper.locating.page import Element
from corpusmith.scraper.locating.scoring import Scorer
from corpusmith.scraper.rules.elements import Find, Unlike

_SAMPLE_LENGTH, _OUTER_MARKS = 60, 4
_LEAST, _MARGIN, _HIGHEST_FLOOR, _TWIN = 0.5, 0.03, 0.85, 0.9
_WHOLE = Cut()
_MOST_UNLIKE, _RECORDS_STUDIED = 8, 30


def steps_to(element: Element, scope: Element) -> tuple[Step, ...]:
    return tuple(
        step_of(one.tag, one.marks[: _OUTER_MARKS if level > 1 else None], one.position_in(scope))
        for level, one in enumerate(element.upwards(scope))
    )


def find_for(element: Element, scope: DomScope, cut: Cut = _WHOLE) -> Find:
    """Learns the rule for an element that occurs once on a page."""
    draft = _draft(element, scope, cut)
    if re.fullmatch(r"[^\d:]+", draft.label) and _is_among_properties(element, scope, draft):
        draft = draft.changed(label=f"{draft.label}:")
    return _with_thresholds(draft, [(element, scope)], [(element, scope)])


def _is_among_properties(element: Element, scope: DomScope, draft: Find) -> bool:
    """Whether it is in a table of properties, whose rows only their labels tell apart."""
    scorer, root = Scorer(draft.locator), scope.root
    twins = [one for one, _ in next(ranked(scorer, scope)) if scorer.structure(one, root) >= _TWIN]
    texts = {labels.label_of(twin, root).text for twin in twins}
    are_unlike = len({bool(re.search(r"\d", twin.text)) for twin in twins}) > 1
    return are_unlike and len(texts) > 2 and "" not in texts and texts.isdisjoint(twin.text for twin in twins)


def find_in_records(examples: Sequence[tuple[Element, DomScope]], records: Sequence[DomScope], cut: Cut) -> Find:
    """Learns the rule for a field of records. The other records show which evidence is stable."""
    draft = _draft(*examples[0], cut)
    scorer = Scorer(draft.changed(label="").locator)
    matches = [(match, record) for record in records[:_RECORDS_STUDIED] if (match := best_match(scorer, record))]
    texts = [labels.label_at(draft.label_side, one.element, record.root).text.rstrip(":") for one, record in matches]
    # What looks like a firm label may be the record's name, as in a `dt`.
    varies = len(set(texts)) > max(1, 0.7 * len(texts)) and texts.count(draft.label.rstrip(":")) < 2
    if varies if draft.label.endswith(":") else 2 * texts.count(draft.label) <= len(texts):
        draft = draft.changed(label="")
    scorer = Scorer(draft.locator)
    sure = [
        (match.element, record)
        for record in records[:_RECORDS_STUDIED]
        if (match := best_match(scorer, record)) and match.score >= _TWIN
    ]
    return _with_thresholds(draft, examples, [*examples, *sure])


def find_for_all(members: Sequence[Element], scope: DomScope, *, with_shape: bool) -> Find:
    """Learns the rule for a list's members, from the marks and inner tags that most of them share."""

    def usual(items: list[str]) -> set[str]:
        return {item for item, count in Counter(items).items() if 2 * count > len(members)}

    marks = usual([mark for member in members for mark in member.marks])
    own, *outer = steps_to(members[0], scope.root)
    own = own._replace(marks=tuple(sorted(marks, key=lambda mark: (mark not in own.marks, mark))), position=1)
    shape = usual([part for member in members for part in evidence.skeleton_of(member)]) if with_shape else ()
    return Find(path=path_text((own, *outer)), all=True, shape=" ".join(sorted(shape)))


def _draft(element: Element, scope: DomScope, cut: Cut) -> Find:
    label, inner = labels.label_of(element, scope.root), labels.inner_label(element)
    if inner and not cut.attribute and not "".join(cut.parts_of(element)).startswith(inner) and not cut.line:
        label = labels.Label(inner, True)
    side = label_side_of(element, scope)
    if side != "before":
        label = labels.label_at(side, element, scope.root)
    return Find(
        path=path_text(steps_to(element, scope.root)),
        label_side=side,
        label=label.text.rstrip(":") + ":" if label.is_firm else label.text,
        sample=element.text[:_SAMPLE_LENGTH].strip() if not cut.attribute else "",
        box=element.get(BOX) if scope.root.parent is None else "",
        font=element.get(FONT),
    )


def label_side_of(element: Element, scope: DomScope) -> labels.Side:
    """Returns where the label is. An icon or a following word counts if each neighbouring row has its own."""
    if labels.label_at("before", element, scope.root).is_firm:
        return "before"
    rows = (one for one in islice(element.upwards(scope.root), 3) if len(one.siblings) > 1)
    for row in rows:
        twins = [one for other in row.siblings[:_RECORDS_STUDIED] for one in other.select(element.tag)]
        twins = [one for one in twins if one.depth == element.depth and one.marks == element.marks]
        sides: list[labels.Side] = ["icon", "after"] if re.search(r"\d", element.text) else ["icon"]
        for side in sides:
            texts = [labels.label_at(side, twin, scope.root).text for twin in twins]
            if element in twins and len(set(texts)) == len(texts) > 1 and all(texts):
                return side
    return "before"


def _with_thresholds(
    draft: Find, examples: Sequence[tuple[Element, DomScope]], known: Sequence[tuple[Element, DomScope]]
) -> Find:
    """Sets the scores that a match must pass, so that no look-alike matches on a page that lacks the field."""
    scorer = Scorer(draft.locator)
    own_traits = {trait for element, scope in known for trait in scorer.traits(element, scope.root)}
    floor, unlike = _LEAST, dict[str, float]()
    for element, scope in known:
        for rival, score in (match for matches in ranked(scorer, scope) for match in matches):
            if rival is element or (rival.text == element.text != "") or element.holds(rival) or rival.holds(element):
                continue
            moved = scorer.score(rival, scope.root, in_its_place=True)
            trait = next((one for one in scorer.traits(rival, scope.root) if one not in own_traits), "")
            # The form of one rival's text says little of the next page's rivals, so it is the last resort.
            if trait and (trait[0] != "~" or moved + _MARGIN >= _HIGHEST_FLOOR):
                unlike[trait] = max(unlike.get(trait, 0), min(moved + _MARGIN, 0.97))
            elif (needed := (moved if moved + _MARGIN < _HIGHEST_FLOOR else score) + _MARGIN) < _HIGHEST_FLOOR:
                floor = max(floor, needed)
    floor = min(floor, *(scorer.score(element, scope.root) - _MARGIN for element, scope in examples))
    worst = sorted((item for item in unlike.items() if item[1] > floor), key=lambda item: -item[1])[:_MOST_UNLIKE]
    guards = tuple(Unlike(trait=trait, above=round(score, 2)) for trait, score in worst)
    return draft.changed(above=round(max(floor, 0), 2), children=guards)
