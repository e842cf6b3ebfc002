"""Turns a query into tantivy's terms. Each language has its own stems and stop words, so each gets its own plan."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tantivy import Occur, Query

from corpusmith.tools.search.analysis import folded, is_stop_word, stems_meant
from corpusmith.tools.search.index import EVERY_SITE, SCHEMA
from corpusmith.tools.search.query import AllOf, AnyOf, FieldTerm, Not, QueryNode, Words

_TITLE_WEIGHT = 3.0


@dataclass(frozen=True, slots=True)
class Wanted:
    """What one word or phrase of a query matches in one language: any of `stems`, or else `forms` in a row."""

    typed: Words
    stems: tuple[str, ...] = ()
    forms: tuple[str, ...] = ()


def tantivy_query(node: QueryNode, languages: Sequence[str]) -> Query:
    alike = defaultdict(list)
    for language in languages:
        alike[tuple(_leaves(node, language, is_negated=False))].append(language)
    if len(alike) == 1:
        return _compile(node, languages[0])
    return _any([_all([_compile(node, group[0]), _filter("lang", group)]) for group in alike.values()])


def wanted_in(node: QueryNode, language: str) -> list[Wanted]:
    """The words and phrases of the query that are not negated."""
    return [wanted for wanted, is_negated in _leaves(node, language, is_negated=False) if not is_negated]


def _leaves(node: QueryNode, language: str, *, is_negated: bool) -> Iterator[tuple[Wanted, bool]]:
    if isinstance(node, Words):
        yield _wanted(node, language), is_negated
    elif isinstance(node, Not):
        yield from _leaves(node.part, language, is_negated=not is_negated)
    elif not isinstance(node, FieldTerm):
        for part in _significant_parts(node, language):
            yield from _leaves(part, language, is_negated=is_negated)


def _wanted(node: Words, language: str) -> Wanted:
    if node.is_literal:
        return Wanted(node, forms=tuple(map(folded, node.words)))
    return Wanted(node, stems=stems_meant(node.words[0], language))


def _significant_parts(node: AllOf | AnyOf, language: str) -> Sequence[QueryNode]:
    """Leaves out the stop words of an AND, unless it has no other words."""
    if isinstance(node, AnyOf):
        return node.parts
    parts = [part for part in node.parts if not _is_optional(part, language)]
    return parts if any(wanted_in(part, language) for part in parts) else node.parts


def _is_optional(node: QueryNode, language: str) -> bool:
    return isinstance(node, Words) and not (node.is_literal or node.in_title) and is_stop_word(node.words[0], language)


def _compile(node: QueryNode, language: str) -> Query:
    if isinstance(node, Words):
        wanted = _wanted(node, language)
        in_title = [Query.boost_query(query, _TITLE_WEIGHT) for query in _in_field("title", wanted)]
        return _any(in_title if node.in_title else [*in_title, *_in_field("text", wanted)])
    if isinstance(node, FieldTerm):
        return _filter(node.field, [node.value])
    if isinstance(node, AnyOf):
        return _any([_compile(part, language) for part in node.parts])
    parts = [node] if isinstance(node, Not) else _significant_parts(node, language)
    required = [_compile(part, language) for part in parts if not isinstance(part, Not)]
    refused = [_compile(part.part, language) for part in parts if isinstance(part, Not)]
    return _all(required or [_filter("site", [EVERY_SITE])], refused)


def _in_field(name: str, wanted: Wanted) -> list[Query]:
    if wanted.stems:
        return [Query.term_query(SCHEMA, f"{name}_stems", stem, "freq") for stem in wanted.stems]
    *first, last = wanted.forms
    if wanted.typed.is_prefix:  # tantivy's own phrase with a prefix tries only 50 words
        if first:
            return [Query.regex_phrase_query(SCHEMA, name, [*first, f"{last}.*"])]
        return [Query.regex_query(SCHEMA, name, f"{last}.*")]
    return [Query.phrase_query(SCHEMA, name, [*first, last]) if first else Query.term_query(SCHEMA, name, last, "freq")]


def _filter(field: str, values: Sequence[str]) -> Query:
    return Query.const_score_query(_any([Query.term_query(SCHEMA, field, value, "basic") for value in values]), 0)


def _any(queries: Sequence[Query]) -> Query:
    return queries[0] if len(queries) == 1 else Query.boolean_query([(Occur.Should, query) for query in queries])


def _all(required: Sequence[Query], refused: Sequence[Query] = ()) -> Query:
    return Query.boolean_query([*((Occur.Must, q) for q in required), *((Occur.MustNot, q) for q in refused)])
