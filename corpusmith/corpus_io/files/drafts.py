"""Replaces several corpus files as one step.

Each new file is first a hidden draft, named by the revision and length that it will have. The transaction that records
those makes it the valid file, and from the next manifest on readers prefer it. Renaming it is only tidying up, which
the next writer finishes after a kill.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from corpusmith.core.errors import DamagedCorpusError
from corpusmith.corpus_io.files.folder import CorpusFolder, sync_folder
from corpusmith.corpus_io.files.manifest import Manifest


def draft_path(folder: CorpusFolder, name: str, revision: int, length: int) -> Path:
    """Beside the file, as a series' folder may be on a disk of its own."""
    path = folder.path / name
    return path.with_name(f".{path.name}.{revision}-{length}.draft")


@contextmanager
def drafting(folder: CorpusFolder, name: str, revision: int) -> Iterator[BinaryIO]:
    """The draft gets its name only once it is whole and on the disk."""
    partial = draft_path(folder, name, -1, -1)
    partial.parent.mkdir(exist_ok=True)
    with partial.open("wb") as file:
        with suppress(FileNotFoundError, PermissionError):  # the crawl may run as another user than this command
            old = (folder.path / name).stat()
            os.fchmod(file.fileno(), old.st_mode)
            os.fchown(file.fileno(), old.st_uid, old.st_gid)
        yield file
        file.flush()
        os.fsync(file.fileno())
    partial.replace(draft_path(folder, name, revision, partial.stat().st_size))
    sync_folder(partial.parent)


def copy_ranges(source: BinaryIO, target: BinaryIO, ranges: Iterable[tuple[int, int]]) -> None:
    """Appends each (start, end) range of bytes to `target`."""
    for start, end in ranges:
        while start < end:
            if not (sent := os.sendfile(target.fileno(), source.fileno(), start, end - start)):
                raise DamagedCorpusError(f"{source.name} is damaged at byte {start:,}: the file ends too early")
            start += sent


def committed_drafts(folder: CorpusFolder, committed: Manifest) -> dict[str, Path]:
    """The drafts that the manifest has made valid, by the name of the file that each replaces."""
    named = ((f"{draft.parent.name}/{draft.name[1:].rsplit('.', 2)[0]}", draft) for draft in folder.drafts())
    return {name: draft for name, draft in named if draft == draft_path(folder, name, *committed.version_of(name))}


def install_drafts(folder: CorpusFolder, committed: Manifest) -> None:
    """Publishes the manifest, and then puts its drafts in place. An empty draft deletes its file."""
    if not (drafts := committed_drafts(folder, committed)):
        return
    folder.save_manifest(committed)
    sync_folder(folder.state)
    for name, draft in drafts.items():
        if name in committed.lengths:
            draft.replace(folder.path / name)
        else:
            (folder.path / name).unlink(missing_ok=True)
            draft.unlink()
    for parent in {draft.parent for draft in drafts.values()}:
        sync_folder(parent)


def discard_drafts(folder: CorpusFolder) -> None:
    """After `install_drafts`, all that are left were never committed."""
    for draft in folder.drafts():
        draft.unlink()
