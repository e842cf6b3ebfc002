"""Answers that break the rules of HTTP, and that browsers show all the same."""

import asyncio
import gzip
import random
import time
import zlib

import brotli
import pytest

from corpusmith import Corpus
from corpusmith.core.content_coding import decompress, zstd
from tests.fetch.fetching import failure_of, get, open_fetcher
from tests.support.pages import article, prose
from tests.support.web import Raw, Reply

OK, LENGTH, CHUNKED = b"HTTP/1.1 200 OK\r\n", b"Content-Length: 4\r\n", b"Transfer-Encoding: chunked\r\n"
REST = b"X-Robots-Tag: noindex\r\n\r\n"
CHUNKS = b"4\r\npage\r\n0\r\n\r\n"
ODD = {
    "bytes after the body": OK + LENGTH + REST + b"page\n<!-- cached -->\r\n\r\nmore\n",
    "bytes after close": OK + LENGTH + b"Connection: close\r\n" + REST + b"page junk",
    "bytes after the chunks": OK + CHUNKED + REST + CHUNKS + b"junk\r\n\r\n",
    "early hints and junk": b"HTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n" + OK + LENGTH + REST + b"pagejunk",
    "no colon": OK + b"PHP Warning in line 3\r\n" + LENGTH + REST + b"page",
    "bad names": OK + b"Last Modified: x\r\n: y\r\nN\xe1zev: z\r\n" + LENGTH + REST + b"page",
    "space before the colon": OK + b"Content-Length : 4\r\nX-Robots-Tag : noindex\r\n\r\npage",
    "folded, with a stray line": OK + b"stray\r\n" + LENGTH + b"X-Robots-Tag:\r\n noindex\r\n\r\npage",
    "control bytes": OK + b"X-A: a\0b\rc\r\n" + LENGTH + REST + b"page",
    "two status lines": OK + OK + LENGTH + REST + b"page",
    "the length twice": OK + LENGTH + LENGTH + REST + b"page",
    "the length as a list": OK + b"Content-Length: 4, 4\r\n" + REST + b"page",
    "no number as the length": OK + b"Content-Length: -1\r\n" + REST + b"page",
    "a length and chunks": OK + b"Content-Length: 99\r\n" + CHUNKED + REST + CHUNKS,
    "a BOM first": b"\xef\xbb\xbf" + OK + LENGTH + REST + b"page",
    "bare line feeds": (OK + LENGTH + REST).replace(b"\r", b"") + b"page",
}


def slowly(answer, size):
    for start in range(0, len(answer), size):
        yield answer[start : start + size]
        time.sleep(0.002)


@pytest.mark.parametrize("name", ODD)
async def test_an_odd_answer_is_read_in_one_request_however_it_is_cut_up(site, name):
    async with open_fetcher() as fetcher:
        for size in (1000, 30, 7):
            site["/"] = Raw(slowly(ODD[name], size))
            response = await get(fetcher, site.url())
            assert (response.body, response.headers["X-Robots-Tag"].strip()) == (b"page", "noindex")
            await asyncio.sleep(0.05)  # until the server has hung up
    assert len(site.log) == 3


async def test_a_large_odd_answer_is_whole_and_spoils_no_later_one(site):
    body = random.Random(1).randbytes(3_000_000)
    site["/junk"] = Reply(body + b"junk", headers={"Content-Length": len(body)})
    site["/stray"] = Reply(body, headers={"Bad Name": "1"})
    async with open_fetcher() as fetcher:
        for path in ("/junk", "/stray", "/junk"):
            assert (await get(fetcher, site.url(path))).body == body


@pytest.mark.parametrize(
    ("answer", "outcome", "cause"),
    [
        (OK + LENGTH + b"Content-Length: 2\r\n\r\npage", "connection-error", "Content-Length headers that disagree"),
        (b"<html>\r\n\r\n", "connection-error", "Bad status line"),
        (OK + b"stray\r\nContent-Length: 9\r\n\r\npage", "cut-short", "ended before"),
        (OK + b"stray\r\n" + CHUNKED + b"\r\n4\r\npage\r\n", "cut-short", "ended before"),
    ],
)
async def test_what_cannot_be_read_whole_is_refused_with_its_cause(site, answer, outcome, cause):
    site["/"] = Raw([answer])
    async with open_fetcher() as fetcher:
        error = await failure_of(fetcher, site.url())
    assert error.outcome == outcome and cause in error.detail


@pytest.mark.parametrize("size", [100, 1000])
async def test_chunks_that_break_off_into_junk_are_no_page(site, size):
    site["/"] = Raw(slowly(OK + CHUNKED + b"\r\n" + b"4\r\npage\r\n" * 20 + b"junk\r\nmore\r\n", size))
    async with open_fetcher(timeout=2) as fetcher:
        assert (await failure_of(fetcher, site.url())).outcome in ("cut-short", "connection-error")


@pytest.mark.parametrize(
    ("coding", "compress"),
    [("br", brotli.compress), ("gzip", gzip.compress), ("deflate", zlib.compress), ("zstd", zstd.compress)],
)
def test_bytes_after_a_compressed_stream_are_ignored_and_half_a_stream_is_not(coding, compress):
    page = article(1).encode()
    packed = compress(page)
    for junk in (b"\n", b"\0" * 9, b"<!-- 0.2 s -->" * 500):
        assert decompress(packed + junk, coding, 10**6) == (page, True)
    assert not decompress(packed[: len(packed) // 2], coding, 10**6)[1]
    assert len(decompress(compress(bytes(10**7)) + b"junk", coding, 1000)[0]) in range(1001, 10**6)


def test_a_crawl_stores_such_pages_and_reprocess_keeps_them(site, crawler):
    size = len(article("/whole").encode())
    site.routes |= {
        "/whole": Reply(article("/whole"), 206, {"Content-Range": f"bytes 0-{size - 1}/{size}"}),
        "/part": Reply(article("/whole"), 206, {"Content-Range": f"bytes 0-{size - 1}/{size + 1}"}),
        "/moved": Reply("Wait", headers={"Refresh": "0; url=/reloads"}),
        "/reloads": Reply(article("/reloads"), headers={"Refresh": "600"}),
        "/stray": Reply(article("/stray"), headers={"Bad Name": "1"}),
        "/br": Reply(brotli.compress(article("/br").encode()) + b"\n", headers={"Content-Encoding": "br"}),
    }
    crawler.crawl(*map(site.url, ["/whole", "/part", "/moved", "/stray", "/br"]), KeepWARC="on")
    crawler.run("reprocess", crawler.folder / "WARC", "--to", crawler.home / "again")

    stored = {site.url(path): prose(path) for path in ("/whole", "/reloads", "/stray", "/br")}
    assert {page.url: page.paragraphs for page in crawler.corpus()} == stored
    assert {page.url for page in Corpus(crawler.home / "again")} == stored.keys()
    assert [crawler.outcome(site.url(path)) for path in ("/part", "/moved")] == ["http-206", "too-short"]


def test_a_refresh_header_is_a_link_and_costs_no_text(site, crawler):
    site["/robots.txt"] = Reply("User-agent: *\nDisallow: /private", headers={"Refresh": "0; url=/"}, content_type=None)
    site["/"] = Reply(headers={"Refresh": "0; url=/story"})
    site["/story"] = Reply(article("/story", ["/private"]), headers={"Refresh": "3;URL = '/next'"})
    later = site.page("/next")
    crawler.crawl(site.url())
    assert crawler.stored() == [site.url("/story"), later] and not site.hits("/private")
