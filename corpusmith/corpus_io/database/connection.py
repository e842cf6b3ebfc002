"""Opens a database of either kind, and opens it again when its connection is lost."""

import asyncio
import logging
import math
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar

from corpusmith.corpus_io.database.base import Database, DatabaseAwayError, MySQLLogin

log = logging.getLogger(__name__)
_Result = TypeVar("_Result")
_RECONNECT_SECONDS = 1.0


def database_at(place: Path | MySQLLogin) -> Database:
    """Not connected yet. Only its own dialect's driver is loaded."""
    if isinstance(place, MySQLLogin):
        from corpusmith.corpus_io.database.mysql import MySQL

        return MySQL(place)
    from corpusmith.corpus_io.database.sqlite import SQLite

    return SQLite(place)


class Reconnecting(ABC):
    """Lends a database to one task at a time, and connects before the first use and after a lost connection."""

    def __init__(self, database: Database, *, is_connected: bool = False) -> None:
        self._database, self._is_connected = database, is_connected
        self._away_because = ""
        """Set while `_retrying` waits for a new connection."""

    @asynccontextmanager
    async def use(self) -> AsyncIterator[Database]:
        """May raise DatabaseAwayError, and can be used again after that."""
        try:
            if not self._is_connected:
                await self._connect()
                self._is_connected, self._away_because = True, ""
            yield self._database
        except DatabaseAwayError:
            await self.close()  # an open transaction would keep its locks
            raise
        except asyncio.CancelledError:  # a statement may be half answered
            self._is_connected = False
            raise

    async def close(self) -> None:
        self._is_connected = False
        await self._database.close()

    @abstractmethod
    async def _connect(self) -> None:
        """Opens the connection, and sets up and checks what its user relies on."""

    async def _retrying(self, work: Callable[[], Awaitable[_Result]], timeout: float = math.inf) -> _Result:
        """Runs `work` again while the database is away: first at once, then each second, for `timeout` seconds."""
        lost_at = None
        while True:
            try:
                async with self.use():
                    result = await work()
            except DatabaseAwayError as error:
                self._away_because = self._away_because or str(error)
                if lost_at is None:
                    lost_at = time.monotonic()
                    log.warning(
                        "%s %s", error, "The crawl waits for it." if self._database.is_for_crawl else "Waiting for it."
                    )
                elif time.monotonic() - lost_at > timeout:
                    raise
                else:
                    await asyncio.sleep(_RECONNECT_SECONDS)
            else:
                if lost_at is not None:
                    log.warning("The database is back.")
                return result
