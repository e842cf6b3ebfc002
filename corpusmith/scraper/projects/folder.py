"""The folder of projects.

PROJECT/NAME.xml        a wrapper
PROJECT/tables.sqlite   the tables, unless
PROJECT/mysql.json      names a server
"""

import json
import os
import re
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path

from pydantic import ValidationError
from w3lib.encoding import html_to_unicode

from corpusmith.core.errors import BusyError, CorpusmithError, NotFoundError, UsageError
from corpusmith.core.xml_file import xml_bytes
from corpusmith.corpus_io.files.folder import replace_file, sync_folder
from corpusmith.corpus_io.files.locks import FileLock, is_taken
from corpusmith.page.text import clean_line
from corpusmith.scraper.rules.elements import Wrapper
from corpusmith.scraper.rules.xml import read_wrapper
from corpusmith.scraper.tables import Tables, open_tables
from corpusmith.settings.model import MySQLDirectives

FOLDER_VARIABLE = "CORPUSMITH_PROJECTS"
_NAME = re.compile(r"\w([\w .()-]{0,48}[\w)])?")
_SQLITE, _MYSQL, _LOCKS = "tables.sqlite", "mysql.json", ".locks"


def _checked(name: str, of: str) -> str:
    if not _NAME.fullmatch(clean := clean_line(name)):
        raise UsageError(f'"{name[:100]}" cannot name a {of}. Use up to 50 letters, digits, spaces and dashes.')
    return clean


def _lock_path(folder: Path, name: str) -> Path:
    (folder / _LOCKS).mkdir(exist_ok=True)
    return folder / _LOCKS / name


class Projects:
    """The folder of all projects: the given one, or else the environment's, or else the user's default."""

    def __init__(self, path: Path | None = None) -> None:
        usual = Path(os.environ.get("XDG_DATA_HOME") or "~/.local/share") / "corpusmith/projects"
        self.path = (path or Path(os.environ.get(FOLDER_VARIABLE) or usual)).expanduser().absolute()

    def all(self) -> list["Project"]:
        folders = sorted(self.path.iterdir()) if self.path.is_dir() else []
        projects = (
            Project(self, folder.name) for folder in folders if _NAME.fullmatch(folder.name) and folder.is_dir()
        )
        return [project for project in projects if project.exists]

    def host_lock(self, host: str) -> Path:
        return _lock_path(self.path, host)


class Project:
    """A folder of wrappers with one database for their tables. It need not exist yet."""

    def __init__(self, projects: Projects, name: str) -> None:
        self.projects, self.name = projects, _checked(name, "project")
        self.path = projects.path / self.name

    def wrappers(self) -> list["StoredWrapper"]:
        return [
            StoredWrapper(self, path.stem) for path in sorted(self.path.glob("*.xml")) if _NAME.fullmatch(path.stem)
        ]

    @property
    def exists(self) -> bool:
        return bool(self.wrappers()) or self.is_on_mysql or (self.path / _SQLITE).exists()

    def existing(self) -> "Project":
        if not self.exists:
            raise NotFoundError(f'There is no project "{self.name}" in {self.projects.path}.')
        return self

    @property
    def is_on_mysql(self) -> bool:
        return (self.path / _MYSQL).exists()

    def tables(self) -> AbstractAsyncContextManager[Tables]:
        if not self.is_on_mysql:
            return open_tables(self.path / _SQLITE, self.name)
        path = self.path / _MYSQL
        try:
            login = MySQLDirectives.model_validate_json(path.read_bytes()).login()
        except ValidationError:
            raise CorpusmithError(f"{path} is damaged. Write it anew with `wrapper add --mysql`.") from None
        return open_tables(login, self.name)

    async def use_mysql(self, directives: MySQLDirectives) -> None:
        if not self.is_on_mysql and (self.path / _SQLITE).exists():
            async with self.tables() as tables:
                if await tables.wrappers():
                    raise UsageError(f'The project "{self.name}" has tables in SQLite. Use a new one for MySQL.')
        async with open_tables(directives.login(), self.name):
            self.path.mkdir(parents=True, exist_ok=True)
        login = directives.model_dump(by_alias=True) | {"password": directives.password.get_secret_value()}
        replace_file(self.path / _MYSQL, json.dumps(login).encode(), mode=0o600)

    async def delete(self) -> None:
        """Deletes the wrappers, tables and locks. The folder stays if it has other files."""
        for wrapper in self.wrappers():
            await wrapper.delete()
        for path in (*self.path.glob(f"{_SQLITE}*"), self.path / _MYSQL, *self.path.glob(f"{_LOCKS}/*")):
            path.unlink(missing_ok=True)
        for folder in (self.path / _LOCKS, self.path):
            with suppress(OSError):
                folder.rmdir()


class StoredWrapper:
    """A wrapper's file in a project, with the lock that its refreshes take. It need not exist yet."""

    def __init__(self, project: Project, name: str) -> None:
        self.project, self.name = project, _checked(name, "wrapper")
        self.path = project.path / f"{self.name}.xml"

    def __str__(self) -> str:
        return f"{self.project.name}/{self.name}"

    def existing(self) -> "StoredWrapper":
        if not self.path.is_file():
            raise NotFoundError(f"There is no wrapper {self} in {self.project.projects.path}.")
        return self

    def xml(self) -> bytes:
        return xml_bytes(self.existing().path)

    def text(self) -> str:
        """Returns the XML, decoded as its byte order mark or its declaration says."""
        return html_to_unicode(None, self.xml())[1]

    def load(self) -> Wrapper:
        return read_wrapper(self.xml(), self.path.name)

    def save(self, xml: bytes) -> None:
        """Writes XML that the caller has checked."""
        self.project.path.mkdir(parents=True, exist_ok=True)
        replace_file(self.path, xml)
        sync_folder(self.project.path)

    def lock(self) -> FileLock:
        return FileLock(_lock_path(self.project.path, self.name))

    @property
    def is_refreshing(self) -> bool:
        return is_taken(self.project.path / _LOCKS / self.name)

    async def delete(self) -> None:
        """Deletes the file, its tables and their history. Raises BusyError during a refresh."""
        with self.existing().lock() as lock:
            if not lock.try_to_take():
                raise BusyError(f"{self} is being refreshed. Delete it when that has ended.")
            async with self.project.tables() as tables:
                await tables.delete(self.name)
            self.path.unlink()
