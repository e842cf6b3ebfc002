"""Turns the elements that a user picked into fields, records and paging."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import TypeVar

from corpusmith.scraper.learning.finds import find_for, find_in_records
from corpusmith.scraper.learning.repetition import Repetition, lone_record, repetition_around
from corpusmith.scraper.locating.cuts import ADDRESS_ATTRIBUTES, Cut
from corpusmith.scraper.locating.finder import DomScope
from corpusmith.scraper.locating.page import Element, HtmlPage
from corpusmith.scraper.locating.targets import CLICKABLE, CONTROLS, by_locators, by_text, link_of, with_siblings
from corpusmith.scraper.rules.elements import (
    PAGE,
    Field,
    Find,
    Follow,
    Next,
    Pages,
    RecordRule,
    Rule,
    TargetRule,
    locators_of,
)
from corpusmith.scraper.running.paging import Paging
from corpusmith.scraper.values import ValueType, detect

_VALUES_STUDIED = 100
_Target = TypeVar("_Target", bound=TargetRule)
_LONGEST_TEXT = 40


class Repeats(Enum):
    """Whether a picked field occurs once, makes a list or makes records."""

    NO = auto()
    """It occurs once on the page."""
    WITH_OTHERS = auto()
    """It repeats only if it lies in the records of other fields."""
    AS_LIST = auto()
    """It makes a list, or records together with other fields."""
    AS_RECORDS = auto()
    """It makes records, if anything around it repeats."""


@dataclass(frozen=True, eq=False)
class Pick:
    """A field that the user wants: its name, its example elements, and how its value is cut from them."""

    name: str
    elements: Sequence[Element]
    cut: Cut = field(default_factory=Cut)
    repeats: Repeats = Repeats.AS_RECORDS
    type: ValueType | None = None
    record: str = ""
    """A name for its kind of record."""
    detail: Sequence[Rule] | None = None
    """If given, it is a link to follow, and these are the steps for its page."""


def learn(scope: DomScope, picks: Sequence[Pick]) -> list[Rule]:
    return _Learner(picks).rules(picks, [scope])


@dataclass
class _RecordGroup:
    repetition: Repetition
    picks: list[Pick]
    spans_siblings: bool = False

    def scopes(self) -> list[DomScope]:
        members = self.repetition.members
        return with_siblings(members) if self.spans_siblings else list(map(DomScope, members))


class _Learner:
    def __init__(self, picks: Sequence[Pick]) -> None:
        self._names = {PAGE, *(pick.record for pick in picks)}
        self._used: set[str] = set()

    def rules(self, picks: Sequence[Pick], scopes: Sequence[DomScope]) -> list[Rule]:
        """Returns the rules for these picks on a page, or in all records of one kind."""
        repetitions = {}
        for pick in picks:
            if pick.repeats in (Repeats.AS_LIST, Repeats.AS_RECORDS):
                (_, scope), *_ = examples = _placed(pick, scopes)
                together = [one for one, around in examples if around is scope]
                if found := repetition_around(together, scope, is_sure=pick.repeats is Repeats.AS_LIST):
                    repetitions[pick] = found
        if scopes[0].root.parent is None:
            repetitions |= _lone_records(picks, repetitions, scopes[0])
        kinds = _kinds(picks, repetitions)
        in_records = {pick for kind in kinds for pick in kind.picks}
        own = [self._own(pick, scopes) for pick in picks if pick not in in_records]
        # A link is followed last, so that its page's steps can use the fields.
        own.sort(key=lambda rule: isinstance(rule, Follow))
        return [*own, *(self._repeated(kind) for kind in kinds)]

    def _own(self, pick: Pick, scopes: Sequence[DomScope]) -> Rule:
        examples = _placed(pick, scopes)
        element, scope = examples[0]
        if element is scope.root:
            finds = []
        elif scope.root.parent is None:
            finds = [find_for(element, scope, pick.cut)]
        else:
            finds = [find_in_records([one for one in examples if one[0] is not one[1].root], scopes, pick.cut)]
        if pick.detail is not None:
            return Follow(children=(*finds, *pick.detail))
        return _field(pick, finds, scopes)

    def _repeated(self, kind: _RecordGroup) -> Rule:
        first, scopes, finds = kind.picks[0], kind.scopes(), kind.repetition.finds
        if len(kind.picks) == 1 and first.repeats is Repeats.AS_LIST:
            inner = self._own(first, scopes)
            return inner.changed(list=True, children=(*finds, *inner.children))
        inside = [self._inside(pick, scopes) for pick in kind.picks]
        name = self._name(kind.picks)
        return RecordRule(name=name, siblings=kind.spans_siblings, children=(*finds, *self.rules(inside, scopes)))

    def _inside(self, pick: Pick, scopes: Sequence[DomScope]) -> Pick:
        """Within its record, a pick repeats only if it has two examples there or its own records are nested there."""
        (element, scope), *_ = examples = _placed(pick, scopes)
        together = [one for one, around in examples if around is scope]
        if len(together) > 1:
            return pick
        if pick.repeats is Repeats.AS_RECORDS and element is not scope.root:
            inner = repetition_around([element], scope)
            outer = repetition_around([element], DomScope(element.page.root))
            if inner and outer and outer.member_around(element) is inner.member_around(element):
                return pick
        return replace(pick, repeats=Repeats.WITH_OTHERS)

    def _name(self, picks: Sequence[Pick]) -> str:
        wished = next((pick.record for pick in picks if pick.record and pick.record not in self._used), "")
        numbered = (f"record{number}" if number > 1 else "record" for number in range(1, 10_000))
        name = wished or next(name for name in numbered if name not in self._names | self._used)
        self._used.add(name)
        return name


def _lone_records(picks: Sequence[Pick], known: dict[Pick, Repetition], page: DomScope) -> dict[Pick, Repetition]:
    """A record that the user has named is one even if this page has no second."""
    found = {}
    for name in dict.fromkeys(pick.record for pick in picks if pick.record):
        parts = [pick for pick in picks if pick.record == name and pick.repeats is Repeats.AS_RECORDS]
        if parts and known.keys().isdisjoint(parts):
            found[parts[0]] = lone_record([part.elements[0] for part in parts], page)
    return {pick: repetition for pick, repetition in found.items() if repetition.members}


def _placed(pick: Pick, scopes: Sequence[DomScope]) -> list[tuple[Element, DomScope]]:
    """Returns the pick's examples that lie in one of the scopes, each with its scope."""
    by_part = {part: scope for scope in scopes for part in (scope.root, *scope.later_siblings)}
    found = ((element, next(filter(by_part.__contains__, element.upwards()), None)) for element in pick.elements)
    return [(element, by_part[part]) for element, part in found if part]


