"""The corpus folder: where things lie, whose session it holds, and what was last committed."""

import json
import os
import shutil
import time
from array import array
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from corpusmith.core.errors import CorpusmithError, DamagedCorpusError, UsageError
from corpusmith.core.records import Series
from corpusmith.corpus_io.files.locks import FileLock, is_taken
from corpusmith.corpus_io.files.manifest import Manifest

FORMAT_VERSION = 2
_CLOCK_TICK_SECONDS = 0.02


@dataclass(frozen=True, slots=True)
class Identity:
    """The content of session.json: which session a folder holds, and how it began."""

    session_id: str
    started: str
    # The absolute path, and the one relative to the folder: either may survive a move.
    config_paths: list[str]
    uses_mysql: bool
    reprocessed_from: list[str] = field(default_factory=list)
    """The sources of a corpus that was built offline."""
    format_version: int = FORMAT_VERSION
    copy_of: str = ""
    """The session that `copy` last brought this one in line with."""
    is_whole: bool = True
    """False until its first `copy` has finished."""


class CorpusFolder:
    """The paths of a corpus folder's files, and access to its identity, manifest and lock."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.state = self.path / "SESSION"
        self.log = self.path / "corpusmith.log"
        self.own_config = self.state / "crawl.xml"
        self.sqlite = self.state / "crawl.sqlite"
        self.url_index = self.state / "url-index.sqlite"
        self.warc_index = self.state / "warc-index.sqlite"
        self.search_index = self.state / "search-index"
        self.history = self.state / "history"
        self.start_sites = self.state / "start-sites"
        self.url_lists = self.state / "start-urls"
        self.settings_history = self.state / "settings.json"
        self._removed_in_format_1 = self.state / "removed-pages"
        self.activity = self.state / "activity.json"
        self.probe = self.state / "probe"
        self.order = self.state / "order"
        self._identity = self.state / "session.json"
        self.manifest_file = self.state / "manifest.json"
        self._lock = self.state / "lock"
        self.writer_lock = self.state / "lock.writer"
        self.operator_lock = self.state / "lock.operator"

    def log_of_node(self, number: int) -> Path:
        return self.log.with_name(f"{self.log.name}-node{number}")

    def logs(self) -> list[Path]:
        return list(self.path.glob(f"{self.log.name}*"))

    def has_session(self) -> bool:
        return self._identity.exists()

    def identity(self) -> Identity:
        if not self.has_session():
            raise UsageError(f"{self.path} holds no crawl session. Begin one with `corpusmith start`.")
        fields = _read_json(self._identity)
        if fields.get("format_version", FORMAT_VERSION) not in range(FORMAT_VERSION + 1):
            raise CorpusmithError(f"{self.path} was written by a newer Corpusmith. Upgrade to open it.")
        return _build(Identity, fields, self._identity)

    def config_path(self) -> Path | None:
        """The session's configuration file, unless it is gone."""
        recorded = self.identity().config_paths
        found = [path for name in recorded if (path := (self.path / name).resolve()).is_file()]
        # After a move or a copy, the right file is the one that names this folder.
        chosen = [path for path in found if self._is_named_by(path)] or [p for p in found if p == Path(recorded[0])]
        return chosen[0] if chosen else None

    def _is_named_by(self, config: Path) -> bool:
        from corpusmith.core.xml_file import target_path

        try:
            return target_path(config).resolve() == self.path.resolve()
        except UsageError:
            return False

    def require_whole(self) -> None:
        if not self.identity().is_whole:
            raise DamagedCorpusError(f"The copy in {self.path} is not finished. Run the same `corpusmith copy` again.")

    def save_identity(self, identity: Identity) -> None:
        replace_file(self._identity, to_json(identity))
        sync_folder(self.state)
        sync_folder(self.path)

    def manifest(self) -> Manifest:
        if self.manifest_file.exists():
            fields = _read_json(self.manifest_file)
            if "removed" not in fields:
                with suppress(FileNotFoundError):
                    fields["removed"] = list(array("q", self._removed_in_format_1.read_bytes()))
            sets = {name: frozenset(value) for name, value in fields.items() if isinstance(value, list)}
            return _build(Manifest, fields | sets, self.manifest_file)
        self.require_whole()
        if self.series_files():
            raise DamagedCorpusError(f"{self.manifest_file} is missing. `corpusmith resume` writes it again.")
        return Manifest()

    def committed_at(self) -> float:
        return (self.manifest_file if self.manifest_file.exists() else self._identity).stat().st_mtime

    def save_manifest(self, manifest: Manifest) -> None:
        replace_file(self.manifest_file, to_json(manifest))

    def upgrade(self) -> None:
        """Records the current format version. Call it once a manifest of that format is saved."""
        if (identity := self.identity()).format_version < FORMAT_VERSION:
            self._removed_in_format_1.unlink(missing_ok=True)
            self.save_identity(replace(identity, format_version=FORMAT_VERSION))

    def drafts(self) -> list[Path]:
        """Files that are being written to replace a corpus file."""
        return [
            path for series in Series for path in (self.path / series.value).glob(f".{series.value.lower()}*.draft")
        ]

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
        with suppress(OSError):  # so that it belongs to the crawl's user, and not to root after a `sudo`
            self.operator_lock.touch()
        with FileLock(self._lock) as lock:
            for _ in range(20):  # `is_locked` holds it for an instant
                if lock.try_to_take():
                    break
                time.sleep(0.025)
            else:
                raise CorpusmithError(
                    f"A crawler is running on {self.path}, or another command is at work there. "
                    "End a crawl with `corpusmith stop` first."
                )
            yield

    def is_where_it_began(self) -> bool:
        """Whether the folder is no copy: only the original's lock file is as old as the session."""
        started = datetime.fromisoformat(self.identity().started).timestamp()
        return self._lock.exists() and self._lock.stat().st_ctime < started + 1

    def is_locked(self) -> bool:
        return is_taken(self._lock)

    def linked_series(self) -> list[Path]:
        """The series' folders that are links. A copy of the corpus folder shares their files."""
        return [path for series in Series if (path := self.path / series.value).is_symlink()]

    def delete_session(self) -> None:
        """Deletes what Corpusmith wrote, but nothing behind a link. The identity goes last, so a second try works."""
        shutil.rmtree(self.search_index, ignore_errors=True)
        own = [self.path / name for name in self.series_files()]
        own += [*self.drafts(), *self.logs()]
        for file in (
            *(self.own_config, self.sqlite, self.url_index, self.start_sites, self.activity, self.order),
            *(self.warc_index, self.search_index, self.history, self.probe, self.url_lists, self.settings_history),
            *(self._removed_in_format_1, self.manifest_file, self._lock, self._identity),
        ):
            own += self.state.glob(f"{file.name}*")
        linked = self.linked_series()
        for path in own:
            if path.parent not in linked:
                path.unlink()
        for folder in (*(self.path / series.value for series in Series), self.state):
            with suppress(OSError):  # it stays if the user keeps something there
                folder.rmdir()


