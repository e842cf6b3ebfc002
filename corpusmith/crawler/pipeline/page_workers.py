"""The pool that processes a crawl's pages, as the event loop sees it."""

import logging

from corpusmith.core.counters import CountBy
from corpusmith.core.display import counted
from corpusmith.core.errors import CorpusmithError
from corpusmith.core.outcomes import Outcome
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.crawler.pipeline.messages import FilterHungError, JobFailedError
from corpusmith.crawler.pipeline.policy import PageResult, Policy
from corpusmith.crawler.pipeline.workers import WorkerPool
from corpusmith.page.download import Download
from corpusmith.settings.model import Settings
from corpusmith.settings.scope import Scope

log = logging.getLogger(__name__)

# So many failures in a row end the run: if the filters have never worked in it, and if they have.
_FAILURES_AT_FIRST, _FAILURES_LATER = 10, 100
_ADVICE = "Mend it, and then resume the crawl or repeat the `reprocess`. No page is lost."


class BrokenFilterError(CorpusmithError):
    """A filter fails on every page, so going on would only spend the queue."""


def require_working_filters(manifest: Manifest) -> None:
    """At the end of a run, which may have been too short for `PageWorkers` to stop it."""
    if (failed := manifest.count(CountBy.OUTCOME.of(Outcome.FILTER_FAILED))) and not manifest.stored_pages:
        raise BrokenFilterError(f"A filter failed on {counted(failed, 'page')}, and none is stored. {_ADVICE}")


class PageWorkers(WorkerPool[Download, PageResult]):
    """Gives each download a result, even if it crashes a worker. Without a `scope`, no link is followed."""

    def __init__(self, settings: Settings, scope: Scope | None) -> None:
        policy = Policy(
            scope,
            frozenset(settings.language),
            settings.dedup,
            settings.quality,
            settings.keep_reserved,
            settings.compression == "zstd",
            settings.documents,
            settings.filters,
        )
        super().__init__(policy, settings.worker_count, preload="corpusmith.crawler.pipeline.stages")
        self._has_filters = bool(settings.filters)
        self._has_warned = False
        self._failures, self._most_failures = 0, _FAILURES_AT_FIRST

    async def run(self, job: Download, size: int = 0) -> PageResult:
        """Raises BrokenFilterError."""
        try:
            result = await super().run(job, len(job.body))
        except FilterHungError as error:
            result = PageResult(Outcome.FILTER_FAILED, str(error), frames=error.frames)
        except JobFailedError as error:
            result = PageResult(Outcome.PARSER_FAILED, str(error))
        if self._has_filters:
            self._watch_filters(job.url, result)
        return result

    def _watch_filters(self, url: str, result: PageResult) -> None:
        if result.outcome == Outcome.FILTER_FAILED:
            # The message may quote the page, so it stands where `remove` finds it: in brackets, after the URL.
            frames = result.frames.partition("\n")[2] if result.frames.startswith("Stack") else result.frames
            log.info("Traceback of a filter:\n%s%s %s (%s)", frames, result.outcome, url, result.detail)
            if not self._has_warned:
                log.warning("A filter failed on %s (%s). The log has the traceback.", url, result.detail)
            self._has_warned = True
        # A filter that crashes its worker cannot be told from a page that crashes the parser.
        if result.outcome in (Outcome.FILTER_FAILED, Outcome.PARSER_FAILED):
            self._failures += 1
        elif result.document or result.is_filtered:
            self._failures, self._most_failures = 0, _FAILURES_LATER
        if self._failures >= self._most_failures:
            raise BrokenFilterError(
                f"A filter failed on {self._most_failures} pages in a row. {_ADVICE} "
                f"The last was {url} ({result.detail})"
            )
