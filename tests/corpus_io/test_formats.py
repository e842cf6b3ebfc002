import asyncio
import os
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmith import Corpus, CorpusmithError
from corpusmith.page.text import clean_line
from tests.support.series import SERIES, checked_urls, contents, files_of, info_rows
from tests.support.storage import Storage, document, urls

URL = "http://a.test/"


@pytest.fixture
def storage(tmp_path):
    return Storage(tmp_path / "corpus")


async def test_the_three_series_have_their_documented_bytes(storage):
    began = datetime.now(UTC).replace(microsecond=0)
    await storage.add([document(URL, "Čaj", ["První věta.", "Druhá."], "<p>kód</p>\r\n")])

    files = contents(storage.path)
    filtered, original = files["ODFILTROVANO/odfiltrovano001.txt"], files["ORIGINAL/original001.txt"]
    assert filtered.decode() == f"\x04{URL}\nČaj\nPrvní věta.\nDruhá.\n"
    assert original.decode() == f"\x04{URL}\n<p>kód</p>\r\n\n"
    [row] = info_rows(storage.path)
    assert list(files) == [*row[1:3], "INFO/info001.txt"]
    assert began <= datetime.fromisoformat(row[3]) <= datetime.now(UTC)
    assert row[4:11] == ["0", str(len(filtered)), "0", str(len(original)), "en", "3", "utf-8"]


async def test_each_series_rotates_when_full_and_between_records_across_runs(tmp_path):
    storage = Storage(tmp_path / "corpus", file_size=2000)
    for first in (0, 20, 40):
        await storage.add(urls(20, first))

    assert checked_urls(storage.path) == urls(60)
    for series, separator in zip(SERIES, (b"\x04", b"\x04", b"\nhttp"), strict=True):
        *full, last = files_of(storage.path, series)
        assert full and last.name == f"{series.lower()}{len(full) + 1:03}.txt"
        for path in full:
            assert path.read_bytes().rindex(separator) < 2000 <= path.stat().st_size


async def test_numbering_goes_on_past_999(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # three thousand files
    storage = Storage(tmp_path / "corpus", file_size=1)
    await storage.add(urls(1001))
    await storage.add(urls(1, first=1001))

    assert files_of(storage.path, "INFO")[-1].name == "info1002.txt"
    assert checked_urls(storage.path) == [record.url for record in Corpus(storage.path)] == urls(1002)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.text(), st.lists(st.text()), st.text(min_size=1)), min_size=1, max_size=8))
def test_any_text_comes_back_from_the_reader(pages):
    expected = [
        (url, clean_line(title), [*filter(None, map(clean_line, lines)), "end"], source)
        for url, (title, lines, source) in zip(urls(len(pages)), pages, strict=True)
    ]
    with TemporaryDirectory() as scratch:
        storage = Storage(Path(scratch, "corpus"))
        asyncio.run(storage.add(document(*page) for page in expected))
        assert checked_urls(storage.path) == urls(len(pages))
        read = [(record.url, record.title, record.paragraphs, record.original()) for record in Corpus(storage.path)]
    assert read == [(*page, source.replace("\x04", "&#4;")) for *page, source in expected]


async def test_a_record_is_found_by_any_spelling_and_later_pages_too(storage):
    await storage.add(urls(3))
    corpus = Corpus(str(storage.path))
    assert corpus.get("HTTP://A.test:80/1?utm_source=x#top").url == "http://a.test/1"
    assert corpus.get("http://a.test/3") is corpus.get("no URL") is None

    await storage.add(urls(1, first=3))
    assert len(corpus) == 4
    assert corpus.get("http://a.test/3") == list(corpus)[3]


async def test_the_reader_accepts_columns_that_a_later_version_appends(storage):
    await storage.add([URL])
    info = storage.path / "INFO/info001.txt"
    info.write_bytes(info.read_bytes().replace(b"\n", b"\tmore\n"))
    manifest = storage.folder.manifest()
    manifest.lengths["INFO/info001.txt"] = info.stat().st_size
    storage.folder.save_manifest(manifest)
    assert [record.url for record in Corpus(storage.path)] == [URL]


async def test_the_reader_names_a_damaged_file(storage):
    await storage.add(urls(2))
    path = storage.path / "ODFILTROVANO/odfiltrovano001.txt"
    os.truncate(path, path.stat().st_size - 1)
    with pytest.raises(CorpusmithError, match=r"odfiltrovano001\.txt is damaged"):
        list(Corpus(storage.path))


def test_a_folder_without_a_corpus_is_refused(tmp_path):
    with pytest.raises(CorpusmithError, match="holds no crawl session"):
        Corpus(tmp_path)
