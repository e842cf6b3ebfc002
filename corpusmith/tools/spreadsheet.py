"""CSV in which text from the web stays text."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain


class _Echo:
    def write(self, line: str) -> str:
        return line


_WRITER = csv.writer(_Echo())


def csv_line(cells: Iterable[object]) -> str:
    """Without its line end."""
    return str(_WRITER.writerow(map(_inert, cells))).removesuffix("\r\n")


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    return map(csv_line, chain([header], rows))


def _inert(cell: object) -> object:
    """A spreadsheet runs a cell that begins with one of these signs as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
