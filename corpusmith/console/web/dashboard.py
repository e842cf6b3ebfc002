"""The routes of the dashboard: figures, hosts and controls."""

import asyncio
import sys

from aiohttp import web

from corpusmith.console.locate import Target
from corpusmith.console.web.metrics import CONTENT_TYPE, prometheus_text
from corpusmith.core.errors import UsageError
from corpusmith.core.outcomes import meaning_of
from corpusmith.corpus_io.state.inspection import inspect
from corpusmith.crawler.reports.growth import growth_of
from corpusmith.crawler.reports.statistics import Statistics
from corpusmith.settings.start_urls import spellings_of

_CHART_POINTS, _HOSTS_SHOWN = 300, 100
_COMMANDS = {
    "pause": ["pause"],
    "resume": ["resume", "--detach"],
    "stop": ["stop"],
    "block": ["block"],
    "unblock": ["block", "--undo"],
}


class Dashboard:
    def __init__(self, target: Target) -> None:
        self._target = target

    def install(self, app: web.Application) -> None:
        app.router.add_get("/api/stats", self._stats)
        app.router.add_get("/api/hosts", self._hosts)
        app.router.add_get("/metrics", self._metrics)
        app.router.add_post(f"/api/{{control:{'|'.join(_COMMANDS)}}}", self._control)

    async def _stats(self, _: web.Request) -> web.Response:
        stats = Statistics.of(self._target.folder)
        meanings = {outcome: meaning_of(outcome) for outcome in stats.outcomes}
        growth, is_offline = (
            growth_of(self._target.folder, _CHART_POINTS),
            self._target.folder.identity().reprocessed_from,
        )
        more = {"meanings": meanings, "growth": growth, "is_reprocessed": bool(is_offline)}
        return web.json_response(stats.as_json() | more)

    async def _metrics(self, _: web.Request) -> web.Response:
        text = prometheus_text(Statistics.of(self._target.folder))
        return web.Response(body=text.encode(), headers={"Content-Type": CONTENT_TYPE})

    async def _hosts(self, _: web.Request) -> web.Response:
        async with inspect(self._target.folder, self._target.login()) as database:
            ranking, blocked = await database.ranking(None, _HOSTS_SHOWN), await database.blocked_names()
        return web.json_response({"hosts": [host.as_json() for host in ranking], "blocked": sorted(blocked)})

    async def _control(self, request: web.Request) -> web.Response:
        """Runs the command itself, so a resumed crawl is a daemon that outlives this server."""
        control, host = request.match_info["control"], request.query.get("host", "").strip()
        if control.endswith("block") != bool(host) or not host.isprintable():
            raise UsageError("Name the host to block or unblock, and none for the other controls.")
        if host and not spellings_of(host):
            raise UsageError(f'"{host}" is no host name.')
        corpus = str(self._target.named_config or self._target.folder.path)
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "corpusmith", *_COMMANDS[control], "--", corpus, *filter(None, [host])),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        said, complaint = (output.decode(errors="replace").strip() for output in await process.communicate())
        if process.returncode:
            return web.json_response({"error": complaint.partition("Error: ")[2] or complaint}, status=409)
        return web.json_response({"message": said})
