"""Stored pages that may be block pages from an outage: which to fetch again, and when the new text replaces them."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate

from corpusmith.core.outcomes import Outcome
from corpusmith.core.records import Document
from corpusmith.corpus_io.database.base import Database
from corpusmith.corpus_io.files.url_index import UrlIndex
from corpusmith.corpus_io.state import links
from corpusmith.corpus_io.state.aliases import DUPLICATES, statuses_of
from corpusmith.corpus_io.state.erasure import Amendment, StoredPage, stored_among
from corpusmith.corpus_io.state.links import UrlStatus

_SHORT_WORDS = 100
_RECHECK_BYTES = 10_000


async def possible_block_pages(database: Database, index: UrlIndex, host: str) -> list[UrlStatus]:
    """A host's stored pages that other URLs repeated, its last one if nothing is queued, and its short ones."""
    repeats: Counter[str] = Counter()
    async for statuses in statuses_of(database, DUPLICATES, host):
        repeats.update(status.detail for status in statuses)
    chosen: list[StoredPage] = []
    last: list[StoredPage] = []
    async for statuses in statuses_of(database, [Outcome.STORED], host):
        pages = await stored_among(statuses, index)
        chosen += (page for page in pages if repeats[page.status.url] or page.info.page_info.words < _SHORT_WORDS)
        last = [max(*last, *pages, pages[0], key=lambda page: page.number)]
    chosen.sort(key=lambda page: (-repeats[page.status.url], page.info.page_info.words))
    if await links.scan_statuses(database, [Outcome.QUEUED], host, links.BEGINNING):
        last = []
    return [page.status for page in (*last, *chosen)]


async def replacements(database: Database, index: UrlIndex, documents: Sequence[Document]) -> list[Amendment]:
    """For stored pages that were fetched again. A much shorter text may be a block page, and replaces nothing."""
    newer = {document.url: document for document in documents}
    pages = await stored_among((await links.look_up(database, list(newer))).values(), index)
    return [
        Amendment(status.url, Outcome.STORED, document=document)
        for status, info in pages
        if (document := newer[status.url]).checksum != info.checksum
        and 2 * document.page_info.words > info.page_info.words
    ]


def fitting_rechecks(depths: Mapping[str, int]) -> dict[str, int]:
    """The first of these URLs, as many as a host's memory has room for."""
    sizes = accumulate(map(len, depths))
    return {url: depths[url] for url, size in zip(depths, sizes, strict=True) if size <= _RECHECK_BYTES}


async def add_rechecks(database: Database, name: str, depths: Mapping[str, int]) -> int:
    """Has the scheduler, which must not hold the host, ask for these stored pages again. Returns how many wait."""
    [(saved,)] = await database.run("SELECT Memory FROM Domain WHERE Name = ?", [name])
    memory = json.loads(saved or "{}")
    memory["rechecks"] = fitting_rechecks({**memory.get("rechecks", {}), **depths})
    if memory["rechecks"]:
        await database.run("UPDATE Domain SET Memory = ? WHERE Name = ?", [json.dumps(memory), name])
        await database.run("UPDATE Domain SET State = 'ready' WHERE Name = ? AND State = 'idle'", [name])
    return len(memory["rechecks"])
