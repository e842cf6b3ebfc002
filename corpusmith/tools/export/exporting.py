"""Runs an export."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import IO

from corpusmith.core.clock import now_in_utc
from corpusmith.core.errors import UsageError, require
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.tools.export.card import data_card
from corpusmith.tools.export.destination import Destination
from corpusmith.tools.export.formats import Sink, open_sink, software
from corpusmith.tools.export.pages import ExportedPage, Recipe, Tally, exported_pages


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
            destination.publish(data_card(str(destination), tally, self.manifest, made, settings))
        return tally

    def _fill_shard(self, write: Sink, page: ExportedPage | None, more: Iterator[ExportedPage]) -> ExportedPage | None:
        """Writes pages until the shard is full, and returns the first page of the next one."""
        size = count = 0
        while page and size < self.shard_bytes and count < self.shard_pages:
            size, count, page = size + write(page), count + 1, next(more, None)
        return page
