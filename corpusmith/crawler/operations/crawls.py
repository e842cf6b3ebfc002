"""From the DIR that a user names, a corpus folder or an XML file, to the session and its configuration."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from corpusmith.core.errors import UsageError
from corpusmith.corpus_io.files.folder import CorpusFolder

if TYPE_CHECKING:
    from corpusmith.corpus_io.database.base import MySQLLogin
    from corpusmith.corpus_io.state.inspection import Inspection
    from corpusmith.corpus_io.state.store import Store
    from corpusmith.settings.xml import Configuration

_Answer = TypeVar("_Answer")


@dataclass(frozen=True, slots=True)
class Crawl:
    """A crawl that exists, running or not. Its methods import their heavy parts, so that `stats` starts quickly."""

    folder: CorpusFolder
    named_config: Path | None = None

    def config_path(self) -> Path:
        if path := self.named_config or self.folder.config_path():
            return path
        raise UsageError(
            f"The configuration file {self.folder.identity().config_paths[0]} is gone. "
            f"Name a file whose <TargetPath> is {self.folder.path} in place of the folder."
        )

    def configuration(self) -> "Configuration":
        from corpusmith.settings.xml import load

        return load(self.config_path())

    def login(self) -> "MySQLLogin | None":
        return self.configuration().settings.login if self.folder.identity().uses_mysql else None

    def ask(self, question: "Callable[[Inspection], Awaitable[_Answer]]") -> _Answer:
        """Reads the session's database."""
        import asyncio

        from corpusmith.corpus_io.state.inspection import inspect

        async def run() -> _Answer:
            async with inspect(self.folder, self.login()) as database:
                return await question(database)

        return asyncio.run(run())

    def change(self, operation: "Callable[[Store], Awaitable[_Answer]]", *, takes_over: bool = False) -> _Answer:
        """Writes to the session. A running crawl steps aside for as long as that takes."""
        import asyncio

        from corpusmith.corpus_io.files.locks import FileLock
        from corpusmith.corpus_io.state.store import open_store

        async def run() -> _Answer:
            login = self.login()
            with FileLock(self.folder.operator_lock) as request:
                await request.take()
                # No page is written, so no file size matters.
                async with open_store(self.folder, login, file_size=0, takes_over=takes_over) as store:
                    return await operation(store)

        return asyncio.run(run())


def locate(path: Path) -> Crawl:
    if not path.exists():
        raise UsageError(f"There is no folder or file {path}. Name a corpus folder, or a crawl's XML file.")
    if path.is_dir():
        crawl = Crawl(CorpusFolder(path))
    else:
        from corpusmith.core.xml_file import target_path

        crawl = Crawl(CorpusFolder(target_path(path)), path.absolute())
    crawl.folder.identity()
    return crawl
