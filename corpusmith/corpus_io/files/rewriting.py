"""Writes drafts of corpus files that lack the erased records."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import accumulate
from typing import BinaryIO

from corpusmith.core.compression import pack
from corpusmith.core.errors import CorpusmithError, DamagedCorpusError
from corpusmith.core.records import Info, Span, is_packed_file
from corpusmith.corpus_io.files.drafts import copy_ranges, drafting
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.series_files import SeriesFiles
from corpusmith.corpus_io.files.traces import keys_of
from corpusmith.corpus_io.files.url_index import UrlIndex, cache_faults
from corpusmith.corpus_io.files.warc_index import captures

# Columns of an INFO line.
_FILTERED_FILE, _ORIGINAL_FILE, _FILTERED_OFFSET, _ORIGINAL_OFFSET = 1, 2, 4, 6


class _Gaps:
    """The records to be erased from one file."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._spans = sorted(spans)
        self.offsets = [span.offset for span in self._spans]
        self._bytes_before = [0, *accumulate(span.length for span in self._spans)]

    def moved(self, offset: int) -> int | None:
        """The new offset of the record at this one, or None if it is erased."""
        place = bisect_left(self.offsets, offset)
        if place < len(self.offsets) and self.offsets[place] == offset:
            return None
        return offset - self._bytes_before[place]

    def kept_ranges(self, length: int) -> Iterable[tuple[int, int]]:
        return zip([0, *(span.offset + span.length for span in self._spans)], [*self.offsets, length], strict=True)


class Rewriter:
    """Drafts corpus files without some records, and returns each draft's length by the name of its file."""

    def __init__(self, files: SeriesFiles, manifest: Manifest, revision: int) -> None:
        self._files, self._manifest, self._revision = files, manifest, revision

    def series_without(self, erased: Collection[Info], index: UrlIndex) -> dict[str, int]:
        """Drafts the three series, and updates `index` for each INFO line that changes."""
        spans = defaultdict(list)
        for info in erased:
            for span in (info.filtered, info.original):
                self._files.body(span, info.url)  # a wrong offset must not cost another page
                spans[span.file].append(span)
        gaps = {name: _Gaps(of_file) for name, of_file in spans.items()}
        lengths = {name: self._without(name, of_file) for name, of_file in gaps.items()}
        by_name, dropped = {name.encode(): of_file for name, of_file in gaps.items()}, 0
        listings = {listing for name in gaps for listing in index.info_files_of(name)}
        for name in listings & self._manifest.lengths.keys():
            with cache_faults(self._files.folder.url_index):
                lengths[name], count = self._info_without(name, by_name, index)
            dropped += count
        if dropped != len(erased):
            raise DamagedCorpusError(f"{self._files.folder.url_index} does not agree with INFO. Delete it.")
        return lengths

    def warc_without(self, name: str, tombstones: Collection[int]) -> dict[str, int]:
        with self._files.open(name, self._manifest) as file:
            found = captures(self._files, file, name, 0, self._manifest.lengths[name])
            spans = [Span(name, *place) for url, *place in found if any(key in tombstones for key in keys_of(url))]
        return {name: self._without(name, _Gaps(spans))} if spans else {}

    @contextmanager
    def _old_and_new(self, name: str) -> Iterator[tuple[BinaryIO, BinaryIO]]:
        if (self._files.folder.path / name).is_symlink():
            raise CorpusmithError(f"{name} is a link, whose target would keep the text. Put the file itself there.")
        with self._files.open(name, self._manifest) as old, drafting(self._files.folder, name, self._revision) as new:
            yield old, new

    def _without(self, name: str, gaps: _Gaps) -> int:
        ranges = list(gaps.kept_ranges(self._manifest.lengths[name]))
        with self._old_and_new(name) as (old, new):
            copy_ranges(old, new, ranges)
        return sum(end - start for start, end in ranges)

    def _info_without(self, name: str, gaps: Mapping[bytes, _Gaps], index: UrlIndex) -> tuple[int, int]:
        """Also returns how many lines were dropped."""
        dropped, is_packed = 0, is_packed_file(name)
        with self._old_and_new(name) as (old, new):
            for line, stored in self._files.lines(old, name, 0, self._manifest.lengths[name]):
                if (moved := _with_new_offsets(line, gaps)) == line:
                    new.write(stored)
                    continue
                index.change_line(line, moved)
                if moved:
                    new.write(pack(moved) if is_packed else moved)
                else:
                    dropped += 1
            return new.tell(), dropped


def _with_new_offsets(line: bytes, gaps: Mapping[bytes, _Gaps]) -> bytes | None:
    """None if its page is erased. It is not parsed whole, as most lines of a large file stay as they are."""
    columns = line.split(b"\t", _ORIGINAL_OFFSET + 1)
    for file_column, offset_column in ((_FILTERED_FILE, _FILTERED_OFFSET), (_ORIGINAL_FILE, _ORIGINAL_OFFSET)):
        if of_file := gaps.get(columns[file_column]):
            if (offset := of_file.moved(int(columns[offset_column]))) is None:
                return None
            columns[offset_column] = b"%d" % offset
    return b"\t".join(columns)
