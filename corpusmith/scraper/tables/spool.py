"""The rows of a running refresh, on disk until they can be stored at once."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from corpusmith.core.errors import CorpusmithError
from corpusmith.scraper.tables.layout import Value


class RowSpool:
    """Buffers rows in a temporary file in `folder`. The file has no name, so no crash leaves it behind."""

    def __init__(self, folder: Path | None = None) -> None:
        self.counts: Counter[str] = Counter()
        self.largest_row = 0
        """In bytes, as JSON."""
        self.float_columns: set[tuple[str, int]] = set()
        """The kind of record and the index of each column that was given a float."""
        self._folder = folder or tempfile.gettempdir()

    def __enter__(self) -> Self:
        try:
            self._file = tempfile.TemporaryFile(dir=self._folder)
        except OSError as error:
            raise self._explained(error) from error
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # what could not be flushed is no longer wanted
            self._file.close()

    def add(self, kind: str, values: Sequence[Value]) -> None:
        # Neither database takes half a surrogate pair, which a page's script can produce.
        line = json.dumps([kind, *values], ensure_ascii=False).encode(errors="replace")
        try:
            self._file.write(line + b"\n")
        except OSError as error:
            raise self._explained(error) from error
        self.counts[kind] += 1
        self.float_columns.update((kind, index) for index, value in enumerate(values) if type(value) is float)
        self.largest_row = max(self.largest_row, len(line))

    def read(self) -> Iterator[tuple[str, list[Value], int]]:
        """Yields each row's kind, values and size. Call it after the last `add`."""
        try:
            self._file.seek(0)
            for line in self._file:
                kind, *values = json.loads(line)
                yield kind, values, len(line) - 1
        except OSError as error:
            raise self._explained(error) from error

    def _explained(self, error: OSError) -> CorpusmithError:
        return CorpusmithError(f"Cannot keep a refresh's rows in {self._folder}: {error.strerror}.")
