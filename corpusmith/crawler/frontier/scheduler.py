"""Holds a bounded part of the queue in memory, and gives each host in it a task that works through its links."""

import asyncio
import math
import random
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from itertools import islice
from typing import Protocol

from corpusmith.core import clock
from corpusmith.core.concurrency import PrioritySemaphore, cancel_all, sleep_until
from corpusmith.core.visits import Link
from corpusmith.corpus_io.state.hosts import Unclaimed
from corpusmith.corpus_io.state.store import Store
from corpusmith.crawler.frontier.host import Host, Site, parking_seconds
from corpusmith.crawler.frontier.host_records import HostRecords
from corpusmith.fetch.politeness import SharedAddresses

MAX_HOSTS = 5000
_LINKS_IN_MEMORY, _MOST_LINKS_A_HOST = 50_000, 2000
_VISITS_IN_A_ROW = 16
# Parked hosts come due by the clock alone.
_LOOK_FOR_HOSTS_SECONDS = 30
_LONGEST_WAIT_FOR_PARKED = 6 * 3600
# The hosts of one server share its delay, and must not fill the scheduler while they wait for it.
_BUSY_ADDRESS_SECONDS = 30
# For the visits that the health of all hosts holds back.
_HELD_BYTES = 64_000_000


def wait_for_parked_until(resumed_at: float) -> float:
    """A crawl of days outlasts an outage of hours; a crawl of seconds outlasts a server's restart."""
    least = parking_seconds(0, may_pass=True) + 1
    return clock.now() + min(max(clock.now() - resumed_at, least), _LONGEST_WAIT_FOR_PARKED)


class Peers:
    """All that an engine knows of others that crawl the same queue. This default has none; a cluster overrides it."""

    share_queue = False
    """Others add links, so an empty queue does not end the run."""
    addresses: SharedAddresses | None = None

    @property
    def surplus_hosts(self) -> int:
        """How many of the scheduler's hosts should go to others."""
        return 0

    def first_page_budget(self, pages_left: float) -> float:
        """How many of the pages that MaxPages leaves may be fetched before `share_limits` is called."""
        return pages_left

    async def share_limits(self, page_budget: PrioritySemaphore, sites: Mapping[str, Site], is_busy: bool) -> None:
        """Between two commits: fits the budget and the sites' page counts to what others have fetched."""


class HeldVisits(Protocol):
    """Decides on the visits that a host's health holds back from the commit."""

    async def settle(self, host: Host) -> None: ...

    def limit_holding(self, host: Host, max_bytes: float) -> None: ...


