"""Puts the server together, and runs it until it is told to end."""

import asyncio
import errno
import os
import signal
import socket
from collections.abc import Collection
from pathlib import Path
from urllib.parse import quote

import uvloop
from aiohttp import web

from corpusmith.console.terminal import say, tell
from corpusmith.console.web.dashboard import Dashboard
from corpusmith.console.web.guard import LOOPBACK_NAMES, Guard, chosen_token
from corpusmith.console.web.live import LiveRoutes
from corpusmith.console.web.pointing import PointingRoutes
from corpusmith.console.web.searching import SearchRoutes
from corpusmith.console.web.stored_pages import PageRoutes
from corpusmith.console.web.tables import ProjectRoutes
from corpusmith.core.errors import CorpusmithError
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.scraper.projects.folder import Projects
from corpusmith.settings.fetching import FetchSettings

_USUAL_PORT = 8350
_STATIC = Path(__file__).with_name("static")


def run(
    crawl: Crawl | None,
    address: str,
    port: int | None,
    names: Collection[str],
    live: LiveRoutes,
    projects: Projects,
    fetch_settings: FetchSettings,
) -> None:
    guard = Guard(chosen_token(), {*LOOPBACK_NAMES, address.lower(), *names}, {"/", *live.paths})
    with _listen(address, port) as listener:
        uvloop.run(_serve(_application(crawl, guard, live, projects, fetch_settings), listener, guard.token))


def _application(
    crawl: Crawl | None, guard: Guard, live: LiveRoutes, projects: Projects, fetch_settings: FetchSettings
) -> web.Application:
    async def front_page(_: web.Request) -> web.FileResponse:
        return web.FileResponse(_STATIC / "index.html")

    async def views(_: web.Request) -> web.Response:
        return web.json_response([*(["dashboard", "search", "page"] if crawl else []), "wrappers", "metadata"])

    app = web.Application()
    guard.install(app)
    live.install(app)
    ProjectRoutes(projects, fetch_settings).install(app)
    PointingRoutes(projects, fetch_settings).install(app)
    app.add_routes([web.get("/", front_page), web.get("/api/views", views), web.static("/static", _STATIC)])
    for part in (Dashboard(crawl), SearchRoutes(crawl.folder), PageRoutes(crawl.folder)) if crawl else ():
        part.install(app)
    return app


def _listen(address: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        return socket.create_server((address.strip("[]"), _USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listen(address, 0)
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "it is no address of this machine"
        place = f"{address} port {port or _USUAL_PORT}"
        raise CorpusmithError(f"Cannot listen on {place}: {cause}. Choose another --port or --bind.") from error


async def _serve(app: web.Application, listener: socket.socket, token: str) -> None:
    ended = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, ended.set)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1, max_line_size=32_000)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        address, port, *_ = listener.getsockname()
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(address) or (f"[{address}]" if ":" in address else address)
        say(f"http://{shown}:{port}/?token={quote(token, safe='')}")
        tell("Open this URL in a browser. Ctrl-C ends the server; a crawl goes on.")
        if not (address.startswith("127.") or address == "::1"):
            tell("Other machines can reach it, and the token travels unencrypted. An SSH tunnel is safer.")
        await ended.wait()
    finally:
        await runner.cleanup()
