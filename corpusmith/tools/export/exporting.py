"""Runs an export, and writes its data card: what the export holds, and how it came about."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO

from corpusmith.core.clock import now_in_utc
from corpusmith.core.counters import CountBy
from corpusmith.core.errors import UsageError, require
from corpusmith.core.outcomes import Outcome, meaning_of
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.tools.export.destination import Destination
from corpusmith.tools.export.formats import Sink, open_sink, software
from corpusmith.tools.export.pages import ExportedPage, Recipe, Tally, exported_pages

_HOSTS_SHOWN, _LANGUAGES_SHOWN = 20, 20


@dataclass(frozen=True, slots=True)
class Export:
    """Writes the pages of one commit in one format, to a stream or to files with a data card."""

    folder: CorpusFolder
    manifest: Manifest
    """The commit that is exported, whatever a running crawl adds meanwhile."""
    format: str
    suffix: str
    """The last suffix of the output's name. `.gz` and `.zst` compress."""
    recipe: Recipe
    shard_bytes: float = math.inf
    shard_pages: float = math.inf

    def __post_init__(self) -> None:
        if self.format == "warc" and (self.recipe.masks or self.recipe.repeats_from):
            raise UsageError("WARC holds whole sources, in which nothing is masked or dropped. Choose a text format.")
        if (self.format, self.suffix) in (("warc", ".zst"), ("parquet", ".zst"), ("parquet", ".gz")):
            proper = ".warc or .warc.gz" if self.format == "warc" else ".parquet, which is compressed inside"
            raise UsageError(f"Readers of this format do not open {self.suffix}. End the name in {proper}.")
        if self.format == "parquet":
            require("parquet")

    def to_stream(self, stream: IO[bytes], on_progress: Callable[[int], None]) -> Tally:
        tally = Tally()
        with open_sink(self.format, stream, self.suffix, self.folder) as write:
            for page in exported_pages(self.folder, self.manifest, self.recipe, tally, None, on_progress):
                write(page)
        return tally

    def to_files(
        self, destination: Destination, settings: Mapping[str, Mapping[str, str]], on_progress: Callable[[int], None]
    ) -> Tally:
        tally = Tally()
        with destination.drafting():
            pages = exported_pages(self.folder, self.manifest, self.recipe, tally, destination.path.parent, on_progress)
            page = next(pages, None)
            while page or not destination.files:
                with destination.next_file() as file, open_sink(self.format, file, self.suffix, self.folder) as write:
                    page = self._fill_shard(write, page, pages)
            made = f"{now_in_utc()}, by {software()}"
            destination.publish(_data_card(str(destination), tally, self.manifest, made, settings))
        return tally

    def _fill_shard(self, write: Sink, page: ExportedPage | None, more: Iterator[ExportedPage]) -> ExportedPage | None:
        """Writes pages until the shard is full, and returns the first page of the next one."""
        size = count = 0
        while page and size < self.shard_bytes and count < self.shard_pages:
            size, count, page = size + write(page), count + 1, next(more, None)
        return page


def _data_card(data: str, tally: Tally, crawl: Manifest, made: str, settings: Mapping[str, Mapping[str, str]]) -> str:
    """`settings` has a table for each heading."""
    about = {
        "Data": data,
        "Pages": f"{tally.pages:,}",
        "Words": f"{tally.words:,}",
        "Fetched": f"{tally.first_date} to {tally.last_date}" if tally.pages else "nothing",
        "Exported": made,
    }
    dropped = [
        (name, n, meaning_of(name)) for name, n in crawl.counted(CountBy.OUTCOME).items() if name != Outcome.STORED
    ]
    sections = [
        ("", ("", ""), about.items()),
        ("Languages", ("Language", "Pages"), tally.languages.most_common(_LANGUAGES_SHOWN)),
        ("Top hosts", ("Host", "Pages"), tally.hosts.most_common(_HOSTS_SHOWN)),
        ("Dropped by the crawl", ("Outcome", "URLs", "The URL"), dropped),
        ("Left out of this export", ("For", "Pages"), tally.left_out.most_common()),
        ("Changes to the text", ("Change", "Times"), tally.changes.most_common()),
        *((heading, ("Setting", "Value"), table.items()) for heading, table in settings.items()),
    ]
    tables = (_section(heading, header, rows) for heading, header, rows in sections if rows)
    return "\n".join(["# Data card\n", *tables, "The texts remain their publishers'.\n"])


def _section(heading: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([*map(_cell, row)] for row in rows)]
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    return f"## {heading}\n\n{table}" if heading else table


def _cell(value: object) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(str(value).split()))
