"""Rids the corpus folder of all that has a tombstone, and then drops the tombstones.

Only the files that hold an erased record are rewritten. Each step is a commit of its own, so the work can be killed
anywhere, and the next writer goes on with it.
"""

import asyncio
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from corpusmith.core.errors import CorpusmithError, UnfinishedErasureError
from corpusmith.core.records import Info, Series
from corpusmith.corpus_io.database.base import Database
from corpusmith.corpus_io.files import traces, warc_index
from corpusmith.corpus_io.files.drafts import discard_drafts, install_drafts
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.rewriting import Rewriter
from corpusmith.corpus_io.files.series_files import SeriesFiles
from corpusmith.corpus_io.files.traces import traces_key
from corpusmith.corpus_io.files.url_index import UrlIndex
from corpusmith.corpus_io.state import aliases
from corpusmith.corpus_io.state.transactions import Transactions

_Result = TypeVar("_Result")
_STEP_BYTES = 4_000_000_000


class Compactor(Transactions):
    """Rewrites the files without their erased records. `state` is the last commit, also after an error."""

    def __init__(self, folder: CorpusFolder, database: Database, state: Manifest) -> None:
        super().__init__(folder, database, state.sequence)
        self.state = state
        self._files = SeriesFiles(folder)

    async def run(self) -> None:
        removed = self.state.removed
        if removed:
            with self._uncommitted():
                await _on_thread(partial(traces.blank_logs, self.folder, removed))
                await _on_thread(partial(traces.purge_search_index, self.folder, removed))
        await self._compact_series()
        if removed and self.state.bytes_of(Series.WARC):
            await self._compact_warc()
        if removed:
            await self._wipe_database()
        await self._transact(self._drop_tombstones)
        self.state = replace(self.state, sequence=self._sequence, removed=frozenset(), superseded=frozenset())
        self.folder.save_manifest(self.state)

    async def _compact_series(self) -> None:
        superseded = await self._retrying(partial(self._database.run, "SELECT UrlHash FROM SupersededRecord"))
        url_hashes = {*self.state.removed, *(url_hash for (url_hash,) in superseded)}
        with closing(UrlIndex(self._files, lambda: self.state)) as index:
            while True:
                revision = _new_revision()
                with self._uncommitted():
                    await _on_thread(index.begin)
                    if not (erased := await _on_thread(partial(self._next_step, index, url_hashes))):
                        return index.commit()
                    rewriter = Rewriter(self._files, self.state, revision)
                    lengths = await _on_thread(partial(rewriter.series_without, erased, index))
                await self._commit(lengths, revision)
                index.rewritten(self.state, Series.INFO.among(lengths))
                index.commit()

    def _next_step(self, index: UrlIndex, url_hashes: set[int]) -> list[Info]:
        """As many erased records as the disk has room to rewrite the files of."""
        room = min(_STEP_BYTES, shutil.disk_usage(self.folder.path).free // 2)
        step: list[Info] = []
        names: set[str] = set()
        for info in sorted(filter(self.state.is_erased, index.records(url_hashes)), key=lambda info: info.original):
            more = {info.filtered.file, info.original.file} - names
            room -= sum(self.state.lengths.get(name, 0) for name in more)
            if step and more and room < 0:
                break
            step.append(info)
            names |= more
        return step

    async def _compact_warc(self) -> None:
        # The archived response of a duplicate holds the same text. Its URL may be fetched again all the same.
        duplicates = await self._retrying(partial(aliases.duplicates_of, self._database, self.state.removed))
        keys = {*self.state.removed, *map(traces_key, duplicates)}
        with self._uncommitted():
            names = await _on_thread(partial(warc_index.files_holding, self._files, self.state, keys))
        for name in names:
            rewriter = Rewriter(self._files, self.state, revision := _new_revision())
            with self._uncommitted():
                lengths = await _on_thread(partial(rewriter.warc_without, name, keys))
            if lengths:
                await self._commit(lengths, revision)

    async def _wipe_database(self) -> None:
        if await self._retrying(partial(self._database.run, "SELECT 1 FROM RemovedPage WHERE HadExcerpt LIMIT 1")):
            with self._uncommitted():
                await self._database.wipe_deleted()

    async def _commit(self, lengths: Mapping[str, int], revision: int) -> None:
        rows, columns = [(name, length, revision) for name, length in lengths.items()], "Length, Revision"
        await self._transact(
            partial(self._database.upsert, "CorpusFile", f"Name, {columns}", rows, key="Name", replace=columns)
        )
        self.state = replace(
            self.state,
            sequence=self._sequence,
            lengths={name: length for name, length in {**self.state.lengths, **lengths}.items() if length},
            revisions=self.state.revisions | dict.fromkeys(lengths, revision),
        )
        install_drafts(self.folder, self.state)

    async def _drop_tombstones(self) -> None:
        for table in ("RemovedPage", "SupersededRecord"):
            await self._database.run(f"DELETE FROM {table}")

    @contextmanager
    def _uncommitted(self) -> Iterator[None]:
        """Around work whose failure leaves the session sound."""
        try:
            yield
        except (OSError, CorpusmithError) as error:
            discard_drafts(self.folder)
            raise UnfinishedErasureError(
                f"Erased pages are hidden, but their text is still in {self.folder.path}: {str(error).rstrip('.')}. "
                "Once that is mended, the same command or `resume` finishes the work."
            ) from error


def _new_revision() -> int:
    """Random, so that a corpus and its copy never give one number to different files."""
    return 1 + secrets.randbits(52)


async def _on_thread(work: Callable[[], _Result]) -> _Result:
    """Even if cancelled it returns only once the thread has ended, as the next writer must find the files at rest."""
    running = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        with suppress(Exception):
            await running
        raise
