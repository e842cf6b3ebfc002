"""The life of a URL, from leaving the queue to having an outcome.

Link -> Attempt (rules, robots.txt, download) -> Download (parsed by a worker) -> Visit (recorded, then committed)
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass

from corpusmith.core.concurrency import PrioritySemaphore, sleep_until
from corpusmith.core.outcomes import Outcome, PageError, is_failure
from corpusmith.core.visits import Link, Visit
from corpusmith.crawler.engine.admission import Admission
from corpusmith.crawler.engine.downloader import Downloader
from corpusmith.crawler.engine.recorder import Recorder
from corpusmith.crawler.frontier.attempt import Attempt, MustWaitError
from corpusmith.crawler.frontier.host import Host
from corpusmith.crawler.frontier.host_robots import RobotsPolicy
from corpusmith.page.download import Download
from corpusmith.settings.model import Settings

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Visitor:
    """Takes a link through every step, and gives the recorder its visit, or puts the link back in its host's queue."""

    settings: Settings
    admission: Admission
    robots: RobotsPolicy
    page_budget: PrioritySemaphore
    downloader: Downloader
    recorder: Recorder
    spawn: Callable[[Coroutine[None, None, None]], asyncio.Task[None]]

    async def visit(self, host: Host, link: Link) -> None:
        """Returns when the host is free for its next link. The page may still be with a worker."""
        attempt = Attempt(host, link, keeps_responses=self.settings.keep_warc)
        try:
            download = await self._fetch(attempt)
        except MustWaitError:
            self.recorder.put_back(attempt)
        except PageError as error:
            await self._end_early(attempt, attempt.ended(error.outcome, error.detail))
        else:
            parsing = self._parse(attempt, download, host.parsing)
            if host.waits_for_parsing:
                await parsing
            else:
                host.parsing = self.spawn(parsing)

    async def _fetch(self, attempt: Attempt) -> Download:
        """Any step may raise PageError with the link's outcome, or MustWaitError."""
        host, link = attempt.host, attempt.link
        try:
            if refusal := self.admission.refusal(host.name, link):
                raise PageError(refusal.outcome, refusal.detail)
            host.admit(link, self.settings.max_pages_per_site)
            if link.is_recheck and not await self.admission.allows_unqueued(link.url):
                raise MustWaitError if host.is_off_limits else PageError(Outcome.REMOVED)
            await self.robots.check_robots(attempt)
            if host.health.streak_to_probe():
                await self.recorder.probe(host, at_end=False)
            if host.must_leave:
                raise MustWaitError
            await self.robots.load_tdmrep(attempt)
            await self._take_page_budget(attempt)
            return await self.downloader.download(attempt)
        except (PageError, MustWaitError):
            raise
        except Exception as error:  # whatever one site does, the crawl goes on
            log.exception("Fault while fetching %s", link.url)
            if attempt.is_requested:
                self.page_budget.release()
                attempt.is_requested = False  # or the recorder would release it again
            raise PageError(Outcome.INTERNAL_ERROR, repr(error)) from None
        finally:
            self.recorder.save_retry_after(host)

    async def _take_page_budget(self, attempt: Attempt) -> None:
        """Takes one of MaxPages. The recorder gives it back if the link turns out to be no page."""
        host, budget = attempt.host, self.page_budget
        await sleep_until(host.slot.free_at)  # first, so that a slow host does not sit on the last of them
        if self.settings.max_pages and budget.taken >= budget.capacity:
            await self.recorder.settle(host)  # its held visits may give some back
            if host.must_leave:
                raise MustWaitError
        await budget.acquire(attempt.context.priority)

    async def _parse(self, attempt: Attempt, download: Download, earlier: asyncio.Task[None] | None) -> None:
        await self._record_after(earlier, attempt, await self.downloader.parse(attempt, download))

    async def _end_early(self, attempt: Attempt, visit: Visit) -> None:
        host = attempt.host
        if not visit.signature:  # it is no part of a streak, so its order does not matter
            self.recorder.record(attempt, visit)
        elif host.parsing and not (host.parsing.done() or host.waits_for_parsing or is_failure(visit.outcome)):
            host.parsing = self.spawn(self._record_after(host.parsing, attempt, visit))
        else:
            await self._record_after(host.parsing, attempt, visit)

    async def _record_after(self, earlier: asyncio.Task[None] | None, attempt: Attempt, visit: Visit) -> None:
        """A host's health needs the visits in the order of their requests."""
        if earlier:
            await earlier
        self.recorder.record(attempt, visit)
