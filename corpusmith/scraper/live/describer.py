"""From a URL or a file's content to its description. Parsers run in workers, where a bad file costs itself alone."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from corpusmith.core.failures import PageError
from corpusmith.core.outcomes import Outcome
from corpusmith.core.urls import host_of
from corpusmith.crawler.pipeline.messages import JobFailedError
from corpusmith.crawler.pipeline.workers import WorkerPool
from corpusmith.fetch.client import Client, open_client
from corpusmith.page.download import Download
from corpusmith.page.structured.description import Description, describe_each
from corpusmith.settings.fetching import FetchSettings


class Describer:
    """Reads the metadata and items of a URL or a download, in worker processes, so a bad file harms only itself."""

    def __init__(self, client: Client, workers: WorkerPool[Download, Description | PageError]) -> None:
        self._client, self._workers = client, workers
        self._host_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def of_url(self, url: str) -> Description:
        """Raises PageError."""
        download = await self._client.download(url)
        # A host whose pages are slow to read holds one worker at most.
        async with self._host_locks.setdefault(host_of(download.url), asyncio.Lock()):
            return await self.of_download(download)

    async def of_download(self, download: Download) -> Description:
        """Raises PageError."""
        try:
            answer = await self._workers.run(download, len(download.body))
        except JobFailedError as error:
            raise PageError(Outcome.PARSER_FAILED, str(error)) from None
        if isinstance(answer, PageError):
            raise PageError(answer.outcome, answer.detail)
        return answer


@asynccontextmanager
async def open_describer(
    fetch_settings: FetchSettings, workers: int, own_urls: Iterable[str] = ()
) -> AsyncIterator[Describer]:
    pool = WorkerPool(describe_each, workers, preload="corpusmith.page.structured.reading", one_by_one=True)
    async with open_client(fetch_settings, own_urls) as client, pool.running():
        yield Describer(client, pool)
