"""From a URL or a file's content to its description. Parsers run in workers, where a bad file costs itself alone."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from corpusmith.corpus_io.outcomes import Outcome
from corpusmith.corpus_io.urls import host_of
from corpusmith.crawler.client import Client, open_client
from corpusmith.crawler.judging.messages import JobFailedError
from corpusmith.crawler.judging.workers import WorkerPool
from corpusmith.crawler.net.failures import FetchError
from corpusmith.crawler.page.download import Download, UnreadableError
from corpusmith.crawler.page.structured.description import Description, describe_each
from corpusmith.crawler.rules.manners import Manners


class Describer:
    def __init__(self, client: Client, workers: WorkerPool[Download, Description | UnreadableError]) -> None:
        self._client, self._workers = client, workers
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def of_url(self, url: str) -> Description:
        """Raises FetchError."""
        download = await self._client.download(url)
        # A host whose pages are slow to read holds one worker at most.
        async with self._turns.setdefault(host_of(download.url), asyncio.Lock()):
            return await self.of_download(download)

    async def of_download(self, download: Download) -> Description:
        """Raises FetchError."""
        try:
            answer = await self._workers.run(download, len(download.body))
        except JobFailedError as error:
            raise FetchError(Outcome.PARSER_FAILED, str(error)) from None
        if isinstance(answer, UnreadableError):
            raise FetchError(answer.outcome, answer.detail)
        return answer


@asynccontextmanager
async def open_describer(manners: Manners, workers: int, own_urls: Iterable[str] = ()) -> AsyncIterator[Describer]:
    pool = WorkerPool(describe_each, workers, preload="corpusmith.crawler.page.structured.reading", one_by_one=True)
    async with open_client(manners, own_urls) as client, pool.running():
        yield Describer(client, pool)
