"""The live service: fetches and describes URLs for untrusted callers, with a cache and a rate limit."""

import asyncio
import math
import pickle
import time
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary

from cachetools import TLRUCache, TTLCache

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.urls import host_of
from corpusmith.crawler.pipeline.workers import WorkerPool, read_in_worker
from corpusmith.fetch.client import Client, open_client
from corpusmith.page.download import Download
from corpusmith.page.structured.description import Description, describe_each
from corpusmith.settings.fetching import FetchSettings

MAX_BATCH = 100
DEADLINE_SECONDS = 20
_CACHED_BYTES, _FAILURE_SECONDS = 50_000_000, 5
_OPEN_READS = 200
_CALLERS_REMEMBERED = 100_000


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
        return await read_in_worker(self._workers, download)


@asynccontextmanager
async def open_describer(
    fetch_settings: FetchSettings, workers: int, own_urls: Iterable[str] = ()
) -> AsyncIterator[Describer]:
    pool = WorkerPool(describe_each, workers, preload="corpusmith.page.structured.reading", one_by_one=True)
    async with open_client(fetch_settings, own_urls) as client, pool.running():
        yield Describer(client, pool)


class LiveService:
    """Describes URLs within a deadline, caches the answers briefly, and limits each caller's rate."""

    def __init__(self, describer: Describer, cache_seconds: float, urls_a_minute: int) -> None:
        def expiry(_: str, answer: Description | PageError, now: float) -> float:
            return now + (min(cache_seconds, _FAILURE_SECONDS) if isinstance(answer, PageError) else cache_seconds)

        self._describer, self._rate = describer, urls_a_minute
        self._answers: TLRUCache[str, Description | PageError] = TLRUCache(
            _CACHED_BYTES, expiry, getsizeof=lambda answer: min(len(pickle.dumps(answer)), _CACHED_BYTES)
        )
        self._reading: dict[str, asyncio.Task[Description | PageError]] = {}
        self._open_reads = asyncio.Semaphore(_OPEN_READS)
        self._quota_used_until: TTLCache[str, float] = TTLCache(
            _CALLERS_REMEMBERED, 60 * (1 + MAX_BATCH / urls_a_minute)
        )

    def wait_for(self, caller: str, urls: Collection[str]) -> int:
        """Counts a request against the caller's rate and returns 0, or refuses it and returns the seconds to wait.

        A minute's quota may be used at once. Only URLs that need fetching count, but at least one a request.
        """
        fetches = sum(url not in self._answers and url not in self._reading for url in set(urls))
        now = time.monotonic()
        before = max(self._quota_used_until.get(caller, now), now)
        after = before + 60 * max(fetches, 1) / self._rate
        if before > now and after > now + 60:
            return math.ceil(min(after - 60, before) - now)
        self._quota_used_until[caller] = after
        return 0

    async def describe(self, url: str) -> Description | PageError:
        """Callers who ask for the same URL share one fetch."""
        if known := self._answers.get(url):
            return known
        if url not in self._reading:
            self._reading[url] = asyncio.create_task(self._read(url))
        return await asyncio.shield(self._reading[url])

    def close(self) -> None:
        for task in self._reading.values():
            task.cancel()

    async def _read(self, url: str) -> Description | PageError:
        answer: Description | PageError
        try:
            async with asyncio.timeout(DEADLINE_SECONDS), self._open_reads:
                answer = await self._describer.of_url(url)
        except PageError as error:
            answer = PageError(error.outcome, error.detail)  # without the traceback, which holds the page
        except TimeoutError:
            answer = PageError(Outcome.TIMEOUT, f"after {DEADLINE_SECONDS} s")
        finally:
            del self._reading[url]
        self._answers[url] = answer
        return answer
