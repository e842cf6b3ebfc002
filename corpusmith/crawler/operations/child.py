"""Runs a crawl in a process of its own, which passes its warnings and its error back to the caller.

That leaves the caller's signals, limits, logging and event loop alone, and lets a daemon outlive it.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from corpusmith.core.errors import CorpusmithError, as_user_error

log = logging.getLogger("corpusmith")

Job = Callable[[Callable[[], None]], None]
"""It calls its argument once the crawl runs."""
_Report = str | Exception | None
"""A warning, the error that ends the child, or the word that a daemon has left its caller."""


def run_in_child(job: Job, *, as_daemon: bool) -> None:
    """Returns when the job has ended, or a daemon's crawl runs. Raises the job's error.

    A KeyboardInterrupt stops the crawl cleanly before it is raised.
    """
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    )
    assert child.stdin and child.stdout
    with child.stdout, child.stdin:
        try:
            with suppress(BrokenPipeError):  # its exit status tells
                pickle.dump((job, as_daemon), child.stdin)
                child.stdin.flush()
            if _relay(child.stdout):
                threading.Thread(target=child.wait, daemon=True).start()
                return
        except CorpusmithError:
            child.wait()
            raise
        except BaseException:
            child.terminate()
            child.stdout.read()
            child.wait()
            raise
        if status := child.wait():
            raise CorpusmithError(f"The crawl's process ended with status {status}. Nothing is lost: resume to go on.")


def _relay(reports: IO[bytes]) -> bool:
    """Until the child ends, or until it has become a daemon, which returns True."""
    with suppress(EOFError):
        while (report := pickle.load(reports)) is not None:
            if isinstance(report, Exception):
                raise report
            log.warning("%s", report)
        return True
    return False


class _Caller(logging.Handler):
    """The child's end of the pipes. It takes them from stdin and stdout, where a user's code might reach them."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.orders, self._reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def emit(self, record: logging.LogRecord) -> None:
        self.report(record.getMessage())

    def report(self, report: _Report) -> None:
        with suppress(OSError, ValueError):  # the caller is gone, or has been left
            self._reports.write(pickle.dumps(report))
            self._reports.flush()

    def leave(self) -> None:
        os.chdir("/")
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 1)
        os.dup2(nowhere, 2)
        os.close(nowhere)
        self.report(None)
        with suppress(OSError):
            self._reports.close()

    def stop_when_gone(self) -> None:
        os.read(self.orders.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)


def _main() -> None:
    caller = _Caller()
    log.addHandler(caller)
    job, as_daemon = pickle.load(caller.orders)
    if not as_daemon:
        threading.Thread(target=caller.stop_when_gone, daemon=True).start()
    try:
        job(caller.leave if as_daemon else lambda: None)
    except (CorpusmithError, OSError) as error:
        caller.report(as_user_error(error))
        sys.exit(1)


if __name__ == "__main__":
    _main()
