"""Which stored pages a user asks for."""

from dataclasses import dataclass

from corpusmith.core.records import Info
from corpusmith.core.sites import covering_name
from corpusmith.core.urls import host_of
from corpusmith.core.words import UNSPACED_LANGUAGES, count_words
from corpusmith.corpus_io.files.series_reader import SeriesReader


@dataclass(frozen=True, slots=True)
class Selection:
    """Conditions on stored pages, all of which a page must meet. The default selects every page."""

    languages: frozenset[str] = frozenset()
    hosts: frozenset[str] = frozenset()
    """Each includes its subdomains."""
    excluded_hosts: frozenset[str] = frozenset()
    since: str = ""
    until: str = ""
    """Each the start of a time in ISO 8601 and UTC, such as 2026-04. All of that span is included."""
    min_words: int = 0
    max_words: int | None = None

    def refusal(self, info: Info, files: SeriesReader | None = None) -> str:
        """What a page is left out for; nothing if it is selected. With `files`, its length is taken from its text."""
        if self.languages and info.page_info.language not in self.languages:
            return "language"
        if self.hosts and not covering_name(host_of(info.url), self.hosts):
            return "host"
        if self.excluded_hosts and covering_name(host_of(info.url), self.excluded_hosts):
            return "host"
        if info.saved < self.since or info.saved[: len(self.until)] > self.until:
            return "date"
        if not self.min_words and self.max_words is None:
            return ""
        words = info.page_info.words
        if files and info.page_info.language in UNSPACED_LANGUAGES:  # version 0.3 stored the count of their spaces
            words = count_words(files.title_and_text(info)[1])
        return "length" if words < self.min_words or (self.max_words is not None and words > self.max_words) else ""
