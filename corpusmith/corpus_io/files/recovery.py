"""Brings a session's files back to its last commit, or refuses if they cannot be of that commit."""

import logging
from collections.abc import Collection

from corpusmith.core.errors import DamagedCorpusError
from corpusmith.corpus_io.files.drafts import committed_drafts, discard_drafts, install_drafts
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.writer import FileNumber, shortfalls, truncate_uncommitted

log = logging.getLogger(__name__)


def sizes_on_disk(folder: CorpusFolder, committed: Manifest) -> dict[str, int]:
    """The size of each corpus file, or of the committed draft that is to replace it."""
    drafted = {name: committed.lengths.get(name, 0) for name in committed_drafts(folder, committed)}
    return folder.series_files() | drafted


def check_files(folder: CorpusFolder, committed: Manifest, database: str) -> None:
    """Raises DamagedCorpusError if the files cannot be brought to this commit. Changes nothing."""
    try:
        published = folder.manifest()
    except DamagedCorpusError:  # the database is the authority, and the manifest is written again from it
        published = committed
    drafted = committed_drafts(folder, committed)
    is_outdated = any(
        published.revisions.get(name) != n and name not in drafted for name, n in committed.revisions.items()
    )
    if published.sequence > committed.sequence or is_outdated:
        raise DamagedCorpusError(
            f"The corpus in {folder.path} is at transaction {published.sequence}, but {database} at "
            f"{committed.sequence}. Nothing was changed. Restore the database and the files from the same moment."
        )
    if lost := shortfalls(sizes_on_disk(folder, committed), committed.lengths):
        raise DamagedCorpusError(
            f"The corpus in {folder.path} has lost pages: {'; '.join(lost[:10])}. Restore the files, then resume."
        )


def recover(folder: CorpusFolder, committed: Manifest, leased: Collection[FileNumber]) -> None:
    """Finishes what was committed and discards the rest. Call `check_files` first."""
    install_drafts(folder, committed)
    discard_drafts(folder)
    if surplus := truncate_uncommitted(folder, committed.lengths, leased):
        log.info("Cut away %d bytes that were written after the last commit.", surplus)
    folder.save_manifest(committed)
    folder.upgrade()
