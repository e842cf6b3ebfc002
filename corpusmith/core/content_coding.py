"""Undoes a Content-Encoding, without ever making more bytes than the caller wants."""

from bisect import bisect_left

import brotli
from isal import isal_zlib

from corpusmith.core.compression import zstd

_GZIP, _ZLIB, _RAW_DEFLATE = 31, 15, -15


def decompress(body: bytes, content_encoding: str, limit: int) -> tuple[bytes, bool]:
    """The content, and whether it ended properly. Content over `limit` is truncated soon after it."""
    ended = True
    for coding in reversed(content_encoding.lower().split(",")):
        try:
            if body and ended:
                body, ended = _undo(coding.strip(), body, limit + 1)
        except (isal_zlib.error, zstd.ZstdError):  # type: ignore[misc]
            return b"", False
    return body, ended


def _undo(coding: str, body: bytes, limit: int) -> tuple[bytes, bool]:
    if coding in ("gzip", "x-gzip"):
        return _inflate(body, _GZIP, b"\x1f\x8b", limit)
    if coding == "deflate":  # meant to have a zlib header, which some servers leave out
        return _inflate(body, _ZLIB if body[0] & 0x0F == 8 else _RAW_DEFLATE, None, limit)
    if coding == "zstd":
        return _inflate(body, None, b"\x28\xb5\x2f\xfd", limit)
    if coding == "br":
        return _unbrotli(body, limit) or _unbrotli_before_junk(body, limit)
    return body, True  # `identity`, or a charset in the wrong header


def _unbrotli(body: bytes, limit: int) -> tuple[bytes, bool] | None:
    decoder = brotli.Decompressor()
    try:
        return decoder.process(body, output_buffer_limit=limit), decoder.is_finished()
    except brotli.error:
        return None


def _unbrotli_before_junk(body: bytes, limit: int) -> tuple[bytes, bool]:
    """The library refuses bytes after the stream, and does not say where that ended."""
    first_refused = bisect_left(range(len(body)), True, key=lambda size: not _unbrotli(body[:size], limit))
    content, ended = _unbrotli(body[: first_refused - 1], limit) or (b"", False)
    return (content if ended else b""), ended


def _inflate(body: bytes, window_bits: int | None, next_member: bytes | None, limit: int) -> tuple[bytes, bool]:
    """gzip and zstd may come as several streams in a row, each beginning with `next_member`."""
    parts = []
    while True:
        decoder = zstd.ZstdDecompressor() if window_bits is None else isal_zlib.decompressobj(window_bits)
        parts.append(decoder.decompress(body, limit))
        limit -= len(parts[-1])
        body = decoder.unused_data
        if not (decoder.eof and limit > 0 and next_member and body.startswith(next_member)):
            return b"".join(parts), decoder.eof
