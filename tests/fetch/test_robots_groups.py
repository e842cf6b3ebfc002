"""Which groups of a robots.txt are meant for us."""

import pytest

from corpusmith.fetch.robots import RobotsRules

URL = "http://a.test/page"


def is_obeyed(agent_line: str) -> bool:
    """A group for us takes the place of the group for all, with its rules, its delay and its signal."""
    group = f"{agent_line}\nDisallow: /\nCrawl-delay: 7\nContent-Signal: ai-train=no\n"
    rules = RobotsRules(f"{group}\nUser-agent: *\nDisallow: /other\n".encode())
    answers = {not rules.allows(URL), rules.crawl_delay == 7, not rules.allows_training(URL)}
    assert answers == {rules.allows("http://a.test/other") == rules.allows(URL)}
    return answers.pop()


@pytest.mark.parametrize(
    "name",
    [
        *("corpusmith/0.3.0", "CorpusMith/9", "corpusmith 0.3", "corpusmith*", "*corpusmith*", '"corpusmith"'),
        *("otherbot, corpusmith", "Mozilla/5.0 (compatible; corpusmith/0.3.0; +https://a.cz/)", "corpusmith # us"),
    ],
)
def test_our_name_counts_whatever_stands_around_it(name):
    assert is_obeyed(f"User-agent: {name}")


@pytest.mark.parametrize("line", ["useragent:corpusmith/1", "User agent corpusmith", " USER-AGENT\t: corpusmith/1"])
def test_the_field_may_be_misspelt(line):
    assert is_obeyed(line)


@pytest.mark.parametrize(
    "name",
    [
        *("corpus", "co", "smith", "corpusmithbot", "corpusmith-images", "my_corpusmith", "", "*bot"),
        *("otherbot (+https://corpusmith.example/)", "otherbot # not corpusmith"),
    ],
)
def test_a_name_that_only_resembles_ours_is_another_robots(name):
    assert not is_obeyed(f"User-agent: {name}")


def test_all_our_groups_are_merged_and_an_empty_one_allows_all():
    rules = RobotsRules(b"User-agent: corpusmith\nDisallow: /a\n\nUser-agent: corpusmith/0.3\nDisallow: /b")
    assert [rules.allows(f"http://a.test/{path}") for path in "abc"] == [False, False, True]
    assert RobotsRules(b"User-agent: *\nDisallow: /\n\nUser-agent: corpusmith/0.3").allows(URL)


def test_a_sitemap_belongs_to_no_group_and_ends_none():
    rules = RobotsRules(b"User-agent: corpusmith\nSitemap: /1\nUser-agent: b\nDisallow: /\nUser-agent: c\nSitemap: /2")
    assert (rules.allows(URL), rules.sitemaps) == (False, ["/1", "/2"])


def test_a_file_saved_as_utf_16_is_obeyed():
    assert not RobotsRules("User-agent: *\r\nDisallow: /\r\n".encode("utf-16")).allows(URL)


def test_a_crawl_obeys_its_versioned_name_and_not_a_part_of_it(web, crawler):
    closed, opened = web.site(), web.site()
    closed.robots("User-agent: corpusmith/0.3.0\nDisallow: /")
    opened.robots("User-agent: corpus\nDisallow: /")
    crawler.crawl(closed.page(), opened.page())
    assert (closed.paths, crawler.stored()) == ([], [opened.url()])
