"""Ends the endless series of URLs that calendars, facets, broken relative links and wildcard domains make.

Some are known by the shape of one URL. The others show as a run of pages that give no text and only lead
to more of their kind. Then only what lies deeper than the run's start is refused, and a few links
are still followed downwards, in case the text is further below.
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
_BARREN_RUN, _RUN_PER_KEPT_PAGE, _LONGEST_RUN = 60, 10, 2000
_TREE_LEVELS = 3
_DIVES_PER_LEVEL, _DIVE_LEVELS, _AWAITED_URLS = 4, 8, 200
# Each time that a section was wrongly closed, it may run this many times as long.
_PATIENCE_GROWTH, _RESTORATIONS = 4, 6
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
class Run:
    """The recent record of one section of a host, or of the hosts of one site."""

    is_tree: bool = False
    """Plain paths: several levels of them without text are an ordinary catalogue."""
    barren: int = 0
    """Pages in a row that gave nothing but more such links."""
    depth: int = 0
    """Where that run began."""
    kept: int = 0
    since_kept: int = 0
    refused: int = 0
    requeues: int = 0
    dive_depth: int = 0
    dives: int = 0

    @property
    def is_fruitful(self) -> bool:
        return self.kept > 0 and self.since_kept < _BARREN_RUN

    def admits(self, depth: int) -> bool:
        levels = depth - self.depth
        limit = (
            _LONGEST_RUN if self.is_tree and levels <= _TREE_LEVELS else _BARREN_RUN + _RUN_PER_KEPT_PAGE * self.kept
        )
        if levels <= 0 or self.barren < min(limit, _LONGEST_RUN) * _PATIENCE_GROWTH**self.requeues:
            return True
        # A few links of each level, and ever rarer samples, find out if there is text below or behind the run.
        if depth > self.dive_depth:
            self.dive_depth, self.dives = depth, 0
        self.dives += 1
        if self.dives <= _DIVES_PER_LEVEL and levels <= _DIVE_LEVELS:
            return True
        self.refused += 1
        return self.refused >= 8 and self.refused.bit_count() == 1

    def add(self, *, depth: int, is_kept: bool, leads_on: bool, leads_out: bool) -> bool:
        """True if the links that were refused deserve another try."""
        self.kept += is_kept
        self.since_kept = 0 if is_kept else self.since_kept + 1
        if is_kept or leads_out:
            return self.end()
        if leads_on:
            self.depth = self.depth if self.barren else depth
            self.barren += 1
        return False

    def end(self) -> bool:
        was_wrong = self.refused > 0 and self.requeues < _RESTORATIONS
        self.requeues += was_wrong
        self.barren = self.refused = self.dive_depth = self.dives = 0
        return was_wrong


# Databases hold these values in this order, so a new field goes last.
_FIELDS_OF_RUN = attrgetter(*(field.name for field in fields(Run)))


class HostTraps:
    def __init__(self, saved: Mapping[str, Sequence[Any]] | None = None, *, is_off: bool = False) -> None:
        self.is_off = is_off
        self._runs = {section: Run(*run) for section, run in (saved or {}).items()}
        self._found_by_dives: dict[str, Run] = {}

    def saved(self) -> dict[str, Sequence[Any]]:
        return {section: _FIELDS_OF_RUN(run) for section, run in self._runs.items()}

    def admits(self, url: str, depth: int) -> bool:
        return self.is_off or self._run_of(url).admits(depth)

    def learn(self, visit: Visit, new_urls: Sequence[str], site: Run) -> tuple[bool, bool]:
        """From a committed visit and the URLs that it was first to find.

        Returns whether what was refused on this host, and on the other hosts of its site, deserves another try.
        """
        url, depth = visit.link.url, visit.link.depth
        if visit.outcome == Outcome.LANGUAGE:  # for the host's yield to judge
            return False, False
        is_kept = bool(visit.document) and not _is_empty_date(visit)
        run, host = self._run_of(url), host_of(url)
        leads_on = leads_out = to_siblings = False
        for found in () if is_kept else new_urls:
            if (other := host_of(found)) == host:
                target = self._run_of(found)
                leads_on, leads_out = True, leads_out or (target is not run and target.is_fruitful)
                if run.dives and target is not run and len(self._found_by_dives) < _AWAITED_URLS:
                    self._found_by_dives[found] = run
            elif not is_address(other) and site_of(other) == site_of(host):
                to_siblings = True
            else:
                leads_out = True
        diver = self._found_by_dives.pop(url, None)
        on_host = run.add(depth=depth, is_kept=is_kept, leads_on=leads_on, leads_out=leads_out)
        on_host |= bool(is_kept and diver and diver.end())
        return on_host, site.add(depth=depth, is_kept=is_kept, leads_on=to_siblings, leads_out=False)

    def _run_of(self, url: str) -> Run:
        rest = path_of(url)
        path, question_mark, _ = rest.partition("?")
        first, slash, _ = path.partition("/")
        name = _DIGITS.sub("0", first[:40]) if slash or question_mark else ""
        has_date = bool(_DATE.search(rest))
        section, is_tree = f"{name}{question_mark}{'@' * has_date}", not (question_mark or has_date)
        if (run := self._runs.get(section)) is None:
            run = self._runs.setdefault(section if len(self._runs) < _SECTIONS_PER_HOST else "*", Run(is_tree))
        return run


def _is_empty_date(visit: Visit) -> bool:
    """A calendar's page can be new to the corpus and still be no reason to go on."""
    if not (visit.document and (date := _DATE.search(path_of(visit.link.url)))):
        return False
    year = int(date[1] or date[2] or date[3])
    is_far_ahead = 0 < year - (datetime.now(UTC).year + _YEARS_AHEAD) < 100
    return is_far_ahead or visit.document.page_info.words < _THIN_WORDS
