"""Downloads and caches the files in which a site states its rules: robots.txt, and tdmrep.json beside it."""

import asyncio
import zlib
from collections.abc import Callable
from weakref import WeakValueDictionary

from cachetools import TTLCache

from corpusmith.core import clock
from corpusmith.core.content_coding import decompress
from corpusmith.core.outcomes import Outcome, PageError, http_outcome
from corpusmith.core.urls import host_of, normalise, origin_of
from corpusmith.core.visits import RobotsFile
from corpusmith.fetch.fetcher import Fetch, Fetcher, RequestContext
from corpusmith.fetch.politeness import Slot
from corpusmith.fetch.robots import MAX_FILE_BYTES, rules_in

NO_FILE = zlib.compress(b"")
_MAX_REDIRECTS = 5
_ON_DEMAND_BYTES, _ON_DEMAND_SECONDS = 20_000_000, 3600


class RobotsCache:
    """The robots.txt of each origin. A crawl adds the files of its hosts, and `allows` fetches any other."""

    def __init__(self, fetcher: Fetcher) -> None:
        self._fetcher = fetcher
        # A file stays while a crawl's host or `_on_demand` holds it. The slot is held for its Crawl-delay.
        self._files: WeakValueDictionary[str, RobotsFile] = WeakValueDictionary()
        self._on_demand: TTLCache[str, tuple[RobotsFile, Slot]] = TTLCache(
            _ON_DEMAND_BYTES, _ON_DEMAND_SECONDS, getsizeof=lambda held: len(held[0].compressed_body) + 2000
        )
        self._loading: dict[str, asyncio.Task[RobotsFile]] = {}

    def add(self, file: RobotsFile) -> None:
        self._files[file.origin] = file

    async def download(self, url: str, context: RequestContext, on_truncation: Callable[[str], None]) -> bytes:
        """The file compressed, or NO_FILE. For a crawl, so it waits out faults on our side. Raises PageError."""
        return await _download(self._fetcher.fetch, url, context, on_truncation)

    async def allows(self, url: str) -> bool:
        """Also has the host's Crawl-delay obeyed. Raises PageError if its robots.txt cannot be fetched."""
        origin = origin_of(url)
        file = self._files.get(origin)
        if not file or file.fetched_at + _ON_DEMAND_SECONDS < clock.now():
            file = await self._load_once(origin)
        rules, slot = rules_in(file.compressed_body), self._fetcher.politeness.slot_of(host_of(url))
        slot.raise_delay_after_next(rules.crawl_delay)  # somebody is waiting for the first page
        self._on_demand[origin] = file, slot
        return rules.allows(url)

    def close(self) -> None:
        for task in self._loading.values():
            task.cancel()

    async def _load_once(self, origin: str) -> RobotsFile:
        """All who ask at the same time share one request."""

        def forget(task: asyncio.Task[RobotsFile]) -> None:
            del self._loading[origin]
            if not task.cancelled():
                task.exception()  # reading it keeps it out of the log, if all who waited have given up

        if origin not in self._loading:
            self._loading[origin] = asyncio.create_task(self._load(origin))
            self._loading[origin].add_done_callback(forget)
        return await asyncio.shield(self._loading[origin])

    async def _load(self, origin: str) -> RobotsFile:
        url = f"{origin}/robots.txt"
        try:
            body = await _download(self._fetcher.fetch_once, url, RequestContext(), lambda _: None)
        except PageError as error:
            is_answer = error.outcome.startswith(http_outcome(5)) or error.outcome == http_outcome(429)
            raise PageError(Outcome.ROBOTS, f"which answers {error.outcome}") if is_answer else error from None
        file = RobotsFile(0, origin, clock.now(), body)
        self.add(file)
        self._on_demand[origin] = file, self._fetcher.politeness.slot_of(host_of(url))
        return file


async def _download(fetch: Fetch, url: str, context: RequestContext, on_truncation: Callable[[str], None]) -> bytes:
    """The file, compressed for keeping, or NO_FILE. Raises PageError if the site cannot say now whether it has one."""
    for _ in range(1 + _MAX_REDIRECTS):
        response = await fetch(url, lambda _: MAX_FILE_BYTES, context)
        if response.location is not None and (target := normalise(response.location, url)):
            url = target
            continue
        if response.status == 429 or response.status >= 500:
            raise PageError(http_outcome(response.status))
        if not 200 <= response.status < 300:
            break
        body, ended = decompress(response.body, response.headers.get("Content-Encoding", ""), MAX_FILE_BYTES)
        if len(body) > MAX_FILE_BYTES or not response.is_whole:
            on_truncation("robots.txt or tdmrep.json")
            # Half a rule can mean something else than the whole.
            body = body[: max(body.rfind(end, 0, MAX_FILE_BYTES) for end in b"\r\n") + 1]
        elif not ended:
            raise PageError(Outcome.CUT_SHORT, "its compression is broken")
        return zlib.compress(body)
    return NO_FILE
