"""Finds Chromium, and starts it so that it can reach nothing by itself."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from corpusmith.core.errors import CorpusmithError, require

if TYPE_CHECKING:
    from playwright.async_api import Browser, BrowserType

PATH_VARIABLE, NO_SANDBOX_VARIABLE = "CORPUSMITH_CHROMIUM", "CORPUSMITH_NO_SANDBOX"
_NAMES = ("chromium", "chromium-browser", "google-chrome")
_CLOSING_SECONDS = 10
_SWITCHES = (
    # What we do not intercept, such as a WebSocket, goes to a proxy whose name never resolves.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--disable-quic",
    # WebRTC would send UDP past the proxy. Chromium and its headless shell each have their own switch.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    # A frame in a process of its own would be out of its page's interception.
    "--disable-site-isolation-trials",
    "--disable-background-networking",
    "--js-flags=--max-old-space-size=512",
)


@asynccontextmanager
async def running_chromium() -> AsyncIterator["Browser"]:
    """It ends when its pipe to us closes, so a killed crawler leaves none behind. Raises CorpusmithError."""
    require("browser")
    from playwright.async_api import async_playwright

    # Cancelled halfway, a start would leave the driver running.
    starting = asyncio.create_task(async_playwright().start())
    try:
        with TemporaryDirectory(prefix="corpusmith-") as folder:
            yield await _launch((await asyncio.shield(starting)).chromium, _environment(Path(folder)))
    finally:
        with suppress(Exception):
            await close_quietly((await starting).stop())  # the driver closes Chromium


async def close_quietly(closing: Awaitable[object]) -> None:
    """What is to be closed may have died, or may hang."""
    with suppress(Exception):
        await asyncio.wait_for(closing, _CLOSING_SECONDS)


def _environment(folder: Path) -> dict[str, str]:
    """A page that goes to `mailto:` would start the desktop's mail program. No switch says no, so dummies answer."""
    for name in ("xdg-email", "xdg-open"):
        (folder / name).symlink_to(shutil.which("true", path=os.defpath) or os.devnull)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CORPUSMITH_DB")}
    path = os.pathsep.join([str(folder), *os.get_exec_path()])
    return inherited | {"PATH": path, "DBUS_SESSION_BUS_ADDRESS": "disabled:"}


async def _launch(launcher: "BrowserType", environment: dict[str, str]) -> "Browser":
    from playwright.async_api import Error

    path = _find(launcher.executable_path)
    has_sandbox = os.geteuid() != 0 and not os.environ.get(NO_SANDBOX_VARIABLE)
    try:
        return await launcher.launch(
            executable_path=path,
            args=_SWITCHES,
            env={**environment},
            chromium_sandbox=has_sandbox,
            handle_sigint=False,
            handle_sigterm=False,
            handle_sighup=False,
        )
    except Error as error:
        if has_sandbox and any(sign in error.message.lower() for sign in ("sandboxing failed", "usable sandbox")):
            raise CorpusmithError(
                "Chromium's sandbox cannot start. Allow unprivileged user namespaces, or install chromium-sandbox. "
                f"In a container that isolates it well enough, set {NO_SANDBOX_VARIABLE}=1."
            ) from None
        raise CorpusmithError(f"{path} does not start as Chromium: {error.message.splitlines()[0]}") from None


def _find(playwrights_own: str) -> str:
    if named := os.environ.get(PATH_VARIABLE):
        if path := shutil.which(named):
            return path
        raise CorpusmithError(f"{PATH_VARIABLE} names {named}, which is no program.")
    if path := next(filter(None, map(shutil.which, _NAMES)), None):
        return path
    if Path(playwrights_own).is_file():
        return playwrights_own
    raise CorpusmithError(
        "This needs Chromium. Install your system's package or run `playwright install chromium`, "
        f"or set {PATH_VARIABLE} to its path."
    )
