"""Where an export goes. Its files get their names only once all of them are whole."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from corpusmith.corpus_io.errors import WrongCallError
from corpusmith.corpus_io.folder import CorpusFolder, sync_folder
from corpusmith.corpus_io.records import Series

_NAME = re.compile(r"(.+?)((?:\.[^.]+)?(?:\.gz|\.zst)?)", re.DOTALL)


class Destination:
    def __init__(self, path: Path, *, is_sharded: bool) -> None:
        self.path, self.files = path, list[Path]()
        self._is_sharded = is_sharded
        match = _NAME.fullmatch(path.name)
        assert match
        self._stem, self._suffixes = match.groups()
        # With the data's suffix left in, a loader that is given the folder would take the card for data.
        self.card = path.with_name(f"{path.name.replace('.', '-')}.card.md")

    def check(self, corpus: CorpusFolder, *, overwrites: bool) -> None:
        own = [corpus.state, corpus.log, *(corpus.path / series.value for series in Series)]
        if any(self.path.resolve().is_relative_to(path.resolve()) for path in own):
            raise WrongCallError(f"{self.path} lies among the corpus's own files. Choose another --output.")
        if self.path.exists() and not self.path.is_file():
            raise WrongCallError(f"{self.path} is no ordinary file. To write to a pipe, use --output -")
        if not overwrites and (earlier := self._earlier()):
            raise WrongCallError(f"{earlier[0]} exists. Choose another --output, or replace it with --force.")

    @contextmanager
    def next_file(self) -> Iterator[IO[bytes]]:
        name = f"{self._stem}-{len(self.files):05}{self._suffixes}" if self._is_sharded else self.path.name
        self.files.append(self.path.with_name(name))
        with _draft_of(self.files[-1]).open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield
            for path in set(self._earlier()).difference(self.files):
                path.unlink()
            for path in self.files:
                _draft_of(path).replace(path)
            sync_folder(self.path.parent)
        finally:
            for path in self.files:
                _draft_of(path).unlink(missing_ok=True)

    def _earlier(self) -> list[Path]:
        if not self._is_sharded:
            return [self.path] if self.path.exists() else []
        shard = re.compile(rf"{re.escape(self._stem)}-\d{{5,}}{re.escape(self._suffixes)}")
        return sorted(path for path in self.path.parent.glob("*") if shard.fullmatch(path.name))


def _draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.part")