class CurrentManifest:
    """A callable that returns the latest manifest, which is the same object until the file changes."""

    def __init__(self, folder: CorpusFolder) -> None:
        self._folder, self._path = folder, str(folder.manifest_file)
        self._known: tuple[object, Manifest] = None, Manifest()

    def __call__(self) -> Manifest:
        try:
            status = os.stat(self._path)  # noqa: PTH116 (it runs for each page that is read)
        except FileNotFoundError:
            return self._folder.manifest()
        stamp, (known_stamp, manifest) = (status.st_ino, status.st_mtime_ns), self._known
        if stamp != known_stamp:
            # A file that is this young may yet be replaced by one with the same stamp.
            is_settled = abs(time.time() - status.st_mtime) > _CLOCK_TICK_SECONDS
            manifest = self._folder.manifest()
            self._known = stamp if is_settled else None, manifest
        return manifest


@contextmanager
def replacing(path: Path, *, durable: bool = True, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Writes a file atomically: a reader sees the old content or the new, never a part."""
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
    return json.dumps(record, default=_plain).encode()


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, frozenset) else {name: getattr(value, name) for name in value.__slots__}


def _size_of(path: Path) -> int:
    """Opens the file, because on NFS `stat` may return a cached size."""
    try:
        with path.open("rb", buffering=0) as file:
            return file.seek(0, os.SEEK_END)
    except FileNotFoundError:  # a node has just rolled it back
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
