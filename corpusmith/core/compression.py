"""zstd for the three series. Each record is one frame, so it can be read or removed alone."""

import sys
from functools import cache

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

# The largest record is a 10 MB page that grew fivefold when it was escaped.
MAX_RECORD_BYTES = 64_000_000


@cache
def _compressor() -> zstd.ZstdCompressor:
    return zstd.ZstdCompressor(level=3)


def pack(record: bytes) -> bytes:
    return _compressor().compress(record, zstd.ZstdCompressor.FLUSH_FRAME)


def unpack(frames: bytes) -> tuple[bytes, int]:
    """The record in the first frame, and that frame's length. Raises ValueError unless the frame is whole."""
    decompressor = zstd.ZstdDecompressor()
    try:
        record = decompressor.decompress(frames, MAX_RECORD_BYTES)
    except zstd.ZstdError as error:
        raise ValueError(str(error)) from error
    if not decompressor.eof:
        raise ValueError("a zstd frame is cut short")
    return record, len(frames) - len(decompressor.unused_data)
