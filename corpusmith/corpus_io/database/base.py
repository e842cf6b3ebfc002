"""What the storage logic needs of a database. SQL is written with `?` placeholders."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, TypeVar

from corpusmith.core.errors import CorpusmithError

SCHEMA_VERSION = 3
"""Of schema.sql."""

Row = Sequence[Any]
_Item = TypeVar("_Item")

# Under MariaDB's 1,000, from which it turns an IN list into a slower join.
_ROWS_PER_STATEMENT = 900


class DatabaseError(CorpusmithError):
    """The database cannot be used. The message says what to check."""


class DatabaseAwayError(DatabaseError):
    """The connection was lost or the transaction was turned away; trying again may work."""

    is_contention = False
    """The server is well, and another transaction was in the way."""


@dataclass(frozen=True, slots=True)
class MySQLLogin:
    """Where a MySQL or MariaDB database is, and how to log in to it."""

    user: str
    password: str = field(repr=False)
    database: str
    server: str
    tls: Literal["auto", "verify", "off"] = "auto"
    ca: Path | None = None
    """The authorities to verify the server's certificate by. With it, `auto` means `verify`."""

    @property
    def is_local(self) -> bool:
        return self.server.startswith(("/", "127.", "[::1]")) or self.server.partition(":")[0] == "localhost"


class Database(ABC):
    """One connection that runs SQL and raises DatabaseError, with the clauses in which the dialects differ."""

    name: str
    """How messages speak of this database."""
    asked_at: float | None = None
    """When the server got the statement that it has not answered yet, by `time.monotonic`."""
    for_update: str
    """The suffix that makes a SELECT wait for a transaction that is still committing."""
    is_for_crawl = True
    """Whether messages may speak of resuming, and of a crawl's configuration."""

    @abstractmethod
    async def connect(self, *, exclusive: bool) -> None:
        """Opens a new connection. Only one at a time can be exclusive."""

    @abstractmethod
    async def close(self) -> None:
        """Rolls back what is uncommitted."""

    @abstractmethod
    async def run(self, sql: str, parameters: Row = ()) -> Sequence[tuple[Any, ...]]: ...

    @abstractmethod
    async def begin(self, *, writing: bool) -> None: ...

    @abstractmethod
    async def tables(self) -> set[str]:
        """In lower case."""

    @abstractmethod
    async def columns(self, table: str) -> set[str]:
        """Of a table or a view. Empty if there is none of that name."""

    @abstractmethod
    async def statement_bytes(self) -> int:
        """How large a statement may be, with its values."""

    @abstractmethod
    def translate_schema(self, create_table: str) -> list[str]: ...

    @abstractmethod
    def on_conflict(self, key: str, assignments: str) -> str:
        """The clause of an upsert. In `assignments`, `new.X` is the value that could not be inserted."""

    @abstractmethod
    def pair_set(self, pairs: str) -> str:
        """`(1, 2), (3, 4)` as the right side of an IN that uses an index."""

    @abstractmethod
    def union_part(self, select: str) -> str:
        """A SELECT with an ORDER BY and a LIMIT of its own, as a part of a UNION."""

    @abstractmethod
    def by_index(self, index: str) -> str: ...

    def silence(self, timeout: float) -> str:
        """What to tell the user, if a statement has had no answer for that many seconds."""
        seconds = time.monotonic() - self.asked_at if self.asked_at else 0
        return f"There has been no answer from {self.name} for {seconds:.0f} s." if seconds > timeout else ""

    async def wipe_deleted(self) -> None:  # noqa: B027 (a server's own files are out of reach)
        """Leaves no deleted value in a file of ours. That takes as long as copying the database."""

    async def end_connection_of(self, epoch: int) -> None:
        raise NotImplementedError("only a server has nodes")

    async def create_tables(self, package: str = __package__) -> None:
        for create_table in schema(package).values():
            for statement in self.translate_schema(create_table):
                await self.run(statement)

    async def insert(self, table: str, columns: str, rows: Iterable[Row], suffix: str = "") -> None:
        for chunk in chunks(rows):
            values = ",".join([f"({placeholders(chunk[0])})"] * len(chunk))
            await self.run(f"INSERT INTO {table} ({columns}) VALUES {values} {suffix}", [*chain.from_iterable(chunk)])

    async def upsert(
        self, table: str, columns: str, rows: Iterable[Row], *, key: str, replace: str = "", add: str = ""
    ) -> None:
        """Where a row with this `key` exists, sets the columns in `replace` and increases those in `add`."""
        assignments = [f"{column} = new.{column}" for column in re.findall(r"\w+", replace)]
        assignments += [f"{column} = {table}.{column} + new.{column}" for column in re.findall(r"\w+", add)]
        await self.insert(table, columns, rows, self.on_conflict(key, ", ".join(assignments)))

    async def run_for_all(self, sql: str, values: Iterable[Any]) -> list[tuple[Any, ...]]:
        """Runs `sql` with its `{}` standing for the list of `values`, however many they are."""
        return [row for chunk in chunks(values) for row in await self.run(sql.format(placeholders(chunk)), chunk)]


def schema(package: str = __package__) -> dict[str, str]:
    """Each table's CREATE statement, in the file's order."""
    script = re.sub(r"--.*", "", files(package).joinpath("schema.sql").read_text())
    return {match[1]: match[0] for match in re.finditer(r"CREATE TABLE IF NOT EXISTS (\w+)[^;]*", script)}


def columns_of(create_table: str) -> dict[str, str]:
    """Each column's definition, by its name."""
    return dict(re.findall(r"^ +(?!(?:PRIMARY|UNIQUE|KEY)\b)(\w+) (.*?),?$", create_table, re.MULTILINE))


def placeholders(values: Row) -> str:
    return ",".join("?" * len(values))


def chunks(items: Iterable[_Item], size: int = _ROWS_PER_STATEMENT) -> Iterator[list[_Item]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk
