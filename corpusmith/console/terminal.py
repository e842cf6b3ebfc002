"""Results, remarks and progress on the terminal."""

import json
import logging
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

import click

from corpusmith.core.display import CONTROLS, harmless

if TYPE_CHECKING:
    from rich.progress import Progress

_FIRST_FRAME_SECONDS, _FRAME_SECONDS, _LINE_SECONDS = 0.3, 0.1, 10


def say(text: str) -> None:
    """A result, on stdout."""
    click.echo(harmless(text))


def say_json(value: object) -> None:
    """One line, readable in any script, in which control characters are JSON's own escapes."""
    click.echo(CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", json.dumps(value, ensure_ascii=False)))


def tell(text: str) -> None:
    """Progress or a remark, on stderr."""
    click.echo(harmless(text), err=True)


def stream_lines(lines: Iterable[str]) -> None:
    """Results that may be many."""
    for line in lines:
        sys.stdout.write(f"{harmless(line)}\n")
    sys.stdout.flush()


@contextmanager
def progress_bar(
    label: str, total: int | None, *, shows_count: bool = True, beside_results: bool = False
) -> Iterator[Callable[..., None]]:
    """Yields a function that takes how much is done, and perhaps a new total. Quick work shows nothing."""
    if beside_results and sys.stdout.isatty():  # they show the progress themselves, and a bar would stand among them
        yield lambda *_: None
        return
    with ExitStack() as shown:
        bar, due = None, time.monotonic() + (_FIRST_FRAME_SECONDS if sys.stderr.isatty() else _LINE_SECONDS)

        def advance(done: int, of: int | None = total) -> None:
            nonlocal bar, due
            if (now := time.monotonic()) < due:
                return
            if sys.stderr.isatty():
                bar = bar or shown.enter_context(_bar(label, shows_count))
                bar.update(bar.task_ids[0], completed=done, total=of or None)
                due = now + _FRAME_SECONDS
            else:
                tell(f"{label}: {done / of:.0%}" if of else f"{label}.")
                due = now + _LINE_SECONDS

        yield advance


def _bar(label: str, shows_count: bool) -> "Progress":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), *([MofNCompleteColumn()] if shows_count else []))
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(label, total=None)
    return bar


def exit_on_signals() -> None:
    """As on Ctrl-C, so that unfinished files are cleared away."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, lambda received, _: sys.exit(128 + received))


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # the terminal may be gone
            tell(record.getMessage())


def show_warnings() -> None:
    """Those that Corpusmith logs, from here on."""
    logging.getLogger("corpusmith").addHandler(_Warnings(logging.WARNING))
