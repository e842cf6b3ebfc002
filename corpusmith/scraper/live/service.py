"""The live service: fetches and describes URLs for untrusted callers, with a cache and a rate limit."""

import asyncio
import math
import pickle
import time
from collections.abc import Collection

from cachetools import TLRUCache, TTLCache

from corpusmith.core.failures import PageError
from corpusmith.core.outcomes import Outcome
from corpusmith.page.structured.description import Description
from corpusmith.scraper.live.describer import Describer

MAX_BATCH = 100
DEADLINE_SECONDS = 20
_CACHED_BYTES, _FAILURE_SECONDS = 50_000_000, 5
_OPEN_READS = 200
_CALLERS_REMEMBERED = 100_000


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
