"""What the workers are told about the crawl, and what they answer for a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from corpusmith.corpus_io.outcomes import Outcome
from corpusmith.corpus_io.records import Document
from corpusmith.crawler.judging.messages import JobFailedError
from corpusmith.crawler.page.download import Download
from corpusmith.crawler.rules.scope import Scope

if TYPE_CHECKING:
    from corpusmith.crawler.judging.workers import WorkerPool


class Judgement(NamedTuple):
    outcome: Outcome
    detail: str = ""
    document: Document | None = None
    links: Sequence[str] = ()
    leads: Sequence[str] = ()
    """Links that probably lead to a wanted language."""
    lists: Sequence[str] = ()
    """Sitemaps and feeds."""
    cuts: Sequence[str] = ()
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

    def __call__(self, downloads: Sequence[Download]) -> list[Judgement]:
        # Imported here, so that the event loop's process never loads the parser and the models.
        from corpusmith.crawler.judging.judge import judge

        return judge(downloads, self)

    def workers(self, count: int) -> "WorkerPool[Download, Judgement]":
        from corpusmith.crawler.judging.workers import WorkerPool

        return WorkerPool(self, count, preload="corpusmith.crawler.judging.judge")


async def judged(workers: "WorkerPool[Download, Judgement]", download: Download) -> Judgement:
    try:
        return await workers.run(download, len(download.body))
    except JobFailedError as error:
        return Judgement(Outcome.PARSER_FAILED, str(error))
