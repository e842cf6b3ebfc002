"""Finds a page's INFO line by URL. The index is only a cache: it is built on first use and catches up later."""

import os
import sqlite3
import threading
from functools import cached_property

from corpusmith.corpus_io.folder import CorpusFolder
from corpusmith.corpus_io.records import Info, Series
from corpusmith.corpus_io.series_reader import SeriesReader
from corpusmith.corpus_io.urls import signed_hash

_SCHEMA = """
CREATE TABLE IF NOT EXISTS Line (UrlHash INTEGER NOT NULL, Info BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS LineByUrl ON Line (UrlHash);
CREATE TABLE IF NOT EXISTS Covered (File TEXT PRIMARY KEY, Length INTEGER NOT NULL);
"""
_WAIT_FOR_OTHER_BUILDER_SECONDS = 3600


class UrlIndex:
    def __init__(self, folder: CorpusFolder, files: SeriesReader) -> None:
        self._folder, self._files = folder, files
        self._one_thread = threading.Lock()

    def find(self, url: str) -> Info | None:
        with self._one_thread:
            if (info := self._look_up(url)) is None and self._catch_up():
                return self._look_up(url)
            return info

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        path = self._folder.url_index
        writable = os.access(path.parent, os.W_OK) and (not path.exists() or os.access(path, os.W_OK))
        # For an empty name SQLite makes a temporary file.
        connection = sqlite3.connect(
            path if writable else "", timeout=_WAIT_FOR_OTHER_BUILDER_SECONDS, check_same_thread=False
        )
        connection.executescript(_SCHEMA)
        return connection

    def _look_up(self, url: str) -> Info | None:
        rows = self._connection.execute("SELECT Info FROM Line WHERE UrlHash = ?", [signed_hash(url)]).fetchall()
        return next((info for (line,) in reversed(rows) if (info := Info.parse(line)).url == url), None)

    def _catch_up(self) -> bool:
        """Whether there was anything new."""
        with self._connection as index:
            index.execute("BEGIN IMMEDIATE")
            wanted = self._folder.manifest().lengths_of(Series.INFO)
            covered = dict(index.execute("SELECT File, Length FROM Covered"))
            if covered == wanted:
                return False
            lines = ((signed_hash(info.url), info.line()) for info in self._files.infos(wanted, after=covered))
            index.executemany("INSERT INTO Line VALUES (?, ?)", lines)
            index.executemany("REPLACE INTO Covered VALUES (?, ?)", wanted.items())
            return True
