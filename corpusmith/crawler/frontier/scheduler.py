"""Holds a bounded window of the queue in memory, and gives each host in it a task that works through its links."""

import asyncio
import math
import random
from collections.abc import Awaitable, Callable, Collection, Iterable
from itertools import count, islice
from typing import Protocol

from corpusmith.core import clock
from corpusmith.core.concurrency import cancel_all, sleep_until
from corpusmith.core.visits import Link, Role
from corpusmith.corpus_io.state.hosts import Unclaimed
from corpusmith.corpus_io.state.store import Store
from corpusmith.crawler.frontier.health import parking_seconds
from corpusmith.crawler.frontier.host import Host
from corpusmith.crawler.frontier.host_records import HostRecords
from corpusmith.crawler.frontier.likeness import is_text

MAX_HOSTS = 5000
_LINKS_IN_MEMORY = 50_000
_LARGEST_WINDOW = 2000
_VISITS_IN_A_ROW = 16
# Parked hosts come due by the clock alone.
_LOOK_FOR_HOSTS_SECONDS = 30
_LONGEST_WAIT_FOR_PARKED = 6 * 3600
# The hosts of one server share its delay, and must not fill the scheduler while they wait for it.
_BUSY_ADDRESS_SECONDS = 30
# A page waits for its host's next answer at most this much longer than the delay. All held visits share these bytes.
_HOLD_SECONDS, _HELD_BYTES = 10, 64_000_000


def end_of_patience(resumed_at: float) -> float:
    """A crawl of days outlasts an outage of hours; a crawl of seconds outlasts a server's restart."""
    least = parking_seconds(0, may_pass=True) + 1
    return clock.now() + min(max(clock.now() - resumed_at, least), _LONGEST_WAIT_FOR_PARKED)


class HostVisitor(Protocol):
    """Does the fetching that the scheduler orders."""

    async def visit(self, host: Host, link: Link) -> None: ...

    async def settle(self, host: Host) -> None: ...

    def stop_holding(self, host: Host) -> None: ...


