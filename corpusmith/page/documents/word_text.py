"""The text of a Word file of either format: its body and its notes, without reviewers' comments or running heads."""

from collections.abc import Iterator
from typing import Any, Literal

from office_oxide import Document

_INLINE = {"text": "", "line_break": " ", "tab": " "}


def word_paragraphs(content: bytes, form: Literal["doc", "docx"]) -> list[str]:
    sections = Document.from_bytes(content, form).to_ir()["sections"]
    return "".join(text for section in sections for text in _texts(section["elements"])).split("\0")


def _texts(part: Any) -> Iterator[str]:
    """NUL ends a paragraph. A table's row is one."""
    if isinstance(part, list):
        for inner in part:
            yield from _texts(inner)
    elif not isinstance(part, dict) or str(part.get("marker")).lower().startswith("comment"):
        return
    elif (kind := part.get("type")) in _INLINE:
        yield part.get("text") or _INLINE[kind]
    elif "cells" in part:
        yield "".join(_texts(part["cells"])).replace("\0", " ") + "\0"
    elif inner := [value for value in part.values() if value and isinstance(value, list | dict)]:
        yield from _texts(inner)
        if kind in ("paragraph", "heading"):
            yield "\0"
