from tests.support.pages import article
from tests.support.texts import CZECH
from tests.support.web import Reply


def test_a_rendered_page_with_a_wrong_charset_gets_its_letters(site, crawler):
    site["/"] = Reply(
        article(1, paragraphs=[CZECH]).encode("iso8859-2"), content_type="text/html; charset=windows-1250"
    )
    crawler.crawl(site.url(), Render=".")
    assert [page.text for page in crawler.corpus()] == [CZECH]
