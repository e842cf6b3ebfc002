"""Makes one session the same as another was at one commit, while a crawl may be writing that one.

Files that differ are copied as drafts, and one transaction replaces all rows. So the copy is as it was before, or as
it is after, wherever the process is killed.
"""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import BinaryIO

from corpusmith.core.counters import Count, CountBy
from corpusmith.core.errors import DamagedCorpusError, RewrittenError, UsageError
from corpusmith.core.outcomes import Outcome
from corpusmith.core.urls import signed_hash
from corpusmith.corpus_io.database.base import Database, MySQLLogin, schema
from corpusmith.corpus_io.database.transfer import replace_rows
from corpusmith.corpus_io.files import recovery
from corpusmith.corpus_io.files.drafts import copy_ranges, draft_path, drafting, install_drafts
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.series_files import SeriesFiles
from corpusmith.corpus_io.files.traces import delete_search_index
from corpusmith.corpus_io.files.url_index import UrlIndex
from corpusmith.corpus_io.state import hosts, sessions
from corpusmith.corpus_io.state.inspection import snapshot
from corpusmith.corpus_io.state.migrations import migrate, schema_version
from corpusmith.corpus_io.state.store import recovered_store, writing

# The session's own row, and the leases of nodes that work for the source.
_NOT_COPIED = ("CrawlSession", "CrawlNode", "HostLease", "AddressLease")
# For the progress: a row takes about as long as this many bytes of a file.
_BYTES_A_ROW = 2000
_BLOCK_BYTES = 1 << 20
_COUNTERS_THAT_ONLY_GROW = (Count.PAGES, CountBy.OUTCOME.of(Outcome.REMOVED))


@dataclass(slots=True)
class Copied:
    """How many files and bytes a copy has written, and how many files it could keep."""

    files: int = 0
    size: int = 0
    unchanged_files: int = 0


class SessionCopier:
    """Brings a target session up to a source, once. `on_progress` takes the work done, and all the work."""

    def __init__(self, source: CorpusFolder, target: CorpusFolder, on_progress: Callable[[int, int], None]) -> None:
        self._source, self._target, self._on_progress = source, target, on_progress
        self._files = SeriesFiles(source)
        self._done = self._to_do = 0

    async def run(self, source_login: MySQLLogin | None, target_login: MySQLLogin | None) -> Copied:
        """The caller holds the target's lock."""
        async with writing(self._target, target_login) as database:
            database.is_for_crawl = False
            await migrate(database)
            [(digest,)] = await database.run("SELECT CopiedDigest FROM CrawlSession")
            if digest not in (None, await _digest_of(database)):
                raise UsageError(f"The copy in {self._target.path} has gone on by itself. Choose another folder.")
            before = await sessions.committed_state(database)
            install_drafts(self._target, before)
            # Most bytes go first, as a database must keep its old rows for as long as a snapshot is open.
            with suppress(RewrittenError):
                self._draft_files(self._source.manifest(), before)
            while not (copied := await self._copy_one_commit(source_login, database, before)):
                pass
            store = await recovered_store(self._target, database, file_size=0)
            with closing(UrlIndex(SeriesFiles(self._target))) as index:
                index.drop_if_outdated()
            if store.state.has_tombstones:
                await store.try_to_compact()
        return copied

    async def _copy_one_commit(self, login: MySQLLogin | None, target: Database, before: Manifest) -> Copied | None:
        """None if the source's files were rewritten meanwhile."""
        async with snapshot(self._source, login) as source:
            state = await sessions.committed_state(source)
            try:
                changed = self._draft_files(state, before)
            except RewrittenError:
                return None
            await target.begin(writing=True)
            for table in schema():
                if table not in _NOT_COPIED:
                    await replace_rows(source, target, table, lambda rows: self._advance(rows * _BYTES_A_ROW))
            version = await schema_version(source)
        await target.run(
            "UPDATE CrawlSession SET Sequence = Sequence + 1, SchemaVersion = ?, CopiedDigest = ?",
            [version, await _digest_of(target)],
        )
        if state.revisions != before.revisions:
            delete_search_index(self._target)
        await target.run("COMMIT")
        sizes = [size for name, size in state.lengths.items() if name in changed]
        return Copied(len(sizes), sum(sizes), len(state.lengths) - len(sizes))

    def _draft_files(self, state: Manifest, before: Manifest) -> set[str]:
        """Returns the names of the files that change. A draft that an earlier run has finished is kept."""
        if any(state.count(name) < before.count(name) for name in _COUNTERS_THAT_ONLY_GROW):
            raise UsageError(f"{self._target.path} is newer than {self._source.path}. Nothing was changed.")
        on_disk = recovery.sizes_on_disk(self._target, before)
        changed = {
            name
            for name in {*state.lengths, *state.revisions, *before.lengths}
            if state.version_of(name) != before.version_of(name) or on_disk.get(name, 0) != state.lengths.get(name, 0)
        }
        missing = [name for name in changed if not draft_path(self._target, name, *state.version_of(name)).exists()]
        urls = sum(state.counted(CountBy.OUTCOME).values()) + 2 * state.count(Count.QUEUED)
        rows = urls + 10 * state.stored_pages
        self._to_do = self._done + sum(state.lengths.get(name, 0) for name in missing) + rows * _BYTES_A_ROW
        for name in sorted(missing):
            revision, length = state.version_of(name)
            with drafting(self._target, name, revision) as draft:
                if length:
                    with self._files.open(name, state) as file:
                        if before.version_of(name) == (revision, on_disk.get(name)):
                            self._require_same_beginning(name, file)
                        copy_ranges(file, draft, [(0, length)])
            self._advance(length)
        return changed

    def _require_same_beginning(self, name: str, grown: BinaryIO) -> None:
        """A file that has only grown must not bring damage into a backup that is sound."""
        with (self._target.path / name).open("rb") as own:
            while block := own.read(_BLOCK_BYTES):
                if block != grown.read(len(block)):
                    raise DamagedCorpusError(
                        f"{name} differs in {self._source.path} and {self._target.path}, so one is damaged. "
                        "Nothing was changed. Run `corpusmith verify` on both. If it is the copy's file, delete it and "
                        "copy again."
                    )

    def _advance(self, amount: int) -> None:
        self._done += amount
        self._on_progress(self._done, max(self._to_do, self._done))


async def _digest_of(database: Database) -> int:
    """Whatever a crawl or a command does that is worth keeping changes a counter or a block."""
    counters, blocked = await sessions.read_counters(database), await hosts.blocked(database)
    return signed_hash(repr([sorted(counters.items()), sorted(blocked)]))
