"""`killed.py STEP ARGUMENT...` runs a command, and gives it SIGKILL just before that step.

A step is an SQL statement, or a change to a file. Nothing else matters to what a kill leaves, and a kill by the clock
would mostly hit the start-up. With STEP 0 the command runs to its end, and the last line of stderr has its steps.
"""

import atexit
import os
import signal
import sys
from itertools import count

from corpusmith.console.cli import main
from corpusmith.corpus_io.database.mysql import MySQL
from corpusmith.corpus_io.database.sqlite import SQLite

_fatal, _steps = int(sys.argv.pop(1)), count(1)


def _step() -> None:
    if next(_steps) == _fatal:
        os.kill(os.getpid(), signal.SIGKILL)


def _as_step(function):
    return lambda *arguments, **options: (_step(), function(*arguments, **options))[1]


SQLite.run, MySQL.run = _as_step(SQLite.run), _as_step(MySQL.run)
for _name in ("replace", "unlink", "truncate", "fsync", "sendfile", "pwrite"):
    setattr(os, _name, _as_step(getattr(os, _name)))
atexit.register(lambda: print(next(_steps) - 1, file=sys.stderr))  # noqa: T201
main()
