"""Keeps the index in step with the corpus. It is only a cache, and may be deleted at any time."""

import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

import tantivy

from corpusmith.corpus_io.errors import CorpusmithError
from corpusmith.corpus_io.folder import CorpusFolder, Manifest, to_json
from corpusmith.corpus_io.locks import FileLock
from corpusmith.corpus_io.records import Series
from corpusmith.corpus_io.search.query import QueryError
from corpusmith.corpus_io.search.schema import SCHEMA, VERSION, document_of
from corpusmith.corpus_io.series_reader import SeriesReader
from corpusmith.corpus_io.urls import signed_hash

_PAGES_PER_COMMIT = 100_000
_WRITER_BYTES = 200_000_000
_BOOKMARK = "bookmark"

OnProgress = Callable[[int, int], None]
"""Takes the pages done and the pages to do. It is also called while another process builds the index."""


@dataclass(slots=True)
class _Bookmark:
    """How far the index has come. It is a document in the index, so one commit covers both."""

    maker: str
    pages: int = 0
    removed_bytes: int = 0
    lengths: dict[str, int] = field(default_factory=dict)


class SearchIndex:
    def __init__(self, folder: CorpusFolder) -> None:
        self._folder, self._path = folder, _place_for(folder)
        self._maker = f"{folder.identity().session_id} {VERSION} {version('PyStemmer')}"

    def catch_up(self, on_progress: OnProgress) -> tantivy.Searcher:
        """Adds the pages that are new and drops those that were removed. After an interruption it goes on."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_name(f"{self._path.name}.lock")) as lock:
            while not lock.try_to_take():
                on_progress(0, 0)
                time.sleep(0.05)
            with index_faults(self._folder):
                manifest = self._folder.manifest()
                index, bookmark = self._open(manifest)
                self._extend(index, bookmark, manifest, on_progress)
                return index.searcher()

    def _open(self, manifest: Manifest) -> tuple[tantivy.Index, _Bookmark]:
        try:
            index = tantivy.Index(SCHEMA, str(self._path))
            searcher = index.searcher()
            [(_, address)] = searcher.search(tantivy.Query.term_query(SCHEMA, "role", _BOOKMARK, "basic"), 1).hits
            bookmark = _Bookmark(**json.loads(searcher.doc(address)["line"][0]))
            is_ahead = any(length > manifest.lengths.get(name, 0) for name, length in bookmark.lengths.items())
            if (
                bookmark.maker == self._maker
                and not is_ahead
                and bookmark.removed_bytes <= self._folder.removed_bytes()
            ):
                return index, bookmark
        except (ValueError, OSError):  # it is missing, unfinished or damaged
            pass
        shutil.rmtree(self._path, ignore_errors=True)
        self._path.mkdir()
        return tantivy.Index(SCHEMA, str(self._path)), _Bookmark(self._maker)

    def _extend(self, index: tantivy.Index, bookmark: _Bookmark, manifest: Manifest, on_progress: OnProgress) -> None:
        wanted = manifest.lengths_of(Series.INFO)
        removed_bytes = self._folder.removed_bytes()
        if (wanted, removed_bytes) == (bookmark.lengths, bookmark.removed_bytes):
            return
        files, removed = SeriesReader(self._folder.path), self._folder.removed_pages()
        writer = index.writer(_WRITER_BYTES, num_threads=1)
        if removed_bytes != bookmark.removed_bytes and bookmark.pages:
            writer.delete_documents_by_query(tantivy.Query.term_set_query(SCHEMA, "url_hash", list(removed)))
        bookmark.removed_bytes, before = removed_bytes, bookmark.pages
        to_do = manifest.counters.get("pages", 0) - before
        for info, name, end in files.placed_infos(wanted, after=dict(bookmark.lengths)):
            if signed_hash(info.url) not in removed:
                writer.add_document(document_of(info, *files.title_and_text(info), bookmark.pages))
            bookmark.pages += 1
            bookmark.lengths[name] = end
            on_progress(bookmark.pages - before, to_do)
            if bookmark.pages % _PAGES_PER_COMMIT == 0:
                _commit(writer, bookmark)
        _commit(writer, bookmark)
        writer.wait_merging_threads()
        index.reload()


def _commit(writer: tantivy.IndexWriter, bookmark: _Bookmark) -> None:
    document = tantivy.Document()
    document.add_text("role", _BOOKMARK)
    document.add_bytes("line", to_json(bookmark))
    writer.delete_documents_by_term("role", _BOOKMARK)
    writer.add_document(document)
    writer.commit()


def _place_for(folder: CorpusFolder) -> Path:
    if os.access(folder.search_index if folder.search_index.exists() else folder.state, os.W_OK):
        return folder.search_index
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return caches / "corpusmith" / f"search-index-{signed_hash(str(folder.path)) % 2**64:x}"


@contextmanager
def index_faults(folder: CorpusFolder) -> Iterator[None]:
    """tantivy raises ValueError for all its errors, and panics on some damage."""
    try:
        yield
    except BaseException as error:
        if not (isinstance(error, ValueError) or type(error).__name__ == "PanicException"):
            raise
        if "max expansions" in str(error).lower():
            raise QueryError("has a * that stands for too many words. Give more letters") from error
        raise CorpusmithError(
            f"The search index failed: {error}. Check the disk, or delete {_place_for(folder)}."
        ) from error
