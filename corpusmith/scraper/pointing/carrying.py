"""Finds a clicked element on another copy of its page: a later snapshot, or the server's own fetch."""

from corpusmith.fetch.rendering.marks import NUMBER
from corpusmith.scraper.learning.finds import find_for
from corpusmith.scraper.locating.cuts import Cut
from corpusmith.scraper.locating.finder import Scope, ranked
from corpusmith.scraper.locating.page import Element, Page
from corpusmith.scraper.locating.scoring import Scorer

_SAME_VALUE = 0.3


def carried(element: Element, cut: Cut, page: Page) -> Element | None:
    """Scripts add classes and wrappers, so the same value outweighs much of that."""
    if element.page is page:
        return element
    if (number := element.get(NUMBER)).isdecimal() and (same := page.numbered(int(number))):
        return same
    scorer, value = Scorer(find_for(element, Scope(element.page.root), cut).locator), cut.parts_of(element)
    scores = {}
    for candidate, score in (match for matches in ranked(scorer, Scope(page.root)) for match in matches):
        if (own := cut.parts_of(candidate)) == value:
            scores[candidate] = score + _SAME_VALUE * (score > _SAME_VALUE)
        elif own and scorer.accepts(candidate, page.root, score):
            scores[candidate] = score
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] > _SAME_VALUE else None
