"""One snapshot of a crawl, running or not, for every view to show."""

from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any, Self

from corpusmith.corpus_io.folder import CorpusFolder
from corpusmith.corpus_io.records import Series
from corpusmith.crawler.reports.activity import Activity, read_activity

_RATE_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Statistics:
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
        counters = manifest.counters
        return cls(
            folder=str(folder.path),
            started=started,
            visited=counters.get("visited", 0),
            stored=manifest.stored_pages,
            queued=counters.get("queued", 0),
            words=counters.get("words", 0),
            corpus_bytes=manifest.bytes_of(Series.FILTERED, Series.ORIGINAL, Series.INFO),
            warc_bytes=manifest.bytes_of(Series.WARC),
            downloaded_bytes=counters.get("wire_bytes", 0),
            retries=counters.get("retries", 0),
            pages_per_second=round(fmean(activity.pages_each_second[-_RATE_SECONDS:] or [0]), 1),
            outcomes=manifest.counted("outcome"),
            languages=manifest.counted("language"),
            read_in_part=manifest.counted("cut"),
            activity=activity,
        )

    def as_json(self) -> dict[str, Any]:
        fields = asdict(self)
        activity: dict[str, Any] = fields.pop("activity")
        return activity | fields
