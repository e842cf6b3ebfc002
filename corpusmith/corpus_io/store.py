"""The one writer of a session. Its commit ties the corpus files to the database."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from corpusmith.corpus_io import binding, duplicates, hosts, links, removal
from corpusmith.corpus_io.cluster import roster
from corpusmith.corpus_io.cluster.roster import Roster
from corpusmith.corpus_io.database.base import Database, DatabaseAwayError, MySQLLogin, chunks
from corpusmith.corpus_io.duplicates import Sifted
from corpusmith.corpus_io.errors import CorpusmithError, DamagedCorpusError
from corpusmith.corpus_io.folder import CorpusFolder, Manifest
from corpusmith.corpus_io.hosts import Unclaimed
from corpusmith.corpus_io.ledger import Ledger
from corpusmith.corpus_io.links import Fate
from corpusmith.corpus_io.locks import FileLock
from corpusmith.corpus_io.records import Document
from corpusmith.corpus_io.series_reader import SeriesReader
from corpusmith.corpus_io.url_index import UrlIndex
from corpusmith.corpus_io.urls import MAX_URL_LENGTH, host_of
from corpusmith.corpus_io.warc import Exchange
from corpusmith.corpus_io.work import Batch, ClaimedHost, Discovery, Link, Parked, Receipt, ReleasedHost
from corpusmith.corpus_io.writer import CorpusWriter, cut_uncommitted

log = logging.getLogger(__name__)
_Result = TypeVar("_Result")
_RECONNECT_SECONDS = 1.0
_SILENCE_SECONDS = 10


class Store:
    """One task uses it at a time. While the database is away its methods wait; cancel them to give up."""

    is_shared = False
    """Other nodes write the same session."""

    def __init__(self, folder: CorpusFolder, database: Database, state: Manifest, writer: CorpusWriter) -> None:
        self.state = state
        self.quiet_since = 0.0
        """The latest moment at which a node that was lost may have had an answer from a host."""
        self.surplus_hosts = 0
        """How many of the scheduler's hosts other nodes should have."""
        self._away_because = ""
        self.folder, self._database = folder, database
        self._sequence = state.sequence
        self._writer = writer

    @property
    def outage(self) -> str:
        """Why the database cannot be reached, while it cannot."""
        return self._database.silence(_SILENCE_SECONDS) or self._away_because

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

    async def fates(self, outcomes: Sequence[str], host: str | None) -> AsyncIterator[Collection[Fate]]:
        """All URLs with one of the outcomes, some thousands at a time."""
        after = links.BEGINNING
        while fates := await self._read(partial(links.scan_fates, self._database, outcomes, host, after)):
            yield fates.values()
            after = max(fates)

    async def hosts_under(self, name: str) -> list[str]:
        return await self._read(lambda: hosts.under(self._database, name))

    async def blocked_names(self) -> set[str]:
        return await self._read(lambda: hosts.blocked(self._database))

    async def set_blocked(self, name: str, is_blocked: bool) -> None:
        await self._transact(lambda: hosts.set_blocked(self._database, name, is_blocked))

    async def parked_host_due(self, until: float) -> tuple[str, float] | None:
        return await self._read(lambda: hosts.next_worth_waiting_for(self._database, until))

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

    async def pardon(self, host: str | None) -> int:
        """Returns how many queued URLs were waiting on those hosts."""
        return await self._transact(lambda: hosts.pardon(self._database, host))

    async def switch_traps_off(self, host: str) -> None:
        await self._transact(lambda: hosts.switch_traps_off(self._database, host))

    async def knows_host(self, name: str) -> bool:
        return bool(await self._read(lambda: hosts.ids_of(self._database, [name])))

    async def look_up(self, urls: Sequence[str]) -> dict[str, Fate]:
        return await self._read(lambda: links.look_up(self._database, urls))

    async def queued_links(self, urls: Sequence[str]) -> dict[str, Link]:
        """The queue of these URLs' hosts, which must be short."""
        host_ids = await self._read(lambda: hosts.ids_of(self._database, set(map(host_of, urls))))
        return {link.url: link for link in await self.read_queues(dict.fromkeys(host_ids.values(), 0), 10 * len(urls))}

    async def exchange_hosts(
        self, released: Sequence[ReleasedHost], room: int, now: float
    ) -> tuple[list[ClaimedHost], Unclaimed]:
        """Takes `released` back from the scheduler, and gives it up to `room` hosts that may be asked now."""

        async def exchange() -> tuple[list[ClaimedHost], Unclaimed]:
            await hosts.release(self._database, released)
            await hosts.wake_due(self._database, now)
            return await self._claim(released, room)

        return await self._transact(exchange)

    async def reclaim_hosts(self, *, with_parked: bool = True) -> None:
        await self._transact(lambda: hosts.reclaim(self._database, with_parked=with_parked))

    async def read_queues(self, after_ids: Mapping[int, int], count: int) -> list[Link]:
        return await self._read(lambda: links.read_queues(self._database, after_ids, count))

    async def parked_hosts(self, limit: int) -> Parked:
        return await self._read(lambda: hosts.parked(self._database, limit))

    def roster(self) -> Roster:
        """Hands the session over to nodes. This store must not commit afterwards."""
        return Roster(self.folder, self._database)

    # A node's store does the next six differently.

    async def _write(self, documents: Sequence[Document], exchanges: Sequence[Exchange]) -> dict[str, int]:
        return await asyncio.to_thread(self._writer.write, documents, exchanges)

    async def _confirmed(self, sifted: Sifted, batch: Batch) -> Sifted:
        return sifted

    async def _claim(self, released: Sequence[ReleasedHost], room: int) -> tuple[list[ClaimedHost], Unclaimed]:
        return await hosts.claim(self._database, room)

    async def _announce(self) -> None:
        await asyncio.to_thread(self.folder.save_manifest, self.state)

    async def _sequenced(self, work: Callable[[], Awaitable[_Result]]) -> _Result:
        """The body of a transaction."""
        result = await work()
        await self._database.run("UPDATE CrawlSession SET Sequence = ?", [self._sequence + 1])
        return result

    async def _recorded_sequence(self) -> int:
        [(sequence,)] = await self._database.run(f"SELECT Sequence FROM CrawlSession {self._database.for_update}")
        return int(sequence)

    async def _publish(self, work: Callable[[], Awaitable[_Result]], lengths: Mapping[str, int]) -> _Result:
        """A transaction that changes the counters, followed by the manifest that tells readers."""

        async def with_counters() -> tuple[_Result, dict[str, int]]:
            return await work(), await binding.read_counters(self._database)

        result, counters = await self._transact(with_counters)
        self.state = Manifest(self._sequence, {**self.state.lengths, **lengths}, counters)
        await self._announce()
        return result

    async def _transact(self, work: Callable[[], Awaitable[_Result]]) -> _Result:
        """Runs `work` in a transaction that takes effect exactly once, even if its answer is lost."""
        database = self._database
        while True:
            try:
                await database.begin(writing=True)
                result = await self._sequenced(work)
            except DatabaseAwayError as error:
                await self._reconnect(error, allowed_lead=0)
                continue
            try:
                await database.run("COMMIT")
            except DatabaseAwayError as error:
                if not await self._reconnect(error, allowed_lead=1):
                    continue
            self._sequence += 1
            return result

    async def _read(self, work: Callable[[], Awaitable[_Result]]) -> _Result:
        while True:
            try:
                return await work()
            except DatabaseAwayError as error:
                await self._reconnect(error, allowed_lead=0)

    async def _reconnect(self, error: DatabaseAwayError, *, allowed_lead: int) -> bool:
        """Waits for the database. True if it is one transaction ahead of us."""
        log.warning("%s The crawl waits for it.", error)
        self._away_because = str(error)
        while True:
            with suppress(DatabaseAwayError):
                await self._database.connect(exclusive=True)
                await binding.require_bound(self._database, self.folder)
                sequence = await self._recorded_sequence()
                break
            await asyncio.sleep(_RECONNECT_SECONDS)
        self._away_because = ""
        if not 0 <= sequence - self._sequence <= allowed_lead:
            raise CorpusmithError(
                f"While it was away, {self._database.name} went from transaction {self._sequence} to {sequence}: "
                "it was restored, or another crawler wrote to it. The corpus files are untouched."
            )
        log.warning("The database is back.")
        return bool(sequence > self._sequence)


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
