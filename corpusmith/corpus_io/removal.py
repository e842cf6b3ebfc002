"""Takes URLs out of a corpus. Their records stay in the files, and every reader passes over them."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence

from corpusmith.corpus_io import hosts, links
from corpusmith.corpus_io.database.base import Database
from corpusmith.corpus_io.folder import CorpusFolder, replace_file
from corpusmith.corpus_io.hosts import HostTotals
from corpusmith.corpus_io.links import Fate
from corpusmith.corpus_io.outcomes import Outcome
from corpusmith.corpus_io.url_index import UrlIndex
from corpusmith.corpus_io.urls import host_of, signed_hash


async def remove(database: Database, index: UrlIndex, urls: Sequence[str]) -> int:
    """Inside a transaction. A URL that is not stored yet never will be. Returns how many were stored."""
    host_ids = await hosts.register(database, set(map(host_of, urls)))
    known = await links.look_up(database, urls)
    fates = [fate for url in urls if (fate := known.get(url, Fate(url, 0, ""))).outcome != Outcome.REMOVED]
    counters: Counter[str] = Counter({f"outcome:{Outcome.REMOVED}": len(fates)})
    totals: defaultdict[str, HostTotals] = defaultdict(HostTotals)
    for fate in fates:
        host = host_of(fate.url)
        if fate.outcome == Outcome.QUEUED:
            await links.dequeue_url(database, host_ids[host], fate.url)
            counters["queued"] -= 1
            totals[host].queued -= 1
        elif fate.outcome:
            counters[f"outcome:{fate.outcome}"] -= 1
        if fate.page_number and (info := index.find(fate.url)):
            counters.subtract({"words": info.facts.words, f"language:{info.facts.language}": 1})
            totals[host].stored -= 1
            totals[host].words -= info.facts.words
    stored = [[signed_hash(fate.url)] for fate in fates if fate.page_number]
    await links.change_fates(database, (fate._replace(outcome=Outcome.REMOVED, detail="") for fate in fates), host_ids)
    await database.insert("RemovedPage", "UrlHash", stored)
    await hosts.add_totals(database, totals)
    await database.upsert("Counter", "Name, Total", counters.items(), key="Name", add="Total")
    return len(stored)


async def publish_removed(database: Database, folder: CorpusFolder) -> None:
    """Readers have no database, so they get the list as a file."""
    if hashes := await database.run("SELECT UrlHash FROM RemovedPage"):
        replace_file(folder.removed, array("q", (url_hash for (url_hash,) in hashes)).tobytes())
