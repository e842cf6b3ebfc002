"""Who may ask the server. Any web page can send requests to a loopback port, so being local proves nothing."""

import hmac
import os
import re
import secrets
from collections.abc import Collection
from dataclasses import dataclass

from aiohttp import web
from aiohttp.typedefs import Handler

from corpusmith.core.errors import CorpusmithError, UsageError

TOKEN_VARIABLE = "CORPUSMITH_TOKEN"
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def chosen_token() -> str:
    token = os.environ.get(TOKEN_VARIABLE) or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[\w.~+/=-]{16,500}", token, re.ASCII):
        raise UsageError(f"{TOKEN_VARIABLE} must be 16 to 500 letters, digits or signs of _.~+/=-")
    return token


@dataclass(frozen=True, slots=True)
class Guard:
    """Middleware that checks each request's Host and token, and turns our errors into JSON answers."""

    token: str
    names: Collection[str]
    open_paths: Collection[str]
    """Those that need no token, beside the static files."""

    def install(self, app: web.Application) -> None:
        @web.middleware
        async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
            if not self._is_own_name(request):
                return refusal(403, "This server does not go by that name. Add it with --allow-host.")
            if not (request.path in self.open_paths or request.path.startswith("/static/") or self._has_token(request)):
                return refusal(401, "Open the URL that `corpusmith serve` printed: it holds the token.")
            try:
                return await handler(request)
            except CorpusmithError as error:
                return refusal(error.http_status, str(error))

        async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
            for name, value in _HEADERS.items():
                response.headers.setdefault(name, value)

        app.middlewares.append(check)
        app.on_response_prepare.append(add_headers)

    def _is_own_name(self, request: web.Request) -> bool:
        """Guards against DNS rebinding. Any port is accepted, for tunnels."""
        name = re.sub(r":\d+$", "", request.headers.get("Host", "").lower())
        address = request.get_extra_info("sockname", ("",))[0]
        return name in self.names or name in (address, f"[{address}]")

    def _has_token(self, request: web.Request) -> bool:
        """Never reads a cookie: browsers send those to every port of a host, and on other sites' behalf."""
        given = request.headers.get("Authorization", "").removeprefix("Bearer ") or request.query.get("token", "")
        return given.isascii() and hmac.compare_digest(given, self.token)


def refusal(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)
