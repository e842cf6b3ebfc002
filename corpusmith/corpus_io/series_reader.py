"""Reads records out of the series' files, and names the file when one is damaged."""

import os
from base64 import b64decode
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from corpusmith.corpus_io.compression import unpack
from corpusmith.corpus_io.errors import DamagedCorpusError
from corpusmith.corpus_io.folder import CorpusFolder, Manifest
from corpusmith.corpus_io.records import BASE64, Info, Series, Span, body_of, is_packed_file
from corpusmith.corpus_io.urls import MAX_URL_LENGTH, signed_hash

_LONGEST_LINE = 2 * MAX_URL_LENGTH


class SeriesReader:
    def __init__(self, root: Path) -> None:
        self._root = root

    def pages(self, manifest: Manifest) -> Iterator[Info]:
        """The corpus as its readers see it: without what was removed."""
        infos, removed = self.infos(manifest.lengths), CorpusFolder(self._root).removed_pages()
        return (info for info in infos if signed_hash(info.url) not in removed) if removed else infos

    def infos(self, lengths: Mapping[str, int], after: Mapping[str, int] | None = None) -> Iterator[Info]:
        """The INFO lines up to the committed `lengths`, beginning where `after` ends."""
        return (info for info, _, _ in self.placed_infos(lengths, after))

    def placed_infos(
        self, lengths: Mapping[str, int], after: Mapping[str, int] | None
    ) -> Iterator[tuple[Info, str, int]]:
        """Each with its file, and where it ends there."""
        for name in Series.INFO.among(lengths):
            offset = (after or {}).get(name, 0)
            if offset >= lengths[name]:
                continue
            read_line = _packed_line if is_packed_file(name) else _plain_line
            try:
                with (self._root / name).open("rb") as file:
                    file.seek(offset)
                    while offset < lengths[name]:
                        line, length = read_line(file, min(lengths[name] - offset, _LONGEST_LINE))
                        if not line.endswith(b"\n"):
                            raise ValueError("the file ends too early")
                        yield Info.parse(line), name, offset + length
                        offset += length
            except (OSError, ValueError) as error:
                raise self._damaged(name, offset, error) from error

    def record(self, span: Span) -> bytes:
        try:
            if not _is_series_file(span.file):
                raise ValueError("INFO names a file that is no part of a corpus")
            with (self._root / span.file).open("rb", buffering=0) as file:
                if not 0 <= span.offset < span.offset + span.length <= file.seek(0, os.SEEK_END):
                    raise ValueError("the file ends too early")
                record = os.pread(file.fileno(), span.length, span.offset)
            return unpack(record)[0] if is_packed_file(span.file) else record
        except (OSError, ValueError) as error:
            raise self._damaged(span.file, span.offset, error) from error

    def body(self, span: Span, url: str) -> bytes:
        try:
            return body_of(self.record(span), url)
        except ValueError as error:
            raise self._damaged(span.file, span.offset, error) from error

    def source(self, info: Info) -> tuple[str, bytes]:
        """Its Content-Type and its bytes: a document as it was sent, and text in UTF-8."""
        body, facts = self.body(info.original, info.url), info.facts
        if facts.charset != BASE64:
            return f"{facts.media_type}; charset=utf-8", body
        try:
            return facts.media_type, b64decode(body)
        except ValueError as error:
            raise self._damaged(info.original.file, info.original.offset, error) from error

    def title_and_text(self, info: Info) -> tuple[str, str]:
        title, _, text = self.body(info.filtered, info.url).decode(errors="replace").partition("\n")
        return title, text

    def _damaged(self, name: str, offset: int, error: Exception) -> DamagedCorpusError:
        cause = error.strerror if isinstance(error, OSError) else error
        return DamagedCorpusError(f"{self._root / name} is damaged at byte {offset:,}: {cause}")


@lru_cache
def _is_series_file(name: str) -> bool:
    return any(series.number_of(name) is not None for series in Series)


def _plain_line(file: BinaryIO, limit: int) -> tuple[bytes, int]:
    """The next line, and the bytes that it takes in the file."""
    line = file.readline(limit)
    return line, len(line)


def _packed_line(file: BinaryIO, limit: int) -> tuple[bytes, int]:
    frames = file.read(limit)
    line, length = unpack(frames)
    file.seek(length - len(frames), os.SEEK_CUR)
    return line, length
