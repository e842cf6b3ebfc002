"""Detects that a host may be banning us or be down, before its answers become the final outcomes of its URLs.

streak   Consecutive responses that bring no new text: errors, redirects, or copies of one text, such as a block page.
held     A streak's visits are kept from the commit, so their URLs stay queued whatever happens to the crawl.
canary   A page that the host gave before.
probe    Once a streak is long enough, engine/prober.py fetches the canaries again. If they arrive, the streak was a
         false alarm (a dead section, old URLs, copies of a page) and is committed. Otherwise it was an outage.

Any response may be the first of a streak, so each page is held until the host's next response.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from corpusmith.core import clock
from corpusmith.core.outcomes import GONE, Outcome, is_failure
from corpusmith.core.urls import signed_hash
from corpusmith.core.visits import Discovery, Role, Visit
from corpusmith.crawler.frontier.signatures import (
    NO_PAGE,
    are_same_links,
    is_guessed_sitemap,
    is_same_text,
    is_text,
    without_query,
)

TRIES = 4
# The length at which a streak is probed: while it goes on, and once a new page has ended it.
_PROBE_OPEN_AT, _PROBE_ENDED_AT = 5, 3
# Each false alarm doubles both lengths for its kind of streak, so that a healthy host is seldom probed.
_MAX_DOUBLINGS, _KINDS_REMEMBERED = 4, 6
# A streak's URLs are saved in Domain.Memory, which is a TEXT column.
_MAX_URL_BYTES = 10_000
# A text this similar to a streak's belongs to it. A less similar one must also have the same links.
_SHARE_OF_A_COPY = 0.85
# From this depth on, one page at each level is taken for a chain of "next" links.
_CHAIN_DEPTH = 3
_WASTED_URLS_A_PAGE = 4


def retry_time(delay: float, tries: int) -> float:
    """When to try again after `tries` failures: 2, 4, 8... delays from now."""
    return clock.now() + min(max(delay, 0.5) * 2.0 ** min(tries, TRIES), 120)


class Canary(NamedTuple):
    """A page that the host gave, which a probe can fetch again."""

    url: str
    signature: str = ""
    depth: int = 0
    has_links: bool = False


class UnprobedUrl(NamedTuple):
    """A URL of a streak that was committed without a probe. It is fetched again if the streak was an outage."""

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
    """Consecutive responses of one host that are no page, or one text, or a mix of both."""

    text: str = ""
    """The signature of its text, if it has one."""
    refusal: str = ""
    """The outcome of its last response that was no page. While all redirects have one target, a hash of it follows."""
    answers: int = 0
    """Its length, including the failures that will be retried."""
    has_failure: bool = False
    last_url: str = ""
    last_at: float = 0
    url_bytes: int = 0
    held: list[Visit] = field(default_factory=list)
    committed: list[UnprobedUrl] = field(default_factory=list)
    """The visits that could not be held any longer."""
    new_address: Discovery | None = None
    """Where on another host a probe was redirected. The site may have moved there."""
    links: Sequence[str] | None = None
    """Those of the first page with its text. They are not saved with the host."""

    @property
    def urls(self) -> int:
        return len(self.committed) + sum(not is_guessed_sitemap(visit.link) for visit in self.held)

    def extend(self, visit: Visit) -> None:
        if is_text(visit.signature):
            if not self.text:
                self.text, self.links = visit.signature, visit.links
        elif visit.outcome != Outcome.REDIRECT:
            self.refusal = visit.outcome
        else:
            with_target = f"{Outcome.REDIRECT} {signed_hash(without_query(visit.detail)):x}"
            has_one_target = self.refusal == with_target or not self.refusal.startswith(Outcome.REDIRECT)
            self.refusal = with_target if has_one_target else Outcome.REDIRECT
        self.answers += 1
        self.has_failure |= is_failure(visit.outcome)
        self.last_url, self.last_at = visit.link.url, clock.now()
        self.url_bytes += len(visit.link.url)

    def matches(self, visit: Visit) -> bool:
        """Whether the visit got the same kind of response."""
        if is_same_text(visit.signature, self.text):
            is_copy = is_same_text(visit.signature, self.text, _SHARE_OF_A_COPY)
            return is_copy or self.links is None or are_same_links(visit.links, self.links)
        return visit.signature == NO_PAGE and bool(self.refusal)


class Health:
    """One host's streaks and canaries. It takes visits in the order of their requests, and gives each back once."""

    def __init__(self, saved: Mapping[str, Any]) -> None:
        self.canaries = [Canary(*canary) for canary in saved.get("canaries", ())]
        """The last two, newest first."""
        self.streak = Streak(*saved.get("streak", ()))
        """The open one."""
        self.streak.committed = [UnprobedUrl(*link) for link in saved.get("unprobed", ())]
        self.streak.url_bytes = sum(len(link.url) for link in self.streak.committed)
        self.pages: int = saved.get("pages", 0)
        """How many new texts the host has given."""
        self.pages_accepted = 0
        """Since it was claimed, and including repeated texts."""
        self.is_unsaved = False
        """Something has changed that must survive a kill."""
        self._wasted_urls: int = saved.get("fruitless", 0)
        """The redirects and repeated texts in false alarms."""
        self._ended: list[Streak] = []
        """Streaks that are over, and wait for a probe."""
        self._last_short: list[UnprobedUrl] = []
        """From the last streaks that were too short for a probe. A ban that mixes its responses begins so."""
        self._false_alarms: dict[tuple[str, str], int] = {
            (refusal, text): count for refusal, text, count in saved.get("acquitted", ())
        }
        self._outage: str = saved.get("outage", "")
        """The signature of the last outage, until a probe finds the host healthy."""

    def save(self) -> dict[str, Any]:
        """What the constructor takes. The held visits are left out, as their URLs will be fetched again."""
        streak, self.is_unsaved = self.streak, False
        answers = max(streak.answers - len(streak.held), 0)
        return {
            "canaries": self.canaries,
            "streak": (streak.text, streak.refusal, answers, streak.has_failure, streak.last_url),
            "unprobed": streak.committed,
            "pages": self.pages,
            "fruitless": self._wasted_urls,
            "acquitted": [(*kind, count) for kind, count in self._false_alarms.items()],
            "outage": self._outage,
        }

    @property
    def held_count(self) -> int:
        return len(self.streak.held) + sum(len(streak.held) for streak in self._ended)

    @property
    def is_suspect(self) -> bool:
        """Whether the open streak has a failure, or a repeat of a kind that was no false alarm before."""
        streak = self.streak
        return streak.has_failure or (streak.answers > 1 and self._kind(streak) not in self._false_alarms)

    @property
    def is_mostly_wasted(self) -> bool:
        """Whether most of the host's URLs gave a redirect or one text."""
        return self._wasted_urls > _WASTED_URLS_A_PAGE * (self.pages + 1)

    @property
    def sole_visit(self) -> Visit | None:
        """The held visit, if there is only one and it does not look like the last outage."""
        streak = self.streak
        held = streak.held if len(streak.held) < 2 else [one for one in streak.held if not is_guessed_sitemap(one.link)]
        return held[0] if len(held) == 1 and not self._ended and not self.is_like_last_outage(streak) else None

    def add(self, visit: Visit) -> list[Visit]:
        """Returns the visits that can be committed now."""
        streak = self.streak
        if not visit.signature:
            return [visit]
        if is_guessed_sitemap(visit.link):
            if visit.retry_at is not None or not streak.matches(visit):
                return [visit]
            streak.held.append(visit)
            return []
        if visit.link.is_recheck:  # a page that may be a block page is no canary
            self.canaries = [canary for canary in self.canaries if canary.url != visit.link.url]
        cleared = []
        if not (streak.matches(visit) or self._is_old_text_between_refusals(visit)):
            is_plain_page = streak.answers == 1 and not (streak.refusal or self._outage)
            cleared = self._accept(streak) if is_plain_page else self._end(streak)
            streak = self.streak = Streak()
        streak.extend(visit)
        if visit.retry_at is None:
            streak.held.append(visit)
        else:  # its URL stays queued anyway
            cleared.append(visit)
        return cleared

    def streak_to_probe(self, *, at_end: bool = False) -> Streak | None:
        """`at_end` says that no more responses are coming to lengthen the open streak."""
        if self._ended:
            return self._ended[0]
        streak = self.streak
        if streak.answers >= _PROBE_OPEN_AT and (
            streak.answers >= _PROBE_OPEN_AT * 2 ** self._doublings(streak) or streak.url_bytes > _MAX_URL_BYTES
        ):
            return streak
        return streak if at_end and self._outage_would_cost_pages(streak) else None

    def canaries_for(self, streak: Streak) -> list[Canary]:
        """Without those that always had the streak's text, as they would prove nothing."""
        return [canary for canary in self.canaries if not is_same_text(canary.signature, streak.text)]

    def is_like_last_outage(self, streak: Streak) -> bool:
        """Such a streak is probed however short it is."""
        return is_same_text(self._outage, streak.text) or (self._outage == NO_PAGE and bool(streak.refusal))

    def is_dead_end(self, visit: Visit) -> bool:
        """A page without any link, on a site whose pages have them, looks like a block page."""
        return not visit.links and any(canary.has_links for canary in self.canaries[:1])

    def end_as_false_alarm(self, streak: Streak) -> list[Visit]:
        """After a probe that found the host healthy. Returns the streak's visits, which can be committed."""
        kind = self._kind(streak)
        self._false_alarms[kind] = min(self._false_alarms.pop(kind, 0) + 1, _MAX_DOUBLINGS)
        if len(self._false_alarms) > _KINDS_REMEMBERED:
            del self._false_alarms[next(iter(self._false_alarms))]
        if streak.text or streak.refusal.startswith(Outcome.REDIRECT):
            self._wasted_urls += streak.urls
        if self.is_like_last_outage(streak):
            self._outage = ""
        self._last_short = []
        self._forget(streak)
        return self._accept(streak)

    def end_as_outage(self, streak: Streak) -> list[UnprobedUrl]:
        """After a probe that found an outage. Returns the URLs whose committed outcomes may have come from it."""
        sound = self.canaries_for(streak)
        # A canary with the streak's text was a block page itself, so the outage began before this streak.
        unsound = [UnprobedUrl(page.url, page.depth, Role.PAGE, True) for page in self.canaries if page not in sound]
        earlier = [*self._last_short, *unsound] if unsound else []
        self.canaries, self._last_short = sound, []
        self._outage, self.is_unsaved = streak.text or NO_PAGE, True
        self._forget(streak)
        return [*earlier, *streak.committed]

    def stop_holding(self) -> list[Visit]:
        """Returns the open streak's visits, to be committed without a probe. The streak remembers their URLs."""
        streak = self.streak
        visits = self._accept(streak)
        streak.committed += map(UnprobedUrl.of, visits)
        streak.held = []
        self.is_unsaved |= streak.answers > 1 or not streak.text
        return visits

    def take_doubtful(self) -> list[Visit]:
        """For a host that cannot be probed now: takes out the visits that must not be committed without a probe."""
        doubtful = [visit for streak in self._ended for visit in streak.held]
        self._ended = []
        if self.streak.text and not self.sole_visit:
            doubtful += self.streak.held
            self.streak.held = []
        return doubtful

    def _is_old_text_between_refusals(self, visit: Visit) -> bool:
        """A ban may alternate between errors and a block page."""
        if self.streak.text or not self.streak.refusal:
            return False
        known = (self._outage, *(canary.signature for canary in self.canaries))
        return any(is_same_text(visit.signature, text) for text in known)

    def _kind(self, streak: Streak) -> tuple[str, str]:
        """Its key among the false alarms."""
        known = (text for _, text in self._false_alarms if is_same_text(text, streak.text))
        return streak.refusal, next(known, streak.text)

    def _doublings(self, streak: Streak) -> int:
        return self._false_alarms.get(self._kind(streak), 0)

    def _end(self, streak: Streak) -> list[Visit]:
        """Keeps it for a probe, or returns its visits. A few dead links in a row are too common to probe."""
        is_long = len(streak.held) >= _PROBE_ENDED_AT * 2 ** self._doublings(streak) and streak.refusal not in GONE
        if streak.held and (self.is_like_last_outage(streak) or (is_long and self.canaries_for(streak))):
            self._ended.append(streak)
            return []
        if streak.refusal or streak.answers > 1:
            short = [*self._last_short, *streak.committed, *map(UnprobedUrl.of, streak.held)]
            self._last_short = short[-_PROBE_OPEN_AT:]
        return self._accept(streak)

    def _outage_would_cost_pages(self, streak: Streak) -> bool:
        """For a host's last responses, which may be too few to be probed for their number."""
        if not (streak.held and streak.urls and (canaries := self.canaries_for(streak))):
            return False
        last = streak.held[-1]
        if last.link.is_recheck:  # its response may replace a stored page
            return True
        if last.links and self._doublings(streak):
            return False
        if streak.urls > 1 or streak.has_failure or self.is_like_last_outage(streak):
            return True
        # The rest of a chain can be reached only through this one page.
        depth = last.link.depth
        is_in_chain = depth >= _CHAIN_DEPTH and [canary.depth for canary in canaries] == [depth - 1, depth - 2]
        return is_in_chain and (last.outcome != Outcome.STORED or self.is_dead_end(last))

    def _forget(self, streak: Streak) -> None:
        if streak is self.streak:
            self.streak = Streak()
        else:
            self._ended.remove(streak)

    def _accept(self, streak: Streak) -> list[Visit]:
        """Returns its visits. If they were pages, the first becomes a canary."""
        if streak.held and not streak.refusal and (visit := streak.held[0]).link.role != Role.SITEMAP:
            others = self.canaries_for(streak)
            if len(others) == len(self.canaries):  # a new text
                self.pages += 1
                self.is_unsaved |= len(others) < 2  # the first two canaries must survive a kill
            self.canaries = [Canary(visit.link.url, streak.text, visit.link.depth, bool(visit.links)), *others[:1]]
            self.pages_accepted += 1
        return streak.held
