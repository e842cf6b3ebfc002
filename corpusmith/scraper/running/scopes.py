"""Which part of a page a step works on. A browser's page changes under the steps, so it is found anew each time."""

from collections.abc import Mapping

from corpusmith.scraper.locating import targets
from corpusmith.scraper.locating.finder import DomScope
from corpusmith.scraper.locating.page import Element, HtmlPage
from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.rules.templates import filled

_USUAL: dict[type[rules.Rule], str] = {
    rules.Fill: targets.CONTROLS,
    **dict.fromkeys((rules.Click, rules.Submit, rules.Next, rules.Follow), targets.CLICKABLE),
}


def matches_of(rule: rules.TargetRule, scope: DomScope, values: Mapping[str, str]) -> list[Element]:
    """Returns a rule's elements in page order. A learnt target gives only the best, unless it says `all`."""
    text = filled(rule.text, values) if rule.text else ""
    if rule.css:
        return targets.by_css(rule.css, text, rule.label, scope)
    if rule.text:
        return targets.by_text(text, scope, _USUAL.get(type(rule), "")) if text else []
    return targets.by_locators(rule.locators, scope)


class ScopeRef:
    """Refers to a scope across versions of a page. This base class refers to the whole page."""

    def scope_on(self, page: HtmlPage) -> DomScope | None:
        return DomScope(page.root)


class Records:
    """Finds the records of one `<record>` rule, and keeps them until the page changes."""

    def __init__(self, rule: rules.RecordRule, around: ScopeRef, values: Mapping[str, str]) -> None:
        self._rule, self._around, self._values = rule, around, values
        self._page: HtmlPage | None = None
        self._scopes: list[DomScope] = []

    def on(self, page: HtmlPage) -> list[DomScope]:
        if page is not self._page:
            around = self._around.scope_on(page)
            roots = matches_of(self._rule, around, self._values) if around else []
            self._page = page
            self._scopes = targets.with_siblings(roots) if self._rule.siblings else list(map(DomScope, roots))
        return self._scopes


class RecordScopeRef(ScopeRef):
    """Refers to the record at one index, which a later version of the page may lack."""

    def __init__(self, records: Records, index: int) -> None:
        self._records, self._index = records, index

    def scope_on(self, page: HtmlPage) -> DomScope | None:
        scopes = self._records.on(page)
        return scopes[self._index] if self._index < len(scopes) else None
