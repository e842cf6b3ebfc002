"""Pauses and stops a crawl that runs in another process."""

import time
from collections.abc import Callable

from corpusmith.core.errors import CorpusmithError
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.crawler.reports.activity import Order, State, give_order, read_activity

_OBEY_SECONDS = 60


def pause(crawl: Crawl) -> None:
    if not crawl.folder.is_locked():
        raise CorpusmithError(f"No crawl is running on {crawl.folder.path}.")
    _order(crawl, Order.PAUSE, lambda state: state is State.PAUSED)


def unpause(crawl: Crawl) -> None:
    _order(crawl, Order.RUN, lambda state: state not in (State.PAUSED, State.STARTING))


def stop(crawl: Crawl) -> bool:
    """Returns whether it was running."""
    if was_running := crawl.folder.is_locked():
        _order(crawl, Order.STOP, lambda state: False)
    return was_running


def wait_for_end(crawl: Crawl) -> None:
    while crawl.folder.is_locked():
        time.sleep(0.25)
    _raise_failure(crawl)


def _order(crawl: Crawl, order: Order, is_obeyed: Callable[[State], bool]) -> None:
    """Returns once the crawl has obeyed or ended."""
    folder = crawl.folder
    give_order(folder, order)
    deadline = time.monotonic() + _OBEY_SECONDS
    while folder.is_locked() and not is_obeyed((activity := read_activity(folder)).state):
        if time.monotonic() > deadline:
            raise CorpusmithError(f"The crawl (process {activity.pid}) has not obeyed yet. The order stands.")
        time.sleep(0.05)
    _raise_failure(crawl)


def _raise_failure(crawl: Crawl) -> None:
    if (activity := read_activity(crawl.folder)).state is State.FAILED:
        raise CorpusmithError(activity.note)
