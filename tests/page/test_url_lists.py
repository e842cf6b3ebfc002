"""Sitemaps and feeds as real files have them."""

import pytest

from corpusmith.core.outcomes import PageError
from corpusmith.page.download import Download
from corpusmith.page.url_lists import UrlList, read_list
from tests.support.web import Reply

SITEMAP = "<urlset><url><loc>http://a.cz/č?x=1&y=2</loc></url><url><loc>http://a.cz/?x=1&amp;y=2</loc></url></urlset>"
PAGES = ["http://a.cz/%C4%8D?x=1&y=2", "http://a.cz/?x=1&y=2"]
ATOM = "http://www.w3.org/2005/Atom"


def listed(body: str | bytes, content_type: str = "text/xml") -> UrlList:
    return read_list(
        Download("http://a.cz/feeds/list", body if isinstance(body, bytes) else body.encode(), content_type)
    )


def rss(*items: str) -> str:
    channel = "<link>http://a.cz/no</link><image><url>http://a.cz/no.png</url><link>http://a.cz/no</link></image>"
    channel += "".join(f"<item>{item}</item>" for item in items)
    return f'<rss xmlns:atom="{ATOM}" xmlns:fb="urn:fb"><channel>{channel}</channel></rss>'


@pytest.mark.parametrize("label", ["UTF-8", "utf8", "UTF-16", "ISO-8859-1", "no-such", ""])
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_the_bytes_outrank_the_label(label, codec):
    lead = "" if codec.startswith("utf-16-") else "\n"  # with no byte order mark, XML's first bytes must tell
    body = f'{lead}<?xml version="1.0" encoding="{label}"?>{SITEMAP}'.encode(codec)
    assert listed(body, f"text/xml; charset={label}").pages == PAGES


def test_a_legacy_charset_is_known_by_either_label():
    assert listed(f"<?xml version='1.0' encoding='windows-1250'?>{SITEMAP}".encode("cp1250")).pages == PAGES
    lying = f"<?xml version='1.0' encoding='UTF-8'?>{SITEMAP}".encode("cp1250")
    assert listed(lying, "text/xml; charset=windows-1250").pages == PAGES


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_text_sitemap_may_have_comments_and_any_line_ends(codec, end):
    lines = ["# Made for http://a.cz/no", "", "HTTP://a.cz/č?x=1&y=2", "  http://a.cz/?x=1&y=2 "]
    assert listed(end.join(lines).encode(codec), "text/plain").pages == PAGES


@pytest.mark.parametrize(
    "item",
    [
        "<guid>http://a.cz/1</guid>",
        '<guid isPermaLink="true"> <![CDATA[http://a.cz/1]]> </guid>',
        "<link/><guid>http://a.cz/1</guid>",
        "<guid>http://a.cz/?p=1</guid><link>http://a.cz/1</link>",
        '<atom:link href="http://a.cz/1"/>',
        '<atom:link href="http://a.cz/no"/><link>/1</link>',
        "<link>http://feeds.test/~r/1</link><fb:origLink>http://a.cz/1</fb:origLink>",
        f'<description><![CDATA[{"x " * 5000}<link href="/no">]]></description><link>/1</link>',
        "<image><url>/no.png</url><link>/no</link></image><link>/1</link>",
        "<!-- <link>/no</link> --><link>/1</link>",
    ],
)
def test_an_rss_item_gives_its_page(item):
    assert listed(rss(item)).pages == ["http://a.cz/1"]


def test_a_guid_that_is_no_permalink_gives_nothing():
    items = '<guid isPermaLink="false">http://a.cz/?p=1</guid>', "<guid>1234</guid>", "<guid>tag:a.cz,2026:1</guid>"
    assert listed(rss(*items)).pages == []


def test_an_atom_entry_gives_its_html_page_from_its_base():
    entries = (
        '<entry><source><link href="/no"/></source><link type="application/pdf" href="no"/><link href="1"/></entry>'
        '<entry xml:base="2026/"><link rel="alternate" type="text/html" href="2"/></entry>'
        '<entry><id>http://a.cz/no</id><link rel="enclosure" href="/no"/></entry>'
    )
    found = listed(f'<feed xmlns="{ATOM}" xml:base="/blog/"><link href="/no"/>{entries}</feed>')
    assert found.pages == ["http://a.cz/blog/1", "http://a.cz/blog/2026/2"]


def test_rss_1_is_read():
    namespaces = 'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"'
    body = f"Notice: line 3\n<rdf:RDF {namespaces}><item><link>/1</link></item></rdf:RDF>"
    assert listed(body).pages == ["http://a.cz/1"]


@pytest.mark.parametrize(
    "title", [b"\x0b", b"\0", b"\xe8x", b"&#0;", b"&nbsp;", b"a < b", b"<3", b"a<br>b", b"<p><img src=x>", b"a</b>"]
)
def test_a_broken_title_costs_no_entry_and_no_part_of_a_url(title):
    body = rss(*(f"<title>TITLE</title><link>/{number}?a=1&amp;b=2</link>" for number in range(3)))
    assert listed(body.encode().replace(b"TITLE", title)).pages == [f"http://a.cz/{n}?a=1&b=2" for n in range(3)]


@pytest.mark.parametrize(
    "body",
    [
        "<sitemapindex><url><loc>/sitemap-2.xml</loc></url></sitemapindex>",
        "<sitemapindex><sitemap>http://a.cz/sitemap-2.xml<lastmod>2026</lastmod></sitemap></sitemapindex>",
        "<urlset><url><loc>/sitemap-2.xml</loc></url></urlset>",
        '<s:sitemapindex xmlns:s="urn:s"><s:sitemap><s:loc>/sitemap-2.xml</s:loc></s:sitemap></s:sitemapindex>',
    ],
)
def test_an_index_is_known_in_its_wrong_forms(body):
    assert listed(body) == UrlList([], ["http://a.cz/sitemap-2.xml"], is_truncated=False)


@pytest.mark.parametrize("body", ["", "# " * 99, "<html><feedback-form><pre>\nhttp://a.cz/\n", "See\nhttp://a.cz/"])
def test_a_page_is_no_list(body):
    with pytest.raises(PageError, match="no-sitemap"):
        listed(body)


def test_a_crawl_finds_pages_through_such_files(crawler, site):
    home = site.page("/", head='<link rel="alternate" type="application/rss+xml" href="/feed">')
    site["/feed"] = Reply(f"<rss><item><guid>{site.page('/fed')}</guid></item></rss>", content_type="text/xml")
    sitemap = f'<?xml version="1.0" encoding="UTF-16"?><urlset><url><loc>{site.page("/listed")}</loc></url></urlset>'
    site["/sitemap.xml"] = Reply(sitemap, content_type="text/xml")
    crawler.crawl(home)
    assert sorted(crawler.stored()) == [home, site.url("/fed"), site.url("/listed")]
