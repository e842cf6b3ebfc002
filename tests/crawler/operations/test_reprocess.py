import gzip
import signal
from io import BytesIO
from pathlib import Path

import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from corpusmith.corpus_io.files.warc import DamagedArchiveError, read_responses
from tests.support.pages import article, prose
from tests.support.series import contents, info_rows
from tests.support.texts import czech_prose
from tests.support.web import Reply

DATE = "2020-02-03T04:05:06Z"


def record(url: str, body: bytes | None = None, *, status="200 OK", kind="response", http=(), **fields: str) -> bytes:
    """As warcio writes it, uncompressed."""
    writer = WARCWriter(out := BytesIO(), gzip=False)
    headers = StatusAndHeaders(status, [*({"Content-Type": "text/html"} | dict(http)).items()], protocol="HTTP/1.1")
    body = article(url).encode() if body is None else body
    named = {f"WARC-{name}": value for name, value in ({"Date": DATE} | fields).items()}
    content_type, headers = ("text/html", None) if kind == "resource" else ("", headers)
    writer.write_record(
        writer.create_warc_record(url, kind, BytesIO(body), len(body), content_type, named, None, headers)
    )
    return out.getvalue()


def archive(path: Path, *records: bytes) -> Path:
    path.write_bytes(b"".join(map(gzip.compress, records) if path.suffix == ".gz" else records))
    return path


def urls(count: int, host: str = "example.invalid") -> list[str]:
    return [f"http://{host}/{number}" for number in range(count)]


def test_a_corpus_is_rebuilt_the_same_or_cleaner_without_a_request(site, new_crawler):
    crawler, same, cleaner = new_crawler(), new_crawler(), new_crawler()
    site.page("/", ["/cs", "/copy"])
    czech = article(1, paragraphs=czech_prose(1), head='<meta charset="windows-1250">')
    site["/cs"] = Reply(czech.encode("cp1250"), content_type="text/html")
    site["/copy"] = czech.replace("Story", "Copy")
    crawler.crawl(site.url(), Dedup="off")
    requests = len(site.log)

    same.run("reprocess", crawler.folder, "--to", same.folder)
    cleaner.run("reprocess", crawler.config, "--to", cleaner.folder, "--language", "cs", "--dedup", "near")

    assert contents(same.folder) == contents(crawler.folder)
    assert cleaner.stats()["outcomes"] == {"stored": 1, "language": 1, "duplicate": 1}
    assert cleaner.ask("verify").startswith("OK: 1 page")
    assert len(site.log) == requests
    assert "already holds a corpus" in same.run("reprocess", same.folder, "--to", crawler.folder, status=2).err


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_an_interrupted_run_is_continued_by_the_same_command(crawler, interruption):
    pages = urls(6000)
    source = archive(crawler.home / "many.warc", *map(record, pages))
    command = "reprocess", source, "--to", crawler.folder, "--workers", 1

    running = crawler.spawn(*command)
    running.until(lambda: crawler.stats().get("stored"), "a commit")
    running.signal(interruption).wait(status=None)
    assert crawler.stats()["stored"] < len(pages)
    crawler.run(*command)

    assert crawler.stored() == pages
    assert crawler.stats()["queued"] == 0


def test_the_pages_of_other_crawlers_archives_are_read(crawler):
    wanted = plain, packed, unpacked, chunked, resource, undated, whole = urls(7)
    skipped = urls(4, "skipped.invalid")
    body, zipped = article(chunked).encode(), {"Content-Encoding": "gzip"}
    archive(
        crawler.home / "a.warc.gz",
        record(plain, b"", kind="request"),
        record(plain),
        record(plain, article("a later capture").encode()),
        record(packed, gzip.compress(article(packed).encode()), http=zipped),
        record(unpacked, http=zipped),
        record(chunked, b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body), http={"Transfer-Encoding": "chunked"}),
        record(skipped[0], status="404 Not Found"),
        record(skipped[1], http={"Content-Type": "image/png"}),
        record(skipped[2], Truncated="length"),
        record(skipped[3]).replace(b"WARC-Target-URI", b"WARC-No-Target"),
        record("dns:example.invalid"),
    )
    archive(crawler.home / "b.warc", record(resource, kind="resource"), record(undated, Date="soon"))
    (crawler.home / "c.warc.gz").write_bytes(gzip.compress(record(whole) + record(plain)))

    crawler.run("reprocess", crawler.home, "--to", crawler.folder, "--workers", 1)

    assert [(page.url, page.paragraphs) for page in crawler.corpus()] == [(url, prose(url)) for url in wanted]
    assert [row[0] for row in info_rows(crawler.folder) if row[3] != DATE] == [undated]


def test_a_damaged_archive_gives_what_it_can_and_is_named(crawler):
    first, lost, last = urls(3)
    damaged = archive(crawler.home / "a.warc.gz", record(first), record(lost))
    damaged.write_bytes(damaged.read_bytes()[:-200])
    sound = archive(crawler.home / "b.warc.gz", record(last))

    result = crawler.run("reprocess", damaged, sound, "--to", crawler.folder, "--workers", 1, status=1)

    assert crawler.stored() == [first, last]
    assert f"{damaged} was read only up to its damage" in result.err


@pytest.mark.parametrize("name", ["cut.warc", "cut.warc.gz"])
def test_no_cut_or_changed_byte_gives_part_of_a_page_or_an_unexpected_error(tmp_path, name):
    path = archive(tmp_path / name, *map(record, urls(2)))
    data = path.read_bytes()
    for at in range(1, len(data), 7):
        changed = data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :]
        for content in (data[:at], changed):
            path.write_bytes(content)
            try:
                for response in read_responses(path, 10_000):
                    # Only gzip has a checksum by which to notice a changed byte.
                    if content is not changed or path.suffix == ".gz":
                        assert response.body == article(response.url).encode()
            except DamagedArchiveError:
                pass


def test_a_file_that_is_no_archive_is_refused_before_anything_is_made(crawler):
    (page := crawler.home / "page.html").write_text(article(1))

    assert "is no WARC file" in crawler.run("reprocess", page, "--to", crawler.folder, status=2).err
    assert not crawler.folder.exists()
