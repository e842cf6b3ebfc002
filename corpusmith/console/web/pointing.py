"""The routes that the browser extension calls. Like all but the live ones, they need the token and allow no origin."""

from collections.abc import AsyncIterator
from typing import TypeVar
from urllib.parse import quote

from aiohttp import web
from pydantic import ValidationError

from corpusmith.console.web.guard import refusal
from corpusmith.core.errors import UsageError
from corpusmith.fetch.client import open_client
from corpusmith.page.download import MAX_PAGE_BYTES
from corpusmith.scraper.pointing.draft import Draft, SaveRequest
from corpusmith.scraper.pointing.service import PointingService
from corpusmith.scraper.projects.folder import Project, Projects, StoredWrapper
from corpusmith.scraper.projects.vetting import vetted
from corpusmith.settings.fetching import FetchSettings

_Draft = TypeVar("_Draft", bound=Draft)


class PointingRoutes:
    """Serves /api/pointing: takes the extension's snapshots and drafts, and stores its wrappers."""

    _pointing: PointingService

    def __init__(self, projects: Projects, fetch_settings: FetchSettings) -> None:
        self._projects, self._fetch_settings = projects, fetch_settings

    def install(self, app: web.Application) -> None:
        app.cleanup_ctx.append(self._running)
        for name, handler in (
            ("page", self._page),
            ("sketch", self._sketch),
            ("check", self._check),
            ("save", self._save),
        ):
            app.router.add_post(f"/api/pointing/{name}", handler)

    async def _running(self, _: web.Application) -> AsyncIterator[None]:
        async with open_client(self._fetch_settings) as client:
            self._pointing = PointingService(client)
            yield

    async def _page(self, request: web.Request) -> web.Response:
        try:
            html = await request.clone(client_max_size=MAX_PAGE_BYTES).read()
        except web.HTTPRequestEntityTooLarge:
            return refusal(413, f"The page is over {MAX_PAGE_BYTES // 10**6} MB.")
        return web.json_response({"page": await self._pointing.add_page(request.query.get("url", ""), html)})

    async def _sketch(self, request: web.Request) -> web.Response:
        return web.json_response(await self._pointing.sketch(await _sent(request, Draft)))

    async def _check(self, request: web.Request) -> web.Response:
        return web.json_response(await self._pointing.check(await _sent(request, Draft)))

    async def _save(self, request: web.Request) -> web.Response:
        saving = await _sent(request, SaveRequest)
        stored = StoredWrapper(Project(self._projects, saving.project), saving.wrapper)
        xml = vetted(await self._pointing.xml_for(saving), stored, self._fetch_settings)
        if stored.path.exists() and not saving.replace:
            return refusal(409, f"There is already a wrapper {stored}.")
        stored.save(xml)
        refresh = f"projects/{quote(str(stored))}/refresh"
        return web.json_response({"project": stored.project.name, "name": stored.name, "refresh": refresh})


async def _sent(request: web.Request, kind: type[_Draft]) -> _Draft:
    try:
        return kind.model_validate_json(await request.read())
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}.") from None
