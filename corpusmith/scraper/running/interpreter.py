"""Carries out a wrapper's steps in a window."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from time import monotonic

from corpusmith.core.errors import CorpusmithError
from corpusmith.core.failures import PageError
from corpusmith.core.outcomes import http_outcome
from corpusmith.scraper.locating.cuts import with_cents
from corpusmith.scraper.locating.page import Element
from corpusmith.scraper.locating.targets import link_at, link_of
from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.rules.elements import PAGE, Rule
from corpusmith.scraper.rules.outline import kinds_of
from corpusmith.scraper.rules.templates import filled, filled_url, names_in
from corpusmith.scraper.running import conditions
from corpusmith.scraper.running.forms import NOT_DONE, is_submit_button
from corpusmith.scraper.running.health import Health
from corpusmith.scraper.running.pager import may_be_inert
from corpusmith.scraper.running.paging import Paging
from corpusmith.scraper.running.places import Place, RecordPlace, Records, matches_of
from corpusmith.scraper.running.rows import Row, Value
from corpusmith.scraper.running.windows import Window
from corpusmith.scraper.values import ValueType

GONE = (http_outcome(404), http_outcome(410))
_POLL_SECONDS, _LATE_PAGE_SECONDS = 0.25, 2
_NAVIGATION = (rules.Open, rules.Fill, rules.Submit, rules.Click, rules.Wait, rules.Follow)


class StepError(CorpusmithError):
    def __init__(self, message: str, outcome: str = "") -> None:
        super().__init__(message)
        self.outcome = outcome


class _Skipped(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _At:
    """What a step works on."""

    window: Window
    place: Place
    kind: str
    values: dict[str, Value]
    """The row that is being read."""
    names: dict[str, str]
    """All that templates can name."""
    sources: list[str] = field(default_factory=list)
    """The pages that its values were read on."""
    last_filled: list[rules.Fill] = field(default_factory=list)
    paging: Paging | None = None

    def matches(self, rule: rules.Target) -> list[Element]:
        scope = self.place.scope_on(self.window.page)
        return matches_of(rule, scope, self.names) if scope else []


class Interpreter:
    def __init__(self, wrapper: rules.Wrapper, emit: Callable[[Row], None], *, navigates: bool = True) -> None:
        """Unless it `navigates`, it reads the page that it is given, and no other."""
        self.kinds = kinds_of(wrapper)
        self.health = Health(self.kinds)
        self.wrapper, self._emit, self._navigates = wrapper, emit, navigates
        self._last_page_row: Row | None = None
        self._list_pages: set[int] = set()

    async def run(self, window: Window, parameters: Mapping[str, str]) -> None:
        """From the page that the window shows. Raises StepError."""
        self.health.pages += 1
        self._last_page_row = None
        await self._row(self.wrapper, _At(window, Place(), PAGE, {}, dict(parameters)))
        self._note_troubles(window)

    async def _row(self, parent: Rule, at: _At) -> None:
        source = at.window.page.url
        try:
            await self._steps(parent, at)
        except _Skipped:
            return
        if (kind := self.kinds.get(at.kind)) and any(map(at.values.get, kind.own_fields)):
            row = Row.of(at.kind, at.sources[0] if at.kind == PAGE and at.sources else source, kind, at.values)
            if at.kind == PAGE:
                if row == self._last_page_row:  # after "load more"
                    return
                self._last_page_row = row
            self.health.count(row)
            self._emit(row)

    async def _steps(self, parent: Rule, at: _At) -> None:
        for rule in parent.children:
            if isinstance(rule, rules.Field):
                self._field(rule, at)
            elif isinstance(rule, rules.Record):
                await self._records(rule, at)
            elif isinstance(rule, rules.If):
                branches = [rule] if self._holds(rule, at) != rule.not_ else rule.all_of(rules.Else)
                for branch in branches:
                    await self._steps(branch, at)
            elif isinstance(rule, rules.Skip):
                raise _Skipped
            elif isinstance(rule, rules.Pages):
                await self._pages(rule, at)
            elif isinstance(rule, _NAVIGATION) and self._navigates:
                await self._navigate(rule, at)

    def _field(self, rule: rules.Field, at: _At) -> None:
        elements = at.matches(rule)
        texts = [text for element in (elements if rule.list else elements[:1]) for text in rule.cut.parts_of(element)]
        if texts and rule.type is ValueType.PRICE and not rule.is_list:
            texts = [with_cents(texts[0], elements[0], rule.decimal or ".")]
        if texts:
            at.values[rule.name] = texts if rule.is_list else texts[0]
            at.names[rule.name] = ", ".join(texts)
            at.sources.append(at.window.page.url)

    def _holds(self, rule: rules.If, at: _At) -> bool:
        if not rule.field:
            return any(conditions.passes(rule, one.text, None) or not rule.has_tests for one in at.matches(rule))
        formats = (kind.fields[rule.field].format for kind in self.kinds.values() if rule.field in kind.fields)
        return conditions.passes(rule, at.names.get(rule.field, ""), next(formats, None))

    async def _records(self, rule: rules.Record, at: _At) -> None:
        window, records = at.window, Records(rule, at.place, at.names)
        if at.paging and id(rule) in at.paging.lists:
            records, indexes = at.paging.lists[id(rule)], at.paging.new_records(id(rule), window.page)
        else:
            indexes = list(range(len(records.on(window.page))))
        # A field that this record lacks must not keep the value of a page's field of the same name.
        own = self.kinds[rule.name].own_fields if rule.name in self.kinds else ()
        names = {name: text for name, text in at.names.items() if name not in own}
        for index in indexes:
            page = window.page
            values = {} if at.kind == PAGE else dict(at.values)
            await self._row(rule, _At(window, RecordPlace(records, index), rule.name, values, dict(names)))
            if window.page is not page:
                await self._attempt(rule, at, window.return_to(page))
                if not await self._until(
                    lambda: len(records.on(window.page)) > indexes[-1], window, _LATE_PAGE_SECONDS
                ):
                    raise StepError(
                        f"{rule} fails on {page.url[:200]}: after a click in a record, the list is shorter."
                    )

    async def _pages(self, rule: rules.Pages, at: _At) -> None:
        paging, window = Paging(rule, at.names), at.window
        reads_rows = at.kind == PAGE and rule.reads_own_fields
        for number in range(1, rule.max + 1):
            # Starts that count through the pages lead to the same ones as their paging does.
            if at.kind == PAGE and self._navigates:
                if (key := hash((id(rule), window.page.url, paging.digest(window.page)))) in self._list_pages:
                    self.health.pages -= 1
                    break
                self._list_pages.add(key)
            here = replace(at, place=Place(), paging=paging)
            if reads_rows:
                await self._row(rule, replace(here, values=dict(at.values), names=dict(at.names), sources=[]))
            else:
                await self._steps(rule, here)
            if not self._navigates or not (control := paging.next_control(window.page)):
                break
            if number == rule.max:
                if "max" not in rule.model_fields_set:
                    self.health.warn(f'{rule} stopped after {rule.max:,} pages. Raise its "max" to read on.')
                break
            if not await self._turn_page(rule, at, paging, control, is_first=number == 1):
                break
            self.health.pages += 1
        if reads_rows:  # each page's row has them
            at.values.clear()

    async def _turn_page(self, rule: Rule, at: _At, paging: Paging, control: Element, *, is_first: bool) -> bool:
        """Whether there is more to read."""
        window, url = at.window, link_of(control) or ""
        if not (url or window.runs_scripts or is_submit_button(control)) and (not is_first or may_be_inert(control)):
            if is_first or not may_be_inert(control):
                self.health.warn(
                    f'The "next" on {window.page.url[:200]} is no link. If it works, use runtime="browser".'
                )
            return False
        paging.note_read(window.page)
        troubles = len(window.troubles())
        try:
            await self._attempt(rule, at, window.click(control), url)
        except StepError as error:
            if error.outcome not in GONE:
                raise
            self.health.note_early_end(f"The list ends at {url[:200]}, which is not there.")
            return False
        if await self._until(lambda: paging.has_news(window.page), window, _LATE_PAGE_SECONDS):
            return True
        _raise_first(rule, window.troubles()[troubles:])
        if paging.is_empty(window.page):
            self.health.note_early_end(f"The list ends at {window.page.url[:200]}, which has no records.")
        elif is_first:
            self.health.warn(f'The "next" on {window.page.url[:200]} brings nothing new.')
        return False

    async def _navigate(self, rule: Rule, at: _At) -> None:
        window = at.window
        match rule:
            case rules.Open():
                url = filled_url(rule.url, at.names, window.page.url) or ""
                await self._attempt(rule, at, window.open(url), url)
            case rules.Fill():
                await self._attempt(rule, at, window.fill(self._needed(rule, at), filled(rule.value, at.names)))
                at.last_filled[:] = [rule]
            case rules.Submit():
                target = rule if rule.has_target else next(iter(at.last_filled), rules.Submit(css="form"))
                await self._attempt(rule, at, window.submit(self._needed(target, at)))
            case rules.Click() if not rule.optional or at.matches(rule):
                await self._attempt(rule, at, window.click(self._needed(rule, at)))
            case rules.Wait() if rule.has_target:
                await self._until(lambda: bool(at.matches(rule)), window, rule.seconds)
                self._needed(rule, at)
            case rules.Wait():
                await self._attempt(rule, at, window.pause(rule.seconds))
            case rules.Follow():
                await self._follow(rule, at)

    async def _follow(self, rule: rules.Follow, at: _At) -> None:
        """A detail page that fails costs its own fields, and not the record."""
        window, page, link = at.window, at.window.page, None
        if rule.url:
            url = filled_url(rule.url, at.names, page.url) if all(map(at.names.get, names_in(rule.url))) else None
        elif link := next(iter(at.matches(rule)), None):
            url = link_of(link_at(link) or link)
        else:
            url = None
        if not (url or (link and (window.runs_scripts or (rule.has_target and link.tag != "a")))):
            return
        self.health.details += 1
        try:
            if url:
                async with window.beside() as other:
                    await self._attempt(rule, at, other.open(url), url)
                    await self._steps(rule, _At(other, Place(), at.kind, at.values, at.names))
                    self._note_troubles(other)
            elif link:
                troubles = len(window.troubles())
                await self._attempt(rule, at, window.click(link))
                if window.page.root.text == page.root.text:  # it may still show the last record's details
                    _raise_first(rule, window.troubles()[troubles:])
                await self._steps(rule, replace(at, place=Place()))
            self.health.pages += 1
        except StepError as error:
            self.health.failed_details += 1
            self.health.warn(str(error))
        if window.page is not page:
            await self._attempt(rule, at, window.return_to(page))

    async def _until(self, holds: Callable[[], bool], window: Window, seconds: float) -> bool:
        deadline = monotonic() + seconds
        while not holds():
            if not window.runs_scripts or monotonic() > deadline:
                return False
            await self._attempt(self.wrapper, None, window.pause(_POLL_SECONDS), window.page.url)
        return True

    def _needed(self, rule: rules.Target, at: _At) -> Element:
        if found := at.matches(rule):
            return next((element for element in found if not element.is_hidden), found[0])
        self._note_troubles(at.window)
        raise StepError(f"{rule} has stopped matching: its target is not on {at.window.page.url[:200]}.")

    async def _attempt(self, rule: Rule, at: _At | None, action: Awaitable[None], url: str = "") -> None:
        where = at.window.page.url if at else url
        try:
            await action
        except PageError as error:
            if error.outcome == NOT_DONE:
                raise StepError(f"{rule} fails on {where[:200]}: {error.detail}.") from None
            raise StepError(
                f"{rule} fails: {url[:200] or f'the page after {where[:200]}'} {error.in_words()}.", error.outcome
            ) from None

    def _note_troubles(self, window: Window) -> None:
        for trouble in window.troubles(with_other_sites=not self.health.rows):
            self.health.warn(f"A page's own request failed: {trouble}.")


def _raise_first(rule: Rule, troubles: list[str]) -> None:
    for trouble in troubles:
        raise StepError(f"{rule} fails: {trouble}.")
