"""A database that lasts for one job, for what would not fit in memory."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from corpusmith.core.errors import CorpusmithError

_PRAGMAS = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -64000;"


@contextmanager
def scratch_database(schema: str, folder: Path | None = None) -> Iterator[sqlite3.Connection]:
    """In `folder`, or with the system's temporary files. Its file has no name, so no crash leaves it behind."""
    try:
        with tempfile.NamedTemporaryFile(dir=folder) as file:
            connection = sqlite3.connect(file.name)
            connection.executescript(_PRAGMAS + schema)
        with closing(connection):
            yield connection
    except sqlite3.OperationalError as error:
        raise CorpusmithError(f"Cannot keep working data in {Path(file.name).parent}: {error}.") from error
