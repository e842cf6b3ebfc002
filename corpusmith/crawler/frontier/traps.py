"""Ends the endless series of URLs that calendars, facets, broken relative links and wildcard domains make.

Some are known by the shape of one URL. The others show as an empty streak: pages that give no text and only lead
to more of their kind. Then only what lies deeper than the streak's start is refused, and a few links are still
followed downwards as probes, in case the text is further below.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

from corpusmith.core.outcomes import Outcome
from corpusmith.core.sites import is_address, site_of
from corpusmith.core.urls import MAX_URL_LENGTH, host_of, path_of
from corpusmith.core.visits import Visit

_MAX_SEGMENTS, _MAX_PARAMETERS, _MAX_LABELS = 40, 40, 10
_MAX_WORD_REPEATS, _MAX_ANY_REPEATS = 3, 8
_EMPTY_STREAK, _STREAK_PER_KEPT_PAGE, _LONGEST_STREAK = 60, 10, 2000
_TREE_LEVELS = 3
_PROBES_PER_LEVEL, _PROBE_LEVELS, _AWAITED_URLS = 4, 8, 200
# Each time that a section was wrongly closed, its streak may grow this many times as long.
_STREAK_GROWTH, _MAX_REQUEUES = 4, 6
# A page of a calendar with fewer words says nothing but its date.
_THIN_WORDS = 60
_SECTIONS_PER_HOST = 100
_YEARS_AHEAD = 3
_DATE = re.compile(
    r"(?<![\w%])(?:(\d{4})[-/_.](?:0?[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])[-/_.](\d{4})|(?:year|y|rok|jahr)=(\d{4}))(?!\d)"
)
_DIGITS = re.compile(r"\d+")


def shape_of_trap(url: str) -> str | None:
    """Why this URL alone shows a trap, if it does."""
    if len(url) > MAX_URL_LENGTH:
        return f"it is longer than {MAX_URL_LENGTH} characters"
    address, _, query = url.partition("?")
    _, _, host, *segments = address.split("/")
    if len(segments) > _MAX_SEGMENTS or (len(segments) > _MAX_WORD_REPEATS and _repeats(segments)):
        return "its path repeats itself"
    if "&" in query and (len(pairs := query.split("&")) > _MAX_PARAMETERS or _repeats(pairs)):
        return "its query repeats itself"
    if host.count(".") > _MAX_WORD_REPEATS and (len(labels := host.split(".")) > _MAX_LABELS or _repeats(labels)):
        return "its host name repeats itself"
    return None


def _repeats(parts: Sequence[str]) -> bool:
    """Numbers and single letters repeat in honest paths, such as /2011/11/11/11/ or /a/a/a/a/."""
    return len(set(parts)) <= len(parts) - _MAX_WORD_REPEATS and any(
        count > (_MAX_WORD_REPEATS if len(part) > 2 and not part.isdigit() else _MAX_ANY_REPEATS)
        for part, count in Counter(parts).items()
    )


@dataclass(slots=True)
class TrapStats:
    """Counts the empty streak of one section of a host, or of the hosts of one site, and refuses links past it."""

    is_tree: bool = False
    """Plain paths: several levels of them without text are an ordinary catalogue."""
    empty_streak: int = 0
    """Pages in a row that gave nothing but more such links."""
    depth: int = 0
    """Where that streak began."""
    kept: int = 0
    since_kept: int = 0
    refused: int = 0
    requeues: int = 0
    probe_depth: int = 0
    probes: int = 0

    @property
    def is_productive(self) -> bool:
        return self.kept > 0 and self.since_kept < _EMPTY_STREAK

    def try_admit(self, depth: int) -> bool:
        """Past the longest allowed streak, it counts the link as a probe or as refused."""
        levels = depth - self.depth
        is_near_root = self.is_tree and levels <= _TREE_LEVELS
        limit = _LONGEST_STREAK if is_near_root else _EMPTY_STREAK + _STREAK_PER_KEPT_PAGE * self.kept
        if levels <= 0 or self.empty_streak < min(limit, _LONGEST_STREAK) * _STREAK_GROWTH**self.requeues:
            return True
        # A few links of each level, and ever rarer samples, find out if there is text below or behind the streak.
        if depth > self.probe_depth:
            self.probe_depth, self.probes = depth, 0
        self.probes += 1
        if self.probes <= _PROBES_PER_LEVEL and levels <= _PROBE_LEVELS:
            return True
        self.refused += 1
        return self.refused >= 8 and self.refused.bit_count() == 1

    def add(self, *, depth: int, is_kept: bool, leads_on: bool, leads_out: bool) -> bool:
        """True if the links that were refused deserve another try."""
        if is_kept:
            self.kept, self.since_kept = self.kept + 1, 0
        else:
            self.since_kept += 1
        if is_kept or leads_out:
            return self.end()
        if leads_on:
            self.depth = self.depth if self.empty_streak else depth
            self.empty_streak += 1
        return False

    def end(self) -> bool:
        was_wrong = self.refused > 0 and self.requeues < _MAX_REQUEUES
        if was_wrong:
            self.requeues += 1
        self.empty_streak = self.refused = self.probe_depth = self.probes = 0
        return was_wrong


# Databases hold these values in this order, so a new field goes last.
_SAVED_FIELDS = attrgetter(*(field.name for field in fields(TrapStats)))


class HostTraps:
    """Keeps `TrapStats` for each section of one host, learning from its committed visits."""

    def __init__(self, saved: Mapping[str, Sequence[Any]] | None = None, *, is_off: bool = False) -> None:
        self.is_off = is_off
        self._sections = {section: TrapStats(*stats) for section, stats in (saved or {}).items()}
        self._found_by_probes: dict[str, TrapStats] = {}

    def saved(self) -> dict[str, Sequence[Any]]:
        return {section: _SAVED_FIELDS(stats) for section, stats in self._sections.items()}

    def try_admit(self, url: str, depth: int) -> bool:
        return self._stats_of(url).try_admit(depth)

    def learn(self, visit: Visit, new_urls: Sequence[str], site: TrapStats) -> tuple[bool, bool]:
        """From a committed visit and the URLs that it was first to find.

        Returns whether what was refused on this host, and on the other hosts of its site, deserves another try.
        """
        url, depth = visit.link.url, visit.link.depth
        if visit.outcome == Outcome.LANGUAGE:  # for the host's yield to judge
            return False, False
        is_kept = bool(visit.document) and not _is_empty_date(visit)
        stats, host = self._stats_of(url), host_of(url)
        leads_on = leads_out = to_siblings = False
        for found in () if is_kept else new_urls:
            if (other := host_of(found)) == host:
                target = self._stats_of(found)
                leads_on, leads_out = True, leads_out or (target is not stats and target.is_productive)
                if stats.probes and target is not stats and len(self._found_by_probes) < _AWAITED_URLS:
                    self._found_by_probes[found] = stats
            elif not is_address(other) and site_of(other) == site_of(host):
                to_siblings = True
            else:
                leads_out = True
        probed = self._found_by_probes.pop(url, None)
        on_host = stats.add(depth=depth, is_kept=is_kept, leads_on=leads_on, leads_out=leads_out)
        on_host |= bool(is_kept and probed and probed.end())
        return on_host, site.add(depth=depth, is_kept=is_kept, leads_on=to_siblings, leads_out=False)

    def _stats_of(self, url: str) -> TrapStats:
        rest = path_of(url)
        path, question_mark, _ = rest.partition("?")
        first, slash, _ = path.partition("/")
        name = _DIGITS.sub("0", first[:40]) if slash or question_mark else ""
        has_date = bool(_DATE.search(rest))
        section, is_tree = f"{name}{question_mark}{'@' if has_date else ''}", not (question_mark or has_date)
        if (stats := self._sections.get(section)) is None:
            key = section if len(self._sections) < _SECTIONS_PER_HOST else "*"
            stats = self._sections.setdefault(key, TrapStats(is_tree))
        return stats


def _is_empty_date(visit: Visit) -> bool:
    """A calendar's page can be new to the corpus and still be no reason to go on."""
    if not (visit.document and (date := _DATE.search(path_of(visit.link.url)))):
        return False
    year = int(date[1] or date[2] or date[3])
    is_far_ahead = 0 < year - (datetime.now(UTC).year + _YEARS_AHEAD) < 100
    return is_far_ahead or visit.document.page_info.words < _THIN_WORDS
