import gzip

import pytest

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.page.download import MAX_LINKS, Download
from corpusmith.page.url_lists import read_list
from tests.support.web import Reply, gaps, in_turn, redirect

NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'


def urlset(*urls):
    return f"<urlset {NAMESPACE}>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


def index(*urls):
    return f"<sitemapindex {NAMESPACE}>{''.join(f'<sitemap><loc>{url}</loc></sitemap>' for url in urls)}</sitemapindex>"


def xml(text):
    return Reply(text, content_type="application/xml")


def listed(body):
    return read_list(Download("http://a.cz/list", body if isinstance(body, bytes) else body.encode()))


def test_sitemaps_and_feeds_bring_unlinked_pages_under_the_same_rules(crawler_on_each_database, web, site):
    crawler, elsewhere = crawler_on_each_database, web.site()
    wanted = [site.page(path) for path in ("/default", "/file", "/encoded", "/both", "/rss", "/atom")]
    feeds = '<link rel="alternate" type="application/rss+xml" href="/f1"><link type="application/atom+xml" href="/f2">'
    wanted.append(site.page("/", head=feeds))
    site.robots(f"User-agent: *\nDisallow: /private\nSitemap: {site.url('/index.xml')}\n")
    site["/sitemap.xml"] = xml(urlset(wanted[0], site.page("/private"), site.page("/skip"), elsewhere.page("/")))
    site["/index.xml"] = xml(index(*map(site.url, ["/1.xml.gz", "/2.xml.gz", "/3.xml.gz"])))
    packed = [gzip.compress(urlset(url).encode()) for url in wanted[1:4]]
    site["/1.xml.gz"] = Reply(packed[0], content_type="application/gzip")
    site["/2.xml.gz"] = Reply(packed[1], headers={"Content-Encoding": "gzip"}, content_type="text/xml")
    site["/3.xml.gz"] = Reply(gzip.compress(packed[2]), headers={"Content-Encoding": "gzip"})
    site["/f1"] = xml(f"<rss><channel><link>/no</link><item><link>{wanted[4]}</link></item></channel></rss>")
    site["/f2"] = xml(
        '<feed xmlns="http://www.w3.org/2005/Atom">'
        '<entry><link rel="edit" href="/no"/><link href="/atom"/></entry></feed>'
    )

    crawler.crawl(site.url(), Exclude="/skip", Delay=0.05, AllowNetwork="127.0.0.0/8")

    assert sorted(crawler.stored()) == sorted(wanted)
    assert not {"/private", "/skip", "/no"} & set(site.paths)
    assert not elsewhere.log
    assert min(gaps(site.log)) >= 0.05
    assert crawler.stats()["visited"] == len(wanted)
    assert crawler.stats()["outcomes"]["sitemap"] == 7


def test_an_index_that_lists_the_next_index_ends(crawler, site):
    site.page("/")
    site.fallback = lambda request: xml(index(site.url(f"/sitemap{len(site.log)}.xml")))
    crawler.crawl(site.url())
    assert len(site.log) < 12
    assert crawler.stats()["outcomes"]["trap"] == 1


def test_a_sitemap_can_be_the_start_url_and_a_missing_one_costs_no_page(crawler, web, site):
    site["/my-sitemap"] = xml(urlset(site.page("/a")))
    other = web.site()
    other["/sitemap.xml"] = redirect("/welcome")
    pages = [site.url("/a"), other.page("/", ["/welcome"]), other.page("/welcome")]
    crawler.crawl(site.url("/my-sitemap"), other.url())
    assert sorted(crawler.stored()) == sorted(pages)
    assert "http-404" not in crawler.stats()["outcomes"]


def test_a_sitemap_that_redirects_elsewhere_meets_the_filters(crawler, web, site):
    elsewhere = web.site()
    site["/sitemap.xml"] = redirect(elsewhere.url("/sitemap.xml"))
    crawler.crawl(site.page("/"), AllowNetwork="127.0.0.0/8")
    assert not elsewhere.log


def test_a_sitemap_that_was_refused_for_a_time_can_be_retried(crawler, site):
    site["/sitemap.xml"] = in_turn(Reply(status=403), xml(urlset(site.page("/listed"))))
    crawler.crawl(site.page("/"))
    crawler.ask("retry")
    crawler.resume()
    assert site.url("/listed") in crawler.stored()


@pytest.mark.parametrize(
    "body",
    [
        urlset("http://a.cz/?x=1&amp;y=2"),
        "\ufeff\n <?xml version='1.0'?>" + urlset("\n http://a.cz/?x=1&y=2 "),
        "<b>Warning</b>: line 3<br>\n<?xml version='1.0'?>" + urlset("http://a.cz/?x=1&amp;y=2"),
        urlset("<![CDATA[http://a.cz/?x=1&y=2]]>"),
        urlset("http://a.cz/?x=1&amp;y=2").encode("utf-16"),
        '<urlset xmlns:i="urn:image"><url><i:loc>/picture</i:loc><loc>/?x=1&amp;y=2</loc></url></urlset>',
        "http://a.cz/?x=1&y=2\r\n\r\n",
    ],
)
def test_a_sitemap_reads_in_each_form_that_sites_serve(body):
    assert listed(body).pages == ["http://a.cz/?x=1&y=2"]


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "secret").write_text("secret")
    doctype = f'<!DOCTYPE urlset [<!ENTITY e SYSTEM "file://{tmp_path}/secret">]>'
    assert "secret" not in "".join(listed(doctype + urlset("http://a.cz/&e;")).pages)


def test_a_sitemap_is_read_up_to_its_limits():
    found = listed(urlset(*(f"/{number}" for number in range(MAX_LINKS + 5))))
    assert (len(found.pages), found.is_truncated) == (MAX_LINKS, True)
    for body, outcome in [(gzip.compress(b" " * 60_000_000, 1), Outcome.TOO_LARGE), (b"<html>", Outcome.NO_SITEMAP)]:
        with pytest.raises(PageError) as refusal:
            listed(body)
        assert refusal.value.outcome == outcome
