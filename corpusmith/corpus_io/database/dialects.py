"""Picks the dialect, and loads only that one's driver."""

from pathlib import Path

from corpusmith.corpus_io.database.base import Database, MySQLLogin


def database_at(place: Path | MySQLLogin) -> Database:
    """Not connected yet."""
    if isinstance(place, MySQLLogin):
        from corpusmith.corpus_io.database.mysql import MySQL

        return MySQL(place)
    from corpusmith.corpus_io.database.sqlite import SQLite

    return SQLite(place)
