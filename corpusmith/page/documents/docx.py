"""Word's DOCX files."""

from collections.abc import Iterator
from io import BytesIO
from zipfile import ZipFile

from lxml import etree

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.page.documents.word_text import word_paragraphs

_MOST_BYTES = 60_000_000
_NAMES = {"creator": "author", "lastModifiedBy": "last-modified-by", "lastPrinted": "last-printed"}


def paragraphs(content: bytes) -> list[str]:
    with _opened(content) as package:
        if damaged := package.testzip():  # which also holds each part to the size that it declares
            raise ValueError(f"its part {damaged} is damaged")
    return word_paragraphs(content, "docx")


def properties(content: bytes) -> Iterator[tuple[str, str]]:
    with _opened(content) as package:
        for node in (*_part(package, "core"), *_part(package, "app")):
            name = etree.QName(node).localname
            yield _NAMES.get(name, name.lower()), node.text or ""
        for node in _part(package, "custom"):
            for value in node.iterchildren(etree.Element):
                is_boolean = etree.QName(value).localname == "bool"
                yield node.get("name", ""), str(value.text in ("1", "true")).lower() if is_boolean else value.text or ""


def _opened(content: bytes) -> ZipFile:
    package = ZipFile(BytesIO(content))
    if not any(name.startswith("word/") for name in package.namelist()):
        raise PageError(Outcome.MEDIA_TYPE, "a ZIP file that is no Word document")
    if sum(part.file_size for part in package.infolist()) > _MOST_BYTES:
        raise PageError(Outcome.TOO_LARGE, "when unpacked")
    return package


def _part(package: ZipFile, name: str) -> list[etree._Element]:
    if (path := f"docProps/{name}.xml") not in package.namelist():
        return []
    with package.open(path) as part:
        root = etree.fromstring(part.read(_MOST_BYTES), etree.XMLParser(resolve_entities=False))
    return list(root.iterchildren(etree.Element))
