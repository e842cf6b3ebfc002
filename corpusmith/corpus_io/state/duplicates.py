"""Finds the pages of a batch that repeat a stored page or each other. The fingerprints live in the database."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field

from corpusmith.core.outcomes import Outcome
from corpusmith.core.records import SKETCH_BYTES, Document, Fingerprint
from corpusmith.core.visits import Visit
from corpusmith.corpus_io.database.base import Database

# A little under 0.8, because an estimate from 128 minima is off by 0.035 either way.
_NEAR_FROM = 0.75


@dataclass(slots=True)
class Deduplicated:
    """A batch's visits with the duplicates dropped, and the rows that its kept pages add."""

    pages_before: int
    visits: list[Visit] = field(default_factory=list)
    keys: list[tuple[int, int]] = field(default_factory=list)
    sketches: list[tuple[int, str, bytes]] = field(default_factory=list)
    freed_keys: list[int] = field(default_factory=list)
    """Those that an erased page had."""

    @property
    def documents(self) -> list[Document]:
        return [visit.document for visit in self.visits if visit.document]

    async def save(self, database: Database) -> None:
        await database.run_for_all("DELETE FROM Fingerprint WHERE Hash IN ({})", self.freed_keys)
        await database.insert("Fingerprint", "Hash, PageNumber", sorted(self.keys))
        await database.insert("Sketch", "PageNumber, URL, Minima", self.sketches)


Deduplicate = Callable[[int], Awaitable[Deduplicated]]
"""`deduplicate` of one batch, given the pages before it."""


async def deduplicate(
    database: Database, visits: Sequence[Visit], pages_before: int, erased: Collection[int] = ()
) -> Deduplicated:
    """`erased` has the numbers of the pages that leave the corpus in this commit."""
    keys = {key for visit in visits if (fingerprint := _fingerprint_of(visit)) for key in fingerprint.keys}
    # A key belongs to the first page that had it, so a page meets at most one other for each of its keys.
    owners = dict(
        await database.run_for_all("SELECT Hash, PageNumber FROM Fingerprint WHERE Hash IN ({})", sorted(keys))
    )
    rows = await database.run_for_all(
        "SELECT PageNumber, URL, Minima FROM Sketch WHERE PageNumber IN ({})", set(owners.values())
    )
    pages = {number: (url, sketch) for number, url, sketch in rows if number not in erased}
    deduplicated, number = Deduplicated(pages_before), pages_before
    deduplicated.freed_keys = [key for key, owner in owners.items() if owner not in pages]
    for key in deduplicated.freed_keys:
        del owners[key]
    for visit in visits:
        fingerprint = _fingerprint_of(visit)
        if fingerprint and (match := _match(fingerprint, owners, pages)):
            deduplicated.visits.append(visit._replace(outcome=match[0], detail=match[1], document=None))
            continue
        deduplicated.visits.append(visit)
        if visit.document:
            number += 1
        if fingerprint:
            new_keys = {key: number for key in fingerprint.keys if key not in owners}
            owners |= new_keys
            pages[number] = visit.link.url, fingerprint.sketch
            deduplicated.keys += new_keys.items()
            deduplicated.sketches.append((number, visit.link.url, fingerprint.sketch))
    return deduplicated


def _fingerprint_of(visit: Visit) -> Fingerprint | None:
    return visit.document.fingerprint if visit.document else None


def _match(
    fingerprint: Fingerprint, owners: dict[int, int], pages: dict[int, tuple[str, bytes]]
) -> tuple[str, str] | None:
    """The outcome, and the URL of the page that was kept."""
    exact, *bands = fingerprint.keys
    if exact in owners:
        return Outcome.DUPLICATE, pages[owners[exact]][0]
    for number in sorted({owners[band] for band in bands if band in owners}):
        url, sketch = pages[number]
        if similarity(fingerprint.sketch, sketch) >= _NEAR_FROM:
            return Outcome.NEAR_DUPLICATE, url
    return None


def similarity(one: bytes, other: bytes) -> float:
    """The Jaccard index, as two sketches estimate it."""
    return (int.from_bytes(one) ^ int.from_bytes(other)).to_bytes(SKETCH_BYTES).count(0) / SKETCH_BYTES
