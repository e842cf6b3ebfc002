"""Carries out a wrapper's steps with a driver."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from time import monotonic

from corpusmith.core.errors import CorpusmithError
from corpusmith.core.outcomes import PageError, http_outcome
from corpusmith.scraper.locating.cuts import found_by, with_cents
from corpusmith.scraper.locating.page import Element
from corpusmith.scraper.locating.targets import link_at, link_of
from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.rules.elements import PAGE, Rule
from corpusmith.scraper.rules.templates import filled, filled_url, names_in
from corpusmith.scraper.running.drivers import Driver
from corpusmith.scraper.running.forms import NOT_DONE, is_submit_button
from corpusmith.scraper.running.health import WrapperHealth
from corpusmith.scraper.running.pager import may_be_inert
from corpusmith.scraper.running.paging import Paging
from corpusmith.scraper.running.rows import Row, Value, kinds_of
from corpusmith.scraper.running.scopes import Records, RecordScopeRef, ScopeRef, matches_of
from corpusmith.scraper.values import Format, ValueType, parse

GONE = (http_outcome(404), http_outcome(410))
_POLL_SECONDS, _LATE_PAGE_SECONDS = 0.25, 2
_NAVIGATION = (rules.Open, rules.Fill, rules.Submit, rules.Click, rules.Wait, rules.Follow)


class StepError(CorpusmithError):
    """A step could not be carried out. `outcome` is that of the failed fetch, if there was one."""

    def __init__(self, message: str, outcome: str = "") -> None:
        super().__init__(message)
        self.outcome = outcome


class _Skipped(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _Context:
    """What a step works on: the driver, the part of the page, and the row so far."""

    driver: Driver
    scope_ref: ScopeRef
    kind: str
    values: dict[str, Value]
    """The row that is being read."""
    names: dict[str, str]
    """All that templates can name."""
    sources: list[str] = field(default_factory=list)
    """The pages that its values were read on."""
    last_filled: list[rules.Fill] = field(default_factory=list)
    paging: Paging | None = None

    def matches(self, rule: rules.TargetRule) -> list[Element]:
        scope = self.scope_ref.scope_on(self.driver.page)
        return matches_of(rule, scope, self.names) if scope else []


class Interpreter:
    """Runs a wrapper's steps, passes each row to `emit`, and keeps the run's `health`."""

    def __init__(self, wrapper: rules.Wrapper, emit: Callable[[Row], None], *, navigates: bool = True) -> None:
        """Without `navigates`, it reads the page that it is given and no other."""
        self.kinds = kinds_of(wrapper)
        self.health = WrapperHealth(self.kinds)
        self.wrapper, self._emit, self._navigates = wrapper, emit, navigates
        self._last_page_row: Row | None = None
        self._list_pages: set[int] = set()

    async def run(self, driver: Driver, parameters: Mapping[str, str]) -> None:
        """Runs the steps from the driver's current page. Raises StepError."""
        self.health.pages += 1
        self._last_page_row = None
        await self._row(self.wrapper, _Context(driver, ScopeRef(), PAGE, {}, dict(parameters)))
        self._warn_of_failed_requests(driver)

    async def _row(self, parent: Rule, at: _Context) -> None:
        source = at.driver.page.url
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

    async def _steps(self, parent: Rule, at: _Context) -> None:
        for rule in parent.children:
            if isinstance(rule, rules.Field):
                self._field(rule, at)
            elif isinstance(rule, rules.RecordRule):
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

    def _field(self, rule: rules.Field, at: _Context) -> None:
        elements = at.matches(rule)
        texts = [text for element in (elements if rule.list else elements[:1]) for text in rule.cut.parts_of(element)]
        if texts and rule.type is ValueType.PRICE and not rule.is_list:
            texts = [with_cents(texts[0], elements[0], rule.decimal or ".")]
        if texts:
            at.values[rule.name] = texts if rule.is_list else texts[0]
            at.names[rule.name] = ", ".join(texts)
            at.sources.append(at.driver.page.url)

    def _holds(self, rule: rules.If, at: _Context) -> bool:
        if not rule.field:
            return any(_passes(rule, one.text, None) or not rule.has_tests for one in at.matches(rule))
        formats = (kind.fields[rule.field].format for kind in self.kinds.values() if rule.field in kind.fields)
        return _passes(rule, at.names.get(rule.field, ""), next(formats, None))

    async def _records(self, rule: rules.RecordRule, at: _Context) -> None:
        driver, records = at.driver, Records(rule, at.scope_ref, at.names)
        if at.paging and id(rule) in at.paging.lists:
            records, indexes = at.paging.lists[id(rule)], at.paging.new_records(id(rule), driver.page)
        else:
            indexes = list(range(len(records.on(driver.page))))
        # A field that this record lacks must not keep the value of a page's field of the same name.
        own = self.kinds[rule.name].own_fields if rule.name in self.kinds else ()
        names = {name: text for name, text in at.names.items() if name not in own}

        def is_list_back() -> bool:
            return len(records.on(driver.page)) > indexes[-1]

        for index in indexes:
            page = driver.page
            values = {} if at.kind == PAGE else dict(at.values)
            await self._row(rule, _Context(driver, RecordScopeRef(records, index), rule.name, values, dict(names)))
            if driver.page is not page:
                await self._attempt(rule, at, driver.return_to(page))
                if not await self._until(is_list_back, driver, _LATE_PAGE_SECONDS):
                    cause = "after a click in a record, the list is shorter"
                    raise StepError(f"{rule} fails on {page.url[:200]}: {cause}.")

    async def _pages(self, rule: rules.Pages, at: _Context) -> None:
        paging, driver = Paging(rule, at.names), at.driver
        reads_rows = at.kind == PAGE and rule.reads_own_fields
        for number in range(1, rule.max + 1):
            # A range of starts may reach a page that the paging of an earlier start has already read.
            if at.kind == PAGE and self._navigates:
                if (key := hash((id(rule), driver.page.url, paging.digest(driver.page)))) in self._list_pages:
                    self.health.pages -= 1
                    break
                self._list_pages.add(key)
            here = replace(at, scope_ref=ScopeRef(), paging=paging)
            if reads_rows:
                await self._row(rule, replace(here, values=dict(at.values), names=dict(at.names), sources=[]))
            else:
                await self._steps(rule, here)
            if not self._navigates or not (control := paging.next_control(driver.page)):
                break
            if number == rule.max:
                if "max" not in rule.model_fields_set:
                    self.health.warn(f'{rule} stopped after {rule.max:,} pages. Raise its "max" to read on.')
                break
            if not await self._turn_page(rule, at, paging, control, is_first=number == 1):
                break
            self.health.pages += 1
        if reads_rows:  # they were emitted with each page's row
            at.values.clear()

    async def _turn_page(self, rule: Rule, at: _Context, paging: Paging, control: Element, *, is_first: bool) -> bool:
        """Goes to the list's next page, and returns whether that has new records."""
        driver, url = at.driver, link_of(control) or ""
        if not (url or driver.runs_scripts or is_submit_button(control)) and (not is_first or may_be_inert(control)):
            if is_first or not may_be_inert(control):
                self.health.warn(
                    f'The "next" on {driver.page.url[:200]} is no link. If it works, use runtime="browser".'
                )
            return False
        paging.note_read(driver.page)
        failed_before = len(driver.failed_requests())
        try:
            await self._attempt(rule, at, driver.click(control), url)
        except StepError as error:
            if error.outcome not in GONE:
                raise
            self.health.note_early_end(f"The list ends at {url[:200]}, which is not there.")
            return False
        if await self._until(lambda: paging.has_news(driver.page), driver, _LATE_PAGE_SECONDS):
            return True
        _raise_first(rule, driver.failed_requests()[failed_before:])
        if paging.is_empty(driver.page):
            self.health.note_early_end(f"The list ends at {driver.page.url[:200]}, which has no records.")
        elif is_first:
            self.health.warn(f'The "next" on {driver.page.url[:200]} brings nothing new.')
        return False

    async def _navigate(self, rule: Rule, at: _Context) -> None:
        driver = at.driver
        match rule:
            case rules.Open():
                url = filled_url(rule.url, at.names, driver.page.url) or ""
                await self._attempt(rule, at, driver.open(url), url)
            case rules.Fill():
                await self._attempt(rule, at, driver.fill(self._needed(rule, at), filled(rule.value, at.names)))
                at.last_filled[:] = [rule]
            case rules.Submit():
                target = rule if rule.has_target else next(iter(at.last_filled), rules.Submit(css="form"))
                await self._attempt(rule, at, driver.submit(self._needed(target, at)))
            case rules.Click() if not rule.optional or at.matches(rule):
                await self._attempt(rule, at, driver.click(self._needed(rule, at)))
            case rules.Wait() if rule.has_target:
                await self._until(lambda: bool(at.matches(rule)), driver, rule.seconds)
                self._needed(rule, at)
            case rules.Wait():
                await self._attempt(rule, at, driver.pause(rule.seconds))
            case rules.Follow():
                await self._follow(rule, at)

    async def _follow(self, rule: rules.Follow, at: _Context) -> None:
        """If a detail page fails, the record is kept without that page's fields."""
        driver, page, link = at.driver, at.driver.page, None
        if rule.url:
            url = filled_url(rule.url, at.names, page.url) if all(map(at.names.get, names_in(rule.url))) else None
        elif link := next(iter(at.matches(rule)), None):
            url = link_of(link_at(link) or link)
        else:
            url = None
        if not (url or (link and (driver.runs_scripts or (rule.has_target and link.tag != "a")))):
            return
        self.health.details += 1
        try:
            if url:
                async with driver.fork() as other:
                    await self._attempt(rule, at, other.open(url), url)
                    await self._steps(rule, _Context(other, ScopeRef(), at.kind, at.values, at.names))
                    self._warn_of_failed_requests(other)
            elif link:
                failed_before = len(driver.failed_requests())
                await self._attempt(rule, at, driver.click(link))
                if driver.page.root.text == page.root.text:  # it may still show the last record's details
                    _raise_first(rule, driver.failed_requests()[failed_before:])
                await self._steps(rule, replace(at, scope_ref=ScopeRef()))
            self.health.pages += 1
        except StepError as error:
            self.health.failed_details += 1
            self.health.warn(str(error))
        if driver.page is not page:
            await self._attempt(rule, at, driver.return_to(page))

    async def _until(self, holds: Callable[[], bool], driver: Driver, seconds: float) -> bool:
        deadline = monotonic() + seconds
        while not holds():
            if not driver.runs_scripts or monotonic() > deadline:
                return False
            await self._attempt(self.wrapper, None, driver.pause(_POLL_SECONDS), driver.page.url)
        return True

    def _needed(self, rule: rules.TargetRule, at: _Context) -> Element:
        if found := at.matches(rule):
            return next((element for element in found if not element.is_hidden), found[0])
        self._warn_of_failed_requests(at.driver)
        raise StepError(f"{rule} has stopped matching: its target is not on {at.driver.page.url[:200]}.")

    async def _attempt(self, rule: Rule, at: _Context | None, action: Awaitable[None], url: str = "") -> None:
        where = at.driver.page.url if at else url
        try:
            await action
        except PageError as error:
            if error.outcome == NOT_DONE:
                raise StepError(f"{rule} fails on {where[:200]}: {error.detail}.") from None
            raise StepError(
                f"{rule} fails: {url[:200] or f'the page after {where[:200]}'} {error.in_words()}.", error.outcome
            ) from None

    def _warn_of_failed_requests(self, driver: Driver) -> None:
        for failure in driver.failed_requests(with_other_sites=not self.health.rows):
            self.health.warn(f"A page's own request failed: {failure}.")


def _raise_first(rule: Rule, failures: list[str]) -> None:
    if failures:
        raise StepError(f"{rule} fails: {failures[0]}.")


def _passes(rule: rules.If, text: str, field_format: Format | None) -> bool:
    """Whether a value passes all tests of an `<if>`. With no test, any value but an empty one does."""
    tests = []
    if rule.equals is not None:
        tests.append(text.casefold() == rule.equals.casefold())
    if rule.contains is not None:
        tests.append(rule.contains.casefold() in text.casefold())
    if rule.matches is not None:
        tests.append(found_by(rule.matches, text) is not None)
    if rule.above is not None or rule.below is not None:
        amount = _amount(text, field_format or Format())
        tests.append(amount is not None and (rule.above is None or amount > rule.above))
        tests.append(amount is not None and (rule.below is None or amount < rule.below))
    return all(tests) if tests else bool(text)


def _amount(text: str, field_format: Format) -> float | None:
    parts = parse(text, field_format) or parse(text, field_format._replace(type=ValueType.NUMBER))
    amount = parts.get("amount", parts.get("value"))
    return amount if isinstance(amount, int | float) else None
