import json

from tests.support.pages import prose
from tests.support.texts import CZECH

JUNK = {
    "empty": ("Nothing", []),
    "too-short": ("Shop", ["Please log in first."]),
    "soft-404": ("Page not found", ["We are sorry. Try the search."]),
    "parked-domain": ("example.com", ["This domain is for sale."]),
    "challenge": ("Just a moment...", ["Checking your browser before you go on."]),
    "repetitive": ("Shoes", ["Buy cheap shoes online today, and save. " * 40]),
    "garbled": ("Hory", [CZECH.encode().decode("cp1250", "replace")]),
}


def serve_junk(site) -> None:
    site.page("/", [f"/{outcome}" for outcome in JUNK])
    for outcome, (title, paragraphs) in JUNK.items():
        site.page(f"/{outcome}", title=title, paragraphs=paragraphs)


def sampled(crawler, *options: str) -> list[dict]:
    return [json.loads(line) for line in crawler.ask("sample", "--json", *options).splitlines()]


def test_each_kind_of_junk_has_its_own_outcome_and_can_be_looked_at(site, crawler):
    serve_junk(site)

    crawler.crawl(site.url())

    assert crawler.stored() == [site.url()]
    assert [crawler.outcome(site.url(f"/{outcome}")) for outcome in JUNK] == list(JUNK)
    assert "This domain is for sale." in crawler.ask("sample", "--outcome", "parked-domain")


def test_without_quality_every_page_that_has_text_is_kept(site, crawler):
    serve_junk(site)

    crawler.crawl(site.url(), Quality="off")

    assert [outcome for outcome in JUNK if site.url(f"/{outcome}") not in crawler.stored()] == ["empty"]


def test_sample_shows_random_pages_by_host_and_stats_ranks_hosts_by_words(web, crawler_on_each_database):
    crawler, small, large = crawler_on_each_database, web.site(), web.site()
    few, many = small.tree(3), large.tree(30)

    crawler.crawl(small.url(), large.url())

    assert sorted(page["url"] for page in sampled(crawler, "--host", small.address)) == few
    assert sorted(page["url"] for page in sampled(crawler, "-n", "100")) == sorted(few + many)
    for options in ([], ["--host", large.address]):
        draws = [sampled(crawler, "-n", "5", *options) for _ in range(4)]
        assert all(len({page["url"] for page in draw}) == 5 for draw in draws)
        assert len({page["url"] for draw in draws for page in draw}) > 5
    assert all(page["text"].split("\n") == prose(page["url"]) and page["lang"] == "en" for page in draws[0])
    assert prose(few[0])[-1] in crawler.ask("sample", "--host", small.address, "--full")
    assert sampled(crawler, "--outcome", "garbled") == []
    hosts = json.loads(crawler.ask("stats", "--hosts", "--json"))
    assert [host["host"] for host in hosts] == [large.address, small.address]
