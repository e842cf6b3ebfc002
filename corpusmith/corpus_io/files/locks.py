"""Locks on files. The kernel releases one when its process dies."""

import fcntl
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self


class FileLock:
    """An exclusive lock on a file: taken by `take` or `try_to_take`, released at the end of its `with` block."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("ab")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def try_to_take(self) -> bool:
        return _try_lock(self._file, fcntl.LOCK_EX)

    async def take(self) -> None:
        import asyncio

        while not self.try_to_take():
            await asyncio.sleep(0.05)


def is_taken(path: Path) -> bool:
    with suppress(FileNotFoundError), path.open("rb") as file:
        return not _try_lock(file, fcntl.LOCK_SH)
    return False


def _try_lock(file: BinaryIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
