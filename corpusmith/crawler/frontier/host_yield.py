"""With `Language`, judges a host by the wanted text that it gives for the bytes that it costs.

A host runs up a debt, counted in pages, for each page that is not kept. Each kept page pays off as many
pages as its text would justify at the lowest acceptable yield.
"""

import re
from dataclasses import dataclass, field

from corpusmith.core.outcomes import Outcome
from corpusmith.core.visits import LOW_YIELD_SCORE, PUT_BACK_SCORE, Link, Role, Visit

_LOWEST_YIELD = 0.002
# However heavy its pages, a host that gives one wanted page in ten stays.
_LEAST_CREDIT = 10.0
_MOST_SAVED = 200.0
# Listings, duplicates and errors say less about a host than pages in another language do.
_OTHER_PAGE_SCORE = 0.1
# By then even its leads have come to nothing.
_HOPELESS_SCORE = 200.0
_SECTIONS_SAMPLED, _SECTIONS_REMEMBERED = 8, 64
# A first folder with a short name. A date or a long slug is one article's own.
_SECTION = re.compile(r"[^/]+//[^/]+/([^\W\d][\w%~.]*(?:-[\w%.]+)?)/")
_RESTORATIONS = 2


@dataclass(slots=True)
class HostYield:
    yield_score: float = 0.0
    _promised: float = 0.0
    """Credit for kept pages that the commit may still find to be duplicates."""
    _sections: set[str] = field(default_factory=set)
    sampled: int = 0
    has_set_aside: bool = False
    restorations: int = 0

    @property
    def standing(self) -> float:
        return self.yield_score - self._promised

    @property
    def is_unproven(self) -> bool:
        return self.standing >= 0

    @property
    def is_put_back(self) -> bool:
        return self.standing >= PUT_BACK_SCORE

    def admits(self, link: Link, held: Visit | None = None) -> bool:
        """A low-yield host is asked only for leads, and for one page from each of a few sections not tried yet.

        `held` is its last visit, if that has not been `judged` yet.
        """
        yield_score, is_new_section = self.standing, self._enters_new_section(link.url)
        if held:
            yield_score += -_credit(held) if held.document else _yield_score(held)
        if (
            yield_score < LOW_YIELD_SCORE
            or link.is_start_url
            or (yield_score < _HOPELESS_SCORE and link.role == Role.LANGUAGE_HINT)
        ):
            return True
        if yield_score < _HOPELESS_SCORE and is_new_section and self.sampled < _SECTIONS_SAMPLED:
            self.sampled += 1
            return True
        self.has_set_aside = True
        return False

    def _enters_new_section(self, url: str) -> bool:
        section = _SECTION.match(url)
        if not section or section[1] in self._sections:
            return False
        if len(self._sections) < _SECTIONS_REMEMBERED:
            self._sections.add(section[1])
        return True

    def judged(self, visit: Visit) -> None:
        if visit.document:
            self._promised += _credit(visit)
        else:
            self.yield_score += _yield_score(visit)

    def committed(self, visit: Visit, *, was_kept: bool) -> None:
        """For a visit that had a document."""
        self._promised = max(self._promised - _credit(visit), 0)
        if was_kept:
            self.yield_score = max(self.yield_score - _credit(visit), min(self.yield_score, -_MOST_SAVED))
        else:
            self.yield_score += _OTHER_PAGE_SCORE

    def earns_restoration(self) -> bool:
        """True once when a host that had links set aside has built up full credit again."""
        if not (self.has_set_aside and self.yield_score <= -_MOST_SAVED and self.restorations < _RESTORATIONS):
            return False
        self.has_set_aside = False
        self.restorations += 1
        return True


def _yield_score(visit: Visit) -> float:
    if not visit.counts_as_visited:
        return 0
    return 1 if visit.outcome == Outcome.LANGUAGE else _OTHER_PAGE_SCORE


def _credit(visit: Visit) -> float:
    kept_bytes = visit.document.text_bytes if visit.document else 0
    return min(max(kept_bytes / (_LOWEST_YIELD * max(visit.wire_bytes, 1)), _LEAST_CREDIT), _MOST_SAVED / 4)
