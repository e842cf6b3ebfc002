"""Refreshes in the background of a server: when they are due, and when they are asked for."""

import asyncio
import logging
import math
import time
from collections.abc import Mapping
from contextlib import suppress

from corpusmith.core.concurrency import cancel_all
from corpusmith.core.errors import BusyError, CorpusmithError
from corpusmith.scraper.projects.folder import Projects, StoredWrapper
from corpusmith.scraper.projects.refreshing import refresh, seconds_since
from corpusmith.scraper.rules.attribute_kinds import seconds_in
from corpusmith.scraper.running.runner import parameters_for
from corpusmith.scraper.tables import Refresh
from corpusmith.settings.fetching import FetchSettings

log = logging.getLogger(__name__)

_POLL_SECONDS = 1
_RETRY_SECONDS = 900
_MOST_WAITING, _MOST_SCHEDULED = 200, 4


class Refresher:
    """Runs refreshes as background tasks, on request and whenever a wrapper's interval has passed."""

    def __init__(self, projects: Projects, fetch_settings: FetchSettings) -> None:
        self._projects, self._fetch_settings = projects, fetch_settings
        self._running: dict[tuple[object, ...], asyncio.Task[Refresh]] = {}
        self._due: dict[str, tuple[int, float]] = {}
        """By wrapper: its file's mtime at the last check, and the time of the next check."""

    def begin(self, stored: StoredWrapper, given: Mapping[str, str], max_age: float | None) -> asyncio.Task[Refresh]:
        """Starts a refresh. Equal requests share one run, which goes on if the callers disconnect."""
        parameters = parameters_for(stored.load(), given)
        key = str(stored), stored.path.stat().st_mtime_ns, max_age, *parameters.items()
        if key not in self._running:
            if len(self._running) >= _MOST_WAITING:
                raise BusyError(f"{_MOST_WAITING} refreshes are running or waiting. Ask again later.")
            task = self._running[key] = asyncio.create_task(refresh(stored, parameters, self._fetch_settings, max_age))
            task.add_done_callback(lambda _: self._ended(key, stored))
        return self._running[key]

    def _ended(self, key: tuple[object, ...], stored: StoredWrapper) -> None:
        if not (task := self._running.pop(key)).cancelled() and (error := task.exception()):
            is_explained = isinstance(error, CorpusmithError | OSError)
            log.warning("Cannot refresh %s: %s", stored, error, exc_info=None if is_explained else error)

    def is_refreshing(self, stored: StoredWrapper) -> bool:
        return any(key[0] == str(stored) for key in self._running) or stored.is_refreshing

    async def cancel(self, stored: StoredWrapper | None = None) -> None:
        await cancel_all([task for key, task in self._running.items() if stored is None or key[0] == str(stored)])

    async def keep_fresh(self) -> None:
        while True:
            with suppress(OSError):  # a file was deleted meanwhile
                for stored in (stored for project in self._projects.all() for stored in project.wrappers()):
                    await self._start_if_due(stored)
            await asyncio.sleep(_POLL_SECONDS)

    async def _start_if_due(self, stored: StoredWrapper) -> None:
        changed = stored.path.stat().st_mtime_ns
        known, due = self._due.get(str(stored), (0, 0))
        if (known == changed and time.time() < due) or self.is_refreshing(stored):
            return
        try:
            wait = await self._seconds_until_due(stored)
            if wait <= 0 and len(self._running) < _MOST_SCHEDULED:
                self.begin(stored, {}, None)
                wait = min(seconds_in(stored.load().refresh or "1s"), _RETRY_SECONDS)
        except CorpusmithError as error:
            log.warning("Cannot refresh %s: %s", stored, error)
            wait = _RETRY_SECONDS
        self._due[str(stored)] = changed, time.time() + wait

    async def _seconds_until_due(self, stored: StoredWrapper) -> float:
        if not (wrapper := stored.load()).refresh:
            return math.inf
        async with stored.project.tables() as tables:
            last = await tables.last(stored.name, parameters_for(wrapper, {}), good=False)
        interval = seconds_in(wrapper.refresh)
        return (min(interval, 4 * _RETRY_SECONDS) if last.error else interval) - seconds_since(last) if last else 0
