"""Finds a page's INFO line by URL. The index is only a cache: it is built on first use and catches up later."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from corpusmith.core.errors import CorpusmithError, RewrittenError
from corpusmith.core.records import Info
from corpusmith.core.urls import signed_hash
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.series_files import SeriesFiles

# Covered has the length that is indexed of each INFO file, and under the empty name the manifest's revision.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS Line (UrlHash INTEGER NOT NULL, Info BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS LineByUrl ON Line (UrlHash);
CREATE TABLE IF NOT EXISTS Covered (File TEXT PRIMARY KEY, Length INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS Listed (File TEXT, InfoFile TEXT, PRIMARY KEY (File, InfoFile));
"""
_WAIT_FOR_OTHER_BUILDER_SECONDS = 3600


def open_cache(path: Path, schema: str) -> sqlite3.Connection:
    """A database that can be built again. It is temporary if `path` cannot be written."""
    writable = os.access(path.parent, os.W_OK) and (not path.exists() or os.access(path, os.W_OK))
    # For an empty name SQLite makes a temporary file.
    connection = sqlite3.connect(
        path if writable else "", timeout=_WAIT_FOR_OTHER_BUILDER_SECONDS, check_same_thread=False
    )
    connection.executescript(f"PRAGMA secure_delete = ON; {schema}")
    return connection


@contextmanager
def cache_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise CorpusmithError(f"Cannot use the index {path}: {error}. Check the disk, or delete it.") from error


class UrlIndex:
    """Maps URLs to INFO lines, as of the published manifest, or of the newer one that a writer's `current` gives."""

    def __init__(self, files: SeriesFiles, current: Callable[[], Manifest] | None = None) -> None:
        self._files, self._current = files, current or files.current
        self._one_thread = threading.Lock()
        self._indexed: Manifest | None = None

    def find(self, url: str) -> Info | None:
        """The current record of a URL in normal form."""
        with self._one_thread, cache_faults(self._files.folder.url_index):
            manifest = self._current()
            is_usable = self._indexed is not None and self._indexed.revisions == manifest.revisions
            info = self._look_up(url, manifest) if is_usable else None
            if info or manifest is self._indexed:
                return info
            while True:
                with suppress(RewrittenError), self._connection:
                    self._indexed = self.begin()
                    return self._look_up(url, self._indexed)

    def close(self) -> None:
        """Rolls back what is not committed."""
        if connection := self.__dict__.pop("_connection", None):
            connection.close()

    def begin(self) -> Manifest:
        """Catches up, and keeps other processes from doing so until `commit`. Files are rewritten between the two."""
        with cache_faults(self._files.folder.url_index):
            self._connection.execute("BEGIN IMMEDIATE")
            self._catch_up(manifest := self._current())
        return manifest

    def drop_if_outdated(self) -> None:
        """Empties an index of another revision now, so that no line of an erased page stays in it."""
        with cache_faults(self._files.folder.url_index), self._connection as index:
            index.execute("BEGIN IMMEDIATE")
            self._covered(self._current())

    def commit(self) -> None:
        with cache_faults(self._files.folder.url_index):
            self._connection.commit()

    def records(self, url_hashes: Iterable[int]) -> Iterator[Info]:
        """All INFO lines of these URLs, erased ones included."""
        for url_hash in url_hashes:
            for (line,) in self._connection.execute("SELECT Info FROM Line WHERE UrlHash = ?", [url_hash]).fetchall():
                yield Info.parse(line)

    def info_files_of(self, name: str) -> list[str]:
        """The INFO files that point into this file."""
        return [file for (file,) in self._connection.execute("SELECT InfoFile FROM Listed WHERE File = ?", [name])]

    def change_line(self, old: bytes, new: bytes | None) -> None:
        where, values = "UrlHash = ? AND Info = ?", [signed_hash(old[: old.index(b"\t")].decode()), old]
        if new:
            self._connection.execute(f"UPDATE Line SET Info = ? WHERE {where}", [new, *values])
        else:
            self._connection.execute(f"DELETE FROM Line WHERE {where}", values)

    def rewritten(self, manifest: Manifest, info_files: Iterable[str]) -> None:
        """Records that the index covers these rewritten files. Call `change_line` for their changes first."""
        covered = {"": manifest.revision} | {name: manifest.lengths.get(name, 0) for name in info_files}
        self._connection.executemany("REPLACE INTO Covered VALUES (?, ?)", covered.items())

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        return open_cache(self._files.folder.url_index, _SCHEMA)

    def _look_up(self, url: str, manifest: Manifest) -> Info | None:
        for info in self.records([signed_hash(url)]):
            file, offset, _ = info.filtered
            if info.url == url and offset < manifest.lengths.get(file, 0) and not manifest.is_erased(info):
                return info
        return None

    def _covered(self, manifest: Manifest) -> dict[str, int]:
        """An index of another revision is emptied."""
        covered = dict(self._connection.execute("SELECT File, Length FROM Covered"))
        if covered.get("") == manifest.revision:
            return covered
        for table in ("Line", "Covered", "Listed"):
            self._connection.execute(f"DELETE FROM {table}")
        self.rewritten(manifest, ())
        return {}

    def _catch_up(self, manifest: Manifest) -> None:
        index = self._connection
        covered = self._covered(manifest)
        grown: dict[str, int] = {}
        listed: set[tuple[str, str]] = set()

        def new_lines() -> Iterator[tuple[int, bytes]]:
            for name, info, line, end in self._files.infos(manifest, after=covered):
                listed.update(((info.filtered.file, name), (info.original.file, name)))
                grown[name] = end
                yield signed_hash(info.url), line

        index.executemany("INSERT INTO Line VALUES (?, ?)", new_lines())
        index.executemany("REPLACE INTO Listed VALUES (?, ?)", listed)
        index.executemany("REPLACE INTO Covered VALUES (?, ?)", grown.items())
