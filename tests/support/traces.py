"""Looks for a text everywhere that a session could keep it."""

import gzip
from pathlib import Path

from corpusmith.core.compression import zstd
from tests.support.crawler import Crawler
from tests.support.mariadb import MariaDB


def files_with(text: str, folder: Path) -> list[str]:
    """Compressed files are unpacked."""
    found = []
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        unpack = {".gz": gzip.decompress, ".zst": zstd.decompress}.get(path.suffix, bytes)
        if text.encode() in unpack(path.read_bytes()):
            found.append(str(path.relative_to(folder)))
    return found


def places_with(text: str, crawler: Crawler, server: MariaDB) -> list[str]:
    """Files and tables."""
    tables = rows_of(server, crawler.login.database) if crawler.login else {}
    return files_with(text, crawler.folder) + [table for table, rows in tables.items() if text in repr(rows)]


def rows_of(server: MariaDB, database: str) -> dict[str, list[tuple]]:
    tables = [table for (table,) in server.sql("SHOW TABLES", database=database)]
    return {table: server.sql(f"SELECT * FROM {table}", database=database) for table in tables}
