"""The pages that an export holds: selected, deduplicated by paragraph and masked."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import xxhash

from corpusmith.core.records import Info, PageMetadata
from corpusmith.core.urls import host_of, signed_hash
from corpusmith.core.words import bounded_title, count_words
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.series_reader import SeriesReader
from corpusmith.tools.scratch import scratch_database
from corpusmith.tools.selection import Selection

FIELDS = ("id", "url", "title", "lang", "crawl_date", "words", "reservation", *PageMetadata._fields, "text")
_HOSTS_COUNTED = 100_000


class ExportedPage(NamedTuple):
    """A page as it is exported, after repeated paragraphs are dropped and contact details masked."""

    info: Info
    title: str
    text: str
    words: int
    declared: PageMetadata

    @property
    def id(self) -> str:
        """From the URL alone, so every export of a page has the same."""
        return xxhash.xxh3_128_hexdigest(self.info.url.encode())

    def fields(self) -> dict[str, str | int]:
        info, page_info = self.info, self.info.page_info
        described = self.id, info.url, self.title, page_info.language, info.saved, self.words, page_info.reservation
        return dict(zip(FIELDS, (*described, *self.declared, self.text), strict=True))


@dataclass(frozen=True, slots=True)
class Recipe:
    """Which pages an export takes, and how it changes their text."""

    selection: Selection = field(default_factory=Selection)
    repeats_from: int | None = None
    """A paragraph of this many characters or more is exported once only."""
    masks: bool = False


@dataclass(slots=True)
class Tally:
    """The totals of an export, for its summary and its data card."""

    pages: int = 0
    words: int = 0
    first_date: str = ""
    last_date: str = ""
    languages: Counter[str] = field(default_factory=Counter)
    hosts: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    changes: Counter[str] = field(default_factory=Counter)

    def add(self, page: ExportedPage) -> None:
        info = page.info
        self.pages += 1
        self.words += page.words
        self.first_date = min(self.first_date or info.saved, info.saved)
        self.last_date = max(self.last_date, info.saved)
        self.languages[info.page_info.language] += 1
        self.hosts[host_of(info.url)] += 1
        if len(self.hosts) > _HOSTS_COUNTED:  # only the largest are shown
            self.hosts = Counter(dict(self.hosts.most_common(_HOSTS_COUNTED // 2)))


def exported_pages(
    folder: CorpusFolder,
    manifest: Manifest,
    recipe: Recipe,
    tally: Tally,
    scratch: Path | None,
    on_progress: Callable[[int], None],
) -> Iterator[ExportedPage]:
    files = SeriesReader(folder.path)
    schema = "CREATE TABLE Paragraph (Hash INTEGER PRIMARY KEY)"
    with scratch_database(schema, scratch) if recipe.repeats_from else nullcontext() as exported:
        for number, info in enumerate(files.pages(manifest), 1):
            on_progress(number)
            if cause := recipe.selection.refusal(info, files):
                tally.left_out[cause] += 1
                continue
            title, whole = files.title_and_text(info)
            text = _new_part(whole, recipe, exported, tally) if exported else whole
            if text is None:
                tally.left_out["repeats"] += 1
                continue
            declared = info.page_info.declared
            if recipe.masks:
                from corpusmith.tools.export.masking import masked

                title, text, author = (masked(part, info, tally.changes) for part in (title, text, declared.author))
                declared = declared._replace(author=author)
            page = ExportedPage(info, bounded_title(title), text, count_words(text), declared)
            tally.add(page)
            yield page


def _new_part(text: str, recipe: Recipe, exported: sqlite3.Connection, tally: Tally) -> str | None:
    """Without the long paragraphs that were exported before. None if too little is left to be exported."""
    paragraphs, new, hashes = text.split("\n"), [], set()
    for paragraph in paragraphs:
        if len(paragraph) >= (recipe.repeats_from or 0):
            key = (signed_hash(paragraph),)
            if key in hashes or exported.execute("SELECT 1 FROM Paragraph WHERE Hash = ?", key).fetchone():
                continue
            hashes.add(key)
        new.append(paragraph)
    if not new or sum(map(count_words, new)) < recipe.selection.min_words:
        return None
    exported.executemany("INSERT INTO Paragraph VALUES (?)", hashes)
    tally.changes["repeated paragraphs dropped"] += len(paragraphs) - len(new)
    return "\n".join(new)
