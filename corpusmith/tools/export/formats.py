"""The export formats: the bytes of a page in each, and the sinks that write them to a file."""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.metadata import version
from typing import IO, Any
from xml.sax.saxutils import escape

from isal import igzip

from corpusmith.core.clock import now_in_utc
from corpusmith.core.compression import zstd
from corpusmith.core.exchanges import warc_record
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.series_reader import SeriesReader
from corpusmith.tools.export.pages import FIELDS, ExportedPage
from corpusmith.tools.tokens import for_each_chunk_once, sentences, tokens_in_chunk

SUFFIXES = {"jsonl": ".jsonl", "parquet": ".parquet", "prevertical": ".prevert", "vertical": ".vert", "warc": ".warc"}
_GLUE = "<g/>\n"
_to_json = json.JSONEncoder(ensure_ascii=False).encode

_ROW_GROUP_BYTES = 16_000_000

Encoder = Callable[[ExportedPage], bytes]
Sink = Callable[[ExportedPage], int]
"""Writes a page, and returns its size before any compression."""


def open_sink(format_name: str, file: IO[bytes], suffix: str, folder: CorpusFolder) -> AbstractContextManager[Sink]:
    if format_name == "parquet":
        return _parquet_sink(file)
    if format_name == "warc":
        return _warc_sink(file, suffix, SeriesReader(folder.path))
    encoders = {"jsonl": _jsonl, "prevertical": _prevertical, "vertical": _vertical}
    return _stream_sink(file, suffix, encoders[format_name])


def software() -> str:
    return f"Corpusmith {version('corpusmith')}"


def _jsonl(page: ExportedPage) -> bytes:
    return f"{_to_json(page.fields())}\n".encode()


def _prevertical(page: ExportedPage) -> bytes:
    return _document(page, escape(page.text).replace("\n", "\n</p>\n<p>\n") + "\n")


def _vertical(page: ExportedPage) -> bytes:
    language = page.info.page_info.language
    paragraphs = (_vertical_paragraph(paragraph, language) for paragraph in page.text.split("\n"))
    return _document(page, "</p>\n<p>\n".join(paragraphs))


def _document(page: ExportedPage, paragraphs: str) -> bytes:
    attributes = (f'{name}="{_attribute(str(value))}"' for name, value in page.fields().items() if name != "text")
    return f"<doc {' '.join(attributes)}>\n<p>\n{paragraphs}</p>\n</doc>\n".encode()


def _attribute(value: str) -> str:
    # Manatee takes a backslash before the closing quote for an escape.
    return escape(value, {'"': "&quot;", "\\": "&#92;"})


def _vertical_paragraph(paragraph: str, language: str) -> str:
    lines = [
        f"<s>\n{''.join(map(_token_lines, sentence.split()))}</s>\n{'' if sentence.endswith(' ') else _GLUE}"
        for sentence in sentences(paragraph, language)
    ]
    return "".join(lines).removesuffix(_GLUE)


@for_each_chunk_once
def _token_lines(chunk: str) -> str:
    return _GLUE.join([f"{escape(token)}\n" for token in tokens_in_chunk(chunk)])


def _warc_resource(page: ExportedPage, files: SeriesReader) -> bytes:
    """A `resource` record and no `response`, as the HTTP headers are gone and the source was decoded."""
    info = page.info
    content_type, source = files.source(info)
    fields = {
        "WARC-Date": info.saved,
        "WARC-Target-URI": info.url,
        "WARC-Identified-Payload-Type": info.page_info.media_type,
        "Content-Type": content_type,
        "Corpusmith-ID": page.id,
        "Corpusmith-Original-Charset": info.page_info.charset,
        "Corpusmith-Language": info.page_info.language,
        "Corpusmith-Words": str(page.words),
    }
    optional = {"reservation": info.page_info.reservation, **page.declared._asdict()}
    fields |= {f"Corpusmith-{name.title()}": value for name, value in optional.items() if value}
    return warc_record("resource", fields, source)


def _warc_info(date: str) -> bytes:
    about = (
        f"software: {software()}\r\nformat: WARC File Format 1.1\r\n"
        "description: Page sources without their HTTP headers, decompressed and converted to UTF-8. "
        "They are not the bytes that the servers sent, and may still declare their old charset.\r\n"
    )
    return warc_record("warcinfo", {"WARC-Date": date, "Content-Type": "application/warc-fields"}, about.encode())


@contextmanager
def _stream_sink(file: IO[bytes], suffix: str, encode: Encoder) -> Iterator[Sink]:
    packer: AbstractContextManager[Any] = nullcontext(file)
    if suffix == ".gz":
        packer = igzip.IGzipFile("", "wb", 2, file, mtime=0)  # type: ignore[no-untyped-call]
    elif suffix == ".zst":
        packer = zstd.ZstdFile(file, "wb")
    with packer as stream:
        yield lambda page: int(stream.write(encode(page)))


@contextmanager
def _warc_sink(file: IO[bytes], suffix: str, files: SeriesReader) -> Iterator[Sink]:
    """Each record is compressed alone, so that a reader can seek to it."""

    def write(record: bytes) -> int:
        file.write(igzip.compress(record, 2) if suffix == ".gz" else record)
        return len(record)

    write(_warc_info(now_in_utc()))
    yield lambda page: write(_warc_resource(page, files))


@contextmanager
def _parquet_sink(file: IO[bytes]) -> Iterator[Sink]:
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
