"""Where an export goes: one file, or a folder of shards."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from corpusmith.core.errors import CorpusmithError, UsageError
from corpusmith.core.records import Series
from corpusmith.corpus_io.files.folder import CorpusFolder, replace_file, sync_folder
from corpusmith.corpus_io.files.locks import FileLock

_SUFFIXES = re.compile(r"(?<=.)(\.[^.]+)?(\.gz|\.zst)?$")
_SHARD = re.compile(r"part-\d{5,}(\.[^.]+){,2}")


class Destination:
    """An export's files: written as a draft inside `drafting`, and given their names by `publish`."""

    def __init__(self, path: Path, *, is_sharded: bool, overwrites: bool) -> None:
        self.path, self.files = path, 0
        self._is_sharded, self._overwrites = is_sharded, overwrites
        self._suffixes = next(_SUFFIXES.finditer(path.name))[0]
        self._draft = path.with_name(f"{path.name}.unfinished")
        # It stays out of the shards' folder, and loses the data's suffix, or a loader would take it for data.
        self.card = path.with_name(f"{path.name.replace('.', '-')}.card.md")

    def __str__(self) -> str:
        return f"{self.path.name}/, {self.files:,} shards" if self._is_sharded else self.path.name

    def check(self, corpus: CorpusFolder) -> None:
        own = [corpus.state, corpus.log, *(corpus.path / series.value for series in Series)]
        if any(self.path.resolve().is_relative_to(path.resolve()) for path in own):
            raise UsageError(f"{self.path} lies among the corpus's own files. Choose another --output.")
        if file := next((parent for parent in self.path.parents if parent.is_file()), None):
            raise UsageError(f"{file} is a file, not a folder. Choose another --output.")
        self._check_earlier()

    @contextmanager
    def next_file(self) -> Iterator[IO[bytes]]:
        with (self._draft / f"part-{self.files:05}{self._suffixes}").open("wb") as file:
            self.files += 1
            yield file
            file.flush()
            os.fsync(file.fileno())

    @contextmanager
    def drafting(self) -> Iterator[None]:
        """Whatever is not published inside it is cleared away, as is the draft of an export that was killed."""
        self._draft.mkdir(parents=True, exist_ok=True)
        with FileLock(lock_path := self._draft / "lock") as lock:
            if not lock.try_to_take():
                raise CorpusmithError(
                    f"Another export is writing {self.path}. Wait for it, or choose another --output."
                )
            try:
                _delete_shards(self._draft)
                yield
            finally:
                _delete_shards(self._draft)
                with suppress(OSError):
                    lock_path.unlink()
                    self._draft.rmdir()

    def publish(self, card: str) -> None:
        self._check_earlier()
        self.card.unlink(missing_ok=True)
        if self.path.is_dir():
            _delete_shards(self.path)
            self.path.rmdir()
        if self._is_sharded:
            self.path.unlink(missing_ok=True)
            (self._draft / "lock").unlink()
        (self._draft if self._is_sharded else self._draft / f"part-00000{self._suffixes}").replace(self.path)
        replace_file(self.card, card.encode())
        sync_folder(self.path.parent)

    def _check_earlier(self) -> None:
        if not self.path.exists():
            return
        entries = self.path.iterdir() if self.path.is_dir() else ()
        if other := next((path for path in entries if not _SHARD.fullmatch(path.name)), None):
            raise UsageError(f"{self.path} is a folder that holds {other.name}. Choose another --output.")
        if not (self.path.is_file() or self.path.is_dir()):
            raise UsageError(f"{self.path} is no ordinary file. To write to a pipe, use --output -")
        if not self._overwrites:
            raise UsageError(f"{self.path} exists. Choose another --output, or replace it with --force.")


def _delete_shards(folder: Path) -> None:
    for path in folder.glob("part-*"):
        if _SHARD.fullmatch(path.name):
            path.unlink()
