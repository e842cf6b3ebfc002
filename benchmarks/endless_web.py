"""A web with no end: every loopback address is a host, and every path a page of its own text."""

import asyncio
import multiprocessing
import random
import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import uvloop
from isal import igzip

from tests.support.pages import prose

_SENTENCES = [f"{sentence}." for text in prose("endless", 3000) for sentence in text[:-1].split(". ")]
_MENU = "".join(f'<li class="item"><a href="/section-{n}/">Section {n}</a></li>' for n in range(100))
# Compressed once: a gzip body may be several members in a row.
_HEAD = igzip.compress(
    f"<html><head><script>{prose('script', 150)}</script></head><body><nav><ul>{_MENU}</ul>".encode()
)


@dataclass(frozen=True, slots=True)
class EndlessWeb:
    hosts: int
    new_links: int = 3
    """On each page. One in ten leads to another host."""
    latency: float = 0
    has_faults: bool = False
    jitter: float = 0
    """A share of the latency. Without it, all hosts answer in waves."""

    @contextmanager
    def served(self) -> Iterator[int]:
        """Yields the port. The socket is bound to the loopback device, so nothing else can reach it."""
        with socket.socket() as listener:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
            listener.bind(("", 0))
            listener.listen(4096)
            server = multiprocessing.get_context("fork").Process(target=self._serve, args=[listener], daemon=True)
            server.start()
            try:
                yield listener.getsockname()[1]
            finally:
                server.kill()

    def _serve(self, listener: socket.socket) -> None:
        async def forever() -> None:
            await (await asyncio.start_server(self._converse, sock=listener, backlog=4096)).serve_forever()

        uvloop.run(forever())

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        address, port = writer.get_extra_info("sockname")
        try:
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split(b" ", 2)[1].decode()
                if self.latency:
                    await asyncio.sleep(self.latency * random.uniform(1 - self.jitter, 1 + self.jitter))
                fault = self._fault(address, path) if self.has_faults else ""
                if fault == "silence":
                    await asyncio.sleep(60)
                answer = self._answer(address, port, path, fault)
                writer.write(answer[: len(answer) // 2] if fault == "cut" else b"" if fault == "reset" else answer)
                if fault in ("cut", "reset", "silence"):
                    return
        except (asyncio.IncompleteReadError, ConnectionError):
            pass
        finally:
            writer.close()

    def _fault(self, address: str, path: str) -> str:
        """One host in fifty bans us, and one request in twenty meets some fault."""
        if zlib.crc32(address.encode()) % 50 == 0 and path != "/robots.txt":
            return "403"
        faults = ("reset", "cut", "silence", "429", "500", "503", "bomb", "nested", "trap", "copy")
        return random.choice(faults) if random.random() < 0.05 and not path.endswith((".txt", ".json")) else ""

    def _answer(self, address: str, port: int, path: str, fault: str) -> bytes:
        if fault.isdigit() or path.endswith((".txt", ".json", ".xml")):
            return f"HTTP/1.1 {fault if fault.isdigit() else 404} No\r\nContent-Length: 0\r\n\r\n".encode()
        chance = random.Random(address + path)
        links = [f"/story/{chance.getrandbits(48):x}" for _ in range(self.new_links)]
        links = [
            link if chance.random() < 0.9 else f"http://{address_of(chance.randrange(self.hosts))}:{port}{link}"
            for link in links
        ]
        links += ["again/"] * (fault == "trap" or path.endswith("/again/"))
        words = random.Random(address) if fault == "copy" else chance
        text = "".join(f"<p>{' '.join(words.sample(_SENTENCES, 4))}</p>" for _ in range(10))
        anchors = "".join(f'<a href="{link}">More</a>' for link in links)
        page = f"{anchors}</nav><article>{text}</article></body></html>"
        body = _ODD_BODIES.get(fault) or _HEAD + igzip.compress(page.encode(), 1)
        head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Encoding: gzip\r\nContent-Length: {len(body)}"
        return f"{head}\r\n\r\n".encode() + body


_ODD_BODIES = {"bomb": igzip.compress(b" " * 50_000_000), "nested": igzip.compress(b"<div>" * 100_000)}


def address_of(host: int) -> str:
    return f"127.{10 + host // 62_500}.{host // 250 % 250}.{host % 250 + 1}"
