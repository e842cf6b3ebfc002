"""The event loop's end of the socket to a worker."""

import asyncio
import pickle
from collections.abc import Callable
from typing import Any

from corpusmith.crawler.judging.messages import HEADER, frame

_KEPT_BUFFER_BYTES = 8 << 20


class Channel(asyncio.BufferedProtocol):
    """Answers are read straight into one lasting buffer, as a stream reader would copy each page three times more."""

    def __init__(self, on_message: Callable[["Channel", Any], None]) -> None:
        self.closed = asyncio.Event()
        self._on_message = on_message
        self._header, self._kept = memoryview(bytearray(HEADER.size)), memoryview(bytearray(_KEPT_BUFFER_BYTES))
        self._target, self._filled = self._header, 0

    def send(self, message: Any) -> None:
        if not self._transport.is_closing():
            self._transport.writelines(frame(message))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport: asyncio.WriteTransport = transport  # type: ignore[assignment]

    def connection_lost(self, error: Exception | None) -> None:
        self.closed.set()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._target[self._filled :]

    def buffer_updated(self, nbytes: int) -> None:
        self._filled += nbytes
        if self._filled < len(self._target):
            return
        whole, self._target, self._filled = self._target, self._header, 0
        if whole is self._header:
            (length,) = HEADER.unpack(whole)
            self._target = self._kept[:length] if length <= len(self._kept) else memoryview(bytearray(length))
        else:
            self._on_message(self, pickle.loads(whole))
