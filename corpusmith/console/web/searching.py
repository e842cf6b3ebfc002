"""The routes of the search form."""

import asyncio
import json
import time
from itertools import islice
from typing import TYPE_CHECKING, Any

from aiohttp import web

from corpusmith.core.counters import Count
from corpusmith.core.errors import CorpusmithError, UsageError, require
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.tools.search.query import parse_query
from corpusmith.tools.spreadsheet import csv_lines

if TYPE_CHECKING:
    from corpusmith.tools.search.finder import Finder

_HITS_A_PAGE, _LINES_A_PAGE, _CONTEXT_CHARACTERS = 10, 100, 70
_LAST_OFFSET, _LINES_IN_CSV = 10_000, 100_000
_INDEX_WAIT_SECONDS, _READING_SECONDS = 0.5, 60


class SearchRoutes:
    """Serves searches and concordances from the last state of the index, while a thread brings it up to date."""

    def __init__(self, folder: CorpusFolder) -> None:
        self._folder = folder
        self._finder: Finder | None = None
        self._covers: tuple[int, int] | None = None
        self._catching_up: asyncio.Task[None] | None = None
        self._progress, self._is_ending = (0, 0), False

    def install(self, app: web.Application) -> None:
        app.router.add_get("/api/search", self._search)
        app.router.add_get("/api/concordance", self._concordance)
        app.on_shutdown.append(self._end)

    async def _search(self, request: web.Request) -> web.Response:
        query, offset = parse_query(request.query.get("q", "")), _offset(request)
        finder = await self._current_finder()

        def answer() -> dict[str, Any]:
            began = time.perf_counter()
            hits = [hit.as_json() for hit in finder.search(query, _HITS_A_PAGE, offset)]
            count, hint = finder.count(query), finder.missing_language_hint(query)
            return {"hits": hits, "pages": count, "hint": hint, "seconds": time.perf_counter() - began}

        return web.json_response(await asyncio.to_thread(answer))

    async def _concordance(self, request: web.Request) -> web.Response:
        is_exact, as_csv = "exact" in request.query, request.query.get("format") == "csv"
        query, offset = parse_query(request.query.get("q", ""), literally=is_exact), _offset(request)
        finder, deadline = await self._current_finder(), time.monotonic() + _READING_SECONDS

        def check_deadline(pages: int) -> None:
            if self._is_ending or request.transport is None or time.monotonic() > deadline:
                raise UsageError(
                    f"This takes too long: {pages:,} pages were read. Narrow the query, or use the command."
                )

        found = finder.concordance(query, _CONTEXT_CHARACTERS, check_deadline, is_exact=is_exact)
        if as_csv:
            from corpusmith.tools.search.finder import ConcordanceLine

            rows = csv_lines(ConcordanceLine._fields, islice(found, _LINES_IN_CSV))
            text = await asyncio.to_thread("\r\n".join, rows)
            # Without the BOM, Excel takes UTF-8 for its local encoding.
            download = {"Content-Disposition": 'attachment; filename="concordance.csv"'}
            return web.Response(text=f"\ufeff{text}\r\n", content_type="text/csv", headers=download)
        lines = await asyncio.to_thread(
            lambda: [line._asdict() for line in islice(found, offset, offset + _LINES_A_PAGE + 1)]
        )
        return web.json_response({"lines": lines[:_LINES_A_PAGE], "has_more": len(lines) > _LINES_A_PAGE})

    async def _current_finder(self) -> "Finder":
        """Returns a usable finder, or raises HTTP 202 with the progress of indexing."""
        require("search")
        manifest = self._folder.manifest()
        ever_stored = manifest.count(Count.PAGES)
        corpus = ever_stored, ever_stored - manifest.stored_pages
        if corpus != self._covers and not self._catching_up:
            self._catching_up = asyncio.create_task(asyncio.to_thread(self._catch_up, corpus))
        if task := self._catching_up:
            await asyncio.wait([task], timeout=_INDEX_WAIT_SECONDS)
            if task.done():
                if self._catching_up is task:
                    self._catching_up = None
                task.result()
        # An older state lacks some pages, which is tolerable, but must not show erased ones.
        if self._finder and self._covers and self._covers[1] == corpus[1]:
            return self._finder
        indexed, total = self._progress
        raise web.HTTPAccepted(text=json.dumps({"indexed": indexed, "of": total}), content_type="application/json")

    def _catch_up(self, corpus: tuple[int, int]) -> None:
        from corpusmith.tools.search.finder import Finder
        from corpusmith.tools.search.index import SearchIndex

        def note(done: int, total: int) -> None:
            if self._is_ending:
                raise CorpusmithError("The server is ending.")
            self._progress = done, total

        self._finder, self._covers = Finder(self._folder, SearchIndex(self._folder).catch_up(note)), corpus

    async def _end(self, _: web.Application) -> None:
        self._is_ending = True
        await asyncio.gather(*filter(None, [self._catching_up]), return_exceptions=True)


def _offset(request: web.Request) -> int:
    text = request.query.get("offset", "0")
    if not (text.isdecimal() and len(text) < 10 and int(text) <= _LAST_OFFSET):
        raise UsageError(f"The offset must be from 0 to {_LAST_OFFSET:,}. Narrow the query, or use the command.")
    return int(text)
