import asyncio
import random

import brotli
import pytest
from warcio.archiveiterator import ArchiveIterator

from corpusmith.core.compression import zstd
from corpusmith.core.exchanges import Exchange, warc_record
from corpusmith.crawler.operations.captures import captures_in
from corpusmith.crawler.operations.reprocessing import store_captures
from tests.crawler.operations.test_reprocess import DATE, archive, record, urls
from tests.support.pages import article, prose
from tests.support.series import contents
from tests.support.shelf import Shelf, page
from tests.support.texts import CZECH
from tests.support.web import Raw, Reply

CODINGS = {"br": brotli.compress, "zstd": zstd.compress}


def test_a_large_book_is_no_copy_of_its_first_fifth_and_survives_reprocessing(site, new_crawler):
    crawler, again, exported = new_crawler(), new_crawler(), new_crawler()
    chance = random.Random(1)
    syllables = "по ра ве то на ми ко ло ста при же ли до ро ны ть ка се".split()  # noqa: SIM905
    words = ["".join(chance.choices(syllables, k=3)) for _ in range(3000)]
    book = [" ".join(chance.choices(words, k=170)) + "." for _ in range(5000)]
    site.page("/", ["/fifth", "/whole"])
    for path, part in (("/fifth", book[:1000]), ("/whole", book)):
        site[path] = Reply("\n\n".join(part).encode("cp1251"), content_type="text/plain; charset=windows-1251")

    crawler.crawl(site.url())
    again.run("reprocess", crawler.folder, "--to", again.folder, "--workers", 1)
    crawler.run("export", crawler.folder, "--output", out := crawler.home / "out.warc")
    exported.run("reprocess", out, "--to", exported.folder, "--workers", 1)

    whole = crawler.corpus().get(site.url("/whole"))
    assert (len(crawler.stored()), whole.paragraphs, whole.charset) == (3, book, "cp1251")
    assert contents(again.folder) == contents(exported.folder) == contents(crawler.folder)


def test_a_page_that_was_stored_with_wrong_letters_is_mended(new_crawler):
    older, mended = new_crawler(), new_crawler()
    wrong = CZECH.encode("iso8859-2").decode("cp1250")
    document = page("http://a.test/", wrong)
    Shelf(older).add(document._replace(page_info=document.page_info._replace(charset="cp1250")))

    mended.run("reprocess", older.folder, "--to", mended.folder, "--workers", 1)

    assert [(stored.text, stored.charset) for stored in mended.corpus()] == [(CZECH, "iso8859-2")]


def test_brotli_and_zstd_are_archived_so_that_warcio_and_reprocess_read_them(site, new_crawler):
    crawler, again = new_crawler(), new_crawler()
    pages = {f"/{name}": article(name).encode() for name in (*CODINGS, "chunked")}
    for coding, compress in CODINGS.items():
        site[f"/{coding}"] = Reply(compress(pages[f"/{coding}"]), headers={"Content-Encoding": coding})
    head = b"HTTP/1.1 200 OK\r\ncontent-encoding: BR\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
    packed = brotli.compress(pages["/chunked"])
    site["/chunked"] = Raw([head + b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed)])
    site.page("/", pages)

    crawler.crawl(site.url(), KeepWARC="on")
    again.run("reprocess", crawler.folder / "WARC", "--to", again.folder, "--workers", 1)

    with (crawler.folder / "WARC" / "warc001.warc.gz").open("rb") as file:
        read = {
            one.rec_headers["WARC-Target-URI"]: (one.content_stream().read(), one.http_headers)
            for one in ArchiveIterator(file, check_digests="raise")
        }
    assert {path: read[site.url(path)][0] for path in pages} == pages
    headers = read[site.url("/zstd")][1]
    assert (headers["X-Crawler-Content-Encoding"], headers["Content-Length"]) == ("zstd", str(len(pages["/zstd"])))
    assert sorted(again.stored()) == sorted(crawler.stored())


