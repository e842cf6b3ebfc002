"""Learns rules from a draft's clicks, on the user's pages or on the server's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from corpusmith.core.errors import UsageError
from corpusmith.fetch.rendering.annotations import NUMBER, NUMBERS_A_DOCUMENT
from corpusmith.scraper.learning.finds import find_for
from corpusmith.scraper.learning.learner import Pick, Repeats, control_rule, learn, paged
from corpusmith.scraper.locating.cuts import Cut
from corpusmith.scraper.locating.finder import DomScope, ranked
from corpusmith.scraper.locating.page import Element, HtmlPage
from corpusmith.scraper.locating.scoring import Scorer
from corpusmith.scraper.locating.targets import link_of
from corpusmith.scraper.pointing.clicks import control_around, name_for, readings_of
from corpusmith.scraper.pointing.draft import ClickedField, Draft, FormStep, Snapshots
from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.rules.attribute_kinds import Name, RecordName, typed
from corpusmith.scraper.running.forms import is_submit_button

_SAME_VALUE = 0.3


class PagePair(NamedTuple):
    """The page with the records, and the detail page if there is one."""

    main: HtmlPage
    detail: HtmlPage | None = None


class WantedField(NamedTuple):
    """A clicked field as a pick, with what could be read of its element (`readings`) and what is (`reads`)."""

    clicked: ClickedField
    pick: Pick
    readings: list[str]
    reads: str


@dataclass
class LearntSteps:
    """The steps learnt on one copy of the pages, and what could not be found there."""

    pages: PagePair
    steps: list[rules.Rule] = field(default_factory=list)
    """For the main page, with its paging and its link."""
    detail_steps: list[rules.Rule] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    """What is not on these pages."""
    needs_scripts: bool = False


class ResolvedDraft:
    """A draft with its clicks resolved to elements. `build` learns its steps on any copy of the pages."""

    def __init__(self, draft: Draft, snapshots: Snapshots) -> None:
        self.wanted_fields = list(_wanted_fields(draft, snapshots))
        self.next, self.link = (
            control_around(snapshots.element(click)) if click else None for click in (draft.next, draft.detail)
        )
        self.form_steps = [_form_rule(step, snapshots.element(step)) for step in draft.steps]
        main, detail = ([wanted.pick.elements[0].page for wanted in self._on(side)] for side in (False, True))
        clicked = [*main, *(control.page for control in (self.link, self.next) if control)]
        if not clicked:
            raise UsageError("Click on a value that you want.")
        for first, *others in filter(None, (self._on(False), self._on(True))):
            element, cut = first.pick.elements[0], first.pick.cut
            for page in {other.pick.elements[0].page for other in others}:
                if page.url != element.page.url and not relocate(element, cut, page):
                    raise UsageError("This is another kind of page. Go back, and reach it by a Detail link.")
        self.documents = frozenset(click.number // NUMBERS_A_DOCUMENT for click in draft.fields)
        self.pages = PagePair(clicked[0], next(iter(detail), None) if self.link else None)
        self.url = snapshots.page(draft.steps[0].page).url if draft.steps else clicked[0].url

    def _on(self, detail: bool) -> list[WantedField]:
        return [wanted for wanted in self.wanted_fields if wanted.clicked.on_detail == detail]

    def build(self, pages: PagePair) -> LearntSteps:
        built = LearntSteps(pages)
        picks = self._picks(self._on(False), pages.main, built)
        if self.pages.detail:
            on_detail = self._picks(self._on(True), pages.detail, built)
            built.detail_steps = learn(DomScope(pages.detail.root), on_detail) if pages.detail else []
        if built.detail_steps and (link := self._control(self.link, "the detail link", built)):
            record = next((pick.record for pick in picks if pick.record), "")
            repeats = Repeats.WITH_OTHERS if picks else Repeats.AS_RECORDS
            picks.append(Pick("", [link], repeats=repeats, record=record, detail=built.detail_steps))
        built.steps = learn(DomScope(pages.main.root), picks)
        if control := self._control(self.next, "the next-page control", built):
            built.steps = paged(built.steps, pages.main, control)
        return built

    def _picks(self, wanted_fields: Sequence[WantedField], page: HtmlPage | None, built: LearntSteps) -> list[Pick]:
        picks = []
        for pick in (wanted.pick for wanted in wanted_fields):
            if page and (element := relocate(pick.elements[0], pick.cut, page)):
                picks.append(replace(pick, elements=[element]))
            else:
                built.lost.append(pick.name)
        return picks

    def _control(self, control: Element | None, name: str, built: LearntSteps) -> Element | None:
        found = relocate(control, Cut(), built.pages.main) if control else None
        if control and not found:
            built.lost.append(name)
        built.needs_scripts |= found is not None and not (link_of(found) or is_submit_button(found))
        return found


def _wanted_fields(draft: Draft, snapshots: Snapshots) -> Iterator[WantedField]:
    names = {clicked.id: typed(Name, clicked.name, "a field's name") for clicked in draft.fields if clicked.name}
    given = list(names.values())
    if twice := next((name for name in given if given.count(name) > 1), None):
        raise UsageError(f'Two fields are called "{twice}". Rename one.')
    taken = set(given)
    for clicked in draft.fields:
        readings = readings_of(snapshots.element(clicked))
        reads = clicked.reads if clicked.reads in readings else next(iter(readings))
        element, cut = readings[str(reads)]
        taken.add(name := names.get(clicked.id) or name_for(element, cut, taken))
        if clicked.on_detail:
            repeats = Repeats.AS_LIST if clicked.repeats else Repeats.NO
        else:
            repeats = Repeats.NO if clicked.repeats is False else Repeats.AS_RECORDS
        record = typed(RecordName, clicked.record, "a record's name") if clicked.record else ""
        pick = Pick(name, [element], cut, repeats, clicked.type, record)
        yield WantedField(clicked, pick, list(readings), str(reads))


def _form_rule(step: FormStep, element: Element) -> rules.Rule:
    if step.action == "fill":
        return control_rule(rules.Fill(value=step.value), element)
    return rules.Submit() if step.action == "submit" else control_rule(rules.Click(), control_around(element))


def relocate(element: Element, cut: Cut, page: HtmlPage) -> Element | None:
    """Finds an element on another copy of its page. Scripts change the markup, so an equal value scores extra."""
    if element.page is page:
        return element
    if (number := element.get(NUMBER)).isdecimal() and (same := page.numbered(int(number))):
        return same
    scorer, value = Scorer(find_for(element, DomScope(element.page.root), cut).locator), cut.parts_of(element)
    scores = {}
    for candidate, score in (match for matches in ranked(scorer, DomScope(page.root)) for match in matches):
        if (own := cut.parts_of(candidate)) == value:
            scores[candidate] = score + _SAME_VALUE if score > _SAME_VALUE else score
        elif own and scorer.accepts(candidate, page.root, score):
            scores[candidate] = score
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] > _SAME_VALUE else None