class Scheduler:
    def __init__(
        self,
        store: Store,
        tasks: asyncio.TaskGroup,
        records: HostRecords,
        visitor: HostVisitor,
        wait_for_address: Callable[[str], Awaitable[float]],
        resumed_at: float,
    ) -> None:
        self.hosts: dict[int, Host] = {}
        self.unclaimed = Unclaimed(oldest_ready=0)
        self.busy_hosts = 0
        self.ran_dry = False
        """Some host has used up its window since the last refill."""
        self._store, self._tasks, self._records, self._visitor = store, tasks, records, visitor
        self._wait_for_address, self._resumed_at = wait_for_address, resumed_at
        self._look_at = 0.0
        self._to_start: set[int] = set()
        self.awaited_parked: tuple[str, float] | None = None
        """The parked host that the crawl stays up for, with its time."""

    @property
    def is_finished(self) -> bool:
        """Having nothing to fetch right now is not enough."""
        return self._only_parked_are_left and not self.awaited_parked and not self._store.is_shared

    @property
    def _only_parked_are_left(self) -> bool:
        return self.unclaimed == Unclaimed() and not any(host.has_work for host in self.hosts.values())

    async def refill(self, grown: Collection[int]) -> None:
        """After a commit that gave links to the hosts in `grown`: swaps hosts, and tops up the windows."""
        self.ran_dry = False
        for host_id in grown:
            if host := self.hosts.get(host_id):
                host.has_more = True
            else:
                self._look_at = 0
        await self._swap_hosts()
        await self._fill_windows()
        while self._to_start:
            if (host := self.hosts.get(self._to_start.pop())) and host.window and not host.task:
                self._start(host)
        self._attend_to_held_visits()
        self.awaited_parked = None
        if self._only_parked_are_left:
            self.awaited_parked = await self._store.parked_host_due(end_of_patience(self._resumed_at))
            self._look_at = min(self._look_at, self.awaited_parked[1] if self.awaited_parked else math.inf)

    async def stop(self) -> None:
        await cancel_all([host.task for host in self.hosts.values() if host.task])

    def commit_plain_pages(self) -> None:
        """At the end of a run. The URLs of all other held visits stay queued."""
        for host in self.hosts.values():
            visit = host.health.lone_visit
            if visit and is_text(visit.likeness) and not host.health.is_dead_end(visit) and not visit.link.is_recheck:
                self._visitor.stop_holding(host)

    def begin_rechecks(self, host: Host, urls: Iterable[str]) -> None:
        """Has the host asked for those of the URLs that are among its rechecks. Their pages must be committed."""
        if due := [url for url in urls if url in host.rechecks]:
            host.window.extendleft(Link(0, host.id, url, host.rechecks[url], 0, 0, 0, Role.RECHECK) for url in due)
            self._to_start.add(host.id)

    async def release_all(self) -> None:
        await self._exchange(list(self.hosts.values()), room=0)

    async def _swap_hosts(self) -> None:
        crowded = self.unclaimed.oldest_ready is not None
        # Nobody tells a node of the links that others find, so it keeps no host that has run dry.
        makes_way = crowded or self._store.is_shared
        leaving = [
            host
            for host in self.hosts.values()
            if host.is_settled and (host.away_until or (makes_way and not host.window and not self._may_read_on(host)))
        ]
        room = MAX_HOSTS - len(self.hosts) + len(leaving)
        if leaving or (crowded and room) or clock.now() >= self._look_at:
            await self._exchange(leaving, room)

    def _may_read_on(self, host: Host) -> bool:
        """When hosts wait for room, one that has come to newer links than theirs makes way."""
        oldest = self.unclaimed.oldest_ready
        has_turn = oldest is None or not host.last_read_id or host.priority_of(host.last_read_id) < oldest
        return has_turn and host.has_more and not host.away_until

    async def _exchange(self, leaving: list[Host], room: int) -> None:
        released = list(map(self._records.release, leaving))
        claimed, self.unclaimed = await self._store.exchange_hosts(released, room, clock.now())
        for host in leaving:
            del self.hosts[host.id]
        self.hosts |= {host.id: self._records.make_host(host, self._store.quiet_since) for host in claimed}
        for host in islice(self.hosts.values(), self._store.surplus_hosts):
            host.away_until = host.away_until or clock.now()
        for host in (self.hosts[one.id] for one in claimed):
            self.begin_rechecks(host, host.rechecks)
        self._look_at = clock.now() + (0 if self._store.is_shared else _LOOK_FOR_HOSTS_SECONDS)
        if self.unclaimed.next_waiting:
            self._look_at = min(self._look_at, self.unclaimed.next_waiting[1])

    async def _fill_windows(self) -> None:
        with_links = [host for host in self.hosts.values() if host.has_more or host.window]
        size = min(_LINKS_IN_MEMORY // max(len(with_links), 1), _LARGEST_WINDOW)
        wanting = [host for host in with_links if len(host.window) <= size // 2 and self._may_read_on(host)]
        if not wanting:
            return
        counts = dict.fromkeys((host.id for host in wanting), 0)
        for link in await self._store.read_queues({host.id: host.last_read_id for host in wanting}, size):
            host = self.hosts[link.host_id]
            host.window.append(link)
            host.last_read_id = link.id
            counts[host.id] += 1
        for host in wanting:
            host.has_more = counts[host.id] == size
            if host.window and not host.task:
                self._start(host)

    def _attend_to_held_visits(self) -> None:
        now, room = clock.now(), _HELD_BYTES / max(len(self.hosts), 1)
        for host in self.hosts.values():
            if not (host.uncommitted and (held := host.health.held_count)):
                continue
            if not host.task and host.uncommitted == held:
                self._start(host, settles=True)
            elif not host.is_probed:
                streak, visit = host.health.streak, host.health.lone_visit
                is_overdue = now > streak.last_at + host.slot.delay + _HOLD_SECONDS or host.slot.is_late
                size = sum(one.size for one in streak.held if not one.link.is_recheck)
                if (visit and is_overdue and not visit.link.is_recheck) or size > room:
                    self._visitor.stop_holding(host)

    def _start(self, host: Host, *, settles: bool = False) -> None:
        self.busy_hosts += 1
        host.task = self._tasks.create_task(self._serve(host, settles))

    async def _serve(self, host: Host, settles: bool) -> None:
        if settles:
            await self._visitor.settle(host)
        elif (
            self.unclaimed.oldest_ready is not None
            and (wait := await self._wait_for_address(host.window[0].url)) > _BUSY_ADDRESS_SECONDS
        ):
            host.away_until = clock.now() + wait * random.uniform(1, 10)
        visits = count(1)
        while host.window and not host.away_until:
            now = clock.now()
            if host.must_wait_long:
                host.away_until = host.slot.free_at
            elif link := host.take_due(now):
                await self._visitor.visit(host, link)
                if (
                    next(visits) % _VISITS_IN_A_ROW == 0
                ):  # refused links wait for nothing, and would hold up other hosts
                    await asyncio.sleep(0)
            else:  # not for long, as fresh links may join the window
                await sleep_until(min(now + 0.5, *map(host.due_at, host.window)))
        host.task = None
        self.busy_hosts -= 1
        self.ran_dry = True
