"""Learns rules from a draft's clicks, on the user's pages or on the server's own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from corpusmith.core.errors import UsageError
from corpusmith.fetch.rendering.marks import NUMBERS_A_DOCUMENT
from corpusmith.scraper.learning.learner import Pick, Repeats, learn
from corpusmith.scraper.learning.paged import control_rule, paged
from corpusmith.scraper.locating.cuts import Cut
from corpusmith.scraper.locating.finder import Scope
from corpusmith.scraper.locating.page import Element, Page
from corpusmith.scraper.locating.targets import link_of
from corpusmith.scraper.pointing.carrying import carried
from corpusmith.scraper.pointing.clicks import control_around, name_for, readings_of
from corpusmith.scraper.pointing.draft import Draft, FormStep, MarkedField, Snapshots
from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.rules.attribute_kinds import Name, RecordName, typed
from corpusmith.scraper.running.forms import is_submit_button


class Pages(NamedTuple):
    main: Page
    detail: Page | None = None


class Wish(NamedTuple):
    """A field, on the page where it was clicked."""

    marked: MarkedField
    pick: Pick
    readings: list[str]
    reads: str


@dataclass
class Built:
    pages: Pages
    steps: list[rules.Rule] = field(default_factory=list)
    """For the main page, with its paging and its link."""
    detail_steps: list[rules.Rule] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    """What is not on these pages."""
    needs_scripts: bool = False


class Intent:
    """A draft, with its marks turned into elements."""

    def __init__(self, draft: Draft, snapshots: Snapshots) -> None:
        self.wishes = list(_wishes(draft, snapshots))
        self.next, self.link = (
            control_around(snapshots.element(mark)) if mark else None for mark in (draft.next, draft.detail)
        )
        self.form_steps = [_form_rule(step, snapshots.element(step)) for step in draft.steps]
        main, detail = ([wish.pick.elements[0].page for wish in self._on(side)] for side in (False, True))
        clicked = [*main, *(control.page for control in (self.link, self.next) if control)]
        if not clicked:
            raise UsageError("Click on a value that you want.")
        for first, *others in filter(None, (self._on(False), self._on(True))):
            element, cut = first.pick.elements[0], first.pick.cut
            for page in {other.pick.elements[0].page for other in others}:
                if page.url != element.page.url and not carried(element, cut, page):
                    raise UsageError("This is another kind of page. Go back, and reach it by a Detail link.")
        self.documents = frozenset(marked.number // NUMBERS_A_DOCUMENT for marked in draft.fields)
        self.pages = Pages(clicked[0], next(iter(detail), None) if self.link else None)
        self.url = snapshots.page(draft.steps[0].page).url if draft.steps else clicked[0].url

    def _on(self, detail: bool) -> list[Wish]:
        return [wish for wish in self.wishes if wish.marked.on_detail == detail]

    def build(self, pages: Pages) -> Built:
        built = Built(pages)
        picks = self._picks(self._on(False), pages.main, built)
        if self.pages.detail:
            on_detail = self._picks(self._on(True), pages.detail, built)
            built.detail_steps = learn(Scope(pages.detail.root), on_detail) if pages.detail else []
        if built.detail_steps and (link := self._control(self.link, "the detail link", built)):
            record = next((pick.record for pick in picks if pick.record), "")
            repeats = Repeats.WITH_OTHERS if picks else Repeats.AS_RECORDS
            picks.append(Pick("", [link], repeats=repeats, record=record, detail=built.detail_steps))
        built.steps = learn(Scope(pages.main.root), picks)
        if marked := self._control(self.next, "the next-page control", built):
            built.steps = paged(built.steps, pages.main, marked)
        return built

    def _picks(self, wishes: Sequence[Wish], page: Page | None, built: Built) -> list[Pick]:
        picks = []
        for pick in (wish.pick for wish in wishes):
            if page and (element := carried(pick.elements[0], pick.cut, page)):
                picks.append(replace(pick, elements=[element]))
            else:
                built.lost.append(pick.name)
        return picks

    def _control(self, control: Element | None, name: str, built: Built) -> Element | None:
        found = carried(control, Cut(), built.pages.main) if control else None
        if control and not found:
            built.lost.append(name)
        built.needs_scripts |= found is not None and not (link_of(found) or is_submit_button(found))
        return found


def _wishes(draft: Draft, snapshots: Snapshots) -> Iterator[Wish]:
    names = {marked.id: typed(Name, marked.name, "a field's name") for marked in draft.fields if marked.name}
    given = list(names.values())
    if twice := next((name for name in given if given.count(name) > 1), None):
        raise UsageError(f'Two fields are called "{twice}". Rename one.')
    taken = set(given)
    for marked in draft.fields:
        readings = readings_of(snapshots.element(marked))
        reads = marked.reads if marked.reads in readings else next(iter(readings))
        element, cut = readings[str(reads)]
        taken.add(name := names.get(marked.id) or name_for(element, cut, taken))
        if marked.on_detail:
            repeats = Repeats.AS_LIST if marked.repeats else Repeats.NO
        else:
            repeats = Repeats.NO if marked.repeats is False else Repeats.AS_RECORDS
        record = typed(RecordName, marked.record, "a record's name") if marked.record else ""
        yield Wish(marked, Pick(name, [element], cut, repeats, marked.type, record), list(readings), str(reads))


def _form_rule(step: FormStep, element: Element) -> rules.Rule:
    if step.action == "fill":
        return control_rule(rules.Fill(value=step.value), element)
    return rules.Submit() if step.action == "submit" else control_rule(rules.Click(), control_around(element))
