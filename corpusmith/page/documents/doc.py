"""Word's old DOC files.

Their property sets (MS-OLEPS) are read here, because the libraries ignore the code page and garble Czech names.
"""

import struct
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from io import BytesIO

from olefile import OleFileIO

from corpusmith.core.clock import UTC_FORMAT
from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.page.documents.word_text import word_paragraphs

_BUILT_IN = {
    "\x05SummaryInformation": {
        2: "title",
        3: "subject",
        4: "author",
        5: "keywords",
        6: "description",
        7: "template",
        8: "last-modified-by",
        9: "revision",
        11: "last-printed",
        12: "created",
        13: "modified",
        14: "pages",
        15: "words",
        16: "characters",
        18: "application",
    },
    "\x05DocumentSummaryInformation": {2: "category", 5: "lines", 6: "paragraphs", 14: "manager", 15: "company"},
}
_DICTIONARY, _CODE_PAGE = 0, 1
_NUMBERS = {2: "<h", 3: "<i", 4: "<f", 5: "<d", 18: "<H", 19: "<I", 20: "<q"}
_BOOLEAN, _TEXT, _WIDE_TEXT, _TIME = 11, 30, 31, 64
_UTF16 = "utf-16-le"
_CODECS = {0: "cp1252", 1200: _UTF16, 10000: "mac-roman", 10029: "mac-latin2", 65001: "utf-8"}
_MOST_PROPERTIES, _LONGEST_TEXT = 1000, 10_000


def paragraphs(content: bytes) -> list[str]:
    _opened(content).close()
    return word_paragraphs(content, "doc")


def properties(content: bytes) -> Iterator[tuple[str, str]]:
    with _opened(content) as file:
        for name, names in _BUILT_IN.items():
            if file.exists(name):
                stream = file.openstream(name).read()
                # A second set holds the custom properties, and a dictionary of their names.
                for number in range(min(_count(stream, 24), 2)):
                    yield from _property_set(stream[_count(stream, 44 + 20 * number) :], {} if number else names)


def _opened(content: bytes) -> "OleFileIO[str]":
    file = OleFileIO(BytesIO(content))
    if file.exists("EncryptedPackage"):
        raise ValueError("it is locked with a password")
    if not file.exists("WordDocument"):
        raise PageError(Outcome.MEDIA_TYPE, "an Office file that is no Word document")
    return file


def _property_set(data: bytes, names: Mapping[int, str]) -> Iterator[tuple[str, str]]:
    places = dict(struct.iter_unpack("<II", data[8 : 8 + 8 * min(_count(data, 4), _MOST_PROPERTIES)]))
    page = struct.unpack_from("<H", data, places[_CODE_PAGE] + 4)[0] if _CODE_PAGE in places else 0
    codec = _CODECS.get(page, f"cp{page}")
    if not names and _DICTIONARY in places:
        names = dict(_dictionary(data, places[_DICTIONARY], codec))
    for key, name in names.items():
        if key in places and key > _CODE_PAGE:
            with suppress(struct.error, OverflowError):
                yield name, _value(data, places[key], codec)


def _dictionary(data: bytes, start: int, codec: str) -> Iterator[tuple[int, str]]:
    at = start + 4
    for _ in range(min(_count(data, start), _MOST_PROPERTIES)):
        length = _count(data, at + 4) * (2 if codec == _UTF16 else 1)
        yield _count(data, at), _text(data, at + 8, length, codec)
        at += 8 + length + (-length % 4 if codec == _UTF16 else 0)


def _value(data: bytes, at: int, codec: str) -> str:
    kind, at = _count(data, at) & 0xFFFF, at + 4
    if kind == _TEXT:
        return _text(data, at + 4, _count(data, at), codec)
    if kind == _WIDE_TEXT:
        return _text(data, at + 4, 2 * _count(data, at), _UTF16)
    if kind == _TIME and (ticks := struct.unpack_from("<Q", data, at)[0]):
        return f"{datetime(1601, 1, 1) + timedelta(microseconds=ticks // 10):{UTC_FORMAT}}"
    if kind == _BOOLEAN:
        return "true" if any(data[at : at + 2]) else "false"
    return str(struct.unpack_from(_NUMBERS[kind], data, at)[0]).removesuffix(".0") if kind in _NUMBERS else ""


def _text(data: bytes, at: int, length: int, codec: str) -> str:
    return data[at : at + min(length, _LONGEST_TEXT)].decode(codec, "replace").partition("\0")[0]


def _count(data: bytes, at: int) -> int:
    return int(struct.unpack_from("<I", data, at)[0])
