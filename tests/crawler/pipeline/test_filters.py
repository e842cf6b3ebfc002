"""Users' own filters, named in XML."""

import json
import re

import pytest

from tests.support.pages import prose
from tests.support.traces import files_with

ADVERTS = """
def check(page):
    assert page.language == "en" and page.title and page.words > 20
    return "Advert" if page.url.endswith(("p1", "p2")) else None
"""


def write(crawler, code):
    (crawler.home / "mine.py").write_text(f"import os, subprocess\n{code}")
    return "mine:check"


def test_a_filters_word_is_an_outcome_like_any_other(crawler_on_each_database, site):
    crawler, urls = crawler_on_each_database, site.tree(7, fan_out=2)
    crawler.crawl(site.url(), Filter=write(crawler, ADVERTS))

    assert sorted(crawler.stored()) == sorted({*urls} - {*urls[1:3]})
    assert re.search(r"2 +advert +was dropped by a Filter", crawler.ask("stats"))
    assert crawler.why(urls[1]).startswith(f"advert: {urls[1]} was dropped by a Filter ({prose(urls[1])[0][:40]}")
    assert len(crawler.ask("sample", "--outcome", "advert", "--json").splitlines()) == 2
    assert "The nearest is advert" in crawler.run("retry", crawler.folder, "--outcome", "adverts", status=2).err

    crawler.ask("retry", "--outcome", "advert")
    assert "without a filter that was run on its earlier pages: mine:check" in crawler.resume(Filter=None).err
    assert sorted(crawler.stored()) == sorted(urls)


def test_only_commands_that_process_pages_import_it(crawler, site):
    site.tree(3)
    crawler.crawl(site.url(), Filter=write(crawler, ADVERTS))
    write(crawler, "raise RuntimeError('imported')")

    for command in (["stats"], ["why", site.url()], ["retry"], ["export", "-o", "out.jsonl"], ["copy", "--to", "copy"]):
        crawler.run(command[0], crawler.folder, *command[1:])
    for folder in (crawler.folder, "copy"):
        assert "mine:check cannot be loaded: RuntimeError: imported" in crawler.run("resume", folder, status=2).err
    card = next(crawler.home.glob("out*.md")).read_text()
    assert "mine:check" in card and str(crawler.home) not in card


def test_reprocess_takes_filters_and_a_corpus_lends_its_own(crawler, site):
    site.tree(4)
    crawler.crawl(site.url(), KeepWARC="on")
    crawler.run("reprocess", crawler.folder, "--to", "second", "--filter", write(crawler, ADVERTS))
    crawler.run("reprocess", "second", crawler.folder / "WARC", "--to", "third")

    for folder in ("second", "third"):
        assert json.loads(crawler.run("stats", folder, "--json").out)["outcomes"] == {"advert": 2, "stored": 2}


def test_one_that_raises_hangs_or_answers_wrongly_costs_only_that_page(crawler, site):
    urls = site.tree(9, fan_out=9)
    code = """
def check(page):
    print("noise")
    if page.url.endswith("p1"):
        raise ValueError(page.text[:50])
    if page.url.endswith("p2"):
        subprocess.run(["sleep", "600"])
    return {"p3": False, "p4": "stored", "p5": "two words"}.get(page.url[-2:])
"""
    result = crawler.crawl(site.url(), Filter=write(crawler, code))

    assert sorted(crawler.stored()) == sorted([urls[0], *urls[6:]])
    assert "5 filter-failed" in result.out and "A filter failed on" in result.err and "noise" not in result.out
    assert re.search(r'mine.py", line 6, in check\n.*raise ValueError', crawler.log())
    assert 'mine.py", line 8 in check' in crawler.log() and "took over 10 s" in crawler.why(urls[2])
    assert "must return None or one word" in crawler.why(urls[3]) and not crawler.processes()
    crawler.ask("remove", urls[1])
    assert files_with(prose(urls[1])[0][:40], crawler.folder) == []


@pytest.mark.parametrize(("pages", "fault"), [(200, "1 / 0"), (200, "os._exit(3)"), (3, "1 / 0")])
def test_one_that_always_fails_stops_the_crawl_and_loses_nothing(crawler, site, pages, fault):
    urls = site.tree(pages, fan_out=pages)
    name = write(crawler, f"def check(page):\n    {fault}")

    failed = crawler.begin(*urls, Filter=name, Delay=0.02).wait(1)

    assert "A filter failed on" in failed.err and crawler.stats()["state"] == "failed"
    assert crawler.stats()["visited"] < 10
    write(crawler, "def check(page):\n    return None")
    crawler.resume(Delay=0)
    assert sorted(crawler.stored()) == sorted(urls)


def test_two_modules_of_one_name_are_refused(crawler, site):
    for folder in ("a", "b"):
        (crawler.home / folder).mkdir()
        (crawler.home / folder / "rules.py").write_text(ADVERTS)
    refused = crawler.begin(site.url(), Filter=["a/rules:check", "b/rules:check"]).wait(2)
    assert "has the name of another module" in refused.err


def test_a_paused_crawl_takes_a_new_filter_and_refuses_a_missing_one(crawler, site):
    urls = site.tree(12, fan_out=12)
    running = crawler.begin(site.url(), Filter=write(crawler, ADVERTS), Delay=0.4)
    running.until(lambda: crawler.stats().get("stored"), "a page")
    crawler.run("pause", crawler.folder)
    write(crawler, f"{ADVERTS}\ndef late(page):\n    return 'late'")

    crawler.configure(Filter="mine:typo")
    assert "typo" in crawler.run("resume", crawler.folder, status=2).err
    crawler.resume(Filter=["mine:check", "mine:late"], Delay=0)

    running.wait()
    assert crawler.outcome(urls[-1]) == "late"


def test_failures_between_dropped_pages_stop_nothing_but_failures_alone_fail_a_reprocess(crawler, site):
    site.tree(30, fan_out=30)
    code = "def check(page):\n    return None if page.url[-1] == '/' else {1: 'too-short'}[int(page.url[-1]) % 2]"
    crawler.crawl(site.url(), Filter=write(crawler, code))
    assert crawler.stats()["outcomes"]["filter-failed"] == 14

    write(crawler, "def check(page):\n    1 / 0")
    assert "A filter failed on 1 page" in crawler.run("reprocess", crawler.folder, "--to", "again", status=1).err
