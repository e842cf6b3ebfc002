import gzip
import json
import signal
from html import unescape

import prevert
import pytest
from lxml import etree
from pyarrow import parquet
from warcio.archiveiterator import ArchiveIterator

from corpusmith.core.compression import zstd
from corpusmith.corpus_io.files.locks import FileLock
from tests.support.pages import prose
from tests.support.shelf import page
from tests.support.web import after

TRICKY = 'Dne 3. 4. 2026 přišel např. Karel & "syn". Pak <doc> odešel!\n</p>'
PAGES = [
    page("http://a.test/1?x=1&y=2", TRICKY, 'Kůň "<b>" \\', saved="2026-01-31T23:59:59Z"),
    page("http://www.a.test/2", "\n".join(prose(2)), language="en", saved="2026-02-01T00:00:00Z"),
    page("http://b.test/3", "\n".join([*prose(3, 1), *prose(2), "Short"]), language="en", saved="2026-03-05T10:00:00Z"),
]
URLS = [one.url for one in PAGES]


@pytest.fixture
def export(shelf):
    shelf.add(*PAGES)

    def run(name, *options):
        shelf.ask("export", "--output", shelf.home / name, *options)
        return shelf.home / name

    return run


def documents(path):
    content = {".gz": gzip.decompress, ".zst": zstd.decompress}.get(path.suffix, bytes)(path.read_bytes())
    return [json.loads(line) for line in content.splitlines()]


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out.jsonl.zst"])
def test_jsonl_has_each_page_with_its_facts(export, name):
    first, *others = documents(export(name))

    assert first == {
        "id": first["id"],
        "url": URLS[0],
        "title": 'Kůň "<b>" \\',
        "lang": "cs",
        "crawl_date": "2026-01-31T23:59:59Z",
        "words": 13,
        **dict.fromkeys(("reservation", "published", "author", "licence"), ""),
        "text": TRICKY,
    }
    assert [other["url"] for other in others] == URLS[1:]


def test_parquet_holds_the_same_and_ids_do_not_depend_on_the_selection(export):
    everything = documents(export("all.jsonl"))

    assert parquet.read_table(export("all.parquet")).to_pylist() == everything
    assert documents(export("some.jsonl", "--host", "b.test")) == everything[2:]
    assert len({one["id"] for one in everything}) == 3


def test_prevertical_is_read_by_prevert(export):
    dataset = prevert.dataset(export("out.txt", "--format", "prevertical"), xml=False)
    with dataset.file:
        first, *others = dataset

    assert {"id", "lang", "crawl_date"} < first.meta.keys() and len(others) == 2
    assert (unescape(first.meta["url"]), unescape(first.meta["title"])) == (URLS[0], 'Kůň "<b>" \\')
    assert [unescape(str(paragraph)).strip() for paragraph in first] == TRICKY.split("\n")


def test_vertical_has_a_token_a_line_and_spells_the_text(export):
    vertical = export("out.vert").read_text()
    first = etree.fromstring(f"<corpus>{vertical}</corpus>")[0]

    def spelled(node):
        lines = etree.tostring(node, encoding="unicode", with_tail=False).replace("\n<g/>\n", "").split("\n")
        return unescape(" ".join(line for line in lines if not line.startswith("<")))

    assert [spelled(sentence) for sentence in first[0]] == [
        'Dne 3. 4. 2026 přišel např. Karel & "syn".',
        "Pak <doc> odešel!",
    ]
    assert [spelled(paragraph) for paragraph in first] == TRICKY.split("\n")
    assert "\nodešel\n<g/>\n!\n</s>\n" in vertical


@pytest.mark.parametrize("name", ["out.warc", "out.warc.gz"])
def test_warc_says_that_its_sources_are_decoded_and_can_be_reprocessed(export, shelf, name):
    with export(name).open("rb") as file:
        records = [
            (record.rec_type, record.rec_headers, record.content_stream().read(), record.digest_checker)
            for record in ArchiveIterator(file, check_digests=True)
        ]

    assert [kind for kind, *_ in records] == ["warcinfo", "resource", "resource", "resource"]
    assert b"converted to UTF-8" in records[0][2] and all(checker.passed for *_, checker in records)
    _, fields, content, _ = records[1]
    assert (fields["WARC-Target-URI"], fields["WARC-Date"]) == (URLS[0], "2026-01-31T23:59:59Z")
    assert (fields["Content-Type"], fields["Corpusmith-Original-Charset"]) == (
        "text/html; charset=utf-8",
        "windows-1250",
    )
    assert content.decode() == shelf.crawler.corpus().get(URLS[0]).original()
    assert "3 stored" in shelf.crawler.run("reprocess", name, "--to", "again", "--quality", "off", "--dedup", "off").out


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("--language EN", [1, 2]),
        ("--lang cs,sk", [0]),
        ("--host a.test", [0, 1]),
        ("--exclude-host www.a.test", [0, 2]),
        ("--since 2026-02-01", [1, 2]),
        ("--until 31.1.2026", [0]),
        ("--since 2026-02 --until 2026-02", [1]),
        ("--until 2026", [0, 1, 2]),
        ("--min-words 14", [1, 2]),
        ("--max-words 13", [0]),
        ("--language de", []),
    ],
)
def test_options_select_pages(export, options, wanted):
    assert [one["url"] for one in documents(export("out.jsonl", *options.split()))] == [URLS[n] for n in wanted]