@pytest.mark.parametrize("coding", CODINGS)
def test_a_broken_or_huge_body_is_archived_as_it_came(coding):
    head, compress = b"HTTP/1.1 200 OK\r\nContent-Encoding: %b\r\n\r\n" % coding.encode(), CODINGS[coding]
    for body in (compress(article(1).encode())[:-20], b"nonsense", compress(b" " * 11_000_000)):
        exchange = Exchange("http://a.test/", "127.0.0.1", DATE, head, body, False, True)
        assert (exchange.head, exchange.body) == (head, body)


def test_other_archives_may_hold_such_bodies_packed_or_unpacked(crawler):
    records = [
        record(url := f"http://a.test/{coding}/{n}", pack(article(url).encode()), http={"Content-Encoding": coding})
        for coding, compress in CODINGS.items()
        for n, pack in enumerate((compress, bytes))
    ]
    crawler.run("reprocess", archive(crawler.home / "a.warc", *records), "--to", crawler.folder, "--workers", 1)
    assert len(crawler.stored()) == 4


def test_each_source_that_gives_no_page_is_named(crawler):
    [url] = urls(1)
    fields = {"WARC-Target-URI": url, "WARC-Date": DATE, "Content-Type": "text/plain"}
    sources = [
        archive(crawler.home / "a.warc.wet.gz", warc_record("conversion", fields, CZECH.encode())),
        archive(crawler.home / "errors.warc", record(url, status="404 Not Found")),
        archive(crawler.home / "empty.warc"),
        archive(crawler.home / "sound.warc", record(url)),
    ]

    result = crawler.run("reprocess", *sources, "--to", crawler.folder, "--workers", 1, status=1)

    assert [f"{source} gave no page" in result.err for source in sources] == [True, True, True, False]
    assert crawler.stored() == [url]


def test_the_files_of_a_folder_need_only_give_a_page_between_them(tmp_path):
    files, faults = [archive(tmp_path / "a.warc"), archive(tmp_path / "b.warc", *map(record, urls(1)))], []
    assert any(list(captures_in(files, faults.append, with_documents=False, folders=[tmp_path])))
    assert faults == []


@pytest.mark.parametrize("between", [0, 600], ids=["one-group", "two-groups"])
def test_a_later_capture_counts_if_the_first_was_not_kept(crawler, between):
    original, challenged, copied = urls(3)
    records = [
        record(original),
        record(challenged, b"<title>Just a moment...</title>"),
        record(copied, article(original).encode()),
        *[record(original)] * between,
        *map(record, (challenged, copied)),
        record(challenged, article("later still").encode()),
    ]

    crawler.run("reprocess", archive(crawler.home / "a.warc", *records), "--to", crawler.folder, "--workers", 1)

    assert [(one.url, one.paragraphs) for one in crawler.corpus()] == [(url, prose(url)) for url in urls(3)]
    assert (crawler.stats()["outcomes"], crawler.stats()["visited"]) == ({"stored": 3}, 3)


def test_a_reservation_holds_for_pages_before_it_and_through_an_export(new_crawler):
    kept, dropped = new_crawler(), new_crawler()
    [url], text = urls(1), {"Content-Type": "text/plain"}
    robots = record("http://example.invalid/robots.txt", b"User-agent: *\nContent-Usage: train-ai=n", http=text)
    source = archive(kept.home / "a.warc", record(url), robots)

    kept.run("reprocess", source, "--to", kept.folder, "--workers", 1, "--keep-reserved", "on")
    kept.run("export", kept.folder, "--output", out := kept.home / "out.warc")
    dropped.run("reprocess", out, "--to", dropped.folder, "--workers", 1)

    assert [one.reservation for one in kept.corpus()] == ["content-signal"]
    assert dropped.stats()["outcomes"] == {"content-signal": 1}


def test_an_interruption_does_not_wait_for_the_next_page(tmp_path):
    images = record(urls(1)[0], b"", http={"Content-Type": "image/png"}) * 20_000
    faults = []

    async def interrupted():
        captures = captures_in([archive(tmp_path / "a.warc", images)], faults.append, with_documents=False)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(store_captures(captures, None, None, print), 0.01)

    asyncio.run(interrupted())  # it waits for the reading thread
    assert faults == []  # at the file's end, that would have reported that there was no page
