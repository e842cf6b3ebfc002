import gzip
import signal
import threading

from warcio.archiveiterator import ArchiveIterator

from tests.support.pages import article
from tests.support.web import Raw, Reply, held_until, redirect


def archived(crawler) -> list[tuple[str, bytes]]:
    """The URL and the HTTP message of each record, with its digest checked."""
    found = []
    for path in sorted((crawler.folder / "WARC").iterdir()):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, no_record_parse=True, check_digests="raise"):
                found.append((record.rec_headers["WARC-Target-URI"], record.raw_stream.read()))
    return found


def test_every_response_is_archived_byte_for_byte(site, crawler):
    page = article("chunked").encode()
    replies = {
        "/packed": Reply(gzip.compress(article(1).encode()), headers={"Content-Encoding": "gzip", "x-ODD": "caf\xe9"}),
        "/dropped": Reply(article(2, paragraphs=["Too short."])),
        "/missing": Reply("Gone", 404),
        "/moved": redirect("/packed"),
        "/robots.txt": Reply("User-agent: *\nAllow: /", content_type="text/plain"),
    }
    sent = {path: bytes(reply) for path, reply in replies.items()}
    head = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
    sent["/chunked"] = head + b"%x\r\n%b\r\n0\r\n\r\n" % (len(page), page)
    site.routes |= replies | {"/chunked": Raw([sent["/chunked"]])}
    site.page("/", sent.keys() - {"/robots.txt"})

    crawler.crawl(site.url(), KeepWARC="on")

    records = archived(crawler)
    assert sorted(url for url, _ in records) == sorted(site.url(request.path) for request in site.log)
    assert {path: dict(records)[site.url(path)] for path in sent} == sent


def test_the_archive_holds_each_page_once_after_a_kill(site, crawler):
    urls, killed = site.tree(40), threading.Event()
    site["/p30"] = held_until(killed, site.routes["/p30"])

    running = crawler.begin(site.url(), KeepWARC="on", FileSize="8kB")
    running.until(lambda: site.hits("/p30") and crawler.stats().get("stored"), "the held page is asked for")
    running.signal(signal.SIGKILL).wait(status=None)
    killed.set()
    with max((crawler.folder / "WARC").iterdir()).open("ab") as file:
        file.write(gzip.compress(b"WARC/1.1\r\nWARC-Type: response\r\n")[:-9])
    crawler.resume()

    assert sorted(url for url, _ in archived(crawler) if url in urls) == sorted(urls) == sorted(crawler.stored())
    assert crawler.ask("verify").startswith("OK: 40 pages")
