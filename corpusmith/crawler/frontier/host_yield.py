"""Language focus: with `Language`, a host is judged by the wanted text that it gives for the bytes that it costs.

Its yield score counts wasted pages, so lower is better. Each page that is not kept raises it. Each kept page lowers it
by as many pages as its text would justify at the lowest acceptable yield.
"""

import re
from dataclasses import dataclass, field

from corpusmith.core.outcomes import Outcome
from corpusmith.core.visits import Link, Role, Visit
from corpusmith.corpus_io.state.hosts import LOW_PRIORITY_SCORE, LOW_YIELD_SCORE

_LOWEST_YIELD = 0.002
# However heavy its pages, a host that gives one wanted page in ten stays.
_LEAST_CREDIT, _MOST_CREDIT = 10.0, 50.0
_BEST_SCORE = -200.0
# Listings, duplicates and errors say less about a host than pages in another language do.
_OTHER_PAGE_SCORE = 0.1
# From here on even its language hints are refused.
_HOPELESS_SCORE = 200.0
_SECTIONS_SAMPLED, _SECTIONS_REMEMBERED = 8, 64
# A first folder with a short name. A date or a long slug is one article's own.
_SECTION = re.compile(r"[^/]+//[^/]+/([^\W\d][\w%~.]*(?:-[\w%.]+)?)/")
_MAX_REQUEUES = 2


@dataclass(slots=True)
class HostYield:
    """One host's yield score. It counts the host's visits, and decides which of its links are still worth fetching."""

    score: float = 0.0
    sampled: int = 0
    """The sections that were tried although the yield was low."""
    has_set_aside: bool = False
    restorations: int = 0
    """How often its low-yield links were queued again."""
    _pending_credit: float = 0.0
    """For kept pages that the commit may still find to be duplicates."""
    _sections: set[str] = field(default_factory=set)

    def saved(self) -> dict[str, int]:
        """Keywords for the constructor. The score has a column of its own."""
        return {"sampled": self.sampled, "has_set_aside": self.has_set_aside, "restorations": self.restorations}

    @property
    def expected_score(self) -> float:
        return self.score - self._pending_credit

    @property
    def is_unproven(self) -> bool:
        return self.expected_score >= 0

    @property
    def has_low_priority(self) -> bool:
        return self.expected_score >= LOW_PRIORITY_SCORE

    def try_admit(self, link: Link, held: Visit | None) -> bool:
        """Of a low-yield host's links, admits only language hints and one sample from each of a few new sections.

        `held` is the host's last visit, if that has not been counted yet.
        """
        score, is_new_section = self.expected_score, self._enter_section(link.url)
        if held:
            score += -_credit(held) if held.document else _penalty(held)
        if score < LOW_YIELD_SCORE or link.is_start_url:
            return True
        if score < _HOPELESS_SCORE:
            if link.role == Role.LANGUAGE_HINT:
                return True
            if is_new_section and self.sampled < _SECTIONS_SAMPLED:
                self.sampled += 1
                return True
        self.has_set_aside = True
        return False

    def count_visit(self, visit: Visit) -> None:
        if visit.document:
            self._pending_credit += _credit(visit)
        else:
            self.score += _penalty(visit)

    def count_commit(self, visit: Visit, *, was_kept: bool) -> None:
        """For a visit that had a document."""
        credit = _credit(visit)
        self._pending_credit = max(self._pending_credit - credit, 0)
        if was_kept:
            self.score = max(self.score - credit, min(self.score, _BEST_SCORE))
        else:
            self.score += _OTHER_PAGE_SCORE

    def try_requeue(self) -> bool:
        """True once, when a host whose links were set aside has reached the best score."""
        if not (self.has_set_aside and self.score <= _BEST_SCORE and self.restorations < _MAX_REQUEUES):
            return False
        self.has_set_aside = False
        self.restorations += 1
        return True

    def _enter_section(self, url: str) -> bool:
        """True if it is new."""
        section = _SECTION.match(url)
        if not section or section[1] in self._sections:
            return False
        if len(self._sections) < _SECTIONS_REMEMBERED:
            self._sections.add(section[1])
        return True


def _penalty(visit: Visit) -> float:
    if not visit.counts_as_visited:
        return 0
    return 1 if visit.outcome == Outcome.LANGUAGE else _OTHER_PAGE_SCORE


def _credit(visit: Visit) -> float:
    kept_bytes = visit.document.text_bytes if visit.document else 0
    return min(max(kept_bytes / (_LOWEST_YIELD * max(visit.wire_bytes, 1)), _LEAST_CREDIT), _MOST_CREDIT)
