"""Webs of real pages on loopback, built and served by the shared folder's tools/testweb.py."""

import gzip
import json
import re
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import trustme

from tests.support.pages import article, prose
from tests.support.waiting import wait_until

PORT = 8482


@dataclass(frozen=True, slots=True)
class Shape:
    hosts: int = 200
    pages: int = 30
    data: str = "trafilatura"
    """A set in data/text, or `tiny` or `huge` for made-up pages."""
    seed: int = 1
    https: bool = False
    new_urls: int = 0
    """Links on each page to URLs that no other page has. robots.txt disallows them, so the web stays finite."""


def build(shared: Path, folder: Path, shape: Shape) -> None:
    folder.mkdir(parents=True)
    data = shared / f"data/text/{shape.data}.jsonl.gz"
    if shape.data in ("tiny", "huge"):
        data = folder / "templates.jsonl.gz"
        pages = (_made_up(number, is_huge=shape.data == "huge") for number in range(min(shape.hosts, 200)))
        data.write_bytes(gzip.compress("".join(f"{json.dumps({'html': page})}\n" for page in pages).encode(), 1))
    options = [f"--hosts={shape.hosts}", f"--pages={shape.pages}", f"--port={PORT}", f"--seed={shape.seed}"]
    subprocess.run([*_tool(shared), "build", folder, data, *options], check=True, stdout=subprocess.DEVNULL)
    # With a socket for each of 5,000 hosts, nginx's own cache would use up its open files, and it would answer 500.
    (config := folder / "nginx.conf").write_text(config.read_text().replace("cache max=10000", "cache max=7000"))
    if shape.new_urls:
        links = lambda name: "".join(f'<a href="/private/{name}-{n}">{n}</a>' for n in range(shape.new_urls))  # noqa: E731
        _rewrite_pages(folder, lambda name, page: page.replace(b"<nav>", f"<nav>{links(name)}".encode(), 1))
    if shape.https:
        _secure(folder, shape.hosts)


@contextmanager
def served(shared: Path, folder: Path) -> Iterator[None]:
    def is_up() -> bool:
        assert server.poll() is None, f"nginx did not start. Is port {PORT} free?"
        with socket.socket() as probe:
            return (folder / "nginx.pid").exists() and probe.connect_ex(("127.1.0.1", PORT)) == 0

    with subprocess.Popen([*_tool(shared), "serve", folder]) as server:
        try:
            wait_until(is_up, "the test web")
            yield
        finally:
            server.terminate()


def audit(shared: Path, folder: Path) -> dict[str, float]:
    """Of the last time that it was served. The tool takes only http:// off the expected URLs."""
    return json.loads(subprocess.check_output([*_tool(shared), "audit", folder]))


def _tool(shared: Path) -> list[str | Path]:
    return [sys.executable, shared / "tools/testweb.py"]


def _made_up(number: int, *, is_huge: bool) -> str:
    if not is_huge:
        return article(number, ["/"] * 8, paragraphs=prose(number, 2))
    card = '<div class="card item"><span class="date">2 May</span><p>{}</p><a class="more" href="/">More</a></div>'
    cards = "".join(card.format(text) for text in prose(number, 2500))
    return article(number, ["/"] * 300, body=cards, head=f"<script>{'var state = [1, 2, 3];' * 45_000}</script>")


def _rewrite_pages(folder: Path, change: Callable[[str, bytes], bytes]) -> None:
    for path in (folder / "sites").rglob("*.html.gz"):
        path.write_bytes(gzip.compress(change(path.stem, gzip.decompress(path.read_bytes())), 4))


def _secure(folder: Path, hosts: int) -> None:
    config, seeds = folder / "nginx.conf", folder / "seeds.txt"
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    certificate = authority.issue_cert(*re.findall(r"listen ([\d.]+):", config.read_text())[:hosts])
    certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    keys = "ssl_certificate server.pem; ssl_certificate_key server.pem; root "
    config.write_text(config.read_text().replace(f":{PORT};", f":{PORT} ssl;").replace("root ", keys))
    seeds.write_text(seeds.read_text().replace("http://", "https://"))
    _rewrite_pages(folder, lambda _, page: page.replace(b"http://127.1.", b"https://127.1."))
