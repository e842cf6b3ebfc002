"""SIGKILL at random steps of the commands that change a session, on both databases."""

import json
import shutil
from itertools import cycle

import pytest
from click.testing import CliRunner

from corpusmith.console import cli
from tests.crawler.operations.test_copy import mysql_option
from tests.release import fixtures, sites
from tests.support.kills import kill_at, random_steps, steps_of
from tests.support.pages import article, prose
from tests.support.series import contents
from tests.support.traces import files_with, places_with

KILLS = 6


def agreed_pages(crawler):
    """The pages, once the reader, the statistics, an export and `verify` have all given the same commit."""
    pages = {page.url: page.text for page in crawler.corpus()}
    exported = map(json.loads, crawler.ask("export", "-o", "-").splitlines())
    assert {page["url"]: page["text"] for page in exported} == pages
    assert all(crawler.corpus().get(url).text == text for url, text in pages.items())
    assert crawler.stats()["stored"] == len(pages)
    verified = CliRunner().invoke(cli.corpusmith, ["verify", str(crawler.folder)], catch_exceptions=False)
    assert verified.stdout.startswith(f"OK: {len(pages):,} pages") or "still see the commit before" in verified.stderr
    return pages


@pytest.fixture
def clone(new_crawler, login, mariadb):
    """Makes a fresh copy of a crawl, on each database."""

    def make(original):
        crawler = new_crawler(mariadb.new_login() if login else None)
        original.ask("copy", "--to", str(crawler.folder), *map(str, mysql_option(crawler, crawler.login)))
        shutil.copy(original.folder / "corpusmith.log", crawler.folder)
        return crawler

    return make


def test_a_killed_remove_has_happened_or_not_and_the_same_command_finishes_it(crawler, clone, web, login, mariadb):
    site, other = web.site(), web.site()
    kept, gone = site.tree(8), other.tree(8)
    other["/p7"] = article("", paragraphs=["Quokkas nap at noon."])
    crawler.crawl(site.url(), other.url(), FileSize="6kB", KeepWARC="on")
    before, arguments = agreed_pages(crawler), (other.address, kept[1], "--yes")
    after = {url: before[url] for url in kept if url != kept[1]}
    steps = steps_of(whole := clone(crawler), "remove", whole.folder, *arguments)

    for step in random_steps(steps, KILLS, bool(login)):
        victim = clone(crawler)
        assert kill_at(step, victim, "remove", victim.folder, *arguments)
        assert agreed_pages(victim) in (before, after), step
        victim.ask("remove", *arguments)
        assert agreed_pages(victim) == after and contents(victim.folder) == contents(whole.folder), step
        for text in ("Quokkas", prose(gone[0])[0], prose(kept[1])[0]):
            assert places_with(text, victim, mariadb) == [], step


def test_a_killed_block_or_undo_loses_no_url(crawler, clone, web, login):
    both = web.site(), web.site()
    urls, hosts = [url for site in both for url in site.tree(6, fan_out=5)], [site.address for site in both]
    crawler.crawl(*(site.url() for site in both), MaxPages=2)
    open_steps = steps_of(crawler, "block", crawler.folder, *hosts)
    crawler.resume(MaxPages=None)
    blocked = crawler.stats()["outcomes"]["blocked"]
    steps = steps_of(whole := clone(crawler), "block", whole.folder, "--undo", *hosts)

    for step, open_step in zip(random_steps(steps, KILLS, bool(login)), cycle(random_steps(open_steps, KILLS, 0))):
        victim = clone(crawler)
        assert kill_at(step, victim, "block", victim.folder, "--undo", *hosts)
        victim.ask("verify")
        victim.ask("block", "--undo", *hosts)
        assert (victim.stats()["queued"], victim.ask("block")) == (blocked, "No host is blocked.\n"), step
        kill_at(open_step, victim, "block", victim.folder, *hosts)
        victim.ask("block", *hosts)
        assert victim.ask("block").split() == hosts and victim.stats()["queued"] == blocked, open_step
    victim.ask("block", "--undo", *hosts)
    victim.run("resume", victim.folder)
    assert sorted(victim.stored()) == sorted(urls)


def test_a_killed_copy_leaves_the_last_one_whole_or_says_that_it_is_not(
    crawler_on_each_database, new_crawler, site, mariadb
):
    crawler, urls = crawler_on_each_database, site.tree(16)
    crawler.crawl(site.url(), MaxPages=9, FileSize="6kB")
    old = agreed_pages(crawler)

    def new_target():
        target = new_crawler(mariadb.new_login() if crawler.login else None)
        return target, ["--to", str(target.folder), *map(str, mysql_option(target, target.login))]

    steps = steps_of(crawler, "copy", crawler.folder, *(targets := [new_target()])[0][1])
    for step in random_steps(steps, KILLS, bool(crawler.login)):
        targets.append(new_target())
        target, options = targets[-1]
        assert kill_at(step, crawler, "copy", crawler.folder, *options)
        if (verified := target.run("verify", target.folder, status=None)).status == 0:
            assert agreed_pages(target) == old, step
        else:
            assert any(cause in verified.err for cause in ("not finished", "no crawl session", "no folder")), step
        crawler.ask("copy", *options)
        assert agreed_pages(target) == old, step

    crawler.resume(MaxPages=None)
    crawler.ask("remove", urls[2])
    new, steps = agreed_pages(crawler), steps_of(crawler, "copy", crawler.folder, *targets.pop()[1])
    for step, (target, options) in zip(random_steps(steps, KILLS, 0), targets, strict=False):
        assert kill_at(step, crawler, "copy", crawler.folder, *options)
        assert agreed_pages(target) in (old, new), step
        crawler.ask("copy", *options)
        assert agreed_pages(target) == new and contents(target.folder) == contents(crawler.folder), step
        assert files_with(prose(urls[2])[0], target.folder) == [], step


def test_a_killed_migration_loses_nothing(new_crawler, login, mariadb):
    def unpacked():
        crawler = new_crawler(mariadb.new_login() if login else None)
        fixtures.unpack_corpus(crawler, mariadb)
        return crawler

    whole, arguments = unpacked(), ("example.org",)
    pages = {page["url"]: page["text"] for page in fixtures.released_pages(whole)}
    steps = steps_of(whole, "block", whole.folder, *arguments)

    for step in random_steps(steps, KILLS, bool(login)):
        victim = unpacked()
        assert kill_at(step, victim, "block", victim.folder, *arguments)
        assert agreed_pages(victim) == pages, step
        victim.ask("block", *arguments)
        assert agreed_pages(victim) == pages and victim.stats()["queued"] == whole.stats()["queued"], step
        for url in (sites.REMOVED_PAGE, sites.url(sites.REMOVED)):
            assert places_with(prose(url)[0], victim, mariadb) == [], step
