"""The one writer of a session. Its commit ties the corpus files to the database."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from functools import partial
from typing import TypeVar

from corpusmith.core.counters import Count
from corpusmith.core.errors import UnfinishedErasureError
from corpusmith.core.exchanges import Exchange
from corpusmith.core.records import Document
from corpusmith.core.urls import MAX_URL_LENGTH
from corpusmith.core.visits import Batch, CommitResult, Discovery, Visit
from corpusmith.corpus_io.database.base import Database, MySQLLogin
from corpusmith.corpus_io.files import recovery
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.locks import FileLock
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.series_files import SeriesFiles
from corpusmith.corpus_io.files.url_index import UrlIndex
from corpusmith.corpus_io.files.writer import CorpusWriter
from corpusmith.corpus_io.state import duplicates, erasure, rechecks, removal, sessions
from corpusmith.corpus_io.state.aliases import DUPLICATES
from corpusmith.corpus_io.state.batch_writer import BatchWriter
from corpusmith.corpus_io.state.compaction import Compactor
from corpusmith.corpus_io.state.duplicates import Deduplicate, Deduplicated
from corpusmith.corpus_io.state.erasure import Amendment, StoredPage
from corpusmith.corpus_io.state.frontier import Frontier
from corpusmith.corpus_io.state.links import UrlStatus
from corpusmith.corpus_io.state.migrations import migrate
from corpusmith.corpus_io.state.ownership import Owner
from corpusmith.corpus_io.state.removal import Removal, TextRepeats

log = logging.getLogger(__name__)
_Result = TypeVar("_Result")
# Each is a number in the manifest, and a compaction rewrites whole files.
_SUPERSEDED_BEFORE_COMPACTION = 10_000


class Store(Frontier):
    """Commits batches: it appends to the corpus files, changes the tables, and tells readers through the manifest."""

    def __init__(self, folder: CorpusFolder, database: Database, state: Manifest, writer: CorpusWriter) -> None:
        super().__init__(folder, database, state.sequence)
        self.state = state
        self.quiet_since = 0.0
        """Until when a writer that was lost may have been fetching. Hosts' delays count from then."""
        self._writer = writer
        self._superseded = set(state.superseded)
        self._compact_at: float = _SUPERSEDED_BEFORE_COMPACTION

    def count(self, counter: str) -> int:
        return self.state.count(counter)

    async def commit(self, batch: Batch, amendments: Sequence[Amendment] = ()) -> CommitResult:
        """Drops the batch's duplicates and makes the rest durable, all or nothing.

        `amendments` replace or drop stored pages in the same step, so nothing is a duplicate of those any more.
        A node may amend only the pages of hosts that it holds.
        """
        visits = list(batch.visits)
        if rechecked := [visit for visit in visits if visit.link.is_recheck and visit.document]:
            amendments = [*amendments, *await self._retrying(partial(self._replacements, rechecked))]
            visits = [visit._replace(document=None) if visit.link.is_recheck else visit for visit in visits]
        erased, amended = await self._retrying(partial(self._amended_visits, amendments)) if amendments else ([], [])
        visits += amended
        self._superseded.update(page.info.key for page in erased)
        if self._superseded:
            visits = [erasure.distinct_from(self._superseded, visit) for visit in visits]
        deduplicate = partial(duplicates.deduplicate, self._database, visits, erased={page.number for page in erased})
        deduplicated = await self._retrying(partial(deduplicate, self.count(Count.PAGES)))
        exchanges = [*batch.exchanges, *(exchange for visit in batch.visits for exchange in visit.exchanges)]
        lengths = await self._write(deduplicated.documents, exchanges) if deduplicated.documents or exchanges else {}

        async def enter() -> CommitResult:
            current = await self._confirmed(deduplicated, deduplicate, batch)
            if erased:
                await erasure.supersede(self._database, erased)
            await current.save(self._database)
            return await BatchWriter(self._database, current.pages_before).enter(
                replace(batch, visits=current.visits), lengths
            )

        committed = await self._publish(enter, lengths, erases=bool(erased))
        if erased and len(self.state.superseded) >= self._compact_at:
            await self.try_to_compact()
        return replace(committed, visits=committed.visits[: len(batch.visits)])

    async def remove(
        self, urls: Sequence[str], hosts: Sequence[str] = (), repeats: TextRepeats | None = None
    ) -> Removal:
        """Readers pass over the pages at once. When it returns, their text is nowhere."""
        with closing(UrlIndex(SeriesFiles(self.folder), lambda: self.state)) as index:
            work = partial(removal.remove, self._database, index, urls, hosts, repeats or TextRepeats({}, set()))
            removed = await self._publish(work, {}, erases=True)
        await self.compact()
        return removed

    async def compact(self) -> None:
        """Takes erased pages out of the files. No node may be running. Raises UnfinishedErasureError."""
        state = await self._retrying(partial(sessions.committed_state, self._database))
        leased = await self._retrying(partial(sessions.leased_files, self._database))
        compactor = Compactor(self.folder, self._database, state)
        try:
            await compactor.run()
        finally:
            self.state, self._sequence = compactor.state, compactor.state.sequence
            self._superseded = set(self.state.superseded)
            self._compact_at = len(self._superseded) + _SUPERSEDED_BEFORE_COMPACTION
            self._writer.restart_from(self.state.lengths, leased)

    async def try_to_compact(self) -> None:
        """A crawl can go on without it."""
        try:
            await self.compact()
        except UnfinishedErasureError as error:
            log.warning("%s", error)

    async def queue_again(
        self, outcomes: Sequence[str], host: str | None = None, admits: Callable[[UrlStatus], bool] = lambda _: True
    ) -> set[int]:
        """Queues the URLs that had one of the outcomes. Returns the ids of their hosts."""
        grown: set[int] = set()
        async for statuses in self.statuses(outcomes, host):
            # An over-long URL is kept only in part, so it cannot be fetched.
            whole = (status for status in statuses if len(status.url) < MAX_URL_LENGTH and admits(status))
            again = [
                Discovery(url, depth, detail=detail if outcome in DUPLICATES else "", role=role, again=True)
                for url, depth, outcome, detail, _, role in whole
            ]
            grown |= (await self.commit(Batch(discoveries=again))).grown
        return grown

    async def recheck_block_pages(self, host: str) -> int:
        """Has the host's stored pages that may be block pages from an outage fetched again. Returns their number."""

        async def choose() -> int:
            async with self._url_index() as index:
                suspects = await rechecks.possible_block_pages(self._database, index, host)
            return await rechecks.add_rechecks(self._database, host, {status.url: status.depth for status in suspects})

        return await self._transact(choose)

    @property
    def database(self) -> Database:
        """For the coordinator of a cluster, which takes the session over. This store must not commit afterwards."""
        return self._database

    # The steps of a commit that a subclass may change.

    async def _write(self, documents: Sequence[Document], exchanges: Sequence[Exchange]) -> dict[str, int]:
        return await asyncio.to_thread(self._writer.write, documents, exchanges)

    async def _confirmed(self, deduplicated: Deduplicated, deduplicate: Deduplicate, batch: Batch) -> Deduplicated:
        return deduplicated

    async def _announce(self) -> None:
        await asyncio.to_thread(self.folder.save_manifest, self.state)

    @asynccontextmanager
    async def _url_index(self) -> AsyncIterator[UrlIndex]:
        state = await sessions.committed_state(self._database)  # the manifest of a cluster lags
        with closing(UrlIndex(SeriesFiles(self.folder), lambda: state)) as index:
            yield index

    async def _amended_visits(self, amendments: Sequence[Amendment]) -> tuple[list[StoredPage], list[Visit]]:
        async with self._url_index() as index:
            return await erasure.amended_visits(self._database, index, amendments)

    async def _replacements(self, rechecked: Sequence[Visit]) -> list[Amendment]:
        deduplicated = await duplicates.deduplicate(self._database, rechecked, self.count(Count.PAGES))
        async with self._url_index() as index:
            return await rechecks.replacements(self._database, index, deduplicated.documents)

    async def _publish(
        self, work: Callable[[], Awaitable[_Result]], lengths: Mapping[str, int], *, erases: bool = False
    ) -> _Result:
        """A transaction that changes the counters, followed by the manifest that tells readers."""

        async def with_state() -> tuple[_Result, Manifest]:
            result = await work()
            if erases:
                return result, await sessions.committed_state(self._database)
            counters = await sessions.read_counters(self._database)
            return result, replace(self.state, lengths={**self.state.lengths, **lengths}, counters=counters)

        result, state = await self._transact(with_state)
        self.state = replace(state, sequence=self._sequence)
        await self._announce()
        return result


