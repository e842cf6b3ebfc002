"""Enters one batch into the tables, inside the commit's transaction."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from corpusmith.core.counters import Count, CountBy
from corpusmith.core.outcomes import Outcome
from corpusmith.core.urls import host_of, signed_hash
from corpusmith.core.visits import Batch, CommitResult, Discovery, Role, Visit
from corpusmith.corpus_io.database.base import Database, Row
from corpusmith.corpus_io.state import hosts, links
from corpusmith.corpus_io.state.hosts import HostTotals
from corpusmith.corpus_io.state.links import UrlStatus

_FILTERED = (Outcome.OUT_OF_SCOPE, Outcome.EXCLUDED, Outcome.TRAP, Outcome.LOW_YIELD)


async def add_counts(database: Database, counters: Counter[str], totals: dict[str, HostTotals]) -> None:
    await hosts.add_totals(database, totals)
    await database.upsert(
        "Counter", "Name, Total", [(str(name), n) for name, n in counters.items()], key="Name", add="Total"
    )


class BatchWriter:
    """Writes a batch's visits, discoveries and counters. Each try at a transaction needs a new one."""

    def __init__(self, database: Database, pages_before: int) -> None:
        self._database = database
        self._pages = pages_before
        self._counters: Counter[str] = Counter()
        self._totals: defaultdict[str, HostTotals] = defaultdict(HostTotals)
        self._queued: list[Discovery] = []

    async def enter(self, batch: Batch, lengths: Mapping[str, int]) -> CommitResult:
        database = self._database
        promoted = await self._promoted_while_queued(batch.visits)
        grown = await self._enter_visits(batch.visits) | await self._enter_discoveries([*promoted, *batch.discoveries])
        self._counters.update(CountBy.TRUNCATION.of(kind) for kind in batch.truncations)
        await hosts.save_yield_scores(database, batch.yield_scores)
        await hosts.save_checkpoints(database, batch.checkpoints)
        await add_counts(database, self._counters, self._totals)
        await hosts.wake_idle(database, grown)
        await hosts.save_robots(database, batch.robots_files)
        await database.upsert("CorpusFile", "Name, Length", lengths.items(), key="Name", replace="Length")
        return CommitResult(batch.visits, grown, self._queued)

    async def _promoted_while_queued(self, visits: Sequence[Visit]) -> list[Discovery]:
        """The refused links that have meanwhile become language hints or start URLs."""
        refused = {visit.link.url: visit.link.role for visit in visits if visit.outcome in _FILTERED}
        statuses = (await links.look_up(self._database, list(refused))).values()
        return [
            Discovery(status.url, status.depth, role=status.role, again=True)
            for status in statuses
            if status.role > refused[status.url]
        ]

    async def _enter_visits(self, visits: Sequence[Visit]) -> set[int]:
        visits = [visit for visit in visits if not visit.link.is_recheck]
        retries = [(visit.link, visit.retry_at) for visit in visits if visit.retry_at is not None]
        statuses = [status for visit in visits if (status := self._count(visit))]
        await links.dequeue(self._database, (visit.link for visit in visits))
        await links.enqueue_again(self._database, retries)
        host_ids = {host_of(visit.link.url): visit.link.host_id for visit in visits}
        await links.change_statuses(self._database, statuses, host_ids)
        return {link.host_id for link, _ in retries}

    def _count(self, visit: Visit) -> UrlStatus | None:
        """The link's final status, if this visit settled it."""
        link, counters = visit.link, self._counters
        totals = self._totals[host_of(link.url)]
        totals.wire_bytes += visit.wire_bytes
        counters[Count.WIRE_BYTES] += visit.wire_bytes
        if visit.retry_at is not None:
            counters[Count.RETRIES] += 1
            return None
        totals.queued -= 1
        counters[Count.QUEUED] -= 1
        if visit.counts_as_visited:
            totals.visited += 1
            counters[Count.VISITED] += 1
        counters[CountBy.OUTCOME.of(visit.outcome)] += 1
        if not (document := visit.document):
            return UrlStatus(link.url, link.depth, visit.outcome, visit.detail, role=link.role)
        self._pages += 1
        counters[Count.PAGES] += 1
        totals.stored += 1
        totals.words += document.page_info.words
        counters[Count.WORDS] += document.page_info.words
        counters[CountBy.LANGUAGE.of(document.page_info.language)] += 1
        return UrlStatus(link.url, link.depth, visit.outcome, visit.detail, self._pages)

    async def _enter_discoveries(self, discoveries: Sequence[Discovery]) -> set[int]:
        names = [host_of(found.url) for found in discoveries]
        host_ids = await hosts.register(self._database, dict.fromkeys(names))
        keys = [(host_ids[name], signed_hash(found.url)) for name, found in zip(names, discoveries, strict=True)]
        known = await links.statuses_at(
            self._database, {key: found.url for key, found in zip(keys, discoveries, strict=True)}
        )
        new: list[Row] = []
        changed: list[Row] = []
        queued: list[tuple[int, Discovery]] = []
        entered: dict[str, Discovery] = {}
        for name, key, found in zip(names, keys, discoveries, strict=True):
            before = entered.get(found.url) or known.get(found.url)
            if before and _closes_loop(found, before):
                found = found._replace(role=max(found.role, before.role))
            elif before and not _revives(found, before):
                if before.outcome == Outcome.QUEUED and found.role > before.role:
                    changed.append(links.path_row(key, name, before._replace(role=found.role)))
                continue
            entered[found.url] = found
            (changed if before else new).append(links.path_row(key, name, found))
            if before:
                self._counters[CountBy.OUTCOME.of(before.outcome)] -= 1
            if found.outcome == Outcome.QUEUED:
                queued.append((key[0], found))
                self._totals[name].queued += 1
            else:
                self._counters[CountBy.OUTCOME.of(found.outcome)] += 1
        self._counters[Count.QUEUED] += len(queued)
        self._queued = [found for _, found in queued]
        await links.add_paths(self._database, new)
        await links.change_paths(self._database, changed)
        await links.enqueue(self._database, queued)
        return {host_id for host_id, _ in queued}


def _closes_loop(found: Discovery, before: UrlStatus | Discovery) -> bool:
    """A URL that sent us away for a cookie is visited again. Its hops go on counting, which ends a loop."""
    is_back = before.outcome == Outcome.REDIRECT and found.hops > 1
    return found.with_cookie and is_back and found.outcome == Outcome.QUEUED


def _revives(found: Discovery, before: UrlStatus | Discovery) -> bool:
    if found.outcome != Outcome.QUEUED or before.outcome in (Outcome.QUEUED, Outcome.STORED, Outcome.REMOVED):
        return False
    # These outcomes depend on how a URL was found, so a lesser depth or a higher role undoes them.
    if before.outcome == Outcome.TOO_DEEP or (before.outcome in _FILTERED and found.role > before.role):
        return True
    return found.again or (before.outcome == Outcome.NO_SITEMAP and found.role == Role.START)
