"""PDF and Word files. Their libraries load on first use, as most crawls never need them."""

from importlib import import_module
from typing import Any

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.page.download import DOC, DOCX, MAX_PAGE_BYTES, PDF
from corpusmith.page.structured.metadata import Metadata, tidied
from corpusmith.page.text import clean_line

_MODULES = {PDF: "pdf", DOCX: "docx", DOC: "doc"}


def properties_of(kind: str, content: bytes) -> Metadata:
    """A document's properties. The built-in ones have the same names in every format. Raises PageError."""
    return tidied(_read(kind, "properties", content))


def paragraphs_of(kind: str, content: bytes) -> list[str]:
    """A document's text as clean lines. Raises PageError."""
    paragraphs = _read(kind, "paragraphs", content)
    if sum(map(len, paragraphs)) > MAX_PAGE_BYTES:
        raise PageError(Outcome.TOO_LARGE, "as text")
    return list(filter(None, map(clean_line, paragraphs)))


def _read(kind: str, part: str, content: bytes) -> list[Any]:
    read = getattr(import_module(f"{__name__}.{_MODULES[kind]}"), part)
    try:
        return list(read(content))
    except PageError:
        raise
    except Exception as error:  # on a damaged file, these libraries raise errors of every kind
        raise PageError(Outcome.BAD_DOCUMENT, clean_line(str(error))[:200] or type(error).__name__) from None
