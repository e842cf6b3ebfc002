"""Reads answers that browsers accept and aiohttp's fast parser refuses, with aiohttp's slower one.

aiohttp has no public way to choose a parser, so this builds on its internals.
"""

import asyncio
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.http_exceptions import BadHttpMessage, HttpProcessingError
from aiohttp.http_parser import HttpResponseParserPy, RawResponseMessage

_FIELD = re.compile(rb"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.DOTALL)
_BEFORE_VERSION = re.compile(rb"^.{0,4}?HTTP", re.IGNORECASE)
_FOLD = re.compile(rb"\n[ \t]+")
_MOST_KEPT_BYTES = 1_000_000


class LenientConnector(aiohttp.TCPConnector):
    """Its connections pass over malformed header lines, and over bytes after the end of a response."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._factory = partial(_Handler, loop=asyncio.get_running_loop())  # type: ignore[assignment]


class _Handler(ResponseHandler):
    def set_response_params(self, **params: Any) -> None:
        super().set_response_params(**params)
        self._parser = _FastParserFirst(self._parser, partial(self._lenient_parser, params))  # type: ignore[assignment]

    def set_exception(self, exc: BaseException, *cause: BaseException) -> None:
        """aiohttp would leave the reader of a malformed body waiting until its timeout."""
        if isinstance(exc, HttpProcessingError) and self._payload and not self._payload.is_eof():
            self._payload.set_exception(exc)
        super().set_exception(exc, *cause)

    def _lenient_parser(self, params: dict[str, Any]) -> "_LenientParser":
        self.force_close()  # where its next response would begin is anyone's guess
        limits = {name: params[name] for name in ("max_line_size", "max_field_size", "max_headers") if name in params}
        return _LenientParser(
            self,
            self._loop,
            self._read_bufsize,
            payload_exception=aiohttp.ClientPayloadError,
            response_with_body=not self._skip_payload,
            read_until_eof=True,
            auto_decompress=False,
            **limits,
        )


class _FastParserFirst:
    """Keeps what arrives until the headers are understood, so that the lenient parser can begin again."""

    def __init__(self, parser: Any, new_lenient: Callable[[], "_LenientParser"]) -> None:
        self._parser, self._new_lenient = parser, new_lenient
        self._received: bytearray | None = bytearray()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._parser, name)

    def feed_data(self, data: bytes) -> Any:
        try:
            parsed = self._parser.feed_data(data)
        except HttpProcessingError:
            if (received := self._received) is None:
                raise
            self._parser, self._received = self._new_lenient(), None
            return self._parser.feed_data(bytes(received) + data)
        if self._received is not None:
            messages = parsed[0]
            if (messages and messages[-1][0].code >= 200) or len(self._received) > _MOST_KEPT_BYTES:
                self._received = None
            else:
                self._received += data
        return parsed


class _LenientParser(HttpResponseParserPy):
    def parse_message(self, lines: list[bytes]) -> RawResponseMessage:
        message = super().parse_message([_BEFORE_VERSION.sub(b"HTTP", lines[0]), *_mended(lines[1:]), b""])
        if message.code >= 200:
            self._max_msg_queue_size = 1  # what follows this response is left unread
        return message


def _mended(lines: list[bytes]) -> list[bytes]:
    """Without those that are no header, and with a Content-Length only if it says where the body ends."""
    unfolded = _FOLD.sub(b" ", b"\n".join(lines)).replace(b"\0", b" ").replace(b"\r", b" ")
    fields = [(match[1], match[2]) for line in unfolded.split(b"\n") if (match := _FIELD.fullmatch(line.strip()))]

    def values(wanted: bytes) -> set[bytes]:
        return {part.strip().lower() for name, text in fields if name.lower() == wanted for part in text.split(b",")}

    lengths = set() if b"chunked" in values(b"transfer-encoding") else values(b"content-length")
    if len(lengths) > 1:
        raise BadHttpMessage("Content-Length headers that disagree")
    others = [b":".join(field) for field in fields if field[0].lower() != b"content-length"]
    return others + [b"Content-Length:" + length for length in lengths if length.isdigit()]
