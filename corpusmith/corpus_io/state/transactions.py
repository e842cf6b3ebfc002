"""A writer's connection: each transaction takes effect exactly once, whatever happens to the database meanwhile."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from corpusmith.core.errors import CorpusmithError
from corpusmith.corpus_io.database.base import Database, DatabaseAwayError
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.state import sessions

log = logging.getLogger(__name__)
_Result = TypeVar("_Result")
_RECONNECT_SECONDS = 1.0
_SILENCE_SECONDS = 10


class Transactions:
    """One task uses it at a time. While the database is away its methods wait; cancel them to give up."""

    def __init__(self, folder: CorpusFolder, database: Database, sequence: int) -> None:
        self.folder, self._database = folder, database
        self._sequence = sequence
        self._away_because = ""

    @property
    def outage(self) -> str:
        """Why the database cannot be reached, while it cannot."""
        return self._database.silence(_SILENCE_SECONDS) or self._away_because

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
                await sessions.require_bound(self._database, self.folder)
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

    async def _sequenced(self, work: Callable[[], Awaitable[_Result]]) -> _Result:
        """The body of a transaction."""
        result = await work()
        await self._database.run("UPDATE CrawlSession SET Sequence = ?", [self._sequence + 1])
        return result

    async def _recorded_sequence(self) -> int:
        [(sequence,)] = await self._database.run(f"SELECT Sequence FROM CrawlSession {self._database.for_update}")
        return int(sequence)
