"""Which stored pages a user asks for."""

from dataclasses import dataclass

from corpusmith.corpus_io.records import Info
from corpusmith.corpus_io.series_reader import SeriesReader
from corpusmith.corpus_io.sites import covering_name
from corpusmith.corpus_io.tokens.length import UNSPACED_LANGUAGES, count_words
from corpusmith.corpus_io.urls import host_of


@dataclass(frozen=True, slots=True)
class Selection:
    languages: frozenset[str] = frozenset()
    hosts: frozenset[str] = frozenset()
    """With the hosts under them."""
    excluded_hosts: frozenset[str] = frozenset()
    since: str = ""
    until: str = ""
    """Each the start of a time in ISO 8601 and UTC, such as 2026-04. All of that span is included."""
    min_words: int = 0
    max_words: int | None = None

    def refusal(self, info: Info, files: SeriesReader | None = None) -> str:
        """What a page is left out for; nothing if it is selected. With `files`, its length is taken from its text."""
        if self.languages and info.facts.language not in self.languages:
            return "language"
        if self.hosts and not covering_name(host_of(info.url), self.hosts):
            return "host"
        if self.excluded_hosts and covering_name(host_of(info.url), self.excluded_hosts):
            return "host"
        if info.saved < self.since or info.saved[: len(self.until)] > self.until:
            return "date"
        if not self.min_words and self.max_words is None:
            return ""
        words = info.facts.words
        if files and info.facts.language in UNSPACED_LANGUAGES:  # version 0.3 stored the count of their spaces
            words = count_words(files.title_and_text(info)[1])
        return "length" if words < self.min_words or (self.max_words is not None and words > self.max_words) else ""
