from tests.fetch.rendering.test_in_crawl import app_page
from tests.support.pages import prose
from tests.support.web import Raw, Reply, in_turn


def test_data_that_fails_in_passing_or_has_a_refresh_header_reaches_its_page(crawler, site):
    url = app_page(site, "/")
    data = Reply(site.routes["/data/"], headers={"Refresh": "0; url=/elsewhere"})
    site["/data/"] = in_turn(Reply(status=502), Raw(), data)

    crawler.crawl(url, Render=".")

    assert crawler.corpus().get(url).paragraphs == prose("/")
