"""Word lists. Counts that outgrow the memory go to a scratch database."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from corpusmith.tools.scratch import scratch_database
from corpusmith.tools.tokens import words_in_chunk

_WORDS_IN_MEMORY = 500_000
_SCHEMA = "CREATE TABLE Word (Word TEXT PRIMARY KEY, Uses INTEGER, Pages INTEGER) WITHOUT ROWID"


class Frequency(NamedTuple):
    """One row of a word list: how often a word occurs, and on how many pages."""

    word: str
    uses: int
    per_million: float
    pages: int


def frequencies(texts: Iterable[str], *, keeps_case: bool = False, min_uses: int = 1) -> Iterator[Frequency]:
    """The commonest first."""
    uses, pages, total = Counter[str](), Counter[str](), 0
    with scratch_database(_SCHEMA) as database:
        for text in texts:
            words = [*chain.from_iterable(map(words_in_chunk, (text if keeps_case else text.lower()).split()))]
            uses.update(words)
            pages.update(set(words))
            total += len(words)
            if len(uses) > _WORDS_IN_MEMORY:
                _spill(database, uses, pages)
        _spill(database, uses, pages)
        ranked = database.execute("SELECT * FROM Word WHERE Uses >= ? ORDER BY Uses DESC, Word", [min_uses])
        for word, count, page_count in ranked:
            yield Frequency(word, count, round(count * 1e6 / total, 2), page_count)


def _spill(database: sqlite3.Connection, uses: Counter[str], pages: Counter[str]) -> None:
    database.executemany(
        "INSERT INTO Word VALUES (?, ?, ?) "
        "ON CONFLICT (Word) DO UPDATE SET Uses = Uses + excluded.Uses, Pages = Pages + excluded.Pages",
        ((word, uses[word], pages[word]) for word in sorted(uses)),
    )
    uses.clear()
    pages.clear()
