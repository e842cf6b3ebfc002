"""The one writer of a session. Its commit ties the corpus files to the database."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

from corpusmith.corpus_io import binding, duplicates, removal
from corpusmith.corpus_io.cluster import roster
from corpusmith.corpus_io.cluster.roster import Roster
from corpusmith.corpus_io.database.base import Database, MySQLLogin, chunks
from corpusmith.corpus_io.duplicates import Sifted
from corpusmith.corpus_io.errors import DamagedCorpusError
from corpusmith.corpus_io.folder import CorpusFolder, Manifest
from corpusmith.corpus_io.frontier import Frontier
from corpusmith.corpus_io.ledger import Ledger
from corpusmith.corpus_io.links import Fate
from corpusmith.corpus_io.locks import FileLock
from corpusmith.corpus_io.records import Document
from corpusmith.corpus_io.series_reader import SeriesReader
from corpusmith.corpus_io.url_index import UrlIndex
from corpusmith.corpus_io.urls import MAX_URL_LENGTH
from corpusmith.corpus_io.warc import Exchange
from corpusmith.corpus_io.work import Batch, Discovery, Receipt
from corpusmith.corpus_io.writer import CorpusWriter, cut_uncommitted

log = logging.getLogger(__name__)
_Result = TypeVar("_Result")


class Store(Frontier):
    """Changes the corpus files and the counters, and tells readers through the manifest."""

    is_shared = False
    """Other nodes write the same session."""

    def __init__(self, folder: CorpusFolder, database: Database, state: Manifest, writer: CorpusWriter) -> None:
        super().__init__(folder, database, state.sequence)
        self.state = state
        self.quiet_since = 0.0
        """The latest moment at which a node that was lost may have had an answer from a host."""
        self.surplus_hosts = 0
        """How many of the scheduler's hosts other nodes should have."""
        self._writer = writer

    def count(self, counter: str) -> int:
        return self.state.counters.get(counter, 0)

    async def commit(self, batch: Batch) -> Receipt:
        """Drops the batch's duplicates and makes the rest durable, all or nothing."""
        pages = self.count("pages")
        sifted = await self._read(partial(duplicates.sift, self._database, batch.visits, pages))
        exchanges = [*batch.exchanges, *(exchange for visit in batch.visits for exchange in visit.exchanges)]
        lengths = await self._write(sifted.documents, exchanges) if sifted.documents or exchanges else {}

        async def enter() -> Receipt:
            current = await self._confirmed(sifted, batch)
            await current.save(self._database)
            return await Ledger(self._database, current.pages_before).enter(
                replace(batch, visits=current.visits), lengths
            )

        return await self._publish(enter, lengths)

    async def remove(self, urls: Sequence[str]) -> int:
        """Returns how many of them were in the corpus."""
        index = UrlIndex(self.folder, SeriesReader(self.folder.path))
        count = 0
        for group in chunks(dict.fromkeys(urls), 5000):
            count += await self._publish(partial(removal.remove, self._database, index, group), {})
        await self._read(lambda: removal.publish_removed(self._database, self.folder))
        return count

    async def queue_again(
        self, outcomes: Sequence[str], host: str | None = None, admits: Callable[[Fate], bool] = lambda _: True
    ) -> set[int]:
        """Queues the URLs that had one of the outcomes. Returns the ids of their hosts."""
        grown: set[int] = set()
        async for fates in self.fates(outcomes, host):
            # An over-long URL is kept only in part, so it cannot be fetched.
            whole = (fate for fate in fates if len(fate.url) < MAX_URL_LENGTH and admits(fate))
            again = [Discovery(fate.url, fate.depth, role=fate.role, again=True) for fate in whole]
            grown |= (await self.commit(Batch(discoveries=again))).grown
        return grown

    def roster(self) -> Roster:
        """Hands the session over to nodes. This store must not commit afterwards."""
        return Roster(self.folder, self._database)

    # A node's store does the next three differently.

    async def _write(self, documents: Sequence[Document], exchanges: Sequence[Exchange]) -> dict[str, int]:
        return await asyncio.to_thread(self._writer.write, documents, exchanges)

    async def _confirmed(self, sifted: Sifted, batch: Batch) -> Sifted:
        return sifted

    async def _announce(self) -> None:
        await asyncio.to_thread(self.folder.save_manifest, self.state)

    async def _publish(self, work: Callable[[], Awaitable[_Result]], lengths: Mapping[str, int]) -> _Result:
        """A transaction that changes the counters, followed by the manifest that tells readers."""

        async def with_counters() -> tuple[_Result, dict[str, int]]:
            return await work(), await binding.read_counters(self._database)

        result, counters = await self._transact(with_counters)
        self.state = Manifest(self._sequence, {**self.state.lengths, **lengths}, counters)
        await self._announce()
        return result


@asynccontextmanager
async def open_store(folder: CorpusFolder, login: MySQLLogin | None, file_size: int) -> AsyncIterator[Store]:
    """Waits until no other process writes the session, and cuts away what was never committed."""
    binding.check_kind(folder, login)
    async with AsyncExitStack() as stack:
        await stack.enter_context(FileLock(folder.writer_lock)).take()
        database = await stack.enter_async_context(binding.connected(folder, login, exclusive=True))
        await binding.bind(database, folder)
        quiet_since = await roster.end_all(database) if login else 0
        state, leased = await binding.committed_state(database), await roster.leased_files(database)
        if (published := _published_sequence(folder)) > state.sequence:
            raise DamagedCorpusError(
                f"The corpus in {folder.path} is at transaction {published}, but {database.name} only at "
                f"{state.sequence}. Nothing was changed. Restore the database and the files from the same moment."
            )
        if cut := cut_uncommitted(folder, state.lengths, leased):
            log.info("Cut away %d bytes that were written after the last commit.", cut)
        folder.save_manifest(state)
        await removal.publish_removed(database, folder)
        store = Store(folder, database, state, CorpusWriter(folder, state.lengths, file_size, leased))
        store.quiet_since = quiet_since
        yield store


def _published_sequence(folder: CorpusFolder) -> int:
    try:
        return folder.manifest().sequence
    except DamagedCorpusError:  # the database is the authority, and the manifest is written again from it
        return 0
