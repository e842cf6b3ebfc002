"""PDF files."""

import logging
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from io import BytesIO
from typing import Any

import pypdfium2

from corpusmith.page.documents.layout import Line, paragraphs_in

_NAMES = {"CreationDate": "created", "ModDate": "modified", "Creator": "application"}
_BUILT_IN = ("Title", "Author", "Subject", "Keywords", "Producer", "Trapped")
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?(?:(Z)|([+-]\d\d)'?(\d\d)?)?)?[\d']*")
_XMP = {
    "dc:title": "title",
    "dc:creator": "author",
    "dc:description": "subject",
    "dc:rights": "rights",
    "xmp:CreateDate": "created",
    "xmp:ModifyDate": "modified",
    "pdf:Keywords": "keywords",
    "cc:license": "license",
    "xmpRights:WebStatement": "rights",
    "tdm:reservation": "tdm-reservation",
    "tdm:policy": "tdm-policy",
}
_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "pdf": "http://ns.adobe.com/pdf/1.3/",
    "cc": "http://creativecommons.org/ns#",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "tdm": "http://www.w3.org/ns/tdmrep",
}
_LINE = re.compile(r"[^\r\n\ufffe]+\ufffe?")  # PDFium writes U+FFFE for a hyphen that breaks a word

logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it remarks on every flaw that it gets past


def paragraphs(content: bytes) -> list[str]:
    with closing(pypdfium2.PdfDocument(content)) as document:
        return paragraphs_in([_lines(page) for page in document])


def _lines(page: pypdfium2.PdfPage) -> list[Line]:
    lines = []
    with closing(page), closing(page.get_textpage()) as text:
        whole, last = text.get_text_range(), text.count_chars() - 1
        # PDFium counts in UTF-16, where an emoji or a mathematical letter takes two places.
        doubles = [found.start() for found in re.finditer("[\U00010000-\U0010ffff]", whole)]
        for found in _LINE.finditer(whole):
            if words := found[0].strip():
                start = found.start() + len(found[0]) - len(found[0].lstrip())
                first, final = (
                    text.get_charbox(min(index + bisect_left(doubles, index), last), loose=True)
                    for index in (start, start + len(words) - 1)
                )
                left, right, bottom, top = min(first[0], final[0]), max(first[2], final[2]), first[1], first[3]
                lines.append(Line(words.replace("\ufffe", "\xad"), left, right, bottom, top - bottom))
    return lines


def properties(content: bytes) -> Iterator[tuple[str, str]]:
    """From the information dictionary, and what that lacks from XMP."""
    from pypdf import PdfReader

    # PDFium reads a file that has lost its last lines. With these, pypdf too rebuilds its table of objects.
    ending = b"" if b"%%EOF" in content[content.rfind(b"endobj") :] else b"\nstartxref\n1\n%%EOF\n"
    reader = PdfReader(BytesIO(content + ending))
    if reader.is_encrypted and not reader.decrypt(""):
        raise ValueError("it is locked with a password")
    found: list[tuple[str, str]] = []
    # Either part is often broken, and must not cost the other: XMP may hold a reservation.
    with suppress(Exception):
        found += _from_dictionary(reader.metadata or {})
    with suppress(Exception):
        packet, named = reader.root_object["/Metadata"].get_object().get_data(), dict(found)  # type: ignore[union-attr]
        found += [(name, text) for name, text in _from_xmp(packet) if name not in named]
    yield from found
    yield "pages", str(len(reader.pages))


def _from_dictionary(information: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    from pypdf.generic import BooleanObject

    for key, reference in information.items():
        name, value = key.removeprefix("/"), reference.get_object()
        if isinstance(value, str | int | float | BooleanObject) and (text := str(value).strip()):
            name = _NAMES.get(name) or (name.lower() if name in _BUILT_IN else name)
            yield name, _in_iso(text) if name in ("created", "modified") or text.startswith("D:") else text


def _from_xmp(packet: bytes) -> Iterator[tuple[str, str]]:
    from lxml import etree

    root = etree.fromstring(packet, etree.XMLParser(resolve_entities=False, recover=True))
    for tag, name in _XMP.items():
        prefix, _, local_name = tag.partition(":")
        # Writers end TDMRep's namespace in `/`, in `#` or in neither.
        named = f"*[local-name() = '{local_name}' and translate(namespace-uri(), '/#', '') = $namespace]"
        path = f"//@{named} | //{named}//text() | //{named}/@*[local-name() = 'resource']"
        yield from ((name, str(text)) for text in root.xpath(path, namespace=re.sub("[/#]", "", _NAMESPACES[prefix])))


def _in_iso(text: str) -> str:
    if not (found := _DATE.fullmatch(text)):
        return text
    year, month, day, hour, minute, second, utc, zone_hours, zone_minutes = found.groups()
    zone = utc or (f"{zone_hours}:{zone_minutes or '00'}" if zone_hours else "")
    return f"{year}-{month}-{day}" + (f"T{hour}:{minute}:{second or '00'}{zone}" if hour else "")
