"""Takes stored pages out of the tables, inside a transaction, and leaves a tombstone for each.

From that commit on every reader passes over their records. `Compactor` then takes those out of the files.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from corpusmith.core.clock import UTC_FORMAT, now_in_utc
from corpusmith.core.counters import Count, CountBy
from corpusmith.core.errors import DamagedCorpusError
from corpusmith.core.outcomes import Outcome
from corpusmith.core.records import Document, Info, record_key
from corpusmith.core.urls import host_of, signed_hash
from corpusmith.core.visits import Link, Visit
from corpusmith.corpus_io.database.base import Database
from corpusmith.corpus_io.files.url_index import UrlIndex
from corpusmith.corpus_io.state import hosts, links
from corpusmith.corpus_io.state.batch_writer import add_counts
from corpusmith.corpus_io.state.hosts import HostTotals
from corpusmith.corpus_io.state.links import UrlStatus


class Amendment(NamedTuple):
    """A new outcome for a stored page: `stored` with the document that replaces it, or the outcome that drops it."""

    url: str
    outcome: str
    detail: str = ""
    document: Document | None = None


class StoredPage(NamedTuple):
    """A page of the corpus, with its row in the seen-set and its INFO line."""

    status: UrlStatus
    info: Info

    @property
    def number(self) -> int:
        return self.status.page_number or 0


async def stored_among(statuses: Iterable[UrlStatus], index: UrlIndex) -> list[StoredPage]:
    def with_record(status: UrlStatus) -> StoredPage:
        if not (info := index.find(status.url)):
            raise DamagedCorpusError(f"{status.url} is stored, but INFO does not list it. Run `corpusmith verify`.")
        return StoredPage(status, info)

    return await asyncio.to_thread(
        lambda: [with_record(status) for status in statuses if status.outcome == Outcome.STORED]
    )


async def erase(database: Database, pages: Sequence[StoredPage]) -> None:
    """Undoes all that storing them had entered, except their statuses, which the caller sets."""
    counters: Counter[str] = Counter({CountBy.OUTCOME.of(Outcome.STORED): -len(pages)})
    totals: defaultdict[str, HostTotals] = defaultdict(HostTotals)
    for _, info in pages:
        counters.subtract({Count.WORDS: info.page_info.words, CountBy.LANGUAGE.of(info.page_info.language): 1})
        totals[host_of(info.url)].stored -= 1
        totals[host_of(info.url)].words -= info.page_info.words
    await database.run_for_all("DELETE FROM Sketch WHERE PageNumber IN ({})", (page.number for page in pages))
    await add_counts(database, counters, totals)


async def amended_visits(
    database: Database, index: UrlIndex, amendments: Sequence[Amendment]
) -> tuple[list[StoredPage], list[Visit]]:
    """The pages that go, and for each the visit that settles its URL anew. What is not stored is left out."""
    latest = {amendment.url: amendment for amendment in amendments}
    pages = await stored_among((await links.look_up(database, list(latest))).values(), index)
    host_ids = await hosts.ids_of(database, set(map(host_of, latest)))
    visits = []
    for status, _ in pages:
        url, outcome, detail, document = latest[status.url]
        link = Link(0, host_ids[host_of(url)], url, status.depth, 0, 0, 0, status.role)
        visits.append(Visit(link, outcome, detail, requested=False, document=document))
    return pages, visits


async def supersede(database: Database, pages: Sequence[StoredPage]) -> None:
    """Erases them, and counts their URLs as queued, so that `BatchWriter` can enter their visits as any others."""
    await erase(database, pages)
    rows = ((info.key, signed_hash(info.url)) for _, info in pages)
    await database.insert("SupersededRecord", "RecordKey, UrlHash", rows)
    of_hosts = Counter(host_of(info.url) for _, info in pages)
    totals = {host: HostTotals(queued=count) for host, count in of_hosts.items()}
    await add_counts(database, Counter({Count.QUEUED: len(pages)}), totals)


def distinct_from(tombstones: set[int], visit: Visit) -> Visit:
    """A record that equals an erased one to the second would be taken for it, so it is dated a second later."""
    if not (document := visit.document):
        return visit
    saved = document.saved or now_in_utc()
    while record_key(document.url, saved, document.checksum) in tombstones:
        saved = f"{datetime.fromisoformat(saved) + timedelta(seconds=1):{UTC_FORMAT}}"
    return visit._replace(document=document._replace(saved=saved))
