"""`corpusmith serve`, and a real browser."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import Browser, BrowserContext, sync_playwright

from tests.support.crawler import Crawler
from tests.support.waiting import PATIENCE_SECONDS

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Whatever a page names, the browser reaches nothing but loopback.
_ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*, EXCLUDE localhost"


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: HTTPMessage
    text: str

    @property
    def json(self) -> dict:
        return json.loads(self.text)


class Server:
    def __init__(self, crawler: Crawler, *arguments: object, corpus: bool = True) -> None:
        self.running = crawler.spawn("serve", *[crawler.folder] * corpus, "--port", 0, *arguments)
        self.running.until(lambda: self.running.out.endswith("\n"), "the server's URL")
        self.url = self.running.out.strip()
        self.origin, _, self.token = self.url.partition("/?token=")

    def ask(
        self, path: str, method: str = "GET", headers: dict | None = None, body: bytes | None = None, **query: object
    ) -> Answer:
        """With the token, unless `headers` are given."""
        connection = HTTPConnection(urlsplit(self.url).netloc, timeout=PATIENCE_SECONDS)
        sent = {"Authorization": f"Bearer {self.token}"} if headers is None else headers
        try:
            connection.request(method, f"{path}?{urlencode(query)}", body, sent)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def post(self, path: str, sent: object, **headers: str) -> Answer:
        """Without the token."""
        return self.ask(path, "POST", headers, sent if isinstance(sent, bytes) else json.dumps(sent).encode())


@contextmanager
def chromium_with(extension: Path, profile: Path) -> Iterator[BrowserContext]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch_persistent_context(
            profile,
            executable_path=shutil.which("chromium"),
            ignore_default_args=["--disable-extensions"],
            args=[*_QUIET, _ONLY_LOOPBACK, f"--load-extension={extension}"],
            viewport={"width": 1280, "height": 800},
        )


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[*_QUIET, _ONLY_LOOPBACK])
