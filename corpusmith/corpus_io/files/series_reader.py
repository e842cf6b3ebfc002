"""Reads pages, while other processes may be erasing some and moving the records of the rest."""

from base64 import b64decode
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from corpusmith.core.errors import DamagedCorpusError, PageErasedError, RewrittenError
from corpusmith.core.records import BASE64, Info, Series
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.series_files import SeriesFiles

if TYPE_CHECKING:
    from corpusmith.corpus_io.files.url_index import UrlIndex

_FILES_OPENED_AHEAD = 100


class SeriesReader:
    """Lists and finds current pages as `Info`, and reads their content. An erased one raises PageErasedError."""

    def __init__(self, root: Path) -> None:
        self._files = SeriesFiles(CorpusFolder(root))

    @cached_property
    def _index(self) -> "UrlIndex":
        from corpusmith.corpus_io.files.url_index import UrlIndex

        return UrlIndex(self._files)

    def find(self, url: str) -> Info | None:
        return self._index.find(url)

    def pages(self, manifest: Manifest) -> Iterator[Info]:
        """The pages of one commit, each once. One that is erased meanwhile gives its replacement, if any."""
        now, is_rewritten = manifest, False
        for info in self._infos(manifest):
            if manifest.is_erased(info):
                continue
            if (latest := self._files.current()) is not now:
                now, is_rewritten = latest, latest.revisions != manifest.revisions
            if not (is_rewritten or now.is_erased(info)):
                yield info
            elif current := self.find(info.url):
                yield current

    def _infos(self, manifest: Manifest) -> Iterator[Info]:
        names = Series.INFO.among(manifest.lengths)
        with ExitStack() as stack:
            # The last files grow, and once they are rewritten nothing tells where this commit ended in them.
            ahead = {name: self._open(name, manifest, stack) for name in names[-_FILES_OPENED_AHEAD:]}
            for name in names:
                if opened := ahead.pop(name) if name in ahead else self._open(name, manifest, stack):
                    file, length = opened
                    with file:
                        yield from (info for info, _, _ in self._files.infos_in(file, name, 0, length))

    def _open(self, name: str, manifest: Manifest, stack: ExitStack) -> tuple[BinaryIO, int] | None:
        """The file and its committed length, or None if all its pages were erased."""
        while name in manifest.lengths:
            with suppress(RewrittenError):
                return stack.enter_context(self._files.open(name, manifest)), manifest.lengths[name]
            manifest = self._files.current()
        return None

    def title_and_text(self, info: Info) -> tuple[str, str]:
        title, _, text = self._body(info, "filtered").decode(errors="replace").partition("\n")
        return title, text

    def original(self, info: Info) -> bytes:
        """The source as it is stored: in UTF-8, or in base64."""
        return self._body(info, "original")

    def source(self, info: Info) -> tuple[str, bytes]:
        """Its Content-Type and its bytes: a document as it was sent, and text in UTF-8."""
        body, page_info = self.original(info), info.page_info
        if page_info.charset != BASE64:
            return f"{page_info.media_type}; charset=utf-8", body
        try:
            return page_info.media_type, b64decode(body)
        except ValueError as error:
            raise self._files.damaged(info.original.file, info.original.offset, error) from error

    def _body(self, info: Info, span: str) -> bytes:
        """A record begins with its URL, so one that has moved is never taken for another."""
        with suppress(DamagedCorpusError):
            return self._files.body(getattr(info, span), info.url)
        while True:
            manifest = self._files.current()
            moved = self.find(info.url) if manifest.revisions else info
            if moved is None or moved.key != info.key:
                raise PageErasedError(f"{info.url} has been removed from the corpus, or replaced.")
            try:
                return self._files.body(getattr(moved, span), info.url, manifest)
            except (DamagedCorpusError, RewrittenError):
                if self._files.current().revisions == manifest.revisions:
                    raise
