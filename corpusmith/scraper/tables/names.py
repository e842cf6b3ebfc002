"""SQL identifiers for names that may be any text. They hold nothing but `a-z`, `0-9` and `_`."""

import re
import unicodedata
from collections.abc import Iterator, Set
from itertools import count

from corpusmith.scraper.tables.layout import Column

_WITHOUT_DECOMPOSITION = str.maketrans({"ł": "l", "đ": "d", "ø": "o", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})
_INNODB_COLUMNS = {"db_row_id", "db_trx_id", "db_roll_ptr", "fts_doc_id"}


def table_names(project: str, wrapper: str, kind: str) -> Iterator[str]:
    """The best first. Each leaves room for its view's suffix in MySQL's 64 characters."""
    name = f"{_plain(project, 'project', 14)}_{_plain(wrapper, 'wrapper', 20)}_{_plain(kind, 'records', 14)}"
    return _numbered(f"t_{name}" if re.match(r"\d|sqlite_", name) else name)


def view_name(table: str) -> str:
    return f"{table}_latest"


def column_name(column: Column, taken: Set[str], *, is_retyped: bool) -> str:
    """It never starts with `_`, as the bookkeeping columns do."""
    name = _plain(column.name, "field", 48) + (f"_{column.kind}" if is_retyped else "")
    names = _numbered(f"c_{name}" if name[0].isdigit() else name)
    return next(name for name in names if name not in taken and name not in _INNODB_COLUMNS)


def _plain(name: str, fallback: str, length: int) -> str:
    letters = unicodedata.normalize("NFKD", name).casefold().translate(_WITHOUT_DECOMPOSITION)
    words = re.findall("[a-z0-9]+", "".join(letter for letter in letters if not unicodedata.combining(letter)))
    return "_".join(words)[:length].rstrip("_") or fallback


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}_{number}" for number in count(2))
