from pathlib import Path

import pytest

from corpusmith.corpus_io.database.base import MySQLLogin


@pytest.fixture
def place(login: MySQLLogin | None, tmp_path: Path) -> Path | MySQLLogin:
    return login or tmp_path / "tables.sqlite"
