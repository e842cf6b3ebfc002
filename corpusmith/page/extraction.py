"""The extractor alone: one download in, its main text out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from corpusmith.core.errors import UsageError
from corpusmith.core.outcomes import PageError
from corpusmith.core.records import PageMetadata
from corpusmith.core.urls import normalise
from corpusmith.core.words import bounded_title, count_words
from corpusmith.page.download import Download

# Plain text has `a<b` and `List<String>` too, but no closing tags.
_TAG = re.compile(rb"<[!?]|</\w+\s*>|<(html|head|body|meta|title|div|p|br|a|img|li|t[dr]|h\d)\b[^<>]*>", re.IGNORECASE)
_SNIFFED_BYTES = 10_000
_NO_URL = "http://unknown.invalid/"


@dataclass(frozen=True, slots=True)
class Page:
    """A page's main text, and what is known of it. `extract` returns one, and a filter is given one."""

    url: str
    title: str
    text: str
    """One line for each paragraph."""
    language: str
    """An ISO 639 code, or `und`."""
    words: int
    published: str | None = None
    author: str | None = None
    licence: str | None = None

    @classmethod
    def of(cls, url: str, title: str, text: str, language: str, words: int, metadata: PageMetadata) -> Self:
        return cls(url, title, text, language, words, *(value or None for value in metadata))

    @property
    def paragraphs(self) -> list[str]:
        return self.text.split("\n") if self.text else []


def extract_page(download: Download) -> Page:
    """Whatever its language and quality. Raises PageError for what is too large or has no text format."""
    # Imported here, so that a process that only passes pages on never loads the parser and the models.
    from corpusmith.page.parsing import parse, texts_of

    parsed = parse(download, with_documents=True)
    [main] = texts_of([parsed])
    text = "\n".join(main.paragraphs)
    return Page.of(download.url, bounded_title(parsed.title), text, main.language, count_words(text), main.declared)


def extract_each(downloads: Sequence[Download]) -> list[Page | PageError]:
    """For a worker pool."""
    pages: list[Page | PageError] = []
    for download in downloads:
        try:
            pages.append(extract_page(download))
        except PageError as error:
            pages.append(error)
    return pages


def extract(content: str | bytes, url: str = "") -> Page:
    """The main text of HTML or plain text, or of the bytes of a file in those, PDF or Word. Nothing is fetched.

    Raises UsageError for content that is too large, damaged or no text.
    """
    if not isinstance(content, str | bytes):
        raise UsageError(f"extract takes a page's content as str or bytes, not {type(content).__name__}.")
    if isinstance(content, str) and re.fullmatch(r"https?://\S+", content):
        raise UsageError("extract takes a page's content, not its URL. `corpusmith extract URL` fetches one.")
    body, charset = (content.encode(errors="replace"), "utf-8") if isinstance(content, str) else (content, "")
    try:
        return replace(
            extract_page(Download(normalise(url) or _NO_URL, body, type_of_text(body), stored_charset=charset)), url=url
        )
    except PageError as error:
        raise UsageError(f"This content {error.in_words()}.") from None


def type_of_text(content: bytes) -> str:
    """For content that no server has labelled. UTF-16 has a NUL beside each letter."""
    return "text/html" if _TAG.search(content[:_SNIFFED_BYTES].replace(b"\0", b"")) else "text/plain"
