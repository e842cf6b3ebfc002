"""A worker process: takes a handler, then answers batches of jobs until its parent hangs up or dies."""

import faulthandler
import os
import pickle
import resource
import signal
import socket
import struct
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, BinaryIO

from corpusmith.core.process import collect_rarely
from corpusmith.crawler.pipeline.messages import HEADER, JOB_CPU_SECONDS, JobFailedError, frame

_MOST_MEMORY = 1_500_000_000


def _limit_memory() -> None:
    """A page that a parser blows up then fails alone, before the machine runs out."""
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or soft > _MOST_MEMORY:
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, hard))


def _receive(stream: BinaryIO) -> Any:
    (length,) = HEADER.unpack(stream.read(HEADER.size))
    return pickle.loads(stream.read(length))


def _answers(handler: Callable[[Sequence[Any]], list[Any]], jobs: Sequence[Any]) -> list[Any]:
    """For the first jobs or for all. The pool hands out the others again."""
    # The signal's default action ends the process, even inside native code and with the parent gone.
    signal.setitimer(signal.ITIMER_PROF, JOB_CPU_SECONDS)
    try:
        return handler(jobs)
    except Exception as error:
        if len(jobs) == 1:
            return [JobFailedError(f"{type(error).__name__}: {error}")]
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return _answers(handler, jobs[: len(jobs) // 2])


def _serve(channel: socket.socket) -> None:
    incoming, outgoing = channel.makefile("rb"), channel.makefile("wb")
    handler = _receive(incoming)
    collect_rarely(50_000)
    answers: list[Any] = []  # the first, empty one says that the worker is ready
    while True:
        outgoing.writelines(frame(answers))
        outgoing.flush()
        answers.clear()
        answers = _answers(handler, _receive(incoming))


def _take_streams() -> socket.socket:
    """The pool's socket is stdin, and its file for a traceback stdout. A user's filter must reach neither."""
    channel = socket.socket(fileno=os.dup(0))
    faulthandler.register(signal.SIGALRM, os.dup(1), all_threads=False, chain=True)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return channel


if __name__ == "__main__":
    channel = _take_streams()
    # A service manager signals every process; the crawler still needs its workers to finish the last pages.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _limit_memory()
    for module in sys.argv[1:]:
        import_module(module)
    try:
        _serve(channel)
    except (struct.error, pickle.UnpicklingError, EOFError, ConnectionError):
        os._exit(0)
