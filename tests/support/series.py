"""Reads the corpus files by their documented format alone, sharing no code with the product."""

from pathlib import Path

SERIES = ("ODFILTROVANO", "ORIGINAL", "INFO")


def files_of(folder: Path, series: str) -> list[Path]:
    return sorted((folder / series).glob(f"{series.lower()}*.txt"), key=lambda path: int(path.stem[len(series) :]))


def contents(folder: Path) -> dict[str, bytes]:
    """The bytes of each corpus file, by its name relative to the folder."""
    return {f"{series}/{path.name}": path.read_bytes() for series in SERIES for path in files_of(folder, series)}


def info_rows(folder: Path) -> list[list[str]]:
    rows = []
    for path in files_of(folder, "INFO"):
        *lines, rest = path.read_bytes().decode().split("\n")
        assert not rest, f"{path} ends inside a line"
        rows += (line.split("\t") for line in lines)
    return rows


def checked_urls(folder: Path, *, in_one_order: bool = True) -> list[str]:
    """The stored URLs in order, after asserting that each has exactly one whole record in each series."""
    rows = info_rows(folder)
    urls = [row[0] for row in rows]
    assert len(set(urls)) == len(urls), "a URL is stored twice"
    listed = [(row[0], row[1], int(row[4]), int(row[5])) for row in rows]
    arranged = list if in_one_order else sorted
    assert arranged(_records(folder, "ODFILTROVANO")) == arranged(listed), "ODFILTROVANO and INFO disagree"
    listed = [(row[0], row[2], int(row[6]), int(row[7])) for row in rows]
    assert arranged(_records(folder, "ORIGINAL")) == arranged(listed), "ORIGINAL and INFO disagree"
    return urls


def _records(folder: Path, series: str) -> list[tuple[str, str, int, int]]:
    """The URL, file, offset and length of each record."""
    records = []
    for path in files_of(folder, series):
        before, *parts = path.read_bytes().split(b"\x04")
        assert not before, f"{path} begins inside a record"
        offset = 0
        for part in parts:
            assert part.endswith(b"\n"), f"{path} has a torn record at byte {offset}"
            records.append((part.decode().partition("\n")[0], f"{series}/{path.name}", offset, len(part) + 1))
            offset += len(part) + 1
    return records
