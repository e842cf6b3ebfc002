"""What passes between the event loop and a worker."""

import pickle
import struct
from typing import Any

HEADER = struct.Struct("<Q")
JOB_CPU_SECONDS = 10


class JobFailedError(Exception):
    pass


class _Parts(list[bytes]):
    write = list.append


def frame(message: Any) -> list[bytes]:
    """Its length and its pickle, in parts: large byte strings are not copied."""
    parts = _Parts()
    pickle.dump(message, parts, pickle.HIGHEST_PROTOCOL)
    return [HEADER.pack(sum(map(len, parts))), *parts]
