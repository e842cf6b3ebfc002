"""Appends to the three rotating series, and truncates what a crash left uncommitted."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from corpusmith.core.clock import now_in_utc
from corpusmith.core.compression import pack
from corpusmith.core.errors import DamagedCorpusError
from corpusmith.core.exchanges import Exchange
from corpusmith.core.records import Document, Info, Series, Span, is_packed_file
from corpusmith.core.visits import BATCH_BYTES
from corpusmith.corpus_io.files.folder import CorpusFolder, sync_folder

# The page that closes a batch can be 10 MB that grow fivefold when escaped; INFO lines come on top.
MAX_UNCOMMITTED_BYTES = BATCH_BYTES + 96_000_000


_RECORD_OVERHEAD = 600

FileNumber = tuple[Series, int]


class CorpusWriter:
    """Appends documents and WARC records to the series, and begins a new file when one reaches `file_size`."""

    def __init__(
        self, folder: CorpusFolder, lengths: Mapping[str, int], file_size: int, leased: Collection[FileNumber] = ()
    ) -> None:
        """Continues each series' last file unless it is `leased` to a node, and skips all leased numbers."""
        self._folder, self._file_size = folder, file_size
        self.restart_from(lengths, leased)

    def restart_from(self, lengths: Mapping[str, int], leased: Collection[FileNumber]) -> None:
        """Starts again from these committed lengths, as after the files were rewritten."""
        root = self._folder.path
        self._series = {series: _SeriesWriter(root, series, lengths, self._file_size, leased) for series in Series}

    def files_needed(self, documents: Sequence[Document], exchanges: Sequence[Exchange]) -> dict[Series, int]:
        """How many more file numbers, at most, a node must lease before it writes these."""
        sizes = {
            Series.FILTERED: [len(document.filtered) for document in documents],
            Series.ORIGINAL: [len(document.original) for document in documents],
            Series.INFO: [len("".join([d.url, *d.page_info.declared]).encode()) + _RECORD_OVERHEAD for d in documents],
            Series.WARC: [2 * (len(one.url) + len(one.head) + len(one.body)) + _RECORD_OVERHEAD for one in exchanges],
        }
        return {series: count for series in Series if (count := self._series[series].files_needed(sizes[series])) > 0}

    def give_numbers(self, series: Series, numbers: Sequence[int]) -> None:
        self._series[series].numbers += numbers

    def set_savepoint(self) -> None:
        """Sets the savepoint for `take_back`."""
        for series in self._series.values():
            series.set_savepoint()

    def roll_back(self) -> None:
        """Undoes what was written since the savepoint. The caller must know that none of it was committed."""
        for series in self._series.values():
            series.roll_back()

    def write(self, documents: Sequence[Document], exchanges: Sequence[Exchange] = ()) -> dict[str, int]:
        """Appends and syncs; returns the new length of each file that grew. After an error, discard the writer."""
        saved = now_in_utc()
        for document in documents:
            url, is_packed = document.url, document.is_packed
            filtered = self._series[Series.FILTERED].place(document.filtered, is_packed)
            original = self._series[Series.ORIGINAL].place(document.original, is_packed)
            line = Info(url, filtered, original, document.saved or saved, document.page_info, document.checksum).line()
            self._series[Series.INFO].place(pack(line) if is_packed else line, is_packed)
        for exchange in exchanges:
            self._series[Series.WARC].place(exchange.record())
        return {name: length for series in self._series.values() for name, length in series.flush().items()}


