"""Runs a stored wrapper, and keeps what it gives as a numbered refresh."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager
from datetime import UTC, datetime
from typing import Any

from corpusmith.core.errors import CorpusmithError, NotFoundError, UsageError
from corpusmith.core.urls import host_of
from corpusmith.corpus_io.files.locks import FileLock
from corpusmith.scraper.projects.folder import Projects, StoredWrapper
from corpusmith.scraper.rules.elements import Wrapper
from corpusmith.scraper.rules.templates import own_origins
from corpusmith.scraper.running.interpreter import Interpreter
from corpusmith.scraper.running.rows import RecordKind, Row, kinds_of
from corpusmith.scraper.running.runner import fetch_settings_for, parameters_for, run_wrapper
from corpusmith.scraper.tables import Column, ColumnKind, Refresh, RowSpool, Value
from corpusmith.scraper.values import parse, parts_of
from corpusmith.settings.fetching import FetchSettings


def seconds_since(refresh: Refresh) -> float:
    """Counts from the refresh's start, as its first rows are that old."""
    return time.time() - datetime.fromisoformat(refresh.started).timestamp()


async def refresh(
    stored: StoredWrapper,
    given: Mapping[str, str],
    fetch_settings: FetchSettings,
    max_age: float | None = None,
    on_row: Callable[[int], object] = lambda _: None,
) -> Refresh:
    """Runs and stores a refresh, which may fail. A good one within `max_age` is reused, unless the wrapper changed."""
    parameters = parameters_for(stored.load(), given)

    async def recent() -> Refresh | None:
        if max_age is None:
            return None
        last = await _last_good(stored, parameters)
        return last if last and seconds_since(last) <= min(max_age, time.time() - stored.path.stat().st_mtime) else None

    if found := await recent():
        return found
    with stored.lock() as lock:
        await lock.take()
        return await recent() or await _run(stored, parameters, fetch_settings, on_row)


async def _last_good(stored: StoredWrapper, parameters: Mapping[str, str] | None) -> Refresh | None:
    async with stored.project.tables() as tables:
        return await tables.last(stored.name, parameters, good=True)


async def _run(
    stored: StoredWrapper, parameters: Mapping[str, str], fetch_settings: FetchSettings, on_row: Callable[[int], object]
) -> Refresh:
    wrapper, project = stored.load(), stored.project
    columns, earlier = Columns(kinds_of(wrapper), parameters), await _last_good(stored, parameters)
    earlier_health = earlier.health if earlier else None
    with RowSpool(project.path) as spool:

        def keep(row: Row) -> None:
            spool.add(row.kind, columns.cells_of(row))
            on_row(spool.counts.total())

        interpreter = Interpreter(wrapper, keep)
        async with _locking_hosts(project.projects, wrapper, fetch_settings):
            started = datetime.now(UTC)
            try:
                await run_wrapper(interpreter, parameters, fetch_settings, project.path)
                error = interpreter.health.failure(earlier_health, may_be_empty=wrapper.may_be_empty)
            except CorpusmithError as failure:
                error = str(failure)
        health = interpreter.health.as_json()
        # Connected only now, as a server drops a connection that is idle for hours.
        async with project.tables() as tables:
            made = None
            if not error:
                try:
                    made = await tables.store(stored.name, parameters, columns.layout, spool, started, health)
                except CorpusmithError as failure:
                    error = str(failure)
            made = made or await tables.note_failure(stored.name, parameters, started, error, health)
            if wrapper.keep:
                await tables.keep_last(stored.name, wrapper.keep)
            return made


@asynccontextmanager
async def _locking_hosts(projects: Projects, wrapper: Wrapper, fetch_settings: FetchSettings) -> AsyncIterator[None]:
    """Keeps the delay between refreshes too, across processes. A lock file's mtime is the host's last use."""
    delay = fetch_settings_for(wrapper, fetch_settings).delay
    with ExitStack() as held:
        for host in sorted({host_of(f"{origin}/") for origin in own_origins(wrapper)}):
            was_used = (path := projects.host_lock(host)).exists()
            await held.enter_context(FileLock(path)).take()
            held.callback(path.touch)
            if was_used:
                await asyncio.sleep(min(path.stat().st_mtime + delay - time.time(), delay))
        yield


async def chosen_refresh(stored: StoredWrapper, number: int | None, given: Mapping[str, str]) -> Refresh:
    """Returns the refresh with this number, or else the last good one with these parameters or their defaults."""
    if number is not None:
        async with stored.existing().project.tables() as tables:
            if not (found := await tables.refresh(stored.name, number)):
                raise NotFoundError(f"{stored} has no refresh {number}.")
        if found.error:
            raise NotFoundError(f"Refresh {number} of {stored} has no rows, as it failed: {found.error}")
        return found
    try:
        wrapper = stored.load()
    except UsageError:  # rows stay readable while their wrapper is being mended
        parameters = dict(given) or None
    else:
        parameters = parameters_for(wrapper, given)
    if not (found := await _last_good(stored.existing(), parameters)):
        which = " with these parameters" if parameters else ""
        raise NotFoundError(f"{stored} has no good refresh{which} yet.")
    return found


def refresh_as_json(made: Refresh) -> dict[str, Any]:
    tables = {
        kind: {"table": content.table, "rows": content.rows, "columns": [one._asdict() for one in content.columns]}
        for kind, content in made.contents.items()
    }
    fields = {name: value for name, value in made._asdict().items() if name != "contents"}
    return fields | {"error": made.error or None, "records": tables}


class Columns:
    """Lays rows out as columns: each field's text and typed parts, then the parameters and the source URL."""

    def __init__(self, kinds: Mapping[str, RecordKind], parameters: Mapping[str, str]) -> None:
        self._kinds, self._parameters = kinds, parameters
        self.layout = {name: self._columns_of(kind) for name, kind in kinds.items()}

    def _columns_of(self, kind: RecordKind) -> list[Column]:
        taken = set(kind.fields)

        def added(name: str, of: ColumnKind) -> Column:
            while name in taken:
                name += "_"
            taken.add(name)
            return Column(name, of)

        columns = []
        for name, field in kind.fields.items():
            columns.append(Column(name, ColumnKind.LIST if field.is_list else ColumnKind.TEXT))
            columns += [added(f"{name}_{part}", of) for part, of in parts_of(field.type).items() if not field.is_list]
        return columns + [added(name, ColumnKind.TEXT) for name in (*self._parameters, "source")]

    def cells_of(self, row: Row) -> list[Value]:
        cells: list[Value] = []
        for name, field in self._kinds[row.kind].fields.items():
            value = row.values[name]
            cells += [value] if isinstance(value, list) else [value or None, *parse(value, field.format).values()]
        return [*cells, *self._parameters.values(), row.source]
