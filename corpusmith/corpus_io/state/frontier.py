"""The queue, the seen-set and the hosts, as a session's writer reads and changes them between commits."""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from functools import partial

from corpusmith.core.urls import host_of
from corpusmith.core.visits import ClaimedHost, Link, Parked, ReleasedHost
from corpusmith.corpus_io.state import hosts, links
from corpusmith.corpus_io.state.hosts import Unclaimed
from corpusmith.corpus_io.state.links import UrlStatus
from corpusmith.corpus_io.state.transactions import Transactions


class Frontier(Transactions):
    """The part of a store that touches no corpus file and no counter."""

    async def statuses(self, outcomes: Sequence[str], host: str | None) -> AsyncIterator[Collection[UrlStatus]]:
        """All URLs with one of the outcomes, some thousands at a time."""
        after = links.BEGINNING
        while statuses := await self._retrying(partial(links.scan_statuses, self._database, outcomes, host, after)):
            yield statuses.values()
            after = max(statuses)

    async def hosts_under(self, name: str) -> list[str]:
        return await self._retrying(lambda: hosts.under(self._database, name))

    async def blocked_names(self) -> set[str]:
        return await self._retrying(lambda: hosts.blocked(self._database))

    async def set_blocked(self, name: str, is_blocked: bool) -> None:
        await self._transact(lambda: hosts.set_blocked(self._database, name, is_blocked))

    async def parked_host_due(self, until: float) -> tuple[str, float] | None:
        return await self._retrying(lambda: hosts.next_worth_waiting_for(self._database, until))

    async def reset_host(self, host: str | None) -> int:
        """Returns how many queued URLs were waiting on those hosts."""
        return await self._transact(lambda: hosts.reset_host(self._database, host))

    async def reset_yield_scores(self) -> None:
        await self._transact(lambda: self._database.run("UPDATE Domain SET Debt = 0 WHERE Debt > 0"))

    async def switch_traps_off(self, host: str) -> None:
        await self._transact(lambda: self._database.run("UPDATE Domain SET TrapsOff = 1 WHERE Name = ?", [host]))

    async def knows_host(self, name: str) -> bool:
        return bool(await self._retrying(lambda: hosts.ids_of(self._database, [name])))

    async def look_up(self, urls: Sequence[str]) -> dict[str, UrlStatus]:
        return await self._retrying(lambda: links.look_up(self._database, urls))

    async def queued_links(self, urls: Sequence[str]) -> dict[str, Link]:
        """The queue of these URLs' hosts, which must be short."""
        host_ids = await self._retrying(lambda: hosts.ids_of(self._database, set(map(host_of, urls))))
        return {link.url: link for link in await self.read_queues(dict.fromkeys(host_ids.values(), 0), 10 * len(urls))}

    async def exchange_hosts(
        self, released: Sequence[ReleasedHost], room: int, now: float
    ) -> tuple[list[ClaimedHost], Unclaimed]:
        """Takes `released` back from the scheduler, and gives it up to `room` hosts that may be asked now."""

        async def exchange() -> tuple[list[ClaimedHost], Unclaimed]:
            await hosts.release(self._database, released)
            await hosts.wake_due(self._database, now)
            return await self._claim(released, room)

        return await self._transact(exchange)

    async def reclaim_hosts(self, *, with_parked: bool = True) -> None:
        await self._transact(lambda: hosts.reclaim(self._database, with_parked=with_parked))

    async def read_queues(self, after_ids: Mapping[int, int], count: int) -> list[Link]:
        return await self._retrying(lambda: links.read_queues(self._database, after_ids, count))

    async def parked_hosts(self, limit: int) -> Parked:
        return await self._retrying(lambda: hosts.parked(self._database, limit))

    async def host_remarks(self, limit: int) -> list[tuple[str, str]]:
        return await self._retrying(lambda: hosts.remarks(self._database, limit))

    async def _claim(self, released: Sequence[ReleasedHost], room: int) -> tuple[list[ClaimedHost], Unclaimed]:
        return await hosts.claim(self._database, room)