def _kinds(picks: Sequence[Pick], repetitions: dict[Pick, Repetition]) -> list[_RecordGroup]:
    """Groups picks into kinds of record. The outermost repetition takes all picks that lie in it."""
    kinds: list[_RecordGroup] = []
    free = [pick for pick in picks if pick.repeats is not Repeats.NO]
    for leader in sorted(repetitions, key=lambda pick: _outermost_first(repetitions[pick])):
        if leader not in free:
            continue
        kind = _RecordGroup(repetitions[leader], [])
        others = (repetitions[pick] for pick in free if pick in repetitions)
        kind.spans_siblings = any(_alternate(kind.repetition.members, other.members) for other in others)
        scopes = kind.scopes()
        kind.picks = [pick for pick in free if _placed(pick, scopes)]
        free = [pick for pick in free if pick not in kind.picks]
        if kind.picks:
            kinds.append(kind)
    return sorted(kinds, key=lambda kind: picks.index(kind.picks[0]))


def _outermost_first(repetition: Repetition) -> tuple[int, int, int]:
    first = repetition.members[0]
    return first.depth, first.siblings.index(first), -len(repetition.members)


def _alternate(leading: Sequence[Element], following: Sequence[Element]) -> bool:
    """Whether two lists of siblings alternate, as `dt` and `dd` do."""
    if len(leading) < 2 or not set(leading).isdisjoint(following):
        return False
    others = set(following)
    return 2 * sum(not others.isdisjoint(scope.later_siblings) for scope in with_siblings(leading)) > len(leading)


def _field(pick: Pick, finds: list[Find], scopes: Sequence[DomScope]) -> Field:
    locators = locators_of(finds)
    elements = (element for scope in scopes[:_VALUES_STUDIED] for element in by_locators(locators, scope))
    texts = [text for element in elements for text in pick.cut.parts_of(element)]
    given = pick.type or (ValueType.URL if pick.cut.attribute in ADDRESS_ATTRIBUTES else None)
    found = detect(texts, scopes[0].root.page.root.get("lang"), given)
    typed = {name: value for name, value in found._asdict().items() if value}
    return Field.model_validate({"name": pick.name, "children": finds, **pick.cut._asdict(), **typed})


def paged(steps: Sequence[Rule], page: HtmlPage, clicked: Element | None = None) -> list[Rule]:
    """Wraps steps in `<pages>` if the user clicked a "next" control, or if the page has records and one is detected."""
    pages = Pages(children=tuple(steps))
    detected = Paging(pages, {}).next_control(page)
    if clicked is None:
        return [pages] if detected and pages.all_of(RecordRule) else list(steps)
    # Detection is kept where it agrees, as it also knows the last page, and that "2" is followed by "3".
    if detected and (
        clicked.holds(detected) or detected.holds(clicked) or link_of(detected) == (link_of(clicked) or "")
    ):
        return [pages]
    return [Pages(children=(*steps, control_rule(Next(), clicked)))]


def control_rule(rule: _Target, control: Element) -> _Target:
    """Targets a control by its name or text if that is unique, as people can read and edit those; else by a `find`."""
    scope, text = DomScope(control.page.root), control.text
    for names in (["name"], ["name", "value"]) if control.select(CONTROLS, 1) == [control] else ():
        css = control.tag + "".join(f"[{name}='{control.get(name)}']" for name in names)
        if (
            re.fullmatch(r"[\w .:=\[\]'-]+", css)
            and css.count("'") == 2 * len(names)
            and scope.select(css) == [control]
        ):
            return rule.changed(css=css)
    if 0 < len(text) <= _LONGEST_TEXT and not re.search(r"[\d{}]", text):
        same = by_text(text, scope, CLICKABLE)
        if control in same and all(one is control or link_of(one) == (link_of(control) or "") for one in same):
            return rule.changed(text=text)
    return rule.changed(children=(find_for(control, scope),))
