"""Where the search index lies, and what erasure needs to know of it."""

import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from corpusmith.core.urls import signed_hash
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.locks import FileLock

_LEAST_WRITER_BYTES = 15_000_000


def index_path(folder: CorpusFolder) -> Path:
    if os.access(folder.search_index if folder.search_index.exists() else folder.state, os.W_OK):
        return folder.search_index
    return _in_cache(folder.identity().session_id)


def index_paths(folder: CorpusFolder) -> list[Path]:
    """The folder's search indexes that exist or are being built."""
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


def has_words_of(path: Path, url_hashes: Iterable[int]) -> bool:
    """Whether the index has terms of these pages, even as deleted documents. True if it cannot be read."""
    try:
        import tantivy

        index = tantivy.Index.open(str(path))
        with index.writer(_LEAST_WRITER_BYTES, num_threads=1) as writer:
            writer.garbage_collect_files()  # those of an indexing that was killed
        searcher = index.searcher()
        return any(searcher.doc_freq("url_hash", url_hash) for url_hash in url_hashes)
    except (ImportError, ValueError, OSError):
        return True
