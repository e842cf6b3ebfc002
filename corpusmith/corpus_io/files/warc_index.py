"""Finds a URL's records in a crawl's own WARC files. The index is only a cache, and catches up when it is asked."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import BinaryIO

from isal import isal_zlib

from corpusmith.core.records import Series
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.series_files import SeriesFiles
from corpusmith.corpus_io.files.traces import keys_of
from corpusmith.corpus_io.files.url_index import cache_faults, open_cache

_SCHEMA = """
CREATE TABLE IF NOT EXISTS Capture (Key INTEGER, File INTEGER, PRIMARY KEY (Key, File)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS Covered (File TEXT PRIMARY KEY, Revision INTEGER NOT NULL, Length INTEGER NOT NULL);
"""
_TARGET = re.compile(rb"\r\nWARC-Target-URI: (.*)\r\n")
_GZIP = 31
_BLOCK_BYTES, _HEAD_BYTES = 1 << 16, 20_000


def files_holding(files: SeriesFiles, manifest: Manifest, keys: Iterable[int]) -> list[str]:
    """The WARC files that may have a record under one of these tombstones."""
    names, path = Series.WARC.among(manifest.lengths), files.folder.warc_index
    if not names:
        return []
    with cache_faults(path), closing(open_cache(path, _SCHEMA)) as index:
        covered = {name: (revision, length) for name, revision, length in index.execute("SELECT * FROM Covered")}
        for name in names:
            (revision, length), (indexed_revision, start) = manifest.version_of(name), covered.get(name, (0, 0))
            if (revision, length) != (indexed_revision, start):
                number, start = Series.WARC.number_of(name), start if revision == indexed_revision else 0
                with index, files.open(name, manifest) as file:
                    found = {key for url, _, _ in captures(files, file, name, start, length) for key in keys_of(url)}
                    index.executemany("REPLACE INTO Capture VALUES (?, ?)", ((key, number) for key in sorted(found)))
                    index.execute("REPLACE INTO Covered VALUES (?, ?, ?)", [name, revision, length])
        numbers = {
            number for key in keys for (number,) in index.execute("SELECT File FROM Capture WHERE Key = ?", [key])
        }
    return [name for name in names if Series.WARC.number_of(name) in numbers]


def captures(files: SeriesFiles, file: BinaryIO, name: str, start: int, end: int) -> Iterator[tuple[str, int, int]]:
    """The URL, offset and length of each record. Each is one gzip member, which only inflating it can delimit."""
    while start < end:
        member, head, read_to = isal_zlib.decompressobj(_GZIP), b"", file.seek(start)
        try:
            while not member.eof:
                if not (block := file.read(min(_BLOCK_BYTES, end - read_to))):
                    raise ValueError("the file ends too early")
                head += member.decompress(block)[: _HEAD_BYTES - len(head)]
                read_to += len(block)
        except (isal_zlib.error, ValueError) as error:  # type: ignore[misc]
            raise files.damaged(name, start, error) from error
        length, target = read_to - len(member.unused_data) - start, _TARGET.search(head)
        yield target[1].decode(errors="replace") if target else "", start, length
        start += length
