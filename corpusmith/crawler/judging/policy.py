"""What the workers are told about the crawl, and what they answer for a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import xxhash

from corpusmith.corpus_io.compression import unpack
from corpusmith.corpus_io.outcomes import Outcome
from corpusmith.corpus_io.records import Document
from corpusmith.corpus_io.urls import path_of
from corpusmith.crawler.judging.messages import JobFailedError
from corpusmith.crawler.page.download import Download
from corpusmith.crawler.rules.scope import Scope

if TYPE_CHECKING:
    from corpusmith.crawler.judging.workers import WorkerPool

# Times, counters and request ids, in which copies of one notice differ.
_VARYING = b"0123456789abcdefABCDEF-"
_OPENING_BYTES, _GIST_BYTES, _GIST_BYTES_OF_EXCERPT = 2000, 400, 50
_UNREAD = (Outcome.TOO_LARGE, Outcome.MEDIA_TYPE, Outcome.BAD_DOCUMENT)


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
    gist: int | None = None
    """The same for pages that say the same, whatever their URL. None for what was not read as a page."""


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

        verdicts = zip(downloads, judge(downloads, self), strict=False)
        return [verdict._replace(gist=_gist(download, verdict)) for download, verdict in verdicts]

    def workers(self, count: int) -> "WorkerPool[Download, Judgement]":
        from corpusmith.crawler.judging.workers import WorkerPool

        return WorkerPool(self, count, preload="corpusmith.crawler.judging.judge")


def _gist(download: Download, verdict: Judgement) -> int | None:
    if download.is_url_list or verdict.outcome in _UNREAD:
        return None
    if document := verdict.document:
        record = unpack(document.filtered)[0] if document.is_packed else document.filtered
        start = record.index(b"\n")
        said, length = record[start : start + _OPENING_BYTES], _GIST_BYTES
    elif verdict.detail:
        said, length = verdict.detail.encode(errors="replace"), _GIST_BYTES_OF_EXCERPT
    else:  # no text is known, so its links stand for it
        links = (url for url in verdict.links if url != download.url)
        return xxhash.xxh3_64_intdigest(" ".join([verdict.outcome, *links]).encode())
    said = said.replace(f"/{path_of(download.url)}".encode(), b"/")
    return xxhash.xxh3_64_intdigest(said.translate(None, _VARYING)[:length])


async def judged(workers: "WorkerPool[Download, Judgement]", download: Download) -> Judgement:
    try:
        return await workers.run(download, len(download.body))
    except JobFailedError as error:
        return Judgement(Outcome.PARSER_FAILED, str(error))
