"""Checks the three series against each other and against the database."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from corpusmith.core.counters import Count, CountBy
from corpusmith.core.errors import DamagedCorpusError, RewrittenError
from corpusmith.core.outcomes import Outcome
from corpusmith.core.records import Info, Series, checksum_of
from corpusmith.corpus_io.database.base import chunks
from corpusmith.corpus_io.files.drafts import committed_drafts
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.locks import is_taken
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.recovery import sizes_on_disk
from corpusmith.corpus_io.files.series_files import SeriesFiles
from corpusmith.corpus_io.files.warc_index import captures
from corpusmith.corpus_io.files.writer import shortfalls, surplus_of
from corpusmith.corpus_io.state.inspection import Inspection

_MAX_PROBLEMS = 50


@dataclass(slots=True)
class Verdict:
    """What `verify` found. The corpus is sound if `problems` is empty."""

    pages: int = 0
    erased: int = 0
    """Records that readers pass over, and the next writer takes out."""
    uncommitted_bytes: int = 0
    is_unpublished: bool = False
    """A kill came between the last commit and its manifest, so readers still see the commit before."""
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
    """Raises RewrittenError if another command rewrites files meanwhile."""
    committed = await database.committed()
    verdict = await _verify(folder, database, committed, on_progress)
    published = _published(folder, committed)
    if verdict.problems and published.sequence > committed.sequence and published.revisions != committed.revisions:
        raise RewrittenError("The corpus was rewritten while it was being verified. Try again.")
    is_behind = published.sequence < committed.sequence and replace(published, sequence=committed.sequence) != committed
    verdict.is_unpublished = is_behind and not is_taken(folder.writer_lock)
    return verdict


def _published(folder: CorpusFolder, committed: Manifest) -> Manifest:
    try:
        return folder.manifest()
    except DamagedCorpusError:  # the next writer makes it again
        return committed


async def _verify(
    folder: CorpusFolder, database: Inspection, committed: Manifest, on_progress: Callable[[int], None]
) -> Verdict:
    on_disk = sizes_on_disk(folder, committed)
    verdict = Verdict(problems=shortfalls(on_disk, committed.lengths))
    leased = await database.leased_files()
    if not is_taken(folder.writer_lock):
        try:
            verdict.uncommitted_bytes = sum(surplus_of(folder, on_disk, committed.lengths, leased).values())
        except DamagedCorpusError as error:
            verdict.problems.append(str(error))
    verdict.problems += _check_counters(committed, *await database.recount())
    files = SeriesFiles(folder)
    covered: dict[str, int] = {}
    met, last_number = _Numbers(committed.count(Count.PAGES)), 0
    drafted = committed if committed_drafts(folder, committed) else None
    try:
        for infos in chunks(info for _, info, _, _ in files.infos(committed, after={})):
            statuses = await database.statuses([info.url for info in infos])
            for info in infos:
                verdict.problems += _check_records(info, files, drafted, covered)
                if committed.is_erased(info):
                    verdict.erased += 1
                    continue
                verdict.pages += 1
                # Nodes commit alternately to files of their own, so there the numbers do not ascend.
                number = status.page_number if (status := statuses.get(info.url)) else None
                if not (number and met.is_new(number) and (leased or number > last_number)):
                    verdict.problems.append(
                        f"INFO line {verdict.pages + verdict.erased} is {info.url}, but not so in the database"
                    )
                last_number = number or last_number
                if len(verdict.problems) >= _MAX_PROBLEMS:
                    return verdict
            on_progress(verdict.pages)
    except (DamagedCorpusError, RewrittenError) as error:
        verdict.problems.append(str(error))
        return verdict
    if verdict.pages != (stored := committed.stored_pages):
        verdict.problems.append(f"INFO lists {verdict.pages:,} pages, the database {stored:,}")
    for name, length in committed.lengths.items():
        if name.startswith((Series.FILTERED.value, Series.ORIGINAL.value)) and covered.get(name, 0) != length:
            verdict.problems.append(f"{name} has {length:,} committed bytes; INFO covers {covered.get(name, 0):,}")
    verdict.problems += _check_warc(files, committed)
    return verdict


def _check_warc(files: SeriesFiles, committed: Manifest) -> Iterator[str]:
    """Each record has gzip's checksum."""
    for name, length in committed.lengths_of(Series.WARC).items():
        try:
            with files.open(name, committed) as file:
                deque(captures(files, file, name, 0, length), maxlen=0)
        except (DamagedCorpusError, RewrittenError) as error:
            yield str(error)


def _check_records(info: Info, files: SeriesFiles, drafted: Manifest | None, covered: dict[str, int]) -> Iterator[str]:
    for span in (info.filtered, info.original):
        if span.offset != covered.get(span.file, 0):
            yield f"{span.file}: the record of {info.url} does not begin where the one before it ends"
        covered[span.file] = span.offset + span.length
    try:
        if checksum_of(files.record(info.filtered, drafted), files.record(info.original, drafted)) != info.checksum:
            yield f"{info.url} was changed after it was stored, in {info.filtered.file} or {info.original.file}"
    except DamagedCorpusError as error:
        yield str(error)


def _check_counters(committed: Manifest, outcomes: Mapping[str, int], queue_rows: int) -> Iterator[str]:
    counted = committed.counted(CountBy.OUTCOME)
    counted[Outcome.QUEUED] = committed.count(Count.QUEUED)
    for outcome in sorted(counted.keys() | outcomes.keys()):
        if (rows := outcomes.get(outcome, 0)) != (counter := counted.get(outcome, 0)):
            yield f"The database has {rows:,} URLs that are `{outcome}`, but its counter says {counter:,}"
    if queue_rows != counted[Outcome.QUEUED]:
        yield f"The queue has {queue_rows:,} rows, but its counter says {counted[Outcome.QUEUED]:,}"
