"""Statistics in Prometheus's text format."""

from collections.abc import Mapping

from corpusmith.crawler.reports.activity import State
from corpusmith.crawler.reports.statistics import Statistics

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def prometheus_text(stats: Statistics) -> str:
    activity = stats.activity
    metrics = [
        _metric("visited_pages_total", "Pages fetched", stats.visited),
        _metric("downloaded_bytes_total", "Bytes of the bodies on the wire", stats.downloaded_bytes),
        _metric("retries_total", "Tries that were repeated", stats.retries),
        _metric("stored_pages", "Pages in the corpus", stats.stored),
        _metric("queued_urls", "URLs in the queue", stats.queued),
        _metric("words", "Words in the clean text", stats.words),
        _metric("corpus_bytes", "The three series on disk", stats.corpus_bytes),
        _metric("warc_bytes", "The WARC files on disk", stats.warc_bytes),
        _metric("pages_per_second", "The mean of the last ten seconds", stats.pages_per_second),
        _metric("open_requests", "Requests that are open", activity.open_requests),
        _metric("nodes", "Nodes that are working, with --nodes", len(activity.nodes)),
        _metric("parked_hosts", "Hosts that are parked", activity.parked.hosts),
        _metric("outcome_urls", "URLs by outcome", stats.outcomes, "outcome"),
        _metric("language_pages", "Stored pages by language", stats.languages, "language"),
        _metric("state", "1 for the crawl's state", {state: int(state is activity.state) for state in State}, "state"),
    ]
    if activity.disk_days_left is not None:
        metrics.append(_metric("disk_left_seconds", "Until MinFreeSpace is reached", activity.disk_days_left * 86_400))
    return "".join(metrics)


def _metric(name: str, meaning: str, values: float | Mapping[str, int], label: str = "") -> str:
    """Labels come from our own lists of names, and need no escaping."""
    name = f"corpusmith_{name}"
    samples = {f'{{{label}="{key}"}}': n for key, n in values.items()} if isinstance(values, Mapping) else {"": values}
    head = f"# HELP {name} {meaning}.\n# TYPE {name} {'counter' if name.endswith('_total') else 'gauge'}\n"
    return head + "".join(f"{name}{labels} {value}\n" for labels, value in samples.items())
