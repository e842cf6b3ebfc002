"""One file of an export, being written."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import IO, Any

from isal import igzip

from corpusmith.core.compression import zstd
from corpusmith.tools.export.formats import Encoder
from corpusmith.tools.export.pages import FIELDS, ExportedPage

_ROW_GROUP_BYTES = 16_000_000

Sink = Callable[[ExportedPage], int]
"""Writes a page, and returns its size before any compression."""


@contextmanager
def stream_sink(file: IO[bytes], suffix: str, encode: Encoder) -> Iterator[Sink]:
    packer: AbstractContextManager[Any] = nullcontext(file)
    if suffix == ".gz":
        packer = igzip.IGzipFile("", "wb", 2, file, mtime=0)  # type: ignore[no-untyped-call]
    elif suffix == ".zst":
        packer = zstd.ZstdFile(file, "wb")
    with packer as stream:
        yield lambda page: int(stream.write(encode(page)))


@contextmanager
def warc_sink(file: IO[bytes], suffix: str, encode: Encoder, head: bytes) -> Iterator[Sink]:
    """Each record is compressed alone, so that a reader can seek to it."""

    def write(record: bytes) -> int:
        file.write(igzip.compress(record, 2) if suffix == ".gz" else record)
        return len(record)

    write(head)
    yield lambda page: write(encode(page))


@contextmanager
def parquet_sink(file: IO[bytes]) -> Iterator[Sink]:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema([(name, pa.int64() if name == "words" else pa.string()) for name in FIELDS])
    rows: list[dict[str, str | int]] = []
    held = 0

    def flush() -> None:
        nonlocal held
        writer.write_table(pa.Table.from_pylist(rows, schema))
        rows.clear()
        held = 0

    def write(page: ExportedPage) -> int:
        nonlocal held
        rows.append(page.fields())
        held += (size := len(page.text.encode()) + len(page.info.url) + len(page.title) + 64)
        if held >= _ROW_GROUP_BYTES:
            flush()
        return size

    with ParquetWriter(file, schema, compression="zstd", use_dictionary=["lang", "reservation"]) as writer:
        yield write
        if rows:
            flush()
