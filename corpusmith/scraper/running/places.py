"""Where on a page a step works. A browser's page changes under the steps, so a place is found anew on each version."""

from collections.abc import Mapping

from corpusmith.scraper.locating import targets
from corpusmith.scraper.locating.finder import Scope
from corpusmith.scraper.locating.page import Element, Page
from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.rules.templates import filled

_USUAL: dict[type[rules.Rule], str] = {
    rules.Fill: targets.CONTROLS,
    **dict.fromkeys((rules.Click, rules.Submit, rules.Next, rules.Follow), targets.CLICKABLE),
}


def matches_of(rule: rules.Target, scope: Scope, values: Mapping[str, str]) -> list[Element]:
    """In page order. Of learnt elements, only the best unless the rule says `all`."""
    text = filled(rule.text, values) if rule.text else ""
    if rule.css:
        return targets.by_css(rule.css, text, rule.label, scope)
    if rule.text:
        return targets.by_text(text, scope, _USUAL.get(type(rule), "")) if text else []
    return targets.by_locators(rule.locators, scope)


class Place:
    """The whole page."""

    def scope_on(self, page: Page) -> Scope | None:
        return Scope(page.root)


class Records:
    """The matches of one rule."""

    def __init__(self, rule: rules.Record, around: Place, values: Mapping[str, str]) -> None:
        self._rule, self._around, self._values = rule, around, values
        self._page: Page | None = None
        self._scopes: list[Scope] = []

    def on(self, page: Page) -> list[Scope]:
        if page is not self._page:
            around = self._around.scope_on(page)
            roots = matches_of(self._rule, around, self._values) if around else []
            self._page = page
            self._scopes = targets.with_siblings(roots) if self._rule.siblings else list(map(Scope, roots))
        return self._scopes


class RecordPlace(Place):
    def __init__(self, records: Records, index: int) -> None:
        self._records, self._index = records, index

    def scope_on(self, page: Page) -> Scope | None:
        scopes = self._records.on(page)
        return scopes[self._index] if self._index < len(scopes) else None
