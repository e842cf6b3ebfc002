"""Reads the corpus files as one manifest has them, and names the file when one is damaged."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import BinaryIO

from corpusmith.core.compression import unpack
from corpusmith.core.errors import DamagedCorpusError, RewrittenError
from corpusmith.core.records import Info, Series, Span, body_of, is_packed_file
from corpusmith.core.urls import MAX_URL_LENGTH
from corpusmith.corpus_io.files.drafts import draft_path
from corpusmith.corpus_io.files.folder import CorpusFolder, CurrentManifest
from corpusmith.corpus_io.files.manifest import Manifest

_LONGEST_LINE = 2 * MAX_URL_LENGTH


class SeriesFiles:
    """Reads INFO lines and raw records, erased ones included. `SeriesReader` gives only current pages."""

    def __init__(self, folder: CorpusFolder) -> None:
        self.folder, self.current = folder, CurrentManifest(folder)

    def open(self, name: str, manifest: Manifest) -> BinaryIO:
        """The file as the manifest has it, valid while it is open. Raises RewrittenError if it was replaced."""
        with suppress(FileNotFoundError):
            return draft_path(self.folder, name, *manifest.version_of(name)).open("rb")
        try:
            file = (self.folder.path / name).open("rb")
        except OSError as error:
            self._require_revision(name, manifest)
            raise self.damaged(name, 0, error) from error
        try:
            self._require_revision(name, manifest)
        except RewrittenError:
            file.close()
            raise
        return file

    def _require_revision(self, name: str, manifest: Manifest) -> None:
        with suppress(DamagedCorpusError):  # with no manifest, nothing is being rewritten
            if self.current().revisions.get(name) != manifest.revisions.get(name):
                raise RewrittenError(f"{self.folder.path / name} was rewritten while it was being read. Try again.")

    def lines(self, file: BinaryIO, name: str, start: int, end: int) -> Iterator[tuple[bytes, bytes]]:
        """Each line of an INFO file, as text and as it is stored, which may be compressed."""
        read_line = _packed_line if is_packed_file(name) else _plain_line
        try:
            file.seek(start)
            while start < end:
                line, stored = read_line(file, min(end - start, _LONGEST_LINE))
                if not line.endswith(b"\n"):
                    raise ValueError("the file ends too early")
                yield line, stored
                start += len(stored)
        except (OSError, ValueError) as error:
            raise self.damaged(name, start, error) from error

    def infos_in(self, file: BinaryIO, name: str, start: int, end: int) -> Iterator[tuple[Info, bytes, int]]:
        """Each INFO line in a range of one file: parsed, raw, and the offset of its end."""
        for line, stored in self.lines(file, name, start, end):
            try:
                info = Info.parse(line)
            except ValueError as error:
                raise self.damaged(name, start, error) from error
            start += len(stored)
            yield info, line, start

    def infos(self, manifest: Manifest, after: Mapping[str, int]) -> Iterator[tuple[str, Info, bytes, int]]:
        """The file's name and what `infos_in` gives, for all INFO lines beyond the lengths in `after`."""
        for name, length in manifest.lengths_of(Series.INFO).items():
            if (start := after.get(name, 0)) < length:
                with self.open(name, manifest) as file:
                    yield from ((name, *placed) for placed in self.infos_in(file, name, start, length))

    def record(self, span: Span, manifest: Manifest | None = None) -> bytes:
        """Without a manifest it takes the file as it is now, which is quicker and may be of another revision."""
        try:
            if not _is_series_file(span.file):
                raise ValueError("INFO names a file that is no part of a corpus")
            path = self.folder.path / span.file
            with self.open(span.file, manifest) if manifest else path.open("rb", buffering=0) as file:
                if not 0 <= span.offset < span.offset + span.length <= file.seek(0, os.SEEK_END):
                    raise ValueError("the file ends too early")
                record = os.pread(file.fileno(), span.length, span.offset)
            return unpack(record)[0] if is_packed_file(span.file) else record
        except (OSError, ValueError) as error:
            raise self.damaged(span.file, span.offset, error) from error

    def body(self, span: Span, url: str, manifest: Manifest | None = None) -> bytes:
        try:
            return body_of(self.record(span, manifest), url)
        except ValueError as error:
            raise self.damaged(span.file, span.offset, error) from error

    def damaged(self, name: str, offset: int, error: Exception) -> DamagedCorpusError:
        cause = error.strerror if isinstance(error, OSError) else error
        return DamagedCorpusError(f"{self.folder.path / name} is damaged at byte {offset:,}: {cause}")


@lru_cache
def _is_series_file(name: str) -> bool:
    return any(series.number_of(name) is not None for series in Series)


def _plain_line(file: BinaryIO, limit: int) -> tuple[bytes, bytes]:
    line = file.readline(limit)
    return line, line


def _packed_line(file: BinaryIO, limit: int) -> tuple[bytes, bytes]:
    frames = file.read(limit)
    line, length = unpack(frames)
    file.seek(length - len(frames), os.SEEK_CUR)
    return line, frames[:length]
