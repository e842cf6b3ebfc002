"""A session's storage, driven without the engine."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from corpusmith.core.outcomes import Outcome
from corpusmith.core.records import Document, PageInfo
from corpusmith.core.urls import host_of
from corpusmith.core.visits import Batch, Discovery, Link, Visit
from corpusmith.corpus_io.database.base import MySQLLogin
from corpusmith.corpus_io.files.folder import CorpusFolder, Identity
from corpusmith.corpus_io.state import sessions
from corpusmith.corpus_io.state.inspection import inspect
from corpusmith.corpus_io.state.store import Store, open_store
from corpusmith.corpus_io.state.verify import verify
from tests.support.pages import article, prose


def document(url: str, title: str = "Title", paragraphs: Sequence[str] | None = None, source: str = "") -> Document:
    text = "\n".join(prose(url) if paragraphs is None else paragraphs)
    page_info = PageInfo("en", len(text.split()), "utf-8", "text/html", "")
    return Document.encode(url, title, text, (source or article(url)).encode(), page_info)


def urls(count: int, first: int = 0) -> list[str]:
    return [f"http://a.test/{number}" for number in range(first, first + count)]


class Storage:
    def __init__(self, path: Path, login: MySQLLogin | None = None, file_size: int = 10**9) -> None:
        self.path, self.folder, self.login, self.file_size = path, CorpusFolder(path), login, file_size
        with self.folder.locked():
            config = [str(path / "gone.xml")]
            self.folder.save_identity(Identity(path.name, "2020-01-01T00:00:00Z", config, uses_mysql=bool(login)))

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Store]:
        with self.folder.locked():
            async with open_store(self.folder, self.login, self.file_size) as store:
                yield store

    async def sql(self, statement: str) -> list[tuple]:
        async with sessions.connected(self.folder, self.login, exclusive=False) as database:
            return list(await database.run(statement))

    async def queue(self, store: Store, found: Iterable[str]) -> list[Link]:
        """Adds the URLs, and returns the whole queue of their hosts."""
        discoveries = [Discovery(url, 1) for url in found]
        await store.commit(Batch(discoveries=discoveries))
        ids = dict(await self.sql("SELECT Name, ID FROM Domain"))
        return await store.read_queues({ids[host_of(link.url)]: 0 for link in discoveries}, 100_000)

    async def batch_of(self, store: Store, documents: Iterable[Document]) -> Batch:
        """Queues the documents' URLs, and returns the batch that would store them."""
        by_url = {page.url: page for page in documents}
        links = await self.queue(store, by_url)
        return Batch([Visit(link, Outcome.STORED, document=by_url[link.url]) for link in links if link.url in by_url])

    async def add(self, pages: Iterable[Document | str]) -> None:
        """One whole run that stores the pages."""
        async with self.open() as store:
            documents = [document(page) if isinstance(page, str) else page for page in pages]
            await store.commit(await self.batch_of(store, documents))

    async def problems(self) -> list[str]:
        async with inspect(self.folder, self.login) as database:
            return (await verify(self.folder, database, lambda _: None)).problems
