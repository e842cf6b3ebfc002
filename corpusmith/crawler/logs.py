"""The rotating log in the corpus folder."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from corpusmith.core.clock import UTC_FORMAT
from corpusmith.core.display import harmless

_LOG_BYTES, _OLD_LOGS = 50_000_000, 5


class _EveryLineDated(logging.Formatter):
    """A commit logs its URLs as one record, a line each."""

    def format(self, record: logging.LogRecord) -> str:
        date = time.strftime(f"{UTC_FORMAT} ", time.gmtime(record.created))
        return date + harmless(super().format(record)).replace("\n", f"\n{date}")


@contextmanager
def logging_to(path: Path) -> Iterator[None]:
    logging.raiseExceptions = False  # a full disk is for the commit to report
    file = RotatingFileHandler(path, maxBytes=_LOG_BYTES, backupCount=_OLD_LOGS, encoding="utf-8")
    file.setFormatter(_EveryLineDated())
    everything, own = logging.getLogger(), logging.getLogger("corpusmith")
    own.setLevel(logging.INFO)
    everything.addHandler(file)
    try:
        yield
    finally:
        everything.removeHandler(file)
        with suppress(OSError):
            file.close()
