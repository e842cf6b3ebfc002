import json

from tests.support.pages import article
from tests.support.series import info_rows
from tests.support.web import Reply, Site

ROBOTS = """
User-agent: *
Content-Signal: ai-train=no

User-agent: corpusmith
Content-Signal: /signalled/ search=yes, ai-train=no
Content-Signal: /signalled/free/ ai-train=yes
Allow: /
"""
# The path, its headers, its meta tags, and the reservation that they come to.
PAGES = (
    ("/plain", {}, {}, None),
    ("/noai-meta", {}, {"robots": "noai"}, "noai"),
    ("/noai-header", {"X-Robots-Tag": "noai"}, {}, "noai"),
    ("/tdm-header", {"TDM-Reservation": "1"}, {}, "tdm-reserved"),
    ("/tdm-meta-reserves", {"TDM-Reservation": "0"}, {"tdm-reservation": "1"}, "tdm-reserved"),
    ("/tdm-meta-frees", {"TDM-Reservation": "1"}, {"tdm-reservation": "0"}, None),
    ("/listed/page", {}, {}, "tdm-reserved"),
    ("/listed/header-frees", {"TDM-Reservation": "0"}, {}, None),
    ("/signalled/page", {}, {"tdm-reservation": "0"}, "content-signal"),
    ("/signalled/free/page", {}, {}, None),
)


def serve_reservations(site: Site) -> dict[str, str | None]:
    site.robots(ROBOTS)
    rules = json.dumps([{"location": "/listed/", "tdm-reservation": 1}])
    site["/.well-known/tdmrep.json"] = Reply(rules, content_type="application/json")
    for path, headers, meta, _ in PAGES:
        head = "".join(f'<meta name="{name}" content="{content}">' for name, content in meta.items())
        site[path] = Reply(article(path, head=head), headers=headers)
    home = site.page("/", [path for path, *_ in PAGES], head='<meta name="robots" content="noai">')
    return {home: "noai"} | {site.url(path): reservation for path, _, _, reservation in PAGES}


def test_each_reservation_keeps_its_page_out_of_the_crawl_and_of_a_corpus_made_from_its_warc(site, new_crawler):
    crawler, rebuilt = new_crawler(), new_crawler()
    expected = {url: reservation or "stored" for url, reservation in serve_reservations(site).items()}

    crawler.crawl(site.url(), KeepWARC="on")
    rebuilt.run("reprocess", crawler.folder / "WARC", "--to", rebuilt.folder, "--workers", 1)

    assert {url: crawler.outcome(url) for url in expected} == expected
    assert {url: rebuilt.outcome(url) for url in expected} == expected


def test_reserved_pages_can_be_kept_flagged_and_taken_out_later(site, new_crawler):
    crawler, rebuilt = new_crawler(), new_crawler()
    expected = serve_reservations(site)

    crawler.crawl(site.url(), KeepReserved="on")
    rebuilt.run("reprocess", crawler.folder, "--to", rebuilt.folder, "--keep-reserved", "off")

    assert {row[0]: row[12] for row in info_rows(crawler.folder)} == {
        url: flag or "-" for url, flag in expected.items()
    }
    assert set(rebuilt.stored()) == {url for url, flag in expected.items() if not flag}


def test_a_site_that_is_all_under_a_content_signal_is_not_walked(web, crawler):
    reserved, free = web.site(), web.site()
    reserved.robots("User-agent: *\nContent-Signal: search=yes, ai-train=no\nAllow: /")
    free.robots("User-agent: otherbot\nContent-Signal: ai-train=no\n\nUser-agent: *\nAllow: /")
    reserved_urls = reserved.tree(4)
    urls = free.tree(4)

    crawler.crawl(reserved.url(), free.url())

    assert sorted(crawler.stored()) == urls
    assert reserved.paths == ["/"]
    assert {crawler.outcome(url) for url in reserved_urls} == {"content-signal"}
