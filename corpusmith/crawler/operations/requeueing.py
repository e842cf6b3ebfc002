"""Blocks hosts, and queues URLs again, whether the crawl is running or not."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from corpusmith.core.counters import Count, CountBy
from corpusmith.core.errors import UsageError
from corpusmith.core.outcomes import Outcome, is_answer_of_host, is_failure
from corpusmith.core.sites import covering_name
from corpusmith.corpus_io.state.store import Store
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.settings.start_urls import host_name


class HostBlock(NamedTuple):
    """A block that was set or lifted."""

    name: str
    known_hosts: int
    was_set: bool = True
    staying: Sequence[str] = ()
    """Blocks under it that were not lifted."""


class Retried(NamedTuple):
    """How many URLs `retry` has queued, how many no longer wait for their host, and how many pages it rechecks."""

    queued: int
    freed: int
    rechecks: int


def block(crawl: Crawl, typed: Sequence[str]) -> list[HostBlock]:
    """Stops asking these hosts and the hosts under them."""
    names = list(map(host_name, typed))

    async def set_all(store: Store) -> list[HostBlock]:
        for name in names:
            await store.set_blocked(name, True)
        return [HostBlock(name, len(await store.hosts_under(name))) for name in names]

    return crawl.change(set_all)


def unblock(crawl: Crawl, typed: Sequence[str]) -> list[HostBlock]:
    """A block goes after its URLs are queued, so that the same call finishes what was interrupted."""

    async def lift_all(store: Store) -> list[HostBlock]:
        blocked = await store.blocked_names()
        known = {name: await store.hosts_under(name) for name in (n if n in blocked else host_name(n) for n in typed)}
        staying = blocked - known.keys()
        for name, hosts in known.items():
            if above := covering_name(name, staying):
                raise UsageError(f"{name} is blocked with all of {above}. Nothing was changed. Unblock {above}.")
            if name not in blocked and not hosts:
                raise UsageError(f"{name} is not blocked. `corpusmith block DIR` lists what is.")
        lifted = []
        for name, hosts in known.items():
            for host in hosts:
                if not covering_name(host, staying):
                    await store.queue_again([Outcome.BLOCKED], host)
            await store.set_blocked(name, False)
            under = sorted(other for other in staying if covering_name(other, [name]))
            lifted.append(HostBlock(name, len(hosts), name in blocked, under))
        return lifted

    return crawl.change(lift_all)


def retry(crawl: Crawl, host: str | None, outcomes: Sequence[str]) -> Retried:
    """Without `outcomes`: the failures, or all that a named host has answered without a page."""
    if unfit := {Outcome.STORED, Outcome.QUEUED, Outcome.REMOVED} & set(outcomes):
        raise UsageError(f"URLs that are {unfit.pop()} cannot be queued again.")

    if Outcome.TRAP in outcomes and not host:
        raise UsageError("Name the --host whose traps are no traps; elsewhere they would only be refused again.")

    async def queue_again(store: Store) -> Retried:
        if host and not await store.knows_host(host):
            raise UsageError(f"The crawl has not met the host {host}. `corpusmith stats --hosts` lists hosts.")
        seen = store.state.counted(CountBy.OUTCOME)
        chosen = outcomes or list(filter(is_answer_of_host if host else is_failure, seen))
        freed = await store.reset_host(host) if host or not outcomes else 0
        rechecks = await store.recheck_block_pages(host) if host and not outcomes else 0
        before = store.count(Count.QUEUED)
        if host and Outcome.TRAP in chosen:
            await store.switch_traps_off(host)
        if not outcomes and host and Outcome.LANGUAGE in chosen:
            # A page in another language stays so, but one text under several URLs was a notice.
            texts = Counter(
                [status.detail async for statuses in store.statuses([Outcome.LANGUAGE], host) for status in statuses]
            )
            await store.queue_again(chosen, host, lambda status: texts[status.detail] != 1)
        elif chosen:
            await store.queue_again(chosen, host)
        return Retried(store.count(Count.QUEUED) - before, freed, rechecks)

    return crawl.change(queue_again)
