"""A half-finished corpus of 0.3.0 opens whole and resumes."""

import json
from collections import Counter

from tests.release import sites
from tests.release.fixtures import released_pages, released_stats
from tests.support.pages import article

REMOVED = [sites.REMOVED_PAGE, *sites.tree(sites.REMOVED, 3)]


def test_the_reader_gives_each_page_but_the_removed(released):
    corpus, pages = released.corpus(), released_pages(released)

    assert len(corpus) == len(pages) == 21
    assert [(page.url, page.title, page.text, page.language) for page in corpus] == [
        (page["url"], page["title"], page["text"], page["lang"]) for page in pages
    ]
    czech, leaf = corpus.get(sites.CZECH_PAGE), sites.url(sites.MAIN, "/p14")
    assert (czech.title, czech.charset, czech.author) == ("Mlynář", "cp1250", "Obecní kronika")
    assert corpus.get(leaf).original().strip() == article(leaf, ["/"])
    assert not any(map(corpus.get, REMOVED))


def test_an_export_has_all_that_the_release_exported(released):
    exported = map(json.loads, released.run("export", released.folder, "--output", "-").out.splitlines())
    for page, before in zip(exported, released_pages(released), strict=True):
        assert page.items() >= before.items()


def test_search_finds_the_stored_pages_and_no_removed_one(released):
    def found(query: str) -> set[str]:
        lines = released.run("search", released.folder, query, "--json", "--limit", 100).out.splitlines()
        return {json.loads(line)["url"] for line in lines}

    assert found("povodeň") == {sites.CZECH_PAGE}
    assert found("title:story") == {page["url"] for page in released_pages(released)} - {sites.CZECH_PAGE}


def test_the_reports_tell_what_the_release_did(released):
    stats, before = json.loads(released.ask("stats", "--json")), released_stats(released)
    for name in ("started", "visited", "stored", "queued", "words", "outcomes", "languages"):
        assert stats[name] == before[name], name
    assert before["parked"].items() <= stats["parked"].items()

    outcomes = sites.NOT_STORED | dict.fromkeys(REMOVED, "removed")
    outcomes |= {sites.CZECH_PAGE: "stored", sites.url(sites.MAIN, "/p20"): "queued"}
    assert {url: released.outcome(url) for url in outcomes} == outcomes
    assert sites.url(sites.MAIN, "/p1") in released.why(sites.url(sites.MAIN, "/copy"))
    assert "parked" in released.why(sites.url(sites.PARKED, "/p9"))
    released.ask("verify")


def test_it_resumes_to_the_end_with_each_page_once(released, released_sites):
    before = [page["url"] for page in released_pages(released)]
    late_copy = sites.url(sites.MAIN, "/late-copy")
    released_sites[sites.MAIN].page("/p29", [late_copy, *REMOVED, sites.url(sites.REMOVED, "/new")])
    released_sites[sites.MAIN]["/late-copy"] = article(sites.url(sites.MAIN, "/p3"))

    released.resume()

    urls = [page.url for page in released.corpus()]
    assert urls[: len(before)] == before
    assert sorted(urls) == sorted(sites.WHOLE_CORPUS)
    asked = Counter(site.url(path) for site in released_sites.values() for path in site.paths)
    assert asked == Counter({*sites.WHOLE_CORPUS, late_copy} - {*before})
    assert released.outcome(late_copy) == "duplicate"
    assert released.outcome(sites.url(sites.BLOCKED, "/p5")) == "blocked"
    assert released.stats()["queued"] == 0
    released.ask("verify")
