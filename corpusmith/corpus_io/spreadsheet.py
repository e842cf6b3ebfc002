"""CSV in which text from the web stays text."""

import csv
from collections.abc import Iterable, Iterator, Sequence


class _Echo:
    def write(self, line: str) -> str:
        return line


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Each without its line end."""
    writer = csv.writer(_Echo())
    yield writer.writerow(header).removesuffix("\r\n")
    for row in rows:
        yield writer.writerow(map(_inert, row)).removesuffix("\r\n")


def _inert(cell: object) -> object:
    """A spreadsheet runs a cell that begins with one of these signs as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