@asynccontextmanager
async def open_store(
    folder: CorpusFolder, login: MySQLLogin | None, file_size: int, *, takes_over: bool = False
) -> AsyncIterator[Store]:
    """Waits until no other process writes the session. Before and after, the series hold each page once.

    With `takes_over` the database becomes this folder's, even if it may belong to the original of this copy.
    """
    sessions.check_kind(folder, login)
    async with writing(folder, login, takes_over=takes_over) as database:
        folder.require_whole()
        store = await recovered_store(folder, database, file_size)
        if store.state.has_tombstones:
            await store.try_to_compact()
        yield store
        if folder.manifest().superseded:  # nodes may have written it
            await store.try_to_compact()


@asynccontextmanager
async def writing(
    folder: CorpusFolder, login: MySQLLogin | None, *, takes_over: bool = False
) -> AsyncIterator[Database]:
    """The session's database, for its only writer."""
    with FileLock(folder.writer_lock) as lock:
        await lock.take()
        if login and not takes_over:
            await sessions.check_owner(folder, login)
        async with sessions.connected(folder, login, exclusive=True) as database:
            await sessions.bind(database, folder)
            yield database


async def recovered_store(folder: CorpusFolder, database: Database, file_size: int) -> Store:
    """Writes nothing unless the files fit the database."""
    recovery.check_files(folder, await sessions.committed_state(database), database.name)
    await migrate(database)
    await Owner.of(folder).save(database)
    quiet_since = await sessions.end_all_nodes(database) if folder.identity().uses_mysql else 0
    state, leased = await sessions.committed_state(database), await sessions.leased_files(database)
    recovery.recover(folder, state, leased)
    store = Store(folder, database, state, CorpusWriter(folder, state.lengths, file_size, leased))
    store.quiet_since = quiet_since
    return store
