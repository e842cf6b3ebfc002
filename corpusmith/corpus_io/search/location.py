"""Where the search index lies. This needs no tantivy."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from corpusmith.corpus_io.folder import CorpusFolder
from corpusmith.corpus_io.locks import FileLock
from corpusmith.corpus_io.urls import signed_hash


def index_path(folder: CorpusFolder) -> Path:
    if os.access(folder.search_index if folder.search_index.exists() else folder.state, os.W_OK):
        return folder.search_index
    return _in_cache(folder.identity().session_id)


def index_paths(folder: CorpusFolder) -> list[Path]:
    """Those that exist, or whose building has begun."""
    # Corpus format 1 named it by the folder's path.
    paths = (
        folder.search_index,
        _in_cache(folder.identity().session_id),
        _in_cache(os.fsencode(folder.path).decode(errors="replace")),
    )
    return [path for path in paths if path.exists() or _lock_of(path).exists()]


@contextmanager
def index_lock(path: Path, on_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(_lock_of(path)) as lock:
        while not lock.try_to_take():
            on_waiting()
            time.sleep(0.05)
        yield


def delete_index(path: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(path)


def _lock_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.lock")


def _in_cache(owner: str) -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return caches / "corpusmith" / f"search-index-{signed_hash(owner) % 2**64:x}"