class Scheduler:
    """Claims hosts from the store, calls `visit` for each of their links in order, and releases them again."""

    def __init__(
        self,
        store: Store,
        peers: Peers,
        task_group: asyncio.TaskGroup,
        records: HostRecords,
        visit: Callable[[Host, Link], Awaitable[None]],
        held_visits: HeldVisits,
        wait_for_address: Callable[[str], Awaitable[float]],
        resumed_at: float,
    ) -> None:
        self.hosts: dict[int, Host] = {}
        self.busy: dict[Host, asyncio.Task[None]] = {}
        self.unclaimed = Unclaimed(oldest_ready=0)
        self.ran_dry = False
        """Some host has used up its links in memory since the last refill."""
        self.awaited_parked: tuple[str, float] | None = None
        """The parked host that the crawl stays up for, with its time."""
        self._store, self._peers, self._task_group, self._records = store, peers, task_group, records
        self._visit, self._held_visits = visit, held_visits
        self._wait_for_address, self._resumed_at = wait_for_address, resumed_at
        self._look_at = 0.0
        self._to_start: set[int] = set()

    @property
    def is_finished(self) -> bool:
        """Having nothing to fetch right now is not enough."""
        return self._only_parked_are_left and not self.awaited_parked and not self._peers.share_queue

    @property
    def _only_parked_are_left(self) -> bool:
        if self.busy or self.unclaimed != Unclaimed():
            return False
        return not any(host.queue.has_links or host.queue.uncommitted for host in self.hosts.values())

    async def refill(self, grown: Collection[int]) -> None:
        """After a commit that gave links to the hosts in `grown`: swaps hosts, and tops up their queues."""
        self.ran_dry = False
        for host_id in grown:
            if host := self.hosts.get(host_id):
                host.queue.expect_more()
            else:
                self._look_at = 0
        await self._swap_hosts()
        await self._fill_queues()
        while self._to_start:
            if host := self.hosts.get(self._to_start.pop()):
                self._start_if_idle(host)
        self._attend_to_held_visits()
        self.awaited_parked = None
        if self._only_parked_are_left:
            self.awaited_parked = await self._store.parked_host_due(wait_for_parked_until(self._resumed_at))
            self._look_at = min(self._look_at, self.awaited_parked[1] if self.awaited_parked else math.inf)

    async def stop(self) -> None:
        await cancel_all(list(self.busy.values()))

    def begin_rechecks(self, host: Host, urls: Iterable[str] | None = None) -> None:
        """Has all the host's rechecks fetched, or those among `urls`. Their stored pages must be committed."""
        if host.queue_rechecks(urls):
            self._to_start.add(host.id)

    async def release_all(self) -> None:
        await self._exchange(list(self.hosts.values()), room=0)

    async def _swap_hosts(self) -> None:
        is_crowded = self.unclaimed.oldest_ready is not None
        # Peers do not announce the links that they find, so with them no host that has run dry is kept.
        makes_way = is_crowded or self._peers.share_queue
        leaving = [
            host
            for host in self.hosts.values()
            if not (host in self.busy or host.queue.uncommitted)
            and (host.is_leaving or (makes_way and not host.queue.links and not self._may_read_on(host)))
        ]
        room = MAX_HOSTS - len(self.hosts) + len(leaving)
        if leaving or (is_crowded and room) or clock.now() >= self._look_at:
            await self._exchange(leaving, room)

    def _may_read_on(self, host: Host) -> bool:
        """When hosts wait for room, one that has come to newer links than theirs makes way."""
        oldest, last_id = self.unclaimed.oldest_ready, host.queue.last_read_id
        goes_first = oldest is None or not last_id or host.priority_of(last_id) < oldest
        return goes_first and host.queue.has_more and not host.is_leaving

    async def _exchange(self, leaving: list[Host], room: int) -> None:
        released = [host.release() for host in leaving]
        claimed, self.unclaimed = await self._store.exchange_hosts(released, room, clock.now())
        for host in leaving:
            del self.hosts[host.id]
        for row in claimed:
            host = self.hosts[row.id] = self._records.make_host(row, self._store.quiet_since)
            self.begin_rechecks(host)
        for host in islice(self.hosts.values(), self._peers.surplus_hosts):
            if not host.is_leaving:
                host.leave_until(clock.now())
        self._look_at = clock.now() + (0 if self._peers.share_queue else _LOOK_FOR_HOSTS_SECONDS)
        if self.unclaimed.next_waiting:
            self._look_at = min(self._look_at, self.unclaimed.next_waiting[1])

    async def _fill_queues(self) -> None:
        with_links = [host for host in self.hosts.values() if host.queue.has_links]
        size = min(_LINKS_IN_MEMORY // max(len(with_links), 1), _MOST_LINKS_A_HOST)
        wanting = [host for host in with_links if len(host.queue.links) <= size // 2 and self._may_read_on(host)]
        if not wanting:
            return
        read: dict[int, list[Link]] = {host.id: [] for host in wanting}
        for link in await self._store.read_queues({host.id: host.queue.last_read_id for host in wanting}, size):
            read[link.host_id].append(link)
        for host in wanting:
            host.queue.extend(read[host.id], has_more=len(read[host.id]) == size)
            self._start_if_idle(host)

    def _attend_to_held_visits(self) -> None:
        max_bytes = _HELD_BYTES / max(len(self.hosts), 1)
        for host in self.hosts.values():
            if not (host.queue.uncommitted and (held := host.health.held_count)):
                continue
            if host not in self.busy and host.queue.uncommitted == held:  # no further response is coming
                self.busy[host] = self._task_group.create_task(self._serve(host, settles=True))
            else:
                self._held_visits.limit_holding(host, max_bytes)

    def _start_if_idle(self, host: Host) -> None:
        if host.queue.links and host not in self.busy:
            self.busy[host] = self._task_group.create_task(self._serve(host, settles=False))

    async def _serve(self, host: Host, *, settles: bool) -> None:
        links, visits = host.queue.links, 0
        if settles:
            await self._held_visits.settle(host)
        elif self.unclaimed.oldest_ready is not None:
            wait = await self._wait_for_address(links[0].url)
            if wait > _BUSY_ADDRESS_SECONDS:
                host.leave_until(clock.now() + wait * random.uniform(1, 10))
        while links and not host.is_leaving:
            now = clock.now()
            if host.must_wait_long:
                host.leave_until(host.slot.free_at)
            elif link := host.take_due(now):
                await self._visit(host, link)
                visits += 1
                if visits % _VISITS_IN_A_ROW == 0:  # refused links never wait, and would hold up other hosts
                    await asyncio.sleep(0)
            else:  # not for long, as fresh links may arrive
                await sleep_until(min(now + 0.5, *map(host.due_at, links)))
        del self.busy[host]
        self.ran_dry = True
