"""What the coordinator's connection and a node's pulse have in common."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from corpusmith.corpus_io.database.base import Database, DatabaseAwayError, Row

NOW = "UNIX_TIMESTAMP(NOW(6))"
_Result = TypeVar("_Result")


class Reconnecting(ABC):
    """One task uses it at a time. Its methods raise DatabaseAwayError, and may then be called again."""

    def __init__(self, database: Database, answer_seconds: float | None = None) -> None:
        self._database, self._answer_seconds = database, answer_seconds
        self._is_connected = False

    async def server_time(self) -> float:
        return float((await self._run(f"SELECT {NOW}"))[0][0])

    @abstractmethod
    async def _connect(self) -> None: ...

    async def _run(self, sql: str, parameters: Row = ()) -> Sequence[tuple[Any, ...]]:
        return await self._on_connection(lambda: self._database.run(sql, parameters))

    async def _on_connection(self, work: Callable[[], Awaitable[_Result]]) -> _Result:
        """Work that fails or is cancelled leaves the connection in doubt, so the next gets a new one."""
        was_connected, self._is_connected = self._is_connected, False
        try:
            async with asyncio.timeout(self._answer_seconds):
                if not was_connected:
                    await self._connect()
                result = await work()
        except TimeoutError as error:
            raise DatabaseAwayError(f"There is no answer from {self._database.name}.") from error
        except DatabaseAwayError:
            await self._database.close()  # an open transaction would keep its locks
            raise
        self._is_connected = True
        return result
