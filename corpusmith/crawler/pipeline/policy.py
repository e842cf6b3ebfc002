"""What the workers are told about the crawl, and what they answer for a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from corpusmith.core.records import Document
from corpusmith.page.download import Download
from corpusmith.settings.filters import Filter
from corpusmith.settings.scope import Scope

if TYPE_CHECKING:
    pass


class PageResult(NamedTuple):
    """What a worker makes of one download: its outcome, the document to store if any, and its links."""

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
    text_hash: bytes = b""
    """Equal in about as many bytes as two pages share of their wording. Empty for what was not read as a page."""
    is_filtered: bool = False
    """The outcome is a filter's word."""
    frames: str = ""
    """The traceback of a filter that failed."""


@dataclass(frozen=True, slots=True)
class Policy:
    """The settings that a worker needs. Called there with downloads, it gives their results."""

    scope: Scope | None = None
    """None if no link is followed."""
    languages: frozenset[str] = frozenset()
    dedup: str = "near"
    drops_junk: bool = True
    keeps_reserved: bool = False
    packs: bool = False
    reads_documents: bool = False
    filters: tuple[Filter, ...] = ()

    def __call__(self, downloads: Sequence[Download]) -> list[PageResult]:
        # Imported here, so that the event loop's process never loads the parser and the models.
        from corpusmith.crawler.pipeline.stages import process_pages

        return process_pages(downloads, self)
