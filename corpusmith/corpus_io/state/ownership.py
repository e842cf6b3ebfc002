"""Tells the folder that a server's tables belong to from a copy of it, which carries the same session id."""

import os
import socket
import subprocess
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple, Self

from corpusmith.core.errors import CorpusmithError, UsageError
from corpusmith.corpus_io.database.base import Database, MySQLLogin
from corpusmith.corpus_io.files.folder import CorpusFolder

OWNER_COLUMNS = "Folder, Machine, Inodes, FileSystem"
_SEARCH_SECONDS = 60


class Relation(Enum):
    """What a folder is to the one that owns its database."""

    SAME = auto()  # the very folder, perhaps renamed
    MOVED = auto()  # another one, and the owner is nowhere on this machine
    COPY = auto()  # another one, and the owner is still there
    UNKNOWN = auto()  # another one, and the owner cannot be looked for, or told from a copy


class Owner(NamedTuple):
    """The folder that last wrote to a database. Schema 2 has only its path."""

    path: str
    machine: str = ""
    inodes: str = ""
    """They outlast a rename. A copy gets others, unless its whole disk was cloned."""
    file_system: str = ""

    def __str__(self) -> str:
        return self.path if self._is_on_this_machine else f"{self.path} on {self.machine}"

    @classmethod
    def of(cls, folder: CorpusFolder) -> Self:
        path = os.fsencode(folder.path.resolve()).decode(errors="replace")
        return cls(path, socket.gethostname(), _inodes_of(folder), _file_system_of(folder.path))

    @classmethod
    async def read(cls, database: Database) -> Self:
        columns = OWNER_COLUMNS if "FileSystem" in await database.columns("CrawlSession") else "Folder"
        [row] = await database.run(f"SELECT {columns} FROM CrawlSession")
        return cls(*row)

    async def save(self, database: Database) -> None:
        await database.run("UPDATE CrawlSession SET Folder = ?, Machine = ?, Inodes = ?, FileSystem = ?", self)

    def is_folder(self, folder: CorpusFolder, login: MySQLLogin) -> bool:
        if not self._is_like(folder):
            return False
        place = CorpusFolder(Path(self.path))
        if not self._is_rival(place, folder, login):
            return True
        # After a rename, a copy may have been put in the old place.
        with suppress(OSError):
            return bool(self.inodes) and _inodes_of(place) != self.inodes
        return False

    def relation_to(self, folder: CorpusFolder, login: MySQLLogin) -> tuple[Relation, Self]:
        """Also the owner, at the place where it was found. Only a search of the machine shows that it is gone."""
        if self.is_folder(folder, login):
            return Relation.SAME, self
        if self._is_rival(CorpusFolder(Path(self.path)), folder, login):
            return Relation.COPY, self
        # Schema 2 names no machine, but only this one can have used a local server.
        may_be_elsewhere = not (self._is_on_this_machine and (self.machine or login.is_local))
        if may_be_elsewhere or not self._has_its_disk() or (places := _corpora_on_this_machine(folder)) is None:
            return Relation.UNKNOWN, self
        relation, owner = Relation.MOVED, self
        for place in places:
            with suppress(OSError, CorpusmithError):  # it is another user's, or no corpus
                if not _uses_same_session(place, folder, login):
                    continue
                if self._is_like(place):
                    return Relation.COPY, self._replace(path=str(place.path))
                # After a move to another disk, nothing tells the original from a copy that is as current.
                if place.manifest().sequence >= folder.manifest().sequence:
                    relation, owner = Relation.UNKNOWN, self._replace(path=str(place.path))
        return relation, owner

    def refusal(self, relation: Relation, folder: CorpusFolder, database: Database) -> UsageError:
        verb = "is" if relation is Relation.COPY else "may be"
        return UsageError(
            f"{folder.path} {verb} a copy of the crawl in {self}, which {database.name} belongs to. Nothing was "
            "changed. `corpusmith copy` makes a copy with a database of its own. If that crawl is gone, or uses "
            "another database, go on here with `corpusmith resume --take-over`."
        )

    @property
    def _is_on_this_machine(self) -> bool:
        return self.machine in ("", socket.gethostname())

    def _is_like(self, folder: CorpusFolder) -> bool:
        with suppress(OSError, CorpusmithError):
            return self.inodes == _inodes_of(folder) if self.inodes else folder.is_where_it_began()
        return False

    @staticmethod
    def _is_rival(place: CorpusFolder, folder: CorpusFolder, login: MySQLLogin) -> bool:
        try:
            return _uses_same_session(place, folder, login) and not place.path.samefile(folder.path)
        except (OSError, CorpusmithError):  # something is there that we may not read
            return True

    def _has_its_disk(self) -> bool:
        """Whether the file system that it lay on is mounted there."""
        nearest = next(filter(os.path.exists, (Path(self.path), *Path(self.path).parents)), Path("/"))
        return self.file_system in ("", _file_system_of(nearest))


def _corpora_on_this_machine(folder: CorpusFolder) -> list[CorpusFolder] | None:
    """All but this one. None if the search takes too long."""
    skipped = ["-path", "/proc", "-prune", "-o", "-path", "/sys", "-prune", "-o"]
    search = ["find", "/", *skipped, "-type", "d", "-name", folder.state.name, "-print0"]
    try:
        found = subprocess.run(search, capture_output=True, timeout=_SEARCH_SECONDS).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    paths = (Path(os.fsdecode(name)).parent for name in found.split(b"\0") if name)
    return [CorpusFolder(path) for path in paths if path != folder.path.resolve()]


def _inodes_of(folder: CorpusFolder) -> str:
    """With the time of birth, as a disk gives the inodes of a deleted folder to the next one."""
    # On Linux, Python cannot read that time.
    born = subprocess.run(["stat", "-c", "%.9W", folder.state], capture_output=True, text=True).stdout.strip()
    return f"{folder.path.stat().st_ino} {folder.state.stat().st_ino} {born}"


def _file_system_of(path: Path) -> str:
    return f"{os.statvfs(path).f_fsid:x}"


def _uses_same_session(place: CorpusFolder, folder: CorpusFolder, login: MySQLLogin) -> bool:
    """Whether `place` holds this session, in the database that `login` names: that may be a restored dump."""
    from corpusmith.core.xml_file import mysql_value

    if not (place.has_session() and place.identity().session_id == folder.identity().session_id):
        return False
    if not (config := place.config_path()):
        return True
    name, server = mysql_value(config, "database") or login.database, mysql_value(config, "server")
    # One server has many names, so only another port or socket shows that it is another.
    ports = {port for _, _, port in (text.rpartition(":") for text in (server, login.server)) if port.isdecimal()}
    sockets = {os.path.realpath(text) for text in (server, login.server) if text.startswith("/")}
    return name.lower() == login.database.lower() and len(ports) < 2 and len(sockets) < 2
