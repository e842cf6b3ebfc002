import gzip
import time
from datetime import UTC, datetime

import brotli
import trustme

from corpusmith.core.content_coding import zstd
from corpusmith.crawler.frontier.health import TRIES
from corpusmith.fetch.responses import MAX_REDIRECTS
from corpusmith.page.download import MAX_PAGE_BYTES
from tests.support.pages import article, prose
from tests.support.web import Raw, Reply, in_turn, plain, redirect

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n"


def encoded(seed, coding, compress):
    return Reply(compress(article(seed).encode()), headers={"Content-Encoding": coding})


def test_every_honest_way_to_send_a_page_is_understood(site, crawler):
    chunk = article("/chunked").encode()
    answers = {
        "/gzip": encoded("/gzip", "gzip", gzip.compress),
        "/br": encoded("/br", "br", brotli.compress),
        "/zstd": encoded("/zstd", "zstd", zstd.compress),
        "/utf-16": Reply(article("/utf-16").encode("utf-16-le"), content_type="text/html; charset=utf-16le"),
        "/long-header": Reply(article("/long-header"), headers={"Content-Security-Policy": "x" * 9000}),
        "/many-headers": Reply(article("/many-headers"), headers={f"X-{n}": "1" for n in range(200)}),
        "/cookie": Reply(article("/cookie"), headers={"Set-Cookie": "a=b"}),
        "/untyped": Reply(article("/untyped"), content_type=None),
        "/xhtml": Reply(article("/xhtml"), content_type="application/xhtml+xml"),
        "/text": plain("\n\n".join(prose("/text"))),
        "/unmeasured": Raw([HEAD, b"\r\n", article("/unmeasured").encode()]),
        "/chunked": Raw([HEAD, b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(chunk), chunk)]),
    }
    site.routes |= answers

    crawler.crawl(*map(site.url, answers), Contact="https://corpus.test/robot")

    assert {page.url: page.paragraphs for page in crawler.corpus()} == {site.url(path): prose(path) for path in answers}
    assert crawler.corpus().get(site.url("/utf-16")).charset == "utf-16-le"
    for request in site.log:
        assert (
            "corpusmith/" in request.headers["user-agent"]
            and "https://corpus.test/robot" in request.headers["user-agent"]
        )
        assert "cookie" not in request.headers


def test_what_is_no_page_is_refused_at_once_with_a_named_outcome(web, site, crawler):
    def headers_only(headers):
        yield b"HTTP/1.1 200 OK\r\n%b\r\n\r\n" % headers
        web.closed.wait(120)  # whoever waits for the body gets a timeout

    cases = {
        "/gone": (Reply(article(1), 404), "http-404"),
        "/forbidden": (Reply(article(2), 403), "http-403"),
        "/partial": (Reply(article(3), 206), "http-206"),
        "/image": (Raw(headers_only(b"Content-Type: image/png\r\nContent-Length: 1000")), "media-type"),
        "/announced": (Raw(headers_only(b"Content-Length: %d" % (MAX_PAGE_BYTES + 1))), "too-large"),
        "/unannounced": (Raw([HEAD + b"\r\n", *[b" " * MAX_PAGE_BYTES] * 3]), "too-large"),
        "/packed": (Reply(gzip.compress(b" " * 3 * MAX_PAGE_BYTES), headers={"Content-Encoding": "gzip"}), "too-large"),
        "/blank": (Reply(""), "empty"),
    }
    site.routes |= {path: answer for path, (answer, _) in cases.items()}

    result = crawler.crawl(*map(site.url, cases))

    assert {path: crawler.outcome(site.url(path)) for path in cases} == {path: end for path, (_, end) in cases.items()}
    assert site.paths == list(cases)
    assert "Nothing was stored" in result.err and "3 too-large" in result.err
    assert f"http-404 {site.url('/gone')}" in crawler.log()


