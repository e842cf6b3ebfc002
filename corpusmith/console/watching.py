"""Follows a crawl through its files: live on a terminal, or a plain line now and then."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from corpusmith.console.summary import status_line
from corpusmith.core.display import harmless
from corpusmith.core.errors import CorpusmithError
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.crawler.reports.statistics import Statistics

_FRAME_SECONDS = 0.5
_FIRST_LINE_GAP, _LONGEST_LINE_GAP = 2.0, 60.0


def watch(folder: CorpusFolder, stream: TextIO, stop: threading.Event) -> None:
    """Until the crawl ends or `stop` is set."""
    snapshots = _snapshots(folder, stop)
    if stream.isatty():
        _show_live(snapshots, stream)
    else:
        _print_lines(snapshots, stream)


@contextmanager
def watching_meanwhile(folder: CorpusFolder) -> Iterator[None]:
    """On a thread, so that a blocked or vanished terminal never holds up the crawl."""
    stop = threading.Event()

    def follow() -> None:
        with suppress(OSError, CorpusmithError):  # the crawl reports what is wrong with its folder
            if not stop.wait(_FRAME_SECONDS):
                watch(folder, sys.stderr, stop)

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(timeout=2)


def _snapshots(folder: CorpusFolder, stop: threading.Event) -> Iterator[Statistics]:
    while not (stats := Statistics.of(folder)).activity.state.has_ended:
        yield stats
        if stop.wait(_FRAME_SECONDS):
            return


def _show_live(snapshots: Iterator[Statistics], stream: TextIO) -> None:
    from rich.console import Console
    from rich.live import Live

    from corpusmith.console.live_view import render

    console = Console(file=stream)
    with Live(console=console, auto_refresh=False, transient=True) as live:
        for stats in snapshots:
            live.update(render(stats, console.width, console.height), refresh=True)


def _print_lines(snapshots: Iterator[Statistics], stream: TextIO) -> None:
    """Ever more rarely, so that weeks of it stay readable."""
    due, gap, state = 0.0, _FIRST_LINE_GAP, None
    for stats in snapshots:
        if time.monotonic() >= due or stats.activity.state is not state:
            stream.write(f"{time.strftime('%H:%M:%S')} {harmless(status_line(stats))}\n")
            stream.flush()
            due, gap, state = time.monotonic() + gap, min(gap * 1.5, _LONGEST_LINE_GAP), stats.activity.state
