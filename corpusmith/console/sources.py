"""Pages that a command is given: URLs or files."""

import asyncio
import os
import re
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import uvloop

from corpusmith.console.terminal import say_json, tell
from corpusmith.core.errors import CorpusmithError, UsageError, first_error
from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.process import available_cores
from corpusmith.core.urls import as_requested
from corpusmith.page.download import MAX_PAGE_BYTES, Download
from corpusmith.settings.start_urls import parse_line

_Result = TypeVar("_Result")
_SOURCES_A_WORKER = 50


class Source(NamedTuple):
    """A URL, or a file with its `path`, and how the user typed it."""

    typed: str
    url: str
    path: Path | None = None

    def read(self) -> Download:
        """Of a file. Raises PageError."""
        assert self.path
        try:
            with self.path.open("rb") as file:
                content = file.read(MAX_PAGE_BYTES + 1)
        except OSError as error:
            raise PageError("cannot be read", str(error.strerror)) from None
        if len(content) > MAX_PAGE_BYTES:
            raise PageError(Outcome.TOO_LARGE, f"{MAX_PAGE_BYTES // 10**6} MB")
        return Download(self.url, content)


def source_of(typed: str) -> Source:
    """A name that is neither a file nor plainly a URL counts as a file, and then fails alone."""
    path = Path("/dev/stdin" if typed == "-" else typed)
    if "://" in typed or (not os.path.exists(typed) and re.match(r"www\.|[^/.][^/]*[.:]\w+/", typed)):  # noqa: PTH110
        found = parse_line(typed.replace(" ", "%20"))
        if (
            url := as_requested(typed if "://" in typed else f"http://{typed}")
            if found and isinstance(found[0], str)
            else None
        ):
            return Source(typed, url)
        if "://" in typed:
            raise UsageError(f'"{typed[:200]}" is no valid http or https URL.')
    return Source(typed, path.absolute().as_uri(), path)


async def in_order(
    sources: Iterable[Source], work: Callable[[Source], Coroutine[Any, Any, _Result]], at_once: int = 64
) -> AsyncIterator[tuple[Source, _Result | PageError]]:
    """Works on many at once."""

    async def attempt(source: Source) -> tuple[Source, _Result | PageError]:
        try:
            return source, await work(source)
        except PageError as error:
            return source, error

    running: deque[asyncio.Task[tuple[Source, _Result | PageError]]] = deque()
    try:
        for source in sources:
            running.append(asyncio.create_task(attempt(source)))
            if len(running) >= at_once:
                yield await running.popleft()
        while running:
            yield await running.popleft()
    finally:
        for task in running:
            task.cancel()


def workers_for(sources: Sequence[Source]) -> int:
    return min(1 + len(sources) // _SOURCES_A_WORKER, available_cores())


def show_each(
    sources: Sequence[Source],
    open_reader: Callable[[], AbstractAsyncContextManager[Callable[[Source], Coroutine[Any, Any, _Result]]]],
    show: Callable[[Source, _Result], None],
    as_json: bool,
) -> None:
    """Reads many at once, and shows them in their order. Raises at the end if any could not be read."""

    async def run() -> int:
        failures = 0
        async with open_reader() as read:
            async for source, found in in_order(sources, read):
                if not isinstance(found, PageError):
                    show(source, found)
                    continue
                failures += 1
                tell(f"{source.typed} {found.in_words()}.")
                if as_json:
                    say_json({"source": source.typed, "error": found.in_words()})
        return failures

    try:
        failures = uvloop.run(run())
    except Exception as group:
        raise first_error(group) from None
    if failures:
        raise CorpusmithError(f"{failures} of {len(sources)} sources could not be read.")
