"""Every element of a wrapper, declared once. The reader, the writer, the XSD and the reference page derive from this.

The docstrings of the elements and their attributes are the text of that XSD and page.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from corpusmith.scraper.locating.cuts import Cut
from corpusmith.scraper.locating.locator import Locator, read_path
from corpusmith.scraper.rules import attribute_kinds as own
from corpusmith.scraper.values import Format, ValueType
from corpusmith.settings import kinds

VERSION = 1
PAGE = own.PAGE
STEPS = ("field", "record", "pages", "follow", "if", "open", "fill", "submit", "click", "wait", "skip")
_Rule = TypeVar("_Rule", bound="Rule")


class Rule(BaseModel):
    """The immutable base of all elements: fields are XML attributes, and `holds` names the allowed children."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        populate_by_name=True,
        alias_generator=lambda name: name.rstrip("_").replace("_", "-"),
        use_attribute_docstrings=True,
        defer_build=True,
    )
    holds: ClassVar[tuple[str, ...]] = ()

    children: tuple["Rule", ...] = ()
    source_line: int = 0

    @classmethod
    def tag(cls) -> str:
        return cls.__name__.removesuffix("Rule").lower()

    def all_of(self, kind: type[_Rule]) -> list[_Rule]:
        return [child for child in self.children if isinstance(child, kind)]

    def changed(self, **changes: object) -> Self:
        """Returns a checked copy with these changes. `model_copy` would keep stale cached properties."""
        return self.model_validate({name: getattr(self, name) for name in type(self).model_fields} | changes)

    def descendants(self) -> Iterator["Rule"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def __str__(self) -> str:
        return f"<{self.tag()}> in line {self.source_line}" if self.source_line else f"<{self.tag()}>"


class Unlike(Rule):
    """Keeps a look-alike from standing in for an absent field."""

    trait: str
    """A mark on or around the look-alike, or after `~` the form of its text."""
    above: own.Score
    """The score that an element with this trait must pass."""


class Find(Rule):
    """What was learnt of an element. Several in a row each search inside the last one's match."""

    holds = ("unlike",)
    path: own.StepPath
    """Its tags, marks and positions, from the page or the record. `.` is the record itself."""
    all: own.YesNo = False
    """Finds every element like it."""
    label: str = ""
    """The text before it, or its column's head. With a final colon it counts most."""
    label_side: own.LabelSide = "before"
    """`after` for a label that follows it, or `icon` for the name of a picture before it."""
    sample: str = ""
    """Its text on the example page."""
    shape: str = ""
    """The tags inside it."""
    box: str = ""
    """Its left, top, width and height in a browser."""
    font: str = ""
    """Its font in a browser."""
    above: own.Score = 0.5
    """The score that a match must pass. Lower it to tolerate more change."""

    @cached_property
    def locator(self) -> Locator:
        unlike = tuple((rule.trait, rule.above) for rule in self.all_of(Unlike))
        steps, shape = read_path(self.path), frozenset(self.shape.split())
        return Locator(steps, self.label, self.sample, shape, self.box, self.font, self.above, unlike, self.label_side)


def locators_of(finds: list[Find]) -> list[tuple[Locator, bool]]:
    """Returns each find's locator, and whether all its matches are wanted."""
    return [(find.locator, find.all) for find in finds]


class TargetRule(Rule):
    """The base of rules that address elements of a page: by `css`, by `text` or by learnt `find` children."""

    holds: ClassVar[tuple[str, ...]] = ("find",)
    css: own.Selector | None = None
    """A CSS selector."""
    text: str = ""
    """The element's text, or the label of a form's control."""
    label: str = ""
    """With `css`: only an element that follows this text, or stands under this head of a column."""

    @cached_property
    def finds(self) -> list[Find]:
        return self.all_of(Find)

    @cached_property
    def locators(self) -> list[tuple[Locator, bool]]:
        return locators_of(self.finds)

    @property
    def has_target(self) -> bool:
        return bool(self.css or self.text or self.finds)


class Field(TargetRule):
    """Reads a value. With no target it reads the whole record."""

    name: own.Name
    """Its column's name."""
    type: own.Type = ValueType.TEXT
    """One of the types."""
    decimal: own.Decimal | None = None
    """The decimal mark, for numbers such as `1,250`."""
    order: own.Order | None = None
    """`DMY` or `MDY`, for dates such as `3/4/2026`."""
    language: str = ""
    """The language of the months' names in dates, such as `hr`."""
    list: own.YesNo = False
    """Reads every match, as a list."""
    attribute: str = ""
    """Reads this attribute instead of the text. `href` and `src` become whole URLs."""
    own_text: own.YesNo = False
    """Leaves out the text of inner elements."""
    line: kinds.Count = 0
    """Takes this line of the text, from 1."""
    after: str = ""
    """Takes what follows these words."""
    before: str = ""
    """Takes what precedes these words."""
    words: own.Whole = 0
    """Takes so many words from the start, or if negative from the end."""
    pattern: kinds.Pattern | None = None
    """Takes what this regular expression finds, or its first group."""
    split: str = ""
    """Makes a list of the text's parts: `lines`, or those between this separator."""

    @cached_property
    def cut(self) -> Cut:
        return Cut(*(getattr(self, name) for name in Cut._fields))

    @cached_property
    def format(self) -> Format:
        return Format(self.type, self.decimal or "", self.order or "", self.language.lower())

    @property
    def is_list(self) -> bool:
        return self.list or bool(self.split)


class RecordRule(TargetRule):
    """Runs its steps for each match, which gives one row. A record inside another repeats the fields before it."""

    holds = ("find", *STEPS)
    name: own.Name
    """Its table's name."""
    siblings: own.YesNo = False
    """A record also takes in the elements up to the next one, as a `dt` does its `dd`."""


class Next(TargetRule):
    """The control that leads to the next page, if it is not to be detected."""


class Pages(Rule):
    """Runs its steps on this page and on each next one."""

    holds = ("next", *STEPS)
    max: kinds.PositiveCount = 1000
    """The most pages to read."""

    @property
    def reads_own_fields(self) -> bool:
        return _has_own_fields(self)


class Follow(TargetRule):
    """Runs its steps on the page that a link leads to, and comes back. With no target, the record's first link."""

    holds = ("find", *STEPS)
    url: str = ""
    """A URL template, instead of a link."""


class Else(Rule):
    """The steps for when its `if` does not hold."""

    holds = STEPS


class If(TargetRule):
    """Runs its steps if the target is on the page, or if a value passes all tests. With no test, any value does."""

    holds = ("find", "else", *STEPS)
    field: str = ""
    """The field or parameter to test."""
    equals: str | None = None
    """Its text, in any letter case."""
    contains: str | None = None
    """A part of its text, in any letter case."""
    matches: kinds.Pattern | None = None
    """A regular expression that is found in its text."""
    above: own.Number | None = None
    """Its amount is more than this."""
    below: own.Number | None = None
    """Its amount is less than this."""
    not_: own.YesNo = False
    """Turns the condition round."""

    @property
    def has_tests(self) -> bool:
        return any(test is not None for test in (self.equals, self.contains, self.matches, self.above, self.below))


class Skip(Rule):
    """Drops the current record."""


class Open(Rule):
    """Goes to another page."""

    url: str
    """A URL template."""


class Fill(TargetRule):
    """Types into a form's control, or chooses from it."""

    value: str
    """A template: the text, an option's label or value, or `yes` or `no` for a box."""


class Submit(TargetRule):
    """Sends a form. The target is the form or its button; with none, it is the form that was filled last."""


class Click(TargetRule):
    """Clicks. On plain HTTP that can be a link or a form's button."""

    optional: own.YesNo = False
    """Goes on if the target is not there."""


class Wait(TargetRule):
    """In a browser, waits until the target is there, or with none for the whole time."""

    seconds: kinds.Seconds = 10
    """The longest wait."""


class Parameter(Rule):
    """A value that each refresh is given. Templates name it as `{name}`."""

    name: own.Name
    """Its name."""
    default: str | None = None
    """With none, it must be given."""


class Range(Rule):
    """Repeats a start for each number."""

    name: own.Name
    """Its name in templates."""
    from_: own.Whole = 1
    """The first number."""
    to: own.Whole
    """The last number."""
    step: own.Whole = 1
    """What is added each time."""
    digits: kinds.Count = 0
    """Pads the number with zeros to this width."""


class Item(Rule):
    """One value of a list."""

    value: str
    """The value."""


class List(Rule):
    """Repeats a start for each item."""

    holds = ("item",)
    name: own.Name
    """Its name in templates."""


class Start(Rule):
    """Where the steps begin. They run once for each start."""

    holds = ("range", "list")
    url: str = ""
    """A URL template."""
    corpus: str = ""
    """Instead of a URL, a corpus folder: its pages are read, and nothing is fetched."""
    match: kinds.Pattern | None = None
    """Only the corpus's pages in whose URL this regular expression is found."""


class Wrapper(Rule):
    """The root."""

    holds = ("parameter", "start", *STEPS)
    version: kinds.PositiveCount = VERSION
    """The version of this language."""
    runtime: own.Runtime = "http"
    """`http`, or `browser` for pages that need JavaScript."""
    refresh: own.Interval | None = None
    """How often `serve` refreshes it, such as `6h`."""
    keep: kinds.PositiveCount | None = None
    """How many refreshes are kept. With none, all."""
    delay: kinds.Seconds | None = None
    """Seconds between two requests to a host. With none, the `--delay` option or else 1."""
    may_be_empty: own.YesNo = False
    """A refresh that finds nothing is good, as for a search that may have no result."""

    @property
    def parameters(self) -> dict[str, str | None]:
        """Each with its default, if it has one."""
        return {parameter.name: parameter.default for parameter in self.all_of(Parameter)}


def _has_own_fields(rule: Rule) -> bool:
    return any(
        isinstance(one, Field) or (not isinstance(one, RecordRule) and _has_own_fields(one)) for one in rule.children
    )


ELEMENTS: dict[str, type[Rule]] = {
    rule.tag(): rule
    for rule in (
        *(Wrapper, Parameter, Start, Range, List, Item),
        *(Field, RecordRule, Pages, Next, Follow, If, Else, Skip, Open, Fill, Submit, Click, Wait),
        *(Find, Unlike),
    )
}
