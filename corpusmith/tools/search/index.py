"""The index's schema, and keeping it in step with the corpus. It is only a cache, and may be deleted at any time."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.metadata import version

import tantivy

from corpusmith.core.errors import CorpusmithError, PageErasedError, RewrittenError
from corpusmith.core.records import Info, Series
from corpusmith.core.sites import is_address
from corpusmith.core.urls import host_of, signed_hash
from corpusmith.corpus_io.files.folder import CorpusFolder, to_json
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.search_index import delete_index, index_lock, index_path
from corpusmith.corpus_io.files.series_files import SeriesFiles
from corpusmith.corpus_io.files.series_reader import SeriesReader
from corpusmith.tools.search.analysis import terms_of
from corpusmith.tools.search.query import QueryError

_PAGES_PER_COMMIT = 100_000
_WRITER_BYTES = 200_000_000
_BOOKMARK = "bookmark"

OnProgress = Callable[[int, int], None]
"""Takes the pages done and the pages to do. It is also called while another process builds the index."""


_VERSION = 2
"""An index of another version is built again."""
EVERY_SITE = "*"


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("title", "text"):
        builder.add_text_field(name, tokenizer_name="whitespace")
        builder.add_text_field(f"{name}_stems", tokenizer_name="whitespace", index_option="freq")
    for name in ("site", "lang", "role", "info_file"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="basic")
    builder.add_integer_field("url_hash", indexed=True)
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_integer_field("number", fast=True)
    builder.add_bytes_field("line", stored=True)
    return builder.build()


SCHEMA = _schema()


@dataclass(slots=True)
class _Bookmark:
    """How far the index has come. It is a document in the index, so one commit covers both."""

    maker: str
    """The session and the versions that the index was built for."""
    pages: int = 0
    """How many were ever added."""
    tombstones: int = 0
    """The sum of the tombstones that were applied."""
    lengths: dict[str, int] = field(default_factory=dict)
    revisions: dict[str, int] = field(default_factory=dict)


class SearchIndex:
    """A corpus's full-text index. `catch_up` brings it up to date and returns a searcher."""

    def __init__(self, folder: CorpusFolder) -> None:
        self._folder, self._path, self._files = folder, index_path(folder), SeriesFiles(folder)
        self._maker = f"{folder.identity().session_id} {_VERSION} {version('PyStemmer')}"

    def catch_up(self, on_progress: OnProgress) -> tantivy.Searcher:
        """Adds the pages that are new and drops those that were erased. After an interruption it goes on."""
        with index_lock(self._path, lambda: on_progress(0, 0)), index_faults(self._folder):
            while True:
                manifest = self._folder.manifest()
                index, bookmark = self._open(manifest)
                with suppress(RewrittenError):
                    self._extend(index, bookmark, manifest, on_progress)
                    return index.searcher()

    def _open(self, manifest: Manifest) -> tuple[tantivy.Index, _Bookmark]:
        with suppress(ValueError, OSError):  # it is missing, unfinished, damaged or of another version
            index = tantivy.Index(SCHEMA, str(self._path))
            searcher = index.searcher()
            [(_, address)] = searcher.search(tantivy.Query.term_query(SCHEMA, "role", _BOOKMARK, "basic"), 1).hits
            bookmark = _Bookmark(**json.loads(searcher.doc(address)["line"][0]))
            is_ahead = any(
                length > manifest.lengths.get(name, 0) and bookmark.revisions.get(name) == manifest.revisions.get(name)
                for name, length in bookmark.lengths.items()
            )
            if bookmark.maker == self._maker and not is_ahead:
                return index, bookmark
        delete_index(self._path)
        self._path.mkdir()
        return tantivy.Index(SCHEMA, str(self._path)), _Bookmark(self._maker)

    def _extend(self, index: tantivy.Index, bookmark: _Bookmark, manifest: Manifest, on_progress: OnProgress) -> None:
        wanted, tombstones = manifest.lengths_of(Series.INFO), sum(manifest.removed) + sum(manifest.superseded)
        revisions = {name: manifest.revisions[name] for name in Series.INFO.among(manifest.revisions)}
        if (wanted, revisions, tombstones) == (bookmark.lengths, bookmark.revisions, bookmark.tombstones):
            return
        searcher, reader = index.searcher(), SeriesReader(self._folder.path)
        writer = index.writer(_WRITER_BYTES, num_threads=1)
        rewritten = [name for name, revision in revisions.items() if bookmark.revisions.get(name) != revision]
        for field_name, keys in (("url_hash", manifest.removed), ("key", manifest.superseded)):
            if keys:
                writer.delete_documents_by_query(tantivy.Query.term_set_query(SCHEMA, field_name, list(keys)))
        for name in rewritten:
            self._resync_file(name, searcher, writer, bookmark, manifest)
        bookmark.revisions, bookmark.tombstones = revisions, tombstones
        to_do, done = manifest.stored_pages - max(searcher.num_docs - 1, 0), 0
        for name, info, _, end in self._files.infos(manifest, after=dict(bookmark.lengths)):
            with suppress(PageErasedError):
                if not manifest.is_erased(info):
                    writer.add_document(_document_of(info, name, *reader.title_and_text(info), bookmark.pages))
            bookmark.pages += 1
            bookmark.lengths[name] = end
            on_progress(done := done + 1, max(to_do, done))
            if bookmark.pages % _PAGES_PER_COMMIT == 0:
                _commit(writer, bookmark)
        _commit(writer, bookmark)
        writer.wait_merging_threads()
        index.reload()

    def _resync_file(
        self, name: str, searcher: tantivy.Searcher, writer: tantivy.IndexWriter, bookmark: _Bookmark, now: Manifest
    ) -> None:
        """Moves the bookmark to the last indexed line of a rewritten INFO file, and deletes the pages it lost."""
        if bookmark.lengths.pop(name, None) is None:
            return
        of_file = tantivy.Query.term_query(SCHEMA, "info_file", name, "basic")
        addresses = [address for _, address in searcher.search(of_file, max(searcher.num_docs, 1)).hits]
        gone = set(searcher.fast_field_values("key", addresses))
        if name in now.lengths:
            with self._files.open(name, now) as file:
                for info, _, end in self._files.infos_in(file, name, 0, now.lengths[name]):
                    if info.key in gone:
                        gone.remove(info.key)
                        bookmark.lengths[name] = end
        if gone:
            writer.delete_documents_by_query(tantivy.Query.term_set_query(SCHEMA, "key", list(gone)))


def _commit(writer: tantivy.IndexWriter, bookmark: _Bookmark) -> None:
    document = tantivy.Document()
    document.add_text("role", _BOOKMARK)
    document.add_bytes("line", to_json(bookmark))
    writer.delete_documents_by_term("role", _BOOKMARK)
    writer.add_document(document)
    writer.commit()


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
            f"The search index failed: {error}. Check the disk, or delete {index_path(folder)}."
        ) from error


def _document_of(info: Info, info_file: str, title: str, text: str, number: int) -> tantivy.Document:
    document = tantivy.Document()
    for name, content in (("title", title), ("text", text)):
        forms, stems = terms_of(content, info.page_info.language)
        document.add_text(name, forms)
        document.add_text(f"{name}_stems", stems)
    host = host_of(info.url)
    labels = [host] if is_address(host) else host.split(".")
    document.add_text("site", " ".join([EVERY_SITE, *(".".join(labels[at:]) for at in range(len(labels)))]))
    document.add_text("lang", info.page_info.language)
    document.add_integer("url_hash", signed_hash(info.url))
    document.add_integer("key", info.key)
    document.add_text("info_file", info_file)
    document.add_integer("number", number)
    document.add_bytes("line", info.line())
    return document