def test_long_paragraphs_are_exported_once_and_the_card_tells(export, shelf):
    shelf.add(page("http://c.test/", prose(2)[0]), page("http://c.test/short", "Short"))

    exported = documents(export("out.jsonl", "--dedup-paragraphs"))

    assert [one["text"] for one in exported[2:]] == [f"{prose(3, 1)[0]}\nShort", "Short"]
    assert exported[2]["words"] == len(prose(3, 1)[0].split()) + 1
    card = (shelf.home / "out-jsonl.card.md").read_text()
    for line in (
        "| Pages | 4 |",
        "| en | 2 |",
        "| b.test | 1 |",
        "repeats | 1 |",
        "dropped | 3 |",
        "2026-01-31T23:59:59Z to",
    ):
        assert line in card
    assert sorted(path.name for path in shelf.home.iterdir()) == ["corpus", "out-jsonl.card.md", "out.jsonl"]


def test_masking_covers_titles_and_text(export, shelf):
    shelf.add(page("http://c.test/", "Volejte +420 777 123 456.", "Pište na a@c.test"))

    last = documents(export("out.jsonl", "--mask"))[-1]

    assert (last["title"], last["text"]) == ("Pište na [email]", "Volejte [phone].")


def test_shards_hold_every_page_once_and_replace_an_earlier_export_only_by_force(export, shelf):
    export("out.jsonl.gz", "--shard-pages", 1)
    assert "--force" in shelf.refusal("export", "-o", "out.jsonl.gz")

    shards = sorted(export("out.jsonl.gz", "--shard-size", "1kB", "--force").iterdir())

    assert [path.name for path in shards] == ["part-00000.jsonl.gz", "part-00001.jsonl.gz"]
    assert [one["url"] for path in shards for one in documents(path)] == URLS
    (notes := shards[0].with_name("notes.txt")).touch()
    assert "holds notes.txt" in shelf.refusal("export", "-o", "out.jsonl.gz", "--force")
    notes.unlink()
    assert len(documents(export("out.jsonl.gz", "--force"))) == 3


def test_one_export_at_a_time_writes_a_name_and_clears_what_a_killed_one_left(export, shelf):
    (draft := shelf.home / "out.jsonl.unfinished").mkdir()
    (draft / "part-00007.jsonl").touch()
    with FileLock(draft / "lock") as lock:
        assert lock.try_to_take() and "Another export" in shelf.refusal("export", "-o", "out.jsonl", status=1)

    assert len(list(export("out.jsonl", "--shard-pages", 9).iterdir())) == 1 and not draft.exists()


def test_a_page_that_is_left_out_takes_no_paragraph_from_a_later_one(shelf):
    a, b, c, d = prose(9, 4)
    shelf.add(*(page(f"http://a.test/{n}", text) for n, text in enumerate((f"{a}\n{c}", f"{a}\n{b}", f"{b}\n{d}"))))

    out = shelf.crawler.run("export", shelf.folder, "-o", "-", "--dedup-paragraphs", "--min-words", 70).out

    assert [json.loads(line)["text"] for line in out.splitlines()] == [f"{a}\n{c}", f"{b}\n{d}"]


def test_removed_pages_are_not_exported(export, shelf):
    shelf.crawler.run("remove", shelf.folder, URLS[1], status=1)  # the last page quotes it whole

    out = shelf.crawler.run("export", shelf.folder, "-o", "-").out

    assert [json.loads(line)["url"] for line in out.splitlines()] == URLS[::2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-o out.dat", "Add --format"),
        ("-o out.warc --mask", "nothing is masked"),
        ("-o out.parquet.gz", "compressed inside"),
        ("-o corpus/INFO/info001.txt --format jsonl --force", "own files"),
        ("-o out.jsonl --since 4/3/2026", "no date"),
        ("-o out.jsonl --language cz", "Czech is cs"),
        ("-o out.jsonl --since 2026-05 --until 2026-04", "later than"),
    ],
)
def test_a_wrong_call_names_its_cause_and_writes_nothing(export, shelf, options, cause):
    assert cause in shelf.refusal("export", *options.split())
    assert [path.name for path in shelf.home.iterdir()] == ["corpus"]


def test_a_failed_export_leaves_the_earlier_one_whole(export, shelf):
    earlier = export("out.jsonl").read_bytes()
    max((shelf.folder / "ODFILTROVANO").iterdir()).write_text("damaged")

    assert "is damaged" in shelf.refusal("export", "-o", "out.jsonl", "--force", status=1)
    assert (shelf.home / "out.jsonl").read_bytes() == earlier and not list(shelf.home.glob("*.unfinished"))


def test_an_export_beside_a_crawl_has_its_committed_pages_and_its_card_no_password(site, crawler_on_each_database):
    crawler = crawler_on_each_database
    site.page("/", ["/slow", "/missing"])
    site["/slow"] = after(60, "never")
    running = crawler.begin(site.url(), Language="en")
    running.until(lambda: crawler.stats().get("stored"))

    crawler.run("export", crawler.folder, "--format", "jsonl", "--output", "out/")
    running.signal(signal.SIGKILL)

    assert [one["url"] for one in documents(crawler.home / "out/corpus.jsonl")] == [site.url()]
    card = (crawler.home / "out/corpus-jsonl.card.md").read_text()
    assert "| Language | en |" in card and "| Dedup | near |" in card
    assert str(crawler.home) not in card and not (crawler.login and crawler.login.password in card)
