import gzip
import re

import pytest

from corpusmith.crawler.frontier.health import TRIES
from corpusmith.fetch.robots import RobotsRules
from tests.support.web import Reply, in_turn, plain, redirect

CLOSED = "User-agent: *\nDisallow: /\n"


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        (CLOSED + "User-agent: CorpusMith\nDisallow: /x", "/a", True),
        ("User-agent: mozilla\nDisallow: /", "/a", True),
        ("User-agent: corpusmith\nDisallow: /x\n\nUser-agent: corpusmith\nDisallow: /a", "/a", False),
        (CLOSED + "Allow: /a", "/a/b", True),
        (CLOSED + "Allow: /a", "/A", False),
        ("User-agent: *\nDisallow: /a\nAllow: /a", "/a", True),
        ("User-agent: *\rDisallow: /*.php$ # old", "/x/y.php", False),
        ("User-agent: *\nDisallow: /*.php$", "/y.php?a", True),
        ("User-agent: *\nDisallow: /č", "/%C4%8D", False),
        ("User-agent: *\nDisallow: /%7Ejoe", "/~joe", False),
        ("<html>Not found</html>", "/a", True),
    ],
)
def test_rules_follow_rfc_9309(rules, path, allowed):
    assert RobotsRules(rules.encode()).allows(f"http://a.test{path}") == allowed


@pytest.mark.parametrize(("value", "seconds"), [("2.5", 2.5), ("soon", 0), ("nan", 0), ("-1", 0), ("1e30", 86_400)])
def test_any_crawl_delay_gives_a_usable_delay(value, seconds):
    assert RobotsRules(f"User-agent: *\nCrawl-delay: {value}".encode()).crawl_delay == seconds


def test_the_file_is_found_however_it_is_served(web, crawler):
    def chain(hops):
        """Redirects that go back and forth between two other hosts."""
        answer, hosts = plain(CLOSED), [web.site(), web.site()]
        for hop in range(hops):
            hosts[hop % 2][f"/{hop}"], answer = answer, redirect(hosts[hop % 2].url(f"/{hop}"))
        return answer

    def padded(size):
        return "User-agent: *\n#".ljust(size - 1, "#") + "\n"

    cases = {
        "bom": (plain("\ufeff" + CLOSED), "robots"),
        "not utf-8": (plain(b"# \xe8\xff\n" + CLOSED.encode()), "robots"),
        "gzip": (Reply(gzip.compress(CLOSED.encode()), headers={"Content-Encoding": "gzip"}), "robots"),
        "odd type": (Reply(CLOSED, content_type="application/octet-stream"), "robots"),
        "five redirects": (chain(5), "robots"),
        "endless redirects": (redirect("/robots.txt"), "stored"),
        "rule within 500 KiB": (plain(padded(500 * 1024 - 12) + "Disallow: /\n" + padded(300_000)), "robots"),
        "rule cut by the limit": (plain(padded(500 * 1024 - 11) + "Disallow: /other\n"), "stored"),
        "401": (Reply(CLOSED, 401), "stored"),
        "403": (Reply(CLOSED, 403), "stored"),
        "404": (Reply(CLOSED, 404), "stored"),
    }
    sites = {name: web.site() for name in cases}
    for name, site in sites.items():
        site["/robots.txt"] = cases[name][0]

    crawler.crawl(*(site.page() for site in sites.values()), AllowNetwork="127.1.0.0/16")

    found = {name: (crawler.outcome(site.url()), site.paths) for name, site in sites.items()}
    assert found == {name: (outcome, ["/"] * (outcome == "stored")) for name, (_, outcome) in cases.items()}


def test_each_port_has_a_file_of_its_own_which_is_asked_for_first_and_once(web, crawler):
    first = web.site()
    second = web.site(first.address)
    for site, closed in ((first, "/p1"), (second, "/p2")):
        site.tree(3)
        site.robots(f"User-agent: corpusmith\nDisallow: {closed}")

    crawler.crawl(first.url(), second.url())

    assert (first.paths, second.paths) == (["/", "/p2"], ["/", "/p1"])
    assert all(site.hits("/robots.txt") == site.log[:1] for site in web.sites)
    assert first.url("/robots.txt") in crawler.why(first.url("/p1"))


def test_no_page_is_fetched_while_the_file_fails_and_a_resume_tries_again(web, crawler):
    recovering, down = [web.site(), web.site()], web.site()
    for site, status in zip(recovering, (503, 429), strict=True):
        site["/robots.txt"] = in_turn(Reply(status=status), Reply(status=status), plain(""))
    down["/robots.txt"] = Reply(status=500)

    result = crawler.crawl(*(site.page() for site in web.sites))

    for site in recovering:
        assert [request.status for request in site.log[:3]] == [429 if site is recovering[1] else 503] * 2 + [200]
        assert site.hits("/robots.txt") == site.log[:3] and site.paths == ["/"]
    assert [request.path for request in down.log] == ["/robots.txt"] * TRIES
    assert f"{down.address}: robots.txt: http-500" in result.err
    assert "parked" in crawler.why(down.url())

    down.robots("")
    crawler.resume()
    assert sorted(crawler.stored()) == sorted(site.url() for site in web.sites)


def test_statistics_say_what_is_awaited_and_for_how_long(site, crawler):
    site["/robots.txt"] = Reply(status=500)
    running = crawler.begin(site.page(), Delay=50)
    running.until(lambda: f"s for {site.address}" in crawler.stats().get("note", ""), "a note")
    running.until(lambda: re.search(r"Waiting \d+ s for .*robots\.txt", crawler.ask("stats")), "its cause")
