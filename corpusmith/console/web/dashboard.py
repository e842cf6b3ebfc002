"""The routes of the dashboard: figures, hosts and controls."""

import asyncio

from aiohttp import web

from corpusmith.console import summary
from corpusmith.console.web.metrics import CONTENT_TYPE, prometheus_text
from corpusmith.core.errors import CorpusmithError, UsageError
from corpusmith.core.outcomes import meaning_of
from corpusmith.corpus_io.state.inspection import inspect
from corpusmith.crawler.operations import orders, requeueing, running
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.crawler.reports.growth import growth_of
from corpusmith.crawler.reports.statistics import Statistics
from corpusmith.settings.start_urls import spellings_of

_CHART_POINTS, _HOSTS_SHOWN = 300, 100
_CONTROLS = "pause|resume|stop|block|unblock"


class Dashboard:
    """Shows one crawl, and steers it through the operations that the commands call."""

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl

    def install(self, app: web.Application) -> None:
        app.router.add_get("/api/stats", self._stats)
        app.router.add_get("/api/hosts", self._hosts)
        app.router.add_get("/metrics", self._metrics)
        app.router.add_post(f"/api/{{control:{_CONTROLS}}}", self._control)

    async def _stats(self, _: web.Request) -> web.Response:
        stats = Statistics.of(self._crawl.folder)
        meanings = {outcome: meaning_of(outcome) for outcome in stats.outcomes}
        growth, is_offline = (
            growth_of(self._crawl.folder, _CHART_POINTS),
            self._crawl.folder.identity().reprocessed_from,
        )
        more = {"meanings": meanings, "growth": growth, "is_reprocessed": bool(is_offline)}
        return web.json_response(stats.as_json() | more)

    async def _metrics(self, _: web.Request) -> web.Response:
        text = prometheus_text(Statistics.of(self._crawl.folder))
        return web.Response(body=text.encode(), headers={"Content-Type": CONTENT_TYPE})

    async def _hosts(self, _: web.Request) -> web.Response:
        async with inspect(self._crawl.folder, self._crawl.login()) as database:
            ranking, blocked = await database.ranking(None, _HOSTS_SHOWN), await database.blocked_names()
        return web.json_response({"hosts": [host.as_json() for host in ranking], "blocked": sorted(blocked)})

    async def _control(self, request: web.Request) -> web.Response:
        control, host = request.match_info["control"], request.query.get("host", "").strip()
        if control.endswith("block") != bool(host) or not host.isprintable():
            raise UsageError("Name the host to block or unblock, and none for the other controls.")
        if host and not spellings_of(host):
            raise UsageError(f'"{host}" is no host name.')
        try:
            return web.json_response({"message": await asyncio.to_thread(self._operate, control, host)})
        except CorpusmithError as error:
            return web.json_response({"error": str(error)}, status=409)

    def _operate(self, control: str, host: str) -> str:
        crawl = self._crawl
        match control:
            case "block":
                return summary.block_line(*requeueing.block(crawl, [host]))
            case "unblock":
                return summary.unblock_line(*requeueing.unblock(crawl, [host]))
            case "stop":
                was_running = orders.stop(crawl)
                return summary.stop_line(Statistics.of(crawl.folder), was_running)
            case "pause":
                orders.pause(crawl)
            case _:  # as a daemon, so that it outlives this server
                if running.resume(crawl, running.LaunchOptions("daemon")):
                    return summary.daemon_line(crawl.folder.path)
        return summary.status_line(Statistics.of(crawl.folder))
