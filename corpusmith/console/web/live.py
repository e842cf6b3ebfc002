"""The routes of the live service. They alone need no token and allow other origins, so they never touch a corpus."""

import asyncio
import json
from collections.abc import AsyncIterator, Collection, Iterable
from contextlib import closing
from typing import Any

from aiohttp import web
from pydantic import ValidationError

from corpusmith.console.web.guard import refusal
from corpusmith.scraper.live import openapi
from corpusmith.scraper.live.protocol import ENDPOINTS, Endpoint, Question, entry_for, failed_entry
from corpusmith.scraper.live.service import MAX_BATCH, LiveService, open_describer
from corpusmith.settings.fetching import FetchSettings

_DOCUMENT = "/api/openapi.json"
_WORKERS = 2  # one slow document does not hold up all the others
_MOST_ANSWER_BYTES = 20_000_000
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "POST",
    "Access-Control-Allow-Headers": "Content-Type, X-Requested-With",
    "Access-Control-Allow-Private-Network": "true",
    "Access-Control-Max-Age": "3600",
}


class LiveRoutes:
    """Serves the live service's endpoints and OpenAPI document, with CORS for the listed origins."""

    paths = (_DOCUMENT, *(f"/api/{name}/{count}-uri" for name in ENDPOINTS for count in ("single", "multi")))
    _service: LiveService

    def __init__(
        self, fetch_settings: FetchSettings, origins: Collection[str], cache_seconds: float, urls_a_minute: int
    ) -> None:
        self._fetch_settings, self._origins = fetch_settings, origins
        self._limits = cache_seconds, urls_a_minute

    def install(self, app: web.Application) -> None:
        app.cleanup_ctx.append(self._running)
        app.on_response_prepare.append(self._let_origin_read)
        app.router.add_get(_DOCUMENT, self._document)
        path = f"/api/{{kind:{'|'.join(ENDPOINTS)}}}/{{count:single|multi}}-uri"
        for method in ("POST", "OPTIONS"):
            app.router.add_route(method, path, self._answer)

    async def _running(self, _: web.Application) -> AsyncIterator[None]:
        async with open_describer(self._fetch_settings, _WORKERS) as describer:
            with closing(LiveService(describer, *self._limits)) as self._service:
                yield

    def _is_listed(self, origin: str) -> bool:
        return origin in self._origins or "*" in self._origins

    async def _let_origin_read(self, request: web.Request, response: web.StreamResponse) -> None:
        if request.path in self.paths:
            response.headers["Vary"] = "Origin"
            if (origin := request.headers.get("Origin")) and self._is_listed(origin):
                response.headers["Access-Control-Allow-Origin"] = origin
                response.headers["Access-Control-Expose-Headers"] = "Retry-After"

    async def _document(self, _: web.Request) -> web.Response:
        return web.json_response(openapi.document())

    async def _answer(self, request: web.Request) -> web.Response:
        # A page can POST without a preflight, so withholding the answer would not keep it from causing fetches.
        origin = request.headers.get("Origin")
        if origin and not self._is_listed(origin) and origin.partition("://")[2] != request.host:
            return refusal(403, "This origin is not listed. The operator can add it with --allow-origin.")
        if request.method == "OPTIONS":
            return web.Response(status=204, headers=_PREFLIGHT)
        endpoint, is_batch = ENDPOINTS[request.match_info["kind"]], request.match_info["count"] == "multi"
        try:
            given = json.loads(await request.read())
        except web.HTTPRequestEntityTooLarge:
            return refusal(413, "The request is over 1 MB.")
        except (ValueError, RecursionError) as error:
            return refusal(400, f"The request is no JSON: {error}.")
        if not isinstance(given, list if is_batch else dict):
            return refusal(400, 'single-uri takes an object such as {"Url": "..."}, and multi-uri an array of them.')
        if is_batch and len(given) > MAX_BATCH:
            return refusal(413, f"A batch may have {MAX_BATCH} entries at most.")
        asked = [_question(endpoint, entry) for entry in (given if is_batch else [given])]
        urls = [str(question.target) for question in asked if isinstance(question, Question)]
        if seconds := self._service.wait_for(request.remote or "", urls):
            answer = refusal(429, f"Too many URLs from this address. Ask again in {seconds} s.")
            answer.headers["Retry-After"] = str(seconds)
            return answer
        found = dict(zip(urls, await asyncio.gather(*map(self._service.describe, urls)), strict=True))
        entries = (
            entry_for(endpoint, one, found[str(one.target)]) if isinstance(one, Question) else one for one in asked
        )
        if is_batch:
            return web.json_response(text=await asyncio.to_thread(_batch_text, endpoint, entries))
        entry = await asyncio.to_thread(next, entries)
        if entry["StatusCode"] != 200:
            return refusal(entry["StatusCode"], entry["ErrorMessage"])
        return web.json_response(entry[endpoint.key])


def _question(endpoint: Endpoint, given: Any) -> Question | dict[str, Any]:
    """Returns the parsed question, or the error entry for a malformed one."""
    try:
        question = Question.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        url = given.get("Url") if isinstance(given, dict) else None
        cause = f"{first['loc'][0]}: {first['msg']}." if first["loc"] else 'An entry is an object with a "Url".'
        return failed_entry(endpoint, url if isinstance(url, str) else None, 400, cause)
    return question if question.target else failed_entry(endpoint, question.url, 400, "Url is no http or https URL.")


def _batch_text(endpoint: Endpoint, entries: Iterable[dict[str, Any]]) -> str:
    parts, bytes_left = [], _MOST_ANSWER_BYTES
    for entry in entries:
        if len(part := json.dumps(entry)) > bytes_left:
            part = json.dumps(
                failed_entry(endpoint, entry["Url"], 413, "The batch's answer is too large for this entry.")
            )
        parts.append(part)
        bytes_left -= len(part)
    return f"[{','.join(parts)}]"
