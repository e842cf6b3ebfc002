"""Finds in a page's text the places that a query wanted."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from corpusmith.tools.search.analysis import terms_of
from corpusmith.tools.search.plan import Wanted
from corpusmith.tools.tokens import WORD_PART

_SNIPPET_CHARACTERS, _CHARACTERS_BEFORE = 240, 60
_MATCHES_WEIGHED = 30


class TextMatch(NamedTuple):
    """The characters of a paragraph that match one word or phrase of a query."""

    paragraph: str
    start: int
    end: int
    wanted: Wanted


class Snippet(NamedTuple):
    """A short passage of a page that shows why it matches."""

    text: str
    highlights: list[tuple[int, int]]
    """The (start, end) of each match to highlight."""


def matches_in(text: str, language: str, wanted: Sequence[Wanted]) -> Iterator[TextMatch]:
    """In their order, none overlapping another."""
    longest_first = sorted(wanted, key=lambda one: -len(one.forms))
    for paragraph in text.split("\n") if wanted else ():
        forms, stems = (f" {terms} " for terms in terms_of(paragraph, language))
        places: dict[int, Wanted] = {}
        for one in longest_first:
            row = f" {' '.join(one.forms)}{'' if one.typed.is_prefix else ' '}"
            for terms, needle in [(stems, f" {stem} ") for stem in one.stems] or [(forms, row)]:
                for place in _places(terms, needle):
                    places.setdefault(place, one)
        spans = [word.span() for word in WORD_PART.finditer(paragraph)] if places else []
        free_from = 0
        for place, one in sorted(places.items()):
            if place >= free_from:
                free_from = place + max(len(one.forms), 1)
                yield TextMatch(paragraph, spans[place][0], spans[free_from - 1][1], one)


def _places(terms: str, needle: str) -> Iterator[int]:
    """How many terms stand before each occurrence."""
    place = counted_to = 0
    at = terms.find(needle)
    while at >= 0:
        place += terms.count(" ", counted_to, at)
        yield place
        counted_to, at = at, terms.find(needle, at + 1)


def snippet_of(text: str, language: str, wanted: Sequence[Wanted]) -> Snippet:
    """The first passage that has the most of the wanted words, or else the text's start."""
    found: list[TextMatch] = []
    best: list[TextMatch] = []
    for match in islice(matches_in(text, language, wanted), _MATCHES_WEIGHED):
        if len({one.wanted for one in best}) == len(wanted) and match.paragraph is not best[0].paragraph:
            break
        reach = match.end - (_SNIPPET_CHARACTERS - _CHARACTERS_BEFORE)
        found = [*(one for one in found if one.paragraph is match.paragraph and one.start >= reach), match]
        if found[:1] == best[:1] or len({one.wanted for one in found}) > len({one.wanted for one in best}):
            best = found
    paragraph = best[0].paragraph if best else text[: 2 * _SNIPPET_CHARACTERS].replace("\n", " ")
    if best and len(paragraph) < _SNIPPET_CHARACTERS:  # a heading alone says little
        at = f"\n{text}\n".find(f"\n{paragraph}\n")
        paragraph = text[at : at + 2 * _SNIPPET_CHARACTERS].replace("\n", " ")
    first, last = (best[0].start, best[-1].end) if best else (0, 0)
    before = left_context(paragraph, first, _CHARACTERS_BEFORE)
    after = right_context(paragraph, last, max(_SNIPPET_CHARACTERS - len(before) - (last - first), 0))
    opening = "… " if len(before) < first else ""
    closing = " …" if last + len(after) < len(paragraph) else ""
    shift = len(opening) + len(before) - first
    highlights = [(match.start + shift, match.end + shift) for match in best]
    return Snippet(f"{opening}{before}{paragraph[first:last]}{after}{closing}", highlights)


def left_context(paragraph: str, end: int, width: int) -> str:
    """Up to `width` characters before `end`, in whole words where the script has spaces."""
    if (start := end - width) <= 0:
        return paragraph[:end]
    space = paragraph.find(" ", start - 1, end)
    return paragraph[space + 1 if space >= 0 else start : end]


def right_context(paragraph: str, start: int, width: int) -> str:
    end = start + width
    space = paragraph.rfind(" ", start, end + 1) if end < len(paragraph) else -1
    return paragraph[start : space if space >= 0 else end]
