"""Checks the three series against each other and against the database."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from corpusmith.corpus_io.database.base import chunks
from corpusmith.corpus_io.errors import DamagedCorpusError
from corpusmith.corpus_io.folder import CorpusFolder, Manifest
from corpusmith.corpus_io.inspection import Inspection
from corpusmith.corpus_io.locks import is_taken
from corpusmith.corpus_io.outcomes import Outcome
from corpusmith.corpus_io.records import Info, Series, checksum_of
from corpusmith.corpus_io.series_reader import SeriesReader
from corpusmith.corpus_io.writer import shortfalls, surplus_of

_MAX_PROBLEMS = 50


@dataclass(slots=True)
class Verdict:
    pages: int = 0
    uncommitted_bytes: int = 0
    problems: list[str] = field(default_factory=list)


class _Numbers:
    """A bit for each page's number."""

    def __init__(self, highest: int) -> None:
        self._highest, self._bits = highest, bytearray(highest // 8 + 1)

    def is_new(self, number: int) -> bool:
        if not 0 < number <= self._highest or self._bits[number // 8] >> number % 8 & 1:
            return False
        self._bits[number // 8] |= 1 << number % 8
        return True


async def verify(folder: CorpusFolder, database: Inspection, on_progress: Callable[[int], None]) -> Verdict:
    committed = await database.committed()
    on_disk = folder.series_files()
    verdict = Verdict(problems=shortfalls(on_disk, committed.lengths))
    leased = await database.leased_files()
    if not is_taken(folder.writer_lock):
        try:
            verdict.uncommitted_bytes = sum(surplus_of(folder, on_disk, committed.lengths, leased).values())
        except DamagedCorpusError as error:
            verdict.problems.append(str(error))
    verdict.problems += _check_counters(committed, *await database.recount())
    files = SeriesReader(folder.path)
    covered: dict[str, int] = {}
    met = _Numbers(committed.counters.get("pages", 0))
    try:
        for infos in chunks(files.infos(committed.lengths)):
            fates = await database.fates([info.url for info in infos])
            for info in infos:
                verdict.pages += 1
                verdict.problems += _check_records(info, files, covered)
                # Nodes commit in turns to files of their own, so there a page's number is not its line.
                number = fate.page_number if (fate := fates.get(info.url)) else None
                if not (number and met.is_new(number) and (leased or number == verdict.pages)):
                    verdict.problems.append(f"INFO line {verdict.pages} is {info.url}, but not so in the database")
                if len(verdict.problems) >= _MAX_PROBLEMS:
                    return verdict
            on_progress(verdict.pages)
    except DamagedCorpusError as error:
        verdict.problems.append(str(error))
        return verdict
    if verdict.pages != (stored := committed.counters.get("pages", 0)):
        verdict.problems.append(f"INFO lists {verdict.pages:,} pages, the database {stored:,}")
    for name, length in committed.lengths.items():
        if name.startswith((Series.FILTERED.value, Series.ORIGINAL.value)) and covered.get(name, 0) != length:
            verdict.problems.append(f"{name} has {length:,} committed bytes; INFO covers {covered.get(name, 0):,}")
    return verdict


def _check_records(info: Info, files: SeriesReader, covered: dict[str, int]) -> Iterator[str]:
    for span in (info.filtered, info.original):
        if span.offset != covered.get(span.file, 0):
            yield f"{span.file}: the record of {info.url} does not begin where the one before it ends"
        covered[span.file] = span.offset + span.length
    try:
        if checksum_of(files.record(info.filtered), files.record(info.original)) != info.checksum:
            yield f"{info.url} was changed after it was stored, in {info.filtered.file} or {info.original.file}"
    except DamagedCorpusError as error:
        yield str(error)


def _check_counters(committed: Manifest, outcomes: Mapping[str, int], queue_rows: int) -> Iterator[str]:
    counted = committed.counted("outcome")
    counted[Outcome.QUEUED] = committed.counters.get("queued", 0)
    for outcome in sorted(counted.keys() | outcomes.keys()):
        if (rows := outcomes.get(outcome, 0)) != (counter := counted.get(outcome, 0)):
            yield f"The database has {rows:,} URLs that are `{outcome}`, but its counter says {counter:,}"
    if queue_rows != counted[Outcome.QUEUED]:
        yield f"The queue has {queue_rows:,} rows, but its counter says {counted[Outcome.QUEUED]:,}"