class _SeriesWriter:
    def __init__(
        self, root: Path, series: Series, lengths: Mapping[str, int], file_size: int, leased: Collection[FileNumber]
    ) -> None:
        self._root, self._series, self._file_size = root, series, file_size
        self.numbers: list[int] = []
        """The file numbers leased to this writer. With none, it counts on from the last."""
        self._name = (series.among(lengths) or [""])[-1]
        self._last_number = max([series.number_of(self._name) or 0, *(n for of, n in leased if of is series)])
        if (series, self._last_number) in leased:
            self._name = ""
        self._length = lengths.get(self._name, 0)
        self._unwritten: dict[str, tuple[int, list[bytes]]] = {}
        self.set_savepoint()

    def files_needed(self, sizes: Sequence[int]) -> int:
        new_files = (self._length + sum(sizes[:-1])) // self._file_size
        if not self._name:
            new_files += 1
        return min(new_files, len(sizes)) - len(self.numbers)

    def set_savepoint(self) -> None:
        self._savepoint = self._name, self._length, list(self.numbers)
        self._offsets: dict[str, int] = {}

    def roll_back(self) -> None:
        for name, offset in self._offsets.items():
            _truncate(self._root / name, offset)
        self._name, self._length, self.numbers = self._savepoint

    def place(self, record: bytes, is_packed: bool = False) -> Span:
        if not self._name or self._length >= self._file_size or is_packed != is_packed_file(self._name):
            self._last_number = self.numbers.pop(0) if self.numbers else self._last_number + 1
            self._name, self._length = self._series.file_name(self._last_number, is_packed), 0
        self._offsets.setdefault(self._name, self._length)
        span = Span(self._name, self._length, len(record))
        self._unwritten.setdefault(self._name, (self._length, []))[1].append(record)
        self._length += len(record)
        return span

    def flush(self) -> dict[str, int]:
        lengths = {name: self._append(name, offset, records) for name, (offset, records) in self._unwritten.items()}
        if any(offset == 0 for offset, _ in self._unwritten.values()):
            sync_folder(self._root / self._series.value)
            sync_folder(self._root)
        self._unwritten.clear()
        return lengths

    def _append(self, name: str, offset: int, records: list[bytes]) -> int:
        path = self._root / name
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as file:
            if file.tell() != offset:
                raise DamagedCorpusError(
                    f"{path} has {file.tell():,} bytes where {offset:,} were committed: "
                    "something else changed it during the crawl. Put the file back, then resume."
                )
            file.writelines(records)
            file.flush()
            os.fsync(file.fileno())
            return file.tell()


def shortfalls(on_disk: Mapping[str, int], committed: Mapping[str, int]) -> list[str]:
    """A sentence for each file that lost committed bytes."""
    return [
        f"{name} has {on_disk[name]:,} of its {length:,} committed bytes" if name in on_disk else f"{name} is missing"
        for name, length in committed.items()
        if on_disk.get(name, -1) < length
    ]


def surplus_of(
    folder: CorpusFolder, on_disk: Mapping[str, int], committed: Mapping[str, int], leased: Collection[FileNumber]
) -> dict[str, int]:
    """The uncommitted bytes of each file. Raises if they are more than interrupted commits can leave."""
    surplus = {name: size - committed.get(name, 0) for name, size in on_disk.items() if size > committed.get(name, -1)}
    closed = {name for series in Series for name in series.among(list(committed))[:-1]}
    # Each node may have left a commit of its own, in any file that it had.
    unexplained = {
        name: size for name, size in surplus.items() if size > MAX_UNCOMMITTED_BYTES or not _is_in(name, leased)
    }
    if sum(unexplained.values()) > MAX_UNCOMMITTED_BYTES or closed & unexplained.keys():
        raise DamagedCorpusError(
            f"The files in {folder.path} hold {sum(surplus.values()):,} bytes that the database does not know "
            f"(see {min(unexplained)}), which no crash explains. "
            "Restore the database and the files from the same moment."
        )
    return surplus


def truncate_uncommitted(folder: CorpusFolder, committed: Mapping[str, int], leased: Collection[FileNumber]) -> int:
    """Brings the files back to their committed lengths; returns the bytes lost. If in doubt it changes nothing."""
    surplus = surplus_of(folder, folder.series_files(), committed, leased)
    for name in surplus:
        _truncate(folder.path / name, committed.get(name, 0))
    return sum(surplus.values())


def truncate_files_of_node(folder: CorpusFolder, committed: Mapping[str, int], leased: Collection[FileNumber]) -> None:
    """Truncates the files of one node that has ended to their committed lengths, while the others write on."""
    for series, number in leased:
        for name in {series.file_name(number, is_packed) for is_packed in (False, True)}:
            if name not in committed or (folder.path / name).stat().st_size > committed[name]:
                _truncate(folder.path / name, committed.get(name, 0))


def _truncate(path: Path, length: int) -> None:
    if length:
        os.truncate(path, length)
    else:
        path.unlink(missing_ok=True)


def _is_in(name: str, numbers: Collection[FileNumber]) -> bool:
    return any((series, series.number_of(name)) in numbers for series in Series)
