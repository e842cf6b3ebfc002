"""A writer's connection: each transaction takes effect exactly once, whatever happens to the database meanwhile."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from corpusmith.core.errors import CorpusmithError
from corpusmith.corpus_io.database.base import Database
from corpusmith.corpus_io.database.connection import Reconnecting
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.state import sessions

_Result = TypeVar("_Result")
_SILENCE_SECONDS = 10


class Transactions(Reconnecting):
    """Runs a writer's reads and transactions. While the database is away they wait; cancel them to give up."""

    def __init__(self, folder: CorpusFolder, database: Database, sequence: int) -> None:
        super().__init__(database, is_connected=True)
        self.folder, self._sequence = folder, sequence
        self._is_committing = False

    @property
    def outage(self) -> str:
        """Why the database cannot be reached, while it cannot."""
        return self._database.silence(_SILENCE_SECONDS) or self._away_because

    async def _transact(self, work: Callable[[], Awaitable[_Result]]) -> _Result:
        """Runs `work` in a transaction that takes effect exactly once, even if the answer to its COMMIT is lost."""
        own_sequence = self._sequence + 1
        result: _Result

        async def unless_committed() -> _Result:
            nonlocal result
            if self._sequence < own_sequence:
                await self._database.begin(writing=True)
                result = await self._sequenced(work)
                self._is_committing = True
                await self._database.run("COMMIT")
                self._sequence, self._is_committing = own_sequence, False
            return result

        return await self._retrying(unless_committed)

    async def _connect(self) -> None:
        """The sequence number tells whether a COMMIT that got no answer took effect."""
        await self._database.connect(exclusive=True)
        await sessions.require_bound(self._database, self.folder)
        sequence = await self._recorded_sequence()
        if sequence != self._sequence and not (self._is_committing and sequence == self._sequence + 1):
            raise CorpusmithError(
                f"While it was away, {self._database.name} went from transaction {self._sequence} to {sequence}: "
                "it was restored, or another crawler wrote to it. The corpus files are untouched."
            )
        self._sequence, self._is_committing = sequence, False

    async def _sequenced(self, work: Callable[[], Awaitable[_Result]]) -> _Result:
        """The body of a transaction."""
        result = await work()
        await self._database.run("UPDATE CrawlSession SET Sequence = ?", [self._sequence + 1])
        return result

    async def _recorded_sequence(self) -> int:
        [(sequence,)] = await self._database.run(f"SELECT Sequence FROM CrawlSession {self._database.for_update}")
        return int(sequence)
