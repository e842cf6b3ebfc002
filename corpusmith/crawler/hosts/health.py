"""Tells a host that gives no pages now from one that has a dead section, old URLs or copies of a page.

Bans and outages take many forms, and all show as a streak of like answers. The visits of a streak are held back from
the commit, so their URLs stay queued whatever happens to the crawl. A probe then decides: a page that the host gave
before still arrives, or it gets the same answer. A streak begins as one ordinary answer, so each waits for the next.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from corpusmith.corpus_io.outcomes import GONE, Outcome, is_failure
from corpusmith.corpus_io.work import Discovery, Role, Visit
from corpusmith.crawler import clock
from corpusmith.crawler.hosts.likeness import NO_PAGE, is_guessed_sitemap, is_text

TRIES = 4
_ANSWERS_BEFORE_PROBE = 5
_DOUBTFUL_ANSWERS = 3
# Each false alarm doubles both numbers, so that a healthy host is seldom probed.
_MAX_DOUBLINGS = 4
_MAX_HELD_BYTES = 2_000_000
# From this depth on, levels of one page each are taken for a chain.
_CHAIN_DEPTH = 3
# A host's memory must fit a TEXT column.
_URLS_SAVED = 8
_FIRST_PARKING_SECONDS, _LONGEST_PARKING_SECONDS = 60, 7 * 86_400


def retry_time(delay: float, tries: int) -> float:
    """When to try again after `tries` failures: 2, 4, 8... delays from now."""
    return clock.now() + min(max(delay, 0.5) * 2.0 ** min(tries, TRIES), 120)


def parking_seconds(times_parked: int, *, may_pass: bool) -> float:
    """Longer each time. A fault that `may_pass`, such as a server that restarts, is looked at sooner."""
    first = _FIRST_PARKING_SECONDS / 2 if may_pass else _FIRST_PARKING_SECONDS
    return min(first * 4.0 ** min(times_parked, 10), _LONGEST_PARKING_SECONDS)


class Canary(NamedTuple):
    """A page that the host gave, which a probe can ask for again."""

    url: str
    likeness: str = ""
    depth: int = 0
    has_links: bool = False


@dataclass(slots=True, eq=False)
class Streak:
    """Like answers in a row from one host."""

    likeness: str = ""
    answers: int = 0
    """With those that will be tried again."""
    held: list[Visit] = field(default_factory=list)
    committed: list[Discovery] = field(default_factory=list)
    """The URLs whose visits could not be held. They are queued again if the host was at fault."""
    has_failure: bool = False
    last_url: str = ""
    last_at: float = 0

    @property
    def urls(self) -> int:
        return len(self.committed) + sum(not is_guessed_sitemap(visit.link) for visit in self.held)

    def is_one_notice(self, *more: Visit) -> bool:
        """Whether many URLs gave one text with the same links, or sent us to one place for now."""
        visits = [visit for visit in (*self.held, *more) if not is_guessed_sitemap(visit.link)]
        outcomes = (Outcome.REDIRECT,) if self.likeness == NO_PAGE else (Outcome.STORED, Outcome.TOO_SHORT)
        if len(visits) < _ANSWERS_BEFORE_PROBE or any(visit.outcome not in outcomes for visit in visits):
            return False
        if self.likeness == NO_PAGE:
            return len({visit.detail.partition("?")[0] for visit in visits}) == 1
        # A site of one page may serve it under all the paths that it links to.
        links = visits[0].links
        are_its_own = sum(visit.link.url in links for visit in visits) > len(visits) / 2
        return not are_its_own and all(visit.links == links for visit in visits)

    @property
    def kind(self) -> str:
        return f"{self.likeness} {self.held[-1].outcome}" if self.held else ""


class Health:
    """One host's streaks and canaries. It takes visits in the order of their requests, and gives each back once."""

    def __init__(self, saved: Mapping[str, Any] | None = None) -> None:
        saved = saved or {}
        self.canaries = [Canary(*canary) for canary in saved.get("canaries", ())]
        """The last two, newest first."""
        self.streak = Streak(saved.get("likeness", ""), saved.get("answers", 0))
        self.streak.has_failure, self.streak.last_url = saved.get("failure", (False, ""))
        self.streak.committed = [_again(*link) for link in saved.get("committed", ())]
        self.has_given_page = False
        """Since it was claimed, or last parked."""
        self.is_unsaved = False
        """It has learned something that must survive a kill."""
        self._ended: list[Streak] = []
        self._false_alarms: int = saved.get("false_alarms", 0)
        self._outage: str = saved.get("outage", "")
        """The text or the redirect that the host was last parked for."""
        self._genuine = ""
        """The kind of streak that was last found to be the truth about its URLs."""

    def saved(self) -> dict[str, Any]:
        """Without the held visits, whose URLs will be asked for again."""
        streak = self.streak
        return {
            "canaries": self.canaries,
            "likeness": streak.likeness,
            "answers": max(streak.answers - len(streak.held), 0),
            "committed": [(found.url, found.depth, found.role) for found in streak.committed[-_URLS_SAVED:]],
            "failure": (streak.has_failure, streak.last_url),
            "false_alarms": self._false_alarms,
            "outage": self._outage,
        }

    @property
    def held_count(self) -> int:
        return len(self.streak.held) + sum(len(streak.held) for streak in self._ended)

    @property
    def is_in_doubt(self) -> bool:
        streak = self.streak
        return streak.has_failure or (streak.answers > 1 and streak.kind != self._genuine)

    @property
    def lone_visit(self) -> Visit | None:
        """The held visit, if nothing speaks against it so far."""
        streak = self.streak
        is_lone = len(streak.held) == 1 and not self._ended and streak.likeness != self._outage
        return streak.held[0] if is_lone else None

    def add(self, visit: Visit) -> list[Visit]:
        """Returns the visits that can be committed now."""
        is_guess = is_guessed_sitemap(visit.link)
        if not visit.likeness or (is_guess and visit.likeness != self.streak.likeness):
            return [visit]
        cleared = []
        if visit.likeness != self.streak.likeness:
            if self._is_doubtful(self.streak):
                self._ended.append(self.streak)
            else:
                cleared = self._accept(self.streak)
            self.streak = Streak(visit.likeness)
        streak = self.streak
        streak.answers += not is_guess
        streak.has_failure |= is_failure(visit.outcome)
        streak.last_url, streak.last_at = visit.link.url, clock.now()
        (streak.held if visit.retry_at is None else cleared).append(visit)
        return cleared

    def suspect(self, *, at_end: bool = False) -> Streak | None:
        """A streak that needs a probe. `at_end` says that no more answers are coming to lengthen it."""
        if self._ended:
            return self._ended[0]
        streak = self.streak
        if streak.answers >= _ANSWERS_BEFORE_PROBE and (
            streak.answers >= _ANSWERS_BEFORE_PROBE << self._false_alarms
            or sum(visit.size for visit in streak.held) > _MAX_HELD_BYTES
        ):
            return streak
        return streak if at_end and self._is_suspect_end(streak) else None

    def canaries_for(self, streak: Streak) -> list[Canary]:
        """A page that always had the streak's text proves nothing."""
        return [canary for canary in self.canaries if canary.likeness != streak.likeness]

    def needs_second_look(self, streak: Streak) -> bool:
        """Whether its answers may have come from an outage that is over."""
        is_long = streak.urls >= _DOUBTFUL_ANSWERS and (streak.has_failure or streak.kind != self._genuine)
        return is_long or streak.likeness == self._outage

    def is_dead_end(self, visit: Visit) -> bool:
        """A page without any link, on a site whose pages have them, looks like a notice."""
        return not visit.links and any(canary.has_links for canary in self.canaries[:1])

    def acquit(self, streak: Streak) -> list[Visit]:
        """Ends a streak whose answers were the truth about their URLs. Returns its visits."""
        self._false_alarms = min(self._false_alarms + 1, _MAX_DOUBLINGS)
        self._genuine = streak.kind or self._genuine
        if streak.likeness == self._outage:
            self._outage = ""
        self._forget(streak)
        return self._accept(streak)

    def convict(self, streak: Streak) -> list[Discovery]:
        """Ends a streak that was the host's fault. Returns the URLs whose outcome must be taken back."""
        misled = [_again(page.url, page.depth, Role.PAGE) for page in self.canaries if page.likeness == streak.likeness]
        self.canaries = self.canaries_for(streak)
        if streak.likeness != NO_PAGE:
            self._outage = streak.likeness
        self._genuine, self.is_unsaved = "", True
        self._forget(streak)
        return [*streak.committed, *misled]

    def give_up_holding(self) -> list[Visit]:
        """Returns the current streak's visits. It goes on, and remembers their URLs."""
        streak = self.streak
        visits = self._accept(streak)
        streak.committed += (_again(visit.link.url, visit.link.depth, visit.link.role) for visit in visits)
        streak.held = []
        self.is_unsaved |= streak.answers > 1 or not is_text(streak.likeness)
        return visits

    def postpone(self) -> list[Visit]:
        """For a host that cannot be probed now: takes out the visits that must not be committed without a probe."""
        doubtful = [visit for streak in self._ended for visit in streak.held]
        self._ended = []
        if not self.lone_visit and (is_text(self.streak.likeness) or self.streak.likeness == self._outage):
            doubtful += self.streak.held
            self.streak.held = []
        return doubtful

    def _forget(self, streak: Streak) -> None:
        if streak is self.streak:
            self.streak = Streak()
        else:
            self._ended.remove(streak)

    def _accept(self, streak: Streak) -> list[Visit]:
        if streak.held and is_text(streak.likeness) and (visit := streak.held[0]).link.role != Role.LIST:
            others = self.canaries_for(streak)[:1]
            self.is_unsaved |= len(self.canaries) == len(others)  # there is one more
            self.canaries = [Canary(visit.link.url, streak.likeness, visit.link.depth, bool(visit.links)), *others]
            self.has_given_page = True
        return streak.held

    def _is_doubtful(self, streak: Streak) -> bool:
        """For one that has ended. A few dead links in a row are too common to ask about."""
        if not streak.held:
            return False
        return streak.likeness == self._outage or (
            len(streak.held) >= _DOUBTFUL_ANSWERS << self._false_alarms
            and streak.held[-1].outcome not in GONE
            and streak.kind != self._genuine
            and bool(self.canaries_for(streak))
        )

    def _is_suspect_end(self, streak: Streak) -> bool:
        if not (streak.held and streak.urls and (canaries := self.canaries_for(streak))):
            return False
        last = streak.held[-1]
        if last.links and streak.kind == self._genuine:
            return False
        if streak.urls > 1 or streak.has_failure or streak.likeness == self._outage:
            return True
        # The rest of a chain hangs on this one answer.
        depth = last.link.depth
        is_in_chain = depth >= _CHAIN_DEPTH and [canary.depth for canary in canaries] == [depth - 1, depth - 2]
        return is_in_chain and (last.outcome != Outcome.STORED or self.is_dead_end(last))


def _again(url: str, depth: int, role: int) -> Discovery:
    return Discovery(url, depth, role=role, again=True)
