"""Runs queries."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import tantivy

from corpusmith.core.errors import PageErasedError
from corpusmith.core.records import Info
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.series_reader import SeriesReader
from corpusmith.tools.search.analysis import folded
from corpusmith.tools.search.index import SCHEMA, index_faults
from corpusmith.tools.search.matches import Snippet, TextMatch, left_context, matches_in, right_context, snippet_of
from corpusmith.tools.search.plan import tantivy_query, wanted_in
from corpusmith.tools.search.query import QueryError, QueryNode, languages_in
from corpusmith.tools.tokens import WORD_PART

_FIRST_PAGES_READ, _MOST_PAGES_READ = 100, 20_000


class Hit(NamedTuple):
    """A page that matches a query, with its score and a snippet."""

    info: Info
    title: str
    score: float
    snippet: Snippet

    def as_json(self) -> dict[str, Any]:
        info = self.info
        return {
            "url": info.url,
            "title": self.title,
            "lang": info.page_info.language,
            "crawl_date": info.saved,
            "words": info.page_info.words,
            "score": round(self.score, 3),
            "snippet": self.snippet.text,
            "marks": self.snippet.highlights,
        }


class ConcordanceLine(NamedTuple):
    """One occurrence of a query's words, with the text on each side (keyword in context)."""

    left: str
    match: str
    right: str
    url: str


class Finder:
    """Answers parsed queries from one snapshot of the index, with hits, counts or concordance lines."""

    def __init__(self, folder: CorpusFolder, searcher: tantivy.Searcher) -> None:
        self._folder, self._files, self._searcher = folder, SeriesReader(folder.path), searcher
        self._languages = [language for language, _ in searcher.terms_with_prefix("lang", "")] or ["und"]

    def missing_language_hint(self, query: QueryNode) -> str:
        """A hint, if the query asks for a language that no page has."""
        missing = sorted(set(languages_in(query)).difference(self._languages))
        return f"No page has lang:{missing[0]}. The corpus has {', '.join(self._languages)}." if missing else ""

    def search(self, query: QueryNode, limit: int, offset: int = 0) -> Iterator[Hit]:
        """The hits from `offset` on, the best first."""
        found = self._ask(tantivy_query(query, self._languages), limit, count=False, offset=offset)
        for score, address in found.hits:
            info = self._info(address)
            try:
                title, text = self._files.title_and_text(info)
            except PageErasedError:
                continue
            language = info.page_info.language
            yield Hit(info, title, score, snippet_of(text, language, wanted_in(query, language)))

    def count(self, query: QueryNode) -> int:
        return int(self._ask(tantivy_query(query, self._languages), 1).count)

    def concordance(
        self, query: QueryNode, width: int, on_page: Callable[[int], None], *, is_exact: bool = False
    ) -> Iterator[ConcordanceLine]:
        """Each use of the query's words on the pages that match it, in the corpus's order.

        `on_page` gets the number of pages read, and may raise to end a long search.
        """
        if not wanted_in(query, "und"):
            raise QueryError("needs a word to show in its context")
        return (
            ConcordanceLine(
                left_context(match.paragraph, match.start, width),
                match.paragraph[match.start : match.end],
                right_context(match.paragraph, match.end, width),
                info.url,
            )
            for info in self._all_pages(query, on_page)
            for match in self._matches(query, info)
            if not is_exact or _is_spelled_as_typed(match)
        )

    def _matches(self, query: QueryNode, info: Info) -> Iterator[TextMatch]:
        try:
            language, (title, text) = info.page_info.language, self._files.title_and_text(info)
        except PageErasedError:
            return
        wanted = wanted_in(query, language)
        yield from matches_in(title, language, [one for one in wanted if one.typed.in_title])
        yield from matches_in(text, language, [one for one in wanted if not one.typed.in_title])

    def _all_pages(self, query: QueryNode, on_page: Callable[[int], None]) -> Iterator[Info]:
        read = 0
        matching, number, count = tantivy_query(query, self._languages), 0, _FIRST_PAGES_READ
        while True:
            later = tantivy.Query.range_query(SCHEMA, "number", tantivy.FieldType.Integer, number, 2**62)
            hits = self._ask(
                matching.and_must_match(later), count, count=False, order_by_field="number", order=tantivy.Order.Asc
            ).hits
            for _, address in hits:
                on_page(read := read + 1)
                yield self._info(address)
            if len(hits) < count:
                return
            number, count = hits[-1][0] + 1, min(10 * count, _MOST_PAGES_READ)

    def _info(self, address: tantivy.DocAddress) -> Info:
        with index_faults(self._folder):
            return Info.parse(bytes(self._searcher.doc(address)["line"][0]))

    def _ask(self, query: tantivy.Query, limit: int, **options: Any) -> Any:
        with index_faults(self._folder):
            return self._searcher.search(query, limit, **options)


def _is_spelled_as_typed(match: TextMatch) -> bool:
    typed = match.wanted.typed
    found = " ".join(WORD_PART.findall(match.paragraph[match.start : match.end])).lower()
    return found.startswith(" ".join(typed.words).lower())


def sorted_lines(lines: Iterable[ConcordanceLine], side: str) -> list[ConcordanceLine]:
    """By the words of the `left`, `match` or `right` side, the nearest to the match first."""
    step = -1 if side == "left" else 1
    return sorted(lines, key=lambda line: WORD_PART.findall(folded(getattr(line, side)))[::step])
