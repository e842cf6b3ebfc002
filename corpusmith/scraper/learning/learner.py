"""Turns the elements that a user marked into fields and records."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from corpusmith.scraper.learning.finds import find_for, find_in_records
from corpusmith.scraper.learning.repetition import Repetition, lone_record, repetition_around
from corpusmith.scraper.locating.cuts import ADDRESS_ATTRIBUTES, Cut
from corpusmith.scraper.locating.finder import Scope
from corpusmith.scraper.locating.page import Element
from corpusmith.scraper.locating.targets import by_locators, with_siblings
from corpusmith.scraper.rules.elements import PAGE, Field, Find, Follow, Record, Rule, locators_of
from corpusmith.scraper.values import ValueType, detect

_VALUES_STUDIED = 100


class Repeats(Enum):
    NO = auto()
    """It is the page's own."""
    WITH_OTHERS = auto()
    """Only if it lies in the records of other fields."""
    AS_LIST = auto()
    """It makes a list, or records together with other fields."""
    AS_RECORDS = auto()
    """It makes records, if anything around it repeats."""


@dataclass(frozen=True, eq=False)
class Pick:
    name: str
    elements: Sequence[Element]
    cut: Cut = field(default_factory=Cut)
    repeats: Repeats = Repeats.AS_RECORDS
    type: ValueType | None = None
    record: str = ""
    """A name for its kind of record."""
    detail: Sequence[Rule] | None = None
    """If given, it is a link to follow, and these are the steps for its page."""


def learn(scope: Scope, picks: Sequence[Pick]) -> list[Rule]:
    return _Learning(picks).rules(picks, [scope])


@dataclass
class _Kind:
    repetition: Repetition
    picks: list[Pick]
    spans_siblings: bool = False

    def scopes(self) -> list[Scope]:
        members = self.repetition.members
        return with_siblings(members) if self.spans_siblings else list(map(Scope, members))


class _Learning:
    def __init__(self, picks: Sequence[Pick]) -> None:
        self._names = {PAGE, *(pick.record for pick in picks)}
        self._used: set[str] = set()

    def rules(self, picks: Sequence[Pick], scopes: Sequence[Scope]) -> list[Rule]:
        """For a page, or for all records of one kind."""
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

    def _own(self, pick: Pick, scopes: Sequence[Scope]) -> Rule:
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

    def _repeated(self, kind: _Kind) -> Rule:
        first, scopes, finds = kind.picks[0], kind.scopes(), kind.repetition.finds
        if len(kind.picks) == 1 and first.repeats is Repeats.AS_LIST:
            inner = self._own(first, scopes)
            return inner.changed(list=True, children=(*finds, *inner.children))
        inside = [self._inside(pick, scopes) for pick in kind.picks]
        name = self._name(kind.picks)
        return Record(name=name, siblings=kind.spans_siblings, children=(*finds, *self.rules(inside, scopes)))

    def _inside(self, pick: Pick, scopes: Sequence[Scope]) -> Pick:
        """It repeats again if it has two examples in one record, or if its own records lie inside these."""
        (element, scope), *_ = examples = _placed(pick, scopes)
        together = [one for one, around in examples if around is scope]
        if len(together) > 1:
            return pick
        if pick.repeats is Repeats.AS_RECORDS and element is not scope.root:
            inner = repetition_around([element], scope)
            outer = repetition_around([element], Scope(element.page.root))
            if inner and outer and outer.member_around(element) is inner.member_around(element):
                return pick
        return replace(pick, repeats=Repeats.WITH_OTHERS)

    def _name(self, picks: Sequence[Pick]) -> str:
        wished = next((pick.record for pick in picks if pick.record and pick.record not in self._used), "")
        numbered = (f"record{number}" if number > 1 else "record" for number in range(1, 10_000))
        name = wished or next(name for name in numbered if name not in self._names | self._used)
        self._used.add(name)
        return name


def _lone_records(picks: Sequence[Pick], known: dict[Pick, Repetition], page: Scope) -> dict[Pick, Repetition]:
    """A record that the user has named is one even if this page has no second."""
    found = {}
    for name in dict.fromkeys(pick.record for pick in picks if pick.record):
        parts = [pick for pick in picks if pick.record == name and pick.repeats is Repeats.AS_RECORDS]
        if parts and known.keys().isdisjoint(parts):
            found[parts[0]] = lone_record([part.elements[0] for part in parts], page)
    return {pick: repetition for pick, repetition in found.items() if repetition.members}


def _placed(pick: Pick, scopes: Sequence[Scope]) -> list[tuple[Element, Scope]]:
    """Its examples that lie in one of the scopes, each with that."""
    by_part = {part: scope for scope in scopes for part in (scope.root, *scope.later_siblings)}
    found = ((element, next(filter(by_part.__contains__, element.upwards()), None)) for element in pick.elements)
    return [(element, by_part[part]) for element, part in found if part]


def _kinds(picks: Sequence[Pick], repetitions: dict[Pick, Repetition]) -> list[_Kind]:
    """The outermost repetition takes all that lies in it."""
    kinds: list[_Kind] = []
    free = [pick for pick in picks if pick.repeats is not Repeats.NO]
    for leader in sorted(repetitions, key=lambda pick: _outermost_first(repetitions[pick])):
        if leader not in free:
            continue
        kind = _Kind(repetitions[leader], [])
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
    """As `dt` and `dd` do."""
    if len(leading) < 2 or not set(leading).isdisjoint(following):
        return False
    others = set(following)
    return 2 * sum(not others.isdisjoint(scope.later_siblings) for scope in with_siblings(leading)) > len(leading)


def _field(pick: Pick, finds: list[Find], scopes: Sequence[Scope]) -> Field:
    locators = locators_of(finds)
    elements = (element for scope in scopes[:_VALUES_STUDIED] for element in by_locators(locators, scope))
    texts = [text for element in elements for text in pick.cut.parts_of(element)]
    given = pick.type or (ValueType.URL if pick.cut.attribute in ADDRESS_ATTRIBUTES else None)
    found = detect(texts, scopes[0].root.page.root.get("lang"), given)
    typed = {name: value for name, value in found._asdict().items() if value}
    return Field.model_validate({"name": pick.name, "children": finds, **pick.cut._asdict(), **typed})
