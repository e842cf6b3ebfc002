import json

from tests.support.pages import article, prose
from tests.support.web import redirect


def test_extract_prints_the_main_text_of_a_file_or_of_standard_input(crawler):
    (crawler.home / "page.html").write_text(article(1))
    text = "\n".join(prose(1)) + "\n"
    assert crawler.run("extract", "page.html").out == crawler.run("extract", "-", typed=article(1)).out == text


def test_extract_keeps_the_order_obeys_robots_txt_and_names_what_failed(crawler, site):
    site["/old"] = redirect(site.page("/a"))
    site.robots("User-agent: *\nDisallow: /b")
    sources = [site.url("/old"), site.page("/b"), "missing.html"]

    result = crawler.run("extract", *sources, "--json", "--delay", 0, status=1)

    page, refused, missing = map(json.loads, result.out.splitlines())
    assert (page["url"], page["language"], page["text"]) == (site.url("/a"), "en", "\n".join(prose(site.url("/a"))))
    assert "robots.txt" in refused["error"] and "No such file" in missing["error"] and "2 of 3" in result.err
