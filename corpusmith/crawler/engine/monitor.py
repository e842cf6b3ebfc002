"""Turns the engine's state into an Activity for people to watch."""

import heapq
import os
from collections import deque
from dataclasses import replace
from itertools import islice

from corpusmith.core import clock
from corpusmith.core.visits import Parked
from corpusmith.corpus_io.state.store import Store
from corpusmith.crawler.engine.backpressure import Disk
from corpusmith.crawler.frontier.host import Host
from corpusmith.crawler.frontier.scheduler import Scheduler
from corpusmith.crawler.reports.activity import Activity, State, database_note
from corpusmith.fetch.fetcher import Fetcher

_HISTORY_SECONDS = 120
URLS_SHOWN, HOSTS_SHOWN = 40, 10
_PARKED_COUNT_SECONDS = 5


class Monitor:
    """Counts pages by the second, and reports what is being fetched and what the crawl waits for."""

    def __init__(self, store: Store, scheduler: Scheduler, fetcher: Fetcher, disk: Disk) -> None:
        self.parked = Parked()
        self._store, self._scheduler, self._fetcher, self._disk = store, scheduler, fetcher, disk
        self._history: deque[int] = deque(maxlen=_HISTORY_SECONDS)
        self._second_began, self._pages = clock.now(), 0
        self._count_parked_at = 0.0

    def count_page(self) -> None:
        self._pages += 1

    async def count_parked(self, *, now: bool = False) -> None:
        if now or clock.now() >= self._count_parked_at:
            began = clock.now()
            self.parked = await self._store.parked_hosts(HOSTS_SHOWN)
            # With a country's dead hosts the count is slow, and then it is rare.
            self._count_parked_at = clock.now() + max(_PARKED_COUNT_SECONDS, 200 * (clock.now() - began))

    async def count_at_end(self) -> None:
        await self.count_parked(now=True)
        self.parked = replace(self.parked, remarks=await self._store.host_remarks(2))

    def activity(self, state: State) -> Activity:
        now = clock.now()
        while now - self._second_began >= 1:
            self._history.append(self._pages)
            self._second_began, self._pages = self._second_began + 1, 0
        requests = self._fetcher.open_requests
        busiest = heapq.nlargest(HOSTS_SHOWN, self._scheduler.hosts.values(), key=lambda host: host.visited)
        return Activity(
            state,
            self._awaited(now),
            os.getpid(),
            list(self._history),
            [(url, round(now - began, 1)) for url, began in islice(requests.items(), URLS_SHOWN)],
            len(requests),
            [(host.name, host.visited) for host in busiest if host.visited],
            self.parked,
            self._disk.days_left,
        )

    def _awaited(self, now: float) -> str:
        """What the crawl waits for, if nothing moves."""
        if self._store.outage:
            return database_note(self._store.outage)
        if self._disk.spare_bytes <= 0:
            return "Waiting for disk space: less than MinFreeSpace is free."
        if outage := self._fetcher.outages.outage:
            return f"Waiting. {outage}"
        if self._pages or any(islice(reversed(self._history), 2)):
            return ""
        if requests := self._fetcher.open_requests:
            url, began = next(iter(requests.items()))
            return f"Waiting for an answer from {url}, for {now - began:.0f} s so far." if now - began > 1 else ""
        if (bandwidth := self._fetcher.politeness.bandwidth) and bandwidth.is_holding:
            return "Waiting, to stay under MaxBandwidth."
        waits = [_wait_of(host) for host in self._scheduler.busy]
        if waiting := self._scheduler.unclaimed.next_waiting:
            waits.append((waiting[1], waiting[0], "its next turn"))
        if parked := self._scheduler.awaited_parked:
            waits.append((parked[1], parked[0], "it is parked"))
        due, name, cause = min(waits, default=(0, "", ""))
        return f"Waiting {due - now:.0f} s for {name}: {cause}." if due > now + 0.5 else ""


def _wait_of(host: Host) -> tuple[float, str, str]:
    slot, queue = host.slot, host.queue
    retry_at = min(map(host.due_at, queue.links), default=0) if queue.uncommitted == host.health.held_count else 0
    if retry_at > slot.free_at:
        failures = max((origin.failures for origin in host.origins.values()), default=0)
        return retry_at, host.name, "its robots.txt could not be fetched" if failures else "a page is to be tried again"
    slowed = slot.backoff > slot.delay or slot.held_until == slot.free_at
    return slot.free_at, host.name, "backing off, as it is overloaded" if slowed else f"its delay is {slot.delay:g} s"
