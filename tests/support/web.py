"""Web sites on loopback addresses. They log each request, and can answer as badly as real ones."""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import BinaryIO

import trustme

from tests.support.pages import article

HTML = "text/html; charset=utf-8"
_LONGEST_HOLD_SECONDS = 120


@dataclass(slots=True)
class Request:
    path: str
    """With its query, as it was sent."""
    headers: dict[str, str]
    """By their names in lower case."""
    arrived: float
    answered: float | None = None
    """Taken just before the answer is sent, so a gap measured from it is never too short."""
    status: int | None = None
    method: str = "GET"
    body: bytes = b""

    @property
    def is_for_page(self) -> bool:
        return not self.path.startswith(("/robots.txt", "/sitemap.xml", "/.well-known/"))


@dataclass(frozen=True, slots=True)
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    """Sent as Latin-1, so any byte can be written."""
    content_type: str | None = HTML

    def __bytes__(self) -> bytes:
        body = self.body.encode() if isinstance(self.body, str) else self.body
        headers = {"Content-Type": self.content_type, "Content-Length": len(body), **self.headers}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value is not None)
        return f"HTTP/1.1 {self.status} Status\r\n{lines}\r\n".encode("latin-1") + body


@dataclass(frozen=True, slots=True)
class Raw:
    """Bytes that are sent as they are, a chunk at a time. Then the server hangs up."""

    chunks: Iterable[bytes] = ()


Answer = str | Reply | Raw | Callable[[Request], "Answer"]
"""A string is an HTML page. A function runs on the connection's thread, and may block."""


def redirect(location: str, status: int = 302) -> Reply:
    return Reply(status=status, headers={"Location": location})


def plain(text: str | bytes) -> Reply:
    return Reply(text, content_type="text/plain; charset=utf-8")


def in_turn(*answers: Answer) -> Answer:
    """Each answer once, and the last one from then on."""
    turns = count()
    return lambda _: answers[min(next(turns), len(answers) - 1)]


def after(seconds: float, answer: Answer) -> Answer:
    return lambda _: time.sleep(seconds) or answer


def held_until(event: threading.Event, answer: Answer) -> Answer:
    return lambda _: answer if event.wait(_LONGEST_HOLD_SECONDS) else Raw()


def gaps(requests: Iterable[Request]) -> list[float]:
    """The seconds from each answer to the next request."""
    return [later.arrived - earlier.answered for earlier, later in pairwise(requests)]


class Site:
    """`site["/path"] = answer` adds a route. Other paths get `fallback`."""

    def __init__(self, address: str, port: int, name: str | None, tls: ssl.SSLContext | None) -> None:
        self._listener = socket.create_server((address, port), backlog=128)
        self.address, self.port = self._listener.getsockname()
        self.origin = f"{'https' if tls else 'http'}://{name or address}:{self.port}"
        self.routes: dict[str, Answer] = {}
        self.fallback: Answer = Reply("Not found", 404)
        self.log: list[Request] = []
        """Every request, those for robots.txt and the like included."""
        self._tls = tls
        self._connections: set[socket.socket] = set()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def __setitem__(self, path: str, answer: Answer) -> None:
        self.routes[path] = answer

    def url(self, path: str = "/") -> str:
        return self.origin + path

    def page(self, path: str = "/", links: Iterable[str] = (), **parts: object) -> str:
        """Serves an `article` whose seed is its URL, and returns that URL."""
        self[path] = article(self.url(path), links, **parts)
        return self.url(path)

    def tree(self, pages: int, fan_out: int = 3) -> list[str]:
        """Serves `/`, `/p1`, `/p2`..., each linking to its children and to `/`. Returns the URLs, breadth first."""
        paths = ["/", *(f"/p{number}" for number in range(1, pages))]
        return [self.page(path, [*paths[n * fan_out + 1 :][:fan_out], "/"]) for n, path in enumerate(paths)]

    def robots(self, text: str | bytes) -> None:
        self["/robots.txt"] = plain(text)

    @property
    def requests(self) -> list[Request]:
        """The requests for pages: not for robots.txt, sitemap.xml or /.well-known/."""
        return [request for request in self.log if request.is_for_page]

    @property
    def paths(self) -> list[str]:
        return [request.path for request in self.requests]

    def hits(self, path: str) -> list[Request]:
        return [request for request in self.log if request.path == path]

    def close(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        try:
            with suppress(OSError):  # the crawler may hang up, or be killed, at any moment
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if self._tls:
                    connection = self._tls.wrap_socket(connection, server_side=True)
                self._connections.add(connection)
                with connection.makefile("rb") as stream:
                    while (request := _read_request(stream)) and self._answer(request, connection):
                        pass
        finally:
            self._connections.discard(connection)
            connection.close()

    def _answer(self, request: Request, connection: socket.socket) -> bool:
        """Whether the connection stays open."""
        self.log.append(request)
        answer = self.routes.get(request.path, self.fallback)
        while callable(answer):
            answer = answer(request)
        request.answered = time.monotonic()
        if isinstance(answer, Raw):
            for chunk in answer.chunks:
                connection.sendall(chunk)
            return False
        reply = Reply(answer) if isinstance(answer, str) else answer
        request.status = reply.status
        connection.sendall(bytes(reply))
        return request.headers.get("connection") != "close"


def _read_request(stream: BinaryIO) -> Request | None:
    if len(words := stream.readline().decode("latin-1").split()) != 3:
        return None
    request = Request(words[1], {}, time.monotonic(), method=words[0])
    while line := stream.readline().decode("latin-1").strip():
        name, _, value = line.partition(":")
        request.headers[name.lower()] = value.strip()
    request.body = stream.read(int(request.headers.get("content-length", 0)))
    return request


class Web:
    def __init__(self, authority: trustme.CA) -> None:
        self.sites: list[Site] = []
        self.closed = threading.Event()
        self._authority = authority

    def site(
        self,
        address: str | None = None,
        *,
        port: int = 0,
        name: str | None = None,
        tls: bool | trustme.LeafCert = False,
    ) -> Site:
        """A new site, by default on an address of its own. With `tls=True` the crawler trusts its certificate."""
        address = address or "127.1.{}.{}".format(*divmod(len(self.sites) + 1, 256))
        context = None
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            (self._authority.issue_cert(name or address) if tls is True else tls).configure_cert(context)
        self.sites.append(Site(address, port, name, context))
        return self.sites[-1]

    @property
    def silence(self) -> Answer:
        """Accepts the request and never answers it."""
        return held_until(self.closed, Raw())

    def close(self) -> None:
        self.closed.set()
        for site in self.sites:
            site.close()
