"""Tells the folder that a server's tables belong to from a copy of it, which carries the same session id."""

import socket
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple, Self

from corpusmith.corpus_io.database.base import Database, MySQLLogin
from corpusmith.corpus_io.errors import CorpusmithError, WrongCallError
from corpusmith.corpus_io.folder import CorpusFolder

OWNER_COLUMNS = "Folder, Machine, Inodes"


class Relation(Enum):
    SAME = auto()  # the very folder, perhaps renamed
    MOVED = auto()  # another one, and the owner is gone from its place
    COPY = auto()  # another one, and the owner is still there
    ELSEWHERE = auto()  # another one, and the owner's machine cannot be looked at


class Owner(NamedTuple):
    """The folder that last wrote to a database. Schema 2 has only its path."""

    path: str
    machine: str = ""
    inodes: str = ""
    """They outlast a rename, and no copy has them."""

    def __str__(self) -> str:
        return self.path if self.machine in ("", socket.gethostname()) else f"{self.path} on {self.machine}"

    @classmethod
    def of(cls, folder: CorpusFolder) -> Self:
        return cls(str(folder.path.resolve()), socket.gethostname(), _inodes_of(folder))

    @classmethod
    async def read(cls, database: Database) -> Self:
        columns = OWNER_COLUMNS if "Inodes" in await database.columns("CrawlSession") else "Folder"
        [row] = await database.run(f"SELECT {columns} FROM CrawlSession")
        return cls(*row)

    async def save(self, database: Database) -> None:
        await database.run("UPDATE CrawlSession SET Folder = ?, Machine = ?, Inodes = ?", self)

    def relation_to(self, folder: CorpusFolder, login: MySQLLogin) -> Relation:
        place = CorpusFolder(Path(self.path))
        has_inodes = self.inodes == _inodes_of(folder)
        try:
            is_in_place = place.path.exists() and place.path.samefile(folder.path)
            if not is_in_place and _holds_session(place, folder, login):
                # After a rename, a copy may have been put in the old place.
                return Relation.SAME if has_inodes and _inodes_of(place) != self.inodes else Relation.COPY
        except (OSError, CorpusmithError):  # something is there that we may not read
            return Relation.COPY
        if has_inodes or (is_in_place and not self.inodes):
            return Relation.SAME
        return Relation.MOVED if self.machine in ("", socket.gethostname()) else Relation.ELSEWHERE

    def refusal(self, folder: CorpusFolder, database: Database) -> WrongCallError:
        return WrongCallError(
            f"{folder.path} is a copy of the crawl in {self}, which {database.name} belongs to. Nothing was changed. "
            "`corpusmith copy` makes a copy with a database of its own. If that crawl is gone, or uses another "
            "database, go on here with `corpusmith resume --take-over`."
        )


def _inodes_of(folder: CorpusFolder) -> str:
    return f"{folder.path.stat().st_ino} {folder.state.stat().st_ino}"


def _holds_session(place: CorpusFolder, folder: CorpusFolder, login: MySQLLogin) -> bool:
    """False too if `login` leads to a restored dump of that place's database, and not to the database itself."""
    from corpusmith.corpus_io.xml_file import mysql_value

    if not (place.has_session() and place.identity().session_id == folder.identity().session_id):
        return False
    if not (config := place.config_path()):
        return True
    name, server = mysql_value(config, "database") or login.database, mysql_value(config, "server")
    # One server has many names, so only another port shows that it is another.
    ports = {port for _, _, port in (text.rpartition(":") for text in (server, login.server)) if port.isdecimal()}
    return name.lower() == login.database.lower() and len(ports) < 2
