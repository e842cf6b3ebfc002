"""What the workers are told about the crawl, and what they answer for a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from corpusmith.core.outcomes import Outcome
from corpusmith.core.records import Document
from corpusmith.crawler.pipeline.messages import JobFailedError
from corpusmith.page.download import Download
from corpusmith.settings.scope import Scope

if TYPE_CHECKING:
    from corpusmith.crawler.pipeline.workers import WorkerPool
    from corpusmith.settings.model import Settings


class PageResult(NamedTuple):
    outcome: str
    detail: str = ""
    document: Document | None = None
    links: Sequence[str] = ()
    language_hints: Sequence[str] = ()
    """Links that probably lead to a wanted language."""
    sitemaps: Sequence[str] = ()
    """Sitemaps and feeds."""
    truncations: Sequence[str] = ()
    """What was read only up to a limit."""
    gist: bytes = b""
    """Equal in about as many bytes as two pages share of their wording. Empty for what was not read as a page."""


@dataclass(frozen=True, slots=True)
class Policy:
    scope: Scope | None = None
    """None if no link is followed."""
    languages: frozenset[str] = frozenset()
    dedup: str = "near"
    drops_junk: bool = True
    keeps_reserved: bool = False
    packs: bool = False
    reads_documents: bool = False

    def __call__(self, downloads: Sequence[Download]) -> list[PageResult]:
        # Imported here, so that the event loop's process never loads the parser and the models.
        from corpusmith.crawler.pipeline.stages import process_pages

        return process_pages(downloads, self)


def page_workers(settings: "Settings", scope: Scope | None) -> "WorkerPool[Download, PageResult]":
    from corpusmith.crawler.pipeline.workers import WorkerPool

    policy = Policy(
        scope,
        frozenset(settings.language),
        settings.dedup,
        settings.quality,
        settings.keep_reserved,
        settings.compression == "zstd",
        settings.documents,
    )
    return WorkerPool(policy, settings.worker_count, preload="corpusmith.crawler.pipeline.stages")


async def process(workers: "WorkerPool[Download, PageResult]", download: Download) -> PageResult:
    try:
        return await workers.run(download, len(download.body))
    except JobFailedError as error:
        return PageResult(Outcome.PARSER_FAILED, str(error))
