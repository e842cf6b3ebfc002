"""What passes between the event loop and a worker."""

import pickle
import struct
from typing import Any

HEADER = struct.Struct("<Q")
JOB_CPU_SECONDS = 10
FILTER_SECONDS = 10


class JobFailedError(Exception):
    """A job raised, ran out of time, or kept ending its worker."""


class FilterHungError(JobFailedError):
    """A filter ran out of time. `frames` is the traceback of where it was."""

    def __init__(self, frames: str) -> None:
        super().__init__(f"it took over {FILTER_SECONDS} s")
        self.frames = frames


class _Parts(list[bytes]):
    write = list.append


def frame(message: Any) -> list[bytes]:
    """Its length and its pickle, in parts: large byte strings are not copied."""
    parts = _Parts()
    pickle.dump(message, parts, pickle.HIGHEST_PROTOCOL)
    return [HEADER.pack(sum(map(len, parts))), *parts]