def test_broken_answers_are_tried_a_few_times_and_never_stored_as_whole(web, crawler):
    packed = gzip.compress(article(1).encode())
    faults = [
        (Raw([bytes(Reply(article(2)))[:-100]]), "cut-short"),
        (Raw([HEAD, b"Transfer-Encoding: chunked\r\n\r\n5\r\nHello\r\n"]), "cut-short"),
        (Reply(packed[: len(packed) // 2], headers={"Content-Encoding": "gzip"}), "cut-short"),
        (Raw(), "connection-error"),
        (Raw([b"This is not HTTP\r\n\r\n"]), "connection-error"),
        (Reply(article(3), 500), "http-500"),
    ]
    broken, recovering = [web.site() for _ in faults], [web.site() for _ in faults]
    for (fault, _), bad, mended in zip(faults, broken, recovering, strict=True):
        bad["/"], mended["/"] = fault, in_turn(fault, article(mended.url()))

    crawler.crawl(*(site.url() for site in web.sites))

    assert [(crawler.outcome(site.url()), len(site.paths)) for site in broken] == [(end, TRIES) for _, end in faults]
    assert {page.url: page.paragraphs for page in crawler.corpus()} == {s.url(): prose(s.url()) for s in recovering}
    assert all(site.requests[1].arrived - site.requests[0].answered > 0.5 for site in web.sites)


def test_the_timeout_ends_silence_and_a_slow_drip_while_other_hosts_go_on(web, crawler):
    def drip():
        yield HEAD + b"\r\n"
        for _ in range(1200):
            time.sleep(0.1)
            yield b" "

    dripping, mute, healthy = web.site(), web.site(), web.site()
    dripping["/"] = in_turn(Raw(drip()), article(1))
    mute["/robots.txt"] = in_turn(web.silence, plain(""))

    crawler.crawl(dripping.url(), mute.page(), healthy.page(), Timeout=2)

    assert sorted(crawler.stored()) == sorted(site.url() for site in web.sites)
    assert f"timeout {dripping.url()}" in crawler.log()
    assert max(healthy.log[0].arrived, mute.hits("/robots.txt")[1].arrived) < mute.requests[0].arrived


def test_https_needs_a_trusted_current_certificate_for_that_name(web, crawler, authority):
    good = web.site(tls=True)
    expired = authority.issue_cert("127.2.0.3", not_after=datetime(2001, 1, 1, tzinfo=UTC))
    bad = [
        web.site("127.2.0.1", tls=trustme.CA().issue_cert("127.2.0.1")),
        web.site("127.2.0.2", tls=authority.issue_cert("other.test")),
        web.site("127.2.0.3", tls=expired),
    ]
    urls = good.tree(3)

    crawler.crawl(good.url(), *(site.page() for site in bad))

    assert crawler.stored() == urls
    assert [(crawler.outcome(site.url()), site.log) for site in bad] == [("tls-error", [])] * 3
    assert "expired" in crawler.why(bad[2].url())


def test_redirects_are_followed_as_given_and_within_bounds(site, crawler):
    site.routes |= {f"/{status}": redirect(site.page(f"/to-{status}"), status) for status in (301, 302, 303, 307, 308)}
    site.routes |= {f"/hop{number}": redirect(f"hop{number + 1}") for number in range(50)}
    site.routes |= {"/a&b": redirect("/a%26b", 301), "/byte": redirect("/\xf8"), "/again": redirect("/to-301")}
    site.routes |= {"/self": redirect("/self"), "/ping": redirect("/pong"), "/pong": redirect("/ping")}
    site.routes |= {"/mail": redirect("mailto:a@b.test"), "/session": redirect("/session?PHPSESSID=1")}
    starts = [
        "/301",
        "/302",
        "/303",
        "/307",
        "/308",
        "/hop0",
        "/a&b",
        "/byte",
        "/again",
        "/self",
        "/ping",
        "/mail",
        "/session",
    ]
    for path in ("/a%26b", "/%F8", "/session?PHPSESSID=1"):
        site.page(path)

    crawler.crawl(*map(site.url, starts), MaxDepth=0)

    kept = ["/to-301", "/to-302", "/to-303", "/to-307", "/to-308", "/a%26b", "/%F8", "/session"]
    assert sorted(crawler.stored()) == sorted(map(site.url, kept))
    assert [len(site.hits(path)) for path in ("/to-301", "/ping", "/pong", f"/hop{MAX_REDIRECTS + 1}")] == [1, 1, 1, 0]
    for path in ("/self", "/mail", f"/hop{MAX_REDIRECTS}"):
        assert crawler.outcome(site.url(path)) == "bad-redirect"
    assert [line.partition(":")[0] for line in crawler.why(site.url("/301")).splitlines()] == ["redirect", "stored"]


def test_each_redirect_hop_meets_the_filters_robots_and_the_address_rule(web, crawler):
    site, private = web.site(), web.site()
    site.robots("User-agent: *\nDisallow: /in/closed")
    targets = {
        "excluded": site.page("/in/excluded"),
        "robots": site.page("/in/closed"),
        "out-of-scope": site.page("/out"),
        "non-public-address": private.page("/in/"),
    }
    for name, target in targets.items():
        site[f"/in/{name}/"], site[f"/in/via-{name}/"] = redirect(f"/in/via-{name}/"), redirect(target)

    crawler.crawl(site.page("/", [f"/in/{name}/" for name in targets]), RexExp="/in/", Exclude="/in/excluded")

    assert {crawler.outcome(target): target for target in targets.values()} == targets
    assert private.log == [] and not {site.url(path) for path in site.paths} & set(targets.values())
