"""One snapshot of a crawl, running or not, for every view to show."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Self

from corpusmith.core.counters import Count, CountBy
from corpusmith.core.outcomes import is_failure
from corpusmith.core.records import Series
from corpusmith.core.visits import Parked
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.crawler.reports.activity import Activity, read_activity

_RATE_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Statistics:
    """The totals of the last commit, with the activity of the moment."""

    folder: str
    started: str
    visited: int
    stored: int
    queued: int
    words: int
    corpus_bytes: int
    warc_bytes: int
    downloaded_bytes: int
    retries: int
    pages_per_second: float
    outcomes: dict[str, int]
    languages: dict[str, int]
    read_in_part: dict[str, int]
    activity: Activity

    @classmethod
    def of(cls, folder: CorpusFolder) -> Self:
        started = folder.identity().started
        activity = read_activity(folder)  # before the counters, so that a finished crawl shows its last ones
        manifest = folder.manifest()
        return cls(
            folder=str(folder.path),
            started=started,
            visited=manifest.count(Count.VISITED),
            stored=manifest.stored_pages,
            queued=manifest.count(Count.QUEUED),
            words=manifest.count(Count.WORDS),
            corpus_bytes=manifest.bytes_of(Series.FILTERED, Series.ORIGINAL, Series.INFO),
            warc_bytes=manifest.bytes_of(Series.WARC),
            downloaded_bytes=manifest.count(Count.WIRE_BYTES),
            retries=manifest.count(Count.RETRIES),
            pages_per_second=round(fmean(activity.pages_each_second[-_RATE_SECONDS:] or [0]), 1),
            outcomes=manifest.counted(CountBy.OUTCOME),
            languages=manifest.counted(CountBy.LANGUAGE),
            read_in_part=manifest.counted(CountBy.TRUNCATION),
            activity=activity,
        )

    def as_json(self) -> dict[str, Any]:
        fields = asdict(self)
        activity: dict[str, Any] = fields.pop("activity")
        return activity | fields


_OUTCOMES_NAMED = 5


def failure_note(outcomes: Mapping[str, int], parked: Parked, folder: Path | str) -> str:
    """One line, or nothing if nothing failed. `outcomes` are counts, the commonest first."""
    failed = [f"{count:,} {outcome}" for outcome, count in outcomes.items() if is_failure(outcome)]
    parts = []
    if failed:
        parts.append(f"Failed URLs: {', '.join(failed[:_OUTCOMES_NAMED])}{'...' if failed[_OUTCOMES_NAMED:] else '.'}")
    if parked.hosts:
        more = f", and {parked.hosts - 1:,} more" if parked.hosts > 1 else ""
        parts.append(f"Parked: {parked.reasons[0]}{more}.")
    if parts:
        parts.append(f"To try again: `corpusmith retry {shlex.quote(str(folder))}`, then resume.")
    if parked.remarks:
        host, sign = parked.remarks[0]
        others = " `stats --hosts` names more such hosts." if parked.remarks[1:] else ""
        command = f"corpusmith retry {shlex.quote(str(folder))} --host {shlex.quote(host)}"
        parts.append(f"{host}: {sign}. If it was shutting the crawl out: `{command}`, then resume.{others}")
    return " ".join(parts)
