"""Makes learnt rules go on to a list's next pages."""

import re
from collections.abc import Sequence
from typing import TypeVar

from corpusmith.scraper.learning.finds import find_for
from corpusmith.scraper.locating.finder import Scope
from corpusmith.scraper.locating.page import Element, Page
from corpusmith.scraper.locating.targets import CLICKABLE, CONTROLS, by_text, link_of
from corpusmith.scraper.rules.elements import Next, Pages, Record, Rule, Target
from corpusmith.scraper.running.paging import Paging

_Target = TypeVar("_Target", bound=Target)
_LONGEST_TEXT = 40


def paged(steps: Sequence[Rule], page: Page, marked: Element | None = None) -> list[Rule]:
    """If the user `marked` a next-page control, or if the page has records and one is detected."""
    pages = Pages(children=tuple(steps))
    detected = Paging(pages, {}).next_control(page)
    if marked is None:
        return [pages] if detected and pages.all_of(Record) else list(steps)
    # Detection is kept where it agrees, as it also knows the last page, and that "2" is followed by "3".
    if detected and (marked.holds(detected) or detected.holds(marked) or link_of(detected) == (link_of(marked) or "")):
        return [pages]
    return [Pages(children=(*steps, control_rule(Next(), marked)))]


def control_rule(rule: _Target, control: Element) -> _Target:
    """By its name or its words if they are its alone, as a reader can check and change those."""
    scope, text = Scope(control.page.root), control.text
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
