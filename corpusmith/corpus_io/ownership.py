"""Tells the folder that a server's tables belong to from a copy of it, which carries the same session id."""

import os
import socket
from contextlib import suppress
from enum import Enum, auto
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

from corpusmith.corpus_io.database.base import Database, MySQLLogin
from corpusmith.corpus_io.errors import CorpusmithError, WrongCallError
from corpusmith.corpus_io.folder import CorpusFolder

OWNER_COLUMNS = "Folder, Machine, Inodes"


class Relation(Enum):
    SAME = auto()  # the very folder, perhaps renamed
    MOVED = auto()  # another one, and the owner is not to be found
    COPY = auto()  # another one, and the owner is still there
    ELSEWHERE = auto()  # another one, and the owner's machine cannot be looked at


class Owner(NamedTuple):
    """The folder that last wrote to a database. Schema 2 has only its path."""

    path: str
    machine: str = ""
    inodes: str = ""
    """They outlast a rename. A copy gets others, unless its whole disk was cloned."""

    def __str__(self) -> str:
        return str(self._place().path) if self._is_on_this_machine else f"{self.path} on {self.machine}"

    @classmethod
    def of(cls, folder: CorpusFolder) -> Self:
        return cls(
            os.fsencode(folder.path.resolve()).decode(errors="replace"), socket.gethostname(), _inodes_of(folder)
        )

    @classmethod
    async def read(cls, database: Database) -> Self:
        columns = OWNER_COLUMNS if "Inodes" in await database.columns("CrawlSession") else "Folder"
        [row] = await database.run(f"SELECT {columns} FROM CrawlSession")
        return cls(*row)

    async def save(self, database: Database) -> None:
        await database.run("UPDATE CrawlSession SET Folder = ?, Machine = ?, Inodes = ?", self)

    def relation_to(self, folder: CorpusFolder, login: MySQLLogin) -> Relation:
        place = self._place()
        has_inodes = self.inodes == _inodes_of(folder)
        try:
            is_in_place = place.path.exists() and place.path.samefile(folder.path)
            if not is_in_place and _uses_same_session(place, folder, login):
                # After a rename, a copy may have been put in the old place.
                return Relation.SAME if has_inodes and _inodes_of(place) != self.inodes else Relation.COPY
        except (OSError, CorpusmithError):  # something is there that we may not read
            return Relation.COPY
        if has_inodes or (is_in_place and not self.inodes and folder.is_where_it_began()):
            return Relation.SAME
        return Relation.MOVED if self._is_on_this_machine else Relation.ELSEWHERE

    @property
    def _is_on_this_machine(self) -> bool:
        return self.machine in ("", socket.gethostname())

    def _place(self) -> CorpusFolder:
        """Where it was, unless it is found with another name for itself or for one folder above it."""
        path = Path(self.path)
        renamed = (
            sibling / path.relative_to(part) for part in (path, *path.parents) for sibling in part.parent.glob("*")
        )
        for place in map(CorpusFolder, chain([path], renamed) if self.inodes and self._is_on_this_machine else ()):
            with suppress(OSError):
                if _inodes_of(place) == self.inodes:
                    return place
        return CorpusFolder(path)

    def refusal(self, folder: CorpusFolder, database: Database) -> WrongCallError:
        return WrongCallError(
            f"{folder.path} is a copy of the crawl in {self}, which {database.name} belongs to. Nothing was changed. "
            "`corpusmith copy` makes a copy with a database of its own. If that crawl is gone, or uses another "
            "database, go on here with `corpusmith resume --take-over`."
        )


def _inodes_of(folder: CorpusFolder) -> str:
    return f"{folder.path.stat().st_ino} {folder.state.stat().st_ino}"


def _uses_same_session(place: CorpusFolder, folder: CorpusFolder, login: MySQLLogin) -> bool:
    """Whether `place` holds this session, in the database that `login` names: that may be a restored dump."""
    from corpusmith.corpus_io.xml_file import mysql_value

    if not (place.has_session() and place.identity().session_id == folder.identity().session_id):
        return False
    if not (config := place.config_path()):
        return True
    name, server = mysql_value(config, "database") or login.database, mysql_value(config, "server")
    # One server has many names, so only another port shows that it is another.
    ports = {port for _, _, port in (text.rpartition(":") for text in (server, login.server)) if port.isdecimal()}
    return name.lower() == login.database.lower() and len(ports) < 2
