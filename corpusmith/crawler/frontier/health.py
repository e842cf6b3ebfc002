"""Notices when a host may have stopped giving pages, and keeps what it would cost from becoming final.

Bans and outages take many forms, and all show as a streak: answers in a row that bring no new text. Its visits are held
back from the commit, so their URLs stay queued whatever happens to the crawl. prober.py then tells an outage from a
dead section, old URLs or copies of a page. A streak begins as one ordinary answer, so each page waits for the next.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from corpusmith.core import clock
from corpusmith.core.outcomes import GONE, Outcome, is_failure
from corpusmith.core.urls import signed_hash
from corpusmith.core.visits import Discovery, Role, Visit
from corpusmith.crawler.frontier.likeness import (
    NO_PAGE,
    are_same_links,
    is_guessed_sitemap,
    is_same_text,
    is_text,
    place_of,
)

TRIES = 4
# The answers that call for a probe, while a streak goes on and once a new page has ended it.
_ANSWERS_IF_OPEN, _ANSWERS_IF_ENDED = 5, 3
# Each false alarm doubles both numbers for its kind of streak, so that a healthy host is seldom probed.
_MAX_DOUBLINGS, _KINDS_REMEMBERED = 4, 6
# A streak's URLs are saved in its host's memory, which must fit a TEXT column.
_MAX_URL_BYTES = 10_000
# Such a text is a notice whatever links its template has. A less alike one must have the same links too.
_SHARE_OF_A_COPY = 0.85
# From this depth on, levels of one page each are taken for a chain.
_CHAIN_DEPTH = 3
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


class Committed(NamedTuple):
    """A URL whose answer went to the commit without a probe."""

    url: str
    depth: int
    role: int
    may_be_stored: bool

    @classmethod
    def of(cls, visit: Visit) -> Self:
        link = visit.link
        return cls(link.url, link.depth, link.role, bool(visit.document) or link.is_recheck)


@dataclass(slots=True, eq=False)
class Streak:
    """Answers in a row from one host that are no page or one text, or a mix of both."""

    text: str = ""
    """The likeness of its text, if it has one."""
    refusal: str = ""
    """The outcome of the last answer that was no page. For redirects, also their place while it is one."""
    answers: int = 0
    """With those that will be tried again."""
    has_failure: bool = False
    last_url: str = ""
    last_at: float = 0
    url_bytes: int = 0
    held: list[Visit] = field(default_factory=list)
    committed: list[Committed] = field(default_factory=list)
    """Those that could not be held. They are asked for again if the host was at fault."""
    new_address: Discovery | None = None
    """Where on another host a probe was redirected. The site may have moved there."""
    links: Sequence[str] | None = None
    """Of the page that had its text first, while that is known."""

    @property
    def urls(self) -> int:
        return len(self.committed) + sum(not is_guessed_sitemap(visit.link) for visit in self.held)

    def extend(self, visit: Visit) -> None:
        if is_text(visit.likeness):
            if not self.text:
                self.text, self.links = visit.likeness, visit.links
        elif visit.outcome != Outcome.REDIRECT:
            self.refusal = visit.outcome
        else:
            here = f"{Outcome.REDIRECT} {signed_hash(place_of(visit.detail)):x}"
            is_one_place = self.refusal == here or not self.refusal.startswith(Outcome.REDIRECT)
            self.refusal = here if is_one_place else Outcome.REDIRECT
        self.answers += 1
        self.has_failure |= is_failure(visit.outcome)
        self.last_url, self.last_at = visit.link.url, clock.now()
        self.url_bytes += len(visit.link.url)

    def has_answer_like(self, visit: Visit) -> bool:
        if is_same_text(visit.likeness, self.text):
            is_copy = is_same_text(visit.likeness, self.text, _SHARE_OF_A_COPY)
            return is_copy or self.links is None or are_same_links(visit.links, self.links)
        return visit.likeness == NO_PAGE and bool(self.refusal)


class Health:
    """One host's streaks and canaries. It takes visits in the order of their requests, and gives each back once."""

    def __init__(self, saved: Mapping[str, Any] | None = None) -> None:
        saved = saved or {}
        self.canaries = [Canary(*canary) for canary in saved.get("canaries", ())]
        """The last two, newest first."""
        self.streak = Streak(*saved.get("streak", ()))
        self.streak.committed = [Committed(*link) for link in saved.get("unprobed", ())]
        self.streak.url_bytes = sum(len(link.url) for link in self.streak.committed)
        self.pages: int = saved.get("pages", 0)
        """The new texts that it has given."""
        self.fruitless: int = saved.get("fruitless", 0)
        """The redirects and repeated texts in streaks that a probe let stand."""
        self.has_given_page = False
        """Since it was claimed, or last parked."""
        self.is_unsaved = False
        """It has learned something that must survive a kill."""
        self._ended: list[Streak] = []
        self._last_short: list[Committed] = []
        """The last streaks that were too short for a probe. A ban that mixes its answers begins so."""
        self._false_alarms: dict[tuple[str, str], int] = {
            (refusal, text): count for refusal, text, count in saved.get("acquitted", ())
        }
        self._outage: str = saved.get("outage", "")
        """The likeness of the last outage, until a probe finds the host well."""

    def saved(self) -> dict[str, Any]:
        """Without the held visits, whose URLs will be asked for again."""
        streak = self.streak
        answers = max(streak.answers - len(streak.held), 0)
        return {
            "canaries": self.canaries,
            "streak": (streak.text, streak.refusal, answers, streak.has_failure, streak.last_url),
            "unprobed": streak.committed,
            "pages": self.pages,
            "fruitless": self.fruitless,
            "acquitted": [(*kind, count) for kind, count in self._false_alarms.items()],
            "outage": self._outage,
        }

    @property
    def held_count(self) -> int:
        return len(self.streak.held) + sum(len(streak.held) for streak in self._ended)

    @property
    def is_in_doubt(self) -> bool:
        """Then its next request waits for the verdict on the last answer."""
        streak = self.streak
        return streak.has_failure or (streak.answers > 1 and self._kind(streak) not in self._false_alarms)

    @property
    def lone_visit(self) -> Visit | None:
        """The held visit, if nothing speaks against it so far."""
        streak = self.streak
        held = streak.held if len(streak.held) < 2 else [one for one in streak.held if not is_guessed_sitemap(one.link)]
        return held[0] if len(held) == 1 and not self._ended and not self.is_relapse(streak) else None

    def add(self, visit: Visit) -> list[Visit]:
        """Returns the visits that can be committed now."""
        streak = self.streak
        if not visit.likeness:
            return [visit]
        if is_guessed_sitemap(visit.link):
            if visit.retry_at is not None or not streak.has_answer_like(visit):
                return [visit]
            streak.held.append(visit)
            return []
        if visit.link.is_recheck:  # it cannot testify in its own case
            self.canaries = [canary for canary in self.canaries if canary.url != visit.link.url]
        cleared = []
        if not (streak.has_answer_like(visit) or self._alternates(visit)):
            is_plain_page = streak.answers == 1 and not (streak.refusal or self._outage)
            cleared = self._accept(streak) if is_plain_page else self._end(streak)
            streak = self.streak = Streak()
        streak.extend(visit)
        (streak.held if visit.retry_at is None else cleared).append(visit)
        return cleared

    def suspect(self, *, at_end: bool = False) -> Streak | None:
        """A streak that needs a probe. `at_end` says that no more answers are coming to lengthen it."""
        if self._ended:
            return self._ended[0]
        streak = self.streak
        if streak.answers >= _ANSWERS_IF_OPEN and (
            streak.answers >= _ANSWERS_IF_OPEN << self._doublings(streak) or streak.url_bytes > _MAX_URL_BYTES
        ):
            return streak
        return streak if at_end and self._may_hide_more(streak) else None

    def canaries_for(self, streak: Streak) -> list[Canary]:
        """A page that always had the streak's text proves nothing."""
        return [canary for canary in self.canaries if not is_same_text(canary.likeness, streak.text)]

    def is_relapse(self, streak: Streak) -> bool:
        """Whether it looks like the host's last outage. Then one answer is enough for a probe."""
        return is_same_text(self._outage, streak.text) or (self._outage == NO_PAGE and bool(streak.refusal))

    def is_dead_end(self, visit: Visit) -> bool:
        """A page without any link, on a site whose pages have them, looks like a notice."""
        return not visit.links and any(canary.has_links for canary in self.canaries[:1])

    def acquit(self, streak: Streak) -> list[Visit]:
        """Ends a streak whose answers were the truth about their URLs. Returns its visits."""
        kind = self._kind(streak)
        self._false_alarms[kind] = min(self._false_alarms.pop(kind, 0) + 1, _MAX_DOUBLINGS)
        if len(self._false_alarms) > _KINDS_REMEMBERED:
            del self._false_alarms[next(iter(self._false_alarms))]
        if streak.text or streak.refusal.startswith(Outcome.REDIRECT):
            self.fruitless += streak.urls
        if self.is_relapse(streak):
            self._outage = ""
        self._last_short = []
        self._forget(streak)
        return self._accept(streak)

    def convict(self, streak: Streak) -> list[Committed]:
        """Ends a streak that was the host's fault. Returns the URLs whose committed answers may belong to it."""
        sound = self.canaries_for(streak)
        misled = [Committed(page.url, page.depth, Role.PAGE, True) for page in self.canaries if page not in sound]
        earlier = [*self._last_short, *misled] if misled else []
        self.canaries, self._last_short = sound, []
        self._outage, self.is_unsaved = streak.text or NO_PAGE, True
        self._forget(streak)
        return [*earlier, *streak.committed]

    def give_up_holding(self) -> list[Visit]:
        """Returns the current streak's visits. It goes on, and remembers their URLs."""
        streak = self.streak
        visits = self._accept(streak)
        streak.committed += map(Committed.of, visits)
        streak.held = []
        self.is_unsaved |= streak.answers > 1 or not streak.text
        return visits

    def postpone(self) -> list[Visit]:
        """For a host that cannot be probed now: takes out the visits that must not be committed without a probe."""
        doubtful = [visit for streak in self._ended for visit in streak.held]
        self._ended = []
        if self.streak.text and not self.lone_visit:
            doubtful += self.streak.held
            self.streak.held = []
        return doubtful

    def _alternates(self, visit: Visit) -> bool:
        """Whether a text that the host has given before comes between answers that are no page."""
        if self.streak.text or not self.streak.refusal:
            return False
        return any(is_same_text(visit.likeness, text) for text in (self._outage, *(c.likeness for c in self.canaries)))

    def _kind(self, streak: Streak) -> tuple[str, str]:
        known = (text for _, text in self._false_alarms if is_same_text(text, streak.text))
        return streak.refusal, next(known, streak.text)

    def _doublings(self, streak: Streak) -> int:
        return self._false_alarms.get(self._kind(streak), 0)

    def _end(self, streak: Streak) -> list[Visit]:
        """Keeps it for a probe, or returns its visits. A few dead links in a row are too common to ask about."""
        is_long = len(streak.held) >= _ANSWERS_IF_ENDED << self._doublings(streak) and streak.refusal not in GONE
        if streak.held and (self.is_relapse(streak) or (is_long and self.canaries_for(streak))):
            self._ended.append(streak)
            return []
        if streak.refusal or streak.answers > 1:
            short = [*self._last_short, *streak.committed, *map(Committed.of, streak.held)]
            self._last_short = short[-_ANSWERS_IF_OPEN:]
        return self._accept(streak)

    def _may_hide_more(self, streak: Streak) -> bool:
        """For the last answers of a host: whether an outage there would cost pages."""
        if not (streak.held and streak.urls and (canaries := self.canaries_for(streak))):
            return False
        last = streak.held[-1]
        if last.link.is_recheck:  # its answer may replace a page
            return True
        if last.links and self._doublings(streak):
            return False
        if streak.urls > 1 or streak.has_failure or self.is_relapse(streak):
            return True
        # The rest of a chain hangs on this one answer.
        depth = last.link.depth
        is_in_chain = depth >= _CHAIN_DEPTH and [canary.depth for canary in canaries] == [depth - 1, depth - 2]
        return is_in_chain and (last.outcome != Outcome.STORED or self.is_dead_end(last))

    def _forget(self, streak: Streak) -> None:
        if streak is self.streak:
            self.streak = Streak()
        else:
            self._ended.remove(streak)

    def _accept(self, streak: Streak) -> list[Visit]:
        if streak.held and not streak.refusal and (visit := streak.held[0]).link.role != Role.SITEMAP:
            others = self.canaries_for(streak)
            self.pages += len(others) == len(self.canaries)
            self.is_unsaved |= len(self.canaries) == len(others) < 2  # there is one more
            self.canaries = [Canary(visit.link.url, streak.text, visit.link.depth, bool(visit.links)), *others[:1]]
            self.has_given_page = True
        return streak.held
