"""The routes of projects: their wrappers, refreshes and rows."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from urllib.parse import quote

from aiohttp import web

from corpusmith.console.web.guard import refusal
from corpusmith.core.errors import BusyError, NotFoundError, UsageError
from corpusmith.scraper.projects.exporting import chosen_kind, lines_of, rows_of
from corpusmith.scraper.projects.folder import Project, Projects, StoredWrapper
from corpusmith.scraper.projects.refreshing import chosen_refresh, refresh_as_json
from corpusmith.scraper.projects.schedule import Refresher
from corpusmith.scraper.projects.summary import summaries
from corpusmith.scraper.projects.vetting import vetted
from corpusmith.scraper.rules.attribute_kinds import age_in
from corpusmith.scraper.tables import Refresh
from corpusmith.settings.fetching import FetchSettings

_WRAPPER = "/api/projects/{project}/{wrapper}"
_OWN_NAMES = ("token", "record", "refresh", "format", "start", "limit", "max-age", "wait")
_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}
_USUAL_ROWS, _MOST_ROWS, _REFRESHES_SHOWN, _CHUNK_CHARACTERS = 1000, 10_000, 50, 64_000


class ProjectRoutes:
    """Serves /api/projects, and refreshes wrappers on their intervals while the server runs."""

    def __init__(self, projects: Projects, fetch_settings: FetchSettings) -> None:
        self._projects, self._fetch_settings = projects, fetch_settings
        self._refresher = Refresher(projects, fetch_settings)

    def install(self, app: web.Application) -> None:
        app.cleanup_ctx.append(self._running)
        app.add_routes(
            [
                web.get("/api/projects", self._list),
                web.delete("/api/projects/{project}", self._delete_project),
                web.get(_WRAPPER, self._show),
                web.put(_WRAPPER, self._save),
                web.delete(_WRAPPER, self._delete),
                web.post(f"{_WRAPPER}/refresh", self._refresh),
                web.get(f"{_WRAPPER}/rows", self._rows, allow_head=False),
            ]
        )

    async def _running(self, _: web.Application) -> AsyncIterator[None]:
        schedule = asyncio.create_task(self._refresher.keep_fresh())
        yield
        schedule.cancel()
        with suppress(asyncio.CancelledError):
            await schedule
        await self._refresher.cancel()

    def _stored(self, request: web.Request) -> StoredWrapper:
        return StoredWrapper(Project(self._projects, request.match_info["project"]), request.match_info["wrapper"])

    async def _list(self, _: web.Request) -> web.Response:
        found = []
        for project in self._projects.all():
            # Asked first, so that a refresh that ends meanwhile is not reported as neither running nor done.
            running = {stored.name for stored in project.wrappers() if self._refresher.is_refreshing(stored)}
            wrappers = [
                one.as_json() | {"is_refreshing": one.stored.name in running} for one in await summaries(project)
            ]
            database = "MySQL" if project.is_on_mysql else "SQLite"
            found.append({"name": project.name, "database": database, "wrappers": wrappers})
        return web.json_response({"folder": str(self._projects.path), "projects": found})

    async def _show(self, request: web.Request) -> web.Response:
        stored = self._stored(request).existing()
        is_refreshing = self._refresher.is_refreshing(stored)
        [summary] = await summaries(stored.project, stored)
        history: list[Refresh] = []
        if summary.last:
            async with stored.project.tables() as tables:
                history = await tables.refreshes(stored.name, _REFRESHES_SHOWN, _number(request, "before"))
        more = {
            "has_earlier": len(history) == _REFRESHES_SHOWN,
            "xml": stored.text(),
            "refreshes": list(map(refresh_as_json, history)),
        }
        return web.json_response(summary.as_json() | more | {"is_refreshing": is_refreshing})

    async def _save(self, request: web.Request) -> web.Response:
        stored = self._stored(request)
        xml = vetted(await request.read(), stored, self._fetch_settings)
        if request.query.get("check", "no") != "no":
            return web.json_response({"message": "The wrapper is valid."})
        stored.save(xml)
        return web.json_response({"message": f"Saved {stored}."})

    async def _delete(self, request: web.Request) -> web.Response:
        stored = self._stored(request)
        await self._refresher.cancel(stored)
        await stored.delete()
        return web.json_response({"message": f"Deleted {stored}."})

    async def _delete_project(self, request: web.Request) -> web.Response:
        project = Project(self._projects, request.match_info["project"]).existing()
        for stored in project.wrappers():
            await self._refresher.cancel(stored)
        await project.delete()
        return web.json_response({"message": f"Deleted {project.name}."})

    async def _refresh(self, request: web.Request) -> web.Response:
        task = self._refresher.begin(self._stored(request), _parameters(request), _max_age(request))
        if request.query.get("wait") == "no":
            return web.json_response({"message": "The refresh has begun."}, status=202)
        made = await _result_of(task)
        return web.json_response(refresh_as_json(made), status=502 if made.error else 200)

    async def _rows(self, request: web.Request) -> web.StreamResponse:
        stored, given, number = self._stored(request), _parameters(request), _number(request, "refresh")
        if (form := request.query.get("format", "json").lower()) not in ("json", *_TYPES):
            raise UsageError("format must be json, jsonl or csv.")
        start, limit, max_age = _number(request, "start") or 0, _number(request, "limit"), _max_age(request)
        made = None
        if number is not None:
            made = await chosen_refresh(stored, number, given)
        elif max_age is None:
            # Without a maximum age any good refresh will do, but the first lookup has to make one.
            with suppress(NotFoundError):
                made = await chosen_refresh(stored, None, given)
        if (made := made or await _result_of(self._refresher.begin(stored, given, max_age))).error:
            return refusal(502, made.error)
        kind = chosen_kind(made, request.query.get("record"))
        if form == "json":
            most = min(_USUAL_ROWS if limit is None else limit, _MOST_ROWS)
            rows = [row async for row in rows_of(stored, made, kind, start, most)]
            answer = {"refresh": refresh_as_json(made), "record": kind, "total": made.counts[kind], "rows": rows}
            return web.json_response(answer)
        name = quote(f"{stored.name}-{kind}-{made.number}.{form}", safe="")
        response = web.StreamResponse(headers={"Content-Disposition": f"attachment; filename*=UTF-8''{name}"})
        response.content_type, response.charset = _TYPES[form], "utf-8"
        await response.prepare(request)
        chunk = ""
        async for line in lines_of(rows_of(stored, made, kind, start, limit), made, kind, form, for_file=True):
            if len(chunk := chunk + line) > _CHUNK_CHARACTERS:
                await response.write(chunk.encode())
                chunk = ""
        await response.write_eof(chunk.encode())
        return response


async def _result_of(task: asyncio.Task[Refresh]) -> Refresh:
    await asyncio.wait([task])
    if task.cancelled():
        raise BusyError("The refresh was ended, as its wrapper was deleted or the server is stopping.")
    return task.result()


def _parameters(request: web.Request) -> dict[str, str]:
    """Returns the wrapper's parameters. One whose name the API itself uses is given as `param.NAME`."""
    return {name.removeprefix("param."): value for name, value in request.query.items() if name not in _OWN_NAMES}


def _number(request: web.Request, name: str) -> int | None:
    if (text := request.query.get(name)) is not None and not (text.isdecimal() and len(text) < 19):
        raise UsageError(f"{name} must be a whole number.")
    return None if text is None else int(text)


def _max_age(request: web.Request) -> float | None:
    try:
        return age_in(request.query["max-age"]) if "max-age" in request.query else None
    except ValueError as error:
        raise UsageError(f"In max-age, {error}.") from None
