"""The corpus folder: where things lie, whose session it holds, and what was last committed."""

import json
import operator
import os
import shutil
import time
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from corpusmith.corpus_io.errors import CorpusmithError, DamagedCorpusError, WrongCallError
from corpusmith.corpus_io.locks import FileLock, is_taken
from corpusmith.corpus_io.records import Series

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Identity:
    session_id: str
    started: str
    # The absolute path, and the one relative to the folder: either may survive a move.
    config_paths: list[str]
    uses_mysql: bool
    reprocessed_from: list[str] = field(default_factory=list)
    """The sources of a corpus that was built offline."""
    format_version: int = FORMAT_VERSION


@dataclass(frozen=True, slots=True)
class Manifest:
    """The state after one commit."""

    sequence: int = 0
    lengths: dict[str, int] = field(default_factory=dict)
    counters: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Raises unless all are integers.
        operator.index(self.sequence + sum(self.lengths.values()) + sum(self.counters.values()))

    @property
    def stored_pages(self) -> int:
        """Without those that were removed."""
        return self.counters.get("outcome:stored", 0)

    def counted(self, kind: str) -> dict[str, int]:
        """The counters of each `outcome`, `language` or `cut`, largest first."""
        ranked = sorted(self.counters.items(), key=lambda counter: -counter[1])
        return {name.partition(":")[2]: total for name, total in ranked if name.startswith(f"{kind}:")}

    def lengths_of(self, series: Series) -> dict[str, int]:
        return {name: self.lengths[name] for name in series.among(self.lengths)}

    def bytes_of(self, *series: Series) -> int:
        folders = tuple(f"{one.value}/" for one in series)
        return sum(length for name, length in self.lengths.items() if name.startswith(folders))


class CorpusFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.state = self.path / "SESSION"
        self.log = self.path / "corpusmith.log"
        self.own_config = self.state / "crawl.xml"
        self.sqlite = self.state / "crawl.sqlite"
        self.url_index = self.state / "url-index.sqlite"
        self.search_index = self.state / "search-index"
        self.history = self.state / "history"
        self.start_sites = self.state / "start-sites"
        self.removed = self.state / "removed-pages"
        self.activity = self.state / "activity.json"
        self.probe = self.state / "probe"
        self.order = self.state / "order"
        self._identity = self.state / "session.json"
        self._manifest = self.state / "manifest.json"
        self._lock = self.state / "lock"
        self.writer_lock = self.state / "lock.writer"
        self.operator_lock = self.state / "lock.operator"

    def log_of_node(self, number: int) -> Path:
        return self.log.with_name(f"{self.log.name}-node{number}")

    def has_session(self) -> bool:
        return self._identity.exists()

    def identity(self) -> Identity:
        if not self.has_session():
            raise WrongCallError(f"{self.path} holds no crawl session. Begin one with `corpusmith start`.")
        fields = _read_json(self._identity)
        if fields.get("format_version", FORMAT_VERSION) not in range(FORMAT_VERSION + 1):
            raise CorpusmithError(f"{self.path} was written by a newer Corpusmith. Upgrade to open it.")
        return _build(Identity, fields, self._identity)

    def save_identity(self, identity: Identity) -> None:
        replace_file(self._identity, to_json(identity))
        sync_folder(self.state)
        sync_folder(self.path)

    def manifest(self) -> Manifest:
        if self._manifest.exists():
            return _build(Manifest, _read_json(self._manifest), self._manifest)
        if self.series_files():
            raise DamagedCorpusError(f"{self._manifest} is missing. `corpusmith resume` writes it again.")
        return Manifest()

    def committed_at(self) -> float:
        return (self._manifest if self._manifest.exists() else self._identity).stat().st_mtime

    def save_manifest(self, manifest: Manifest) -> None:
        replace_file(self._manifest, to_json(manifest))

    def removed_pages(self) -> set[int]:
        """The URL hashes of the pages that readers pass over."""
        return set(array("q", self.removed.read_bytes())) if self.removed.exists() else set()

    def removed_bytes(self) -> int:
        """It grows with each removal."""
        return self.removed.stat().st_size if self.removed.exists() else 0

    def series_files(self) -> dict[str, int]:
        """The size of each corpus file on disk, committed or not."""
        return {
            name: _size_of(path)
            for series in Series
            for path in (self.path / series.value).glob("*")
            if series.number_of(name := f"{series.value}/{path.name}") is not None
        }

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Held by the one process that runs the session, paused or not."""
        self.state.mkdir(parents=True, exist_ok=True)
        with FileLock(self._lock) as lock:
            for _ in range(20):  # `is_locked` holds it for an instant
                if lock.try_to_take():
                    break
                time.sleep(0.025)
            else:
                raise CorpusmithError(f"A crawler is running on {self.path}. End it with `corpusmith stop` first.")
            yield

    def is_locked(self) -> bool:
        return is_taken(self._lock)

    def delete_session(self) -> None:
        """Deletes what Corpusmith wrote and nothing else; the identity goes last, so a second try works."""
        shutil.rmtree(self.search_index, ignore_errors=True)
        own = [self.path / name for name in self.series_files()]
        own += self.path.glob(f"{self.log.name}*")
        for file in (
            *(self.own_config, self.sqlite, self.url_index, self.start_sites, self.activity, self.order),
            *(self.search_index, self.history, self.probe, self.removed, self._manifest, self._lock, self._identity),
        ):
            own += self.state.glob(f"{file.name}*")
        for path in own:
            path.unlink()
        for folder in (*(self.path / series.value for series in Series), self.state):
            with suppress(OSError):  # it stays if the user keeps something there
                folder.rmdir()


@contextmanager
def replacing(path: Path, *, durable: bool = True, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A reader sees the old content or the new, never a part."""
    draft = path.with_name(f"{path.name}.new")
    try:
        with open(draft, "wb", opener=partial(os.open, mode=mode)) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise
    draft.replace(path)


def replace_file(path: Path, content: bytes, *, durable: bool = True, mode: int = 0o666) -> None:
    with replacing(path, durable=durable, mode=mode) as file:
        file.write(content)


def sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def to_json(record: Any) -> bytes:
    """A slotted dataclass as JSON, without the deep copy that `asdict` makes."""
    return json.dumps(record, default=lambda value: {name: getattr(value, name) for name in value.__slots__}).encode()


def _size_of(path: Path) -> int:
    """NFS tells a size from its cache, until the file is opened."""
    try:
        with path.open("rb", buffering=0) as file:
            return file.seek(0, os.SEEK_END)
    except FileNotFoundError:  # a node has just taken it back
        return 0


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (TypeError, ValueError) as error:
        raise DamagedCorpusError(f"{path} is damaged: {error}") from error


_State = TypeVar("_State", Identity, Manifest)


def _build(kind: type[_State], fields: dict[str, Any], path: Path) -> _State:
    try:
        return kind(**fields)
    except (TypeError, AttributeError) as error:
        raise DamagedCorpusError(f"{path} is damaged: {error}") from error
