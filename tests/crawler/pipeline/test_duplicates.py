import pytest

from tests.support.pages import prose

TEXT = prose("original", 12)


def serve_copies(site) -> None:
    site.page("/", ["/exact", "/near", "/half"], paragraphs=TEXT)
    site.page("/exact", ["/behind"], paragraphs=TEXT)
    site.page("/near", paragraphs=[f"Updated on 3 May. {TEXT[0]}", *TEXT[1:]])
    site.page("/half", paragraphs=[*TEXT[:6], *prose("other", 6)])
    site.page("/behind")


def test_copies_are_dropped_across_a_resume_and_their_links_followed(site, crawler_on_each_database):
    crawler = crawler_on_each_database
    serve_copies(site)

    crawler.crawl(site.url(), MaxPages=1)
    crawler.resume(MaxPages=None)

    assert sorted(crawler.stored()) == [site.url(path) for path in ("/", "/behind", "/half")]
    for path, outcome in (("/exact", "duplicate"), ("/near", "near-duplicate")):
        assert crawler.outcome(site.url(path)) == outcome
        assert f"(kept: {site.url()})" in crawler.why(site.url(path))
    assert crawler.ask("verify").startswith("OK: 3 pages")


@pytest.mark.parametrize(("mode", "of_exact_copy"), [("exact", "duplicate"), ("off", "stored")])
def test_dedup_can_be_narrowed_or_turned_off(site, crawler, mode, of_exact_copy):
    serve_copies(site)

    crawler.crawl(site.url(), Dedup=mode)

    assert crawler.outcome(site.url("/exact")) == of_exact_copy
    assert crawler.outcome(site.url("/near")) == "stored"
