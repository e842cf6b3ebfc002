"""Hosts that give no pages for a while, in any form, and healthy hosts that look a little like them."""

import json
import signal
import time
import uuid
from itertools import count
from urllib.parse import quote

import pytest

from tests.support.pages import article, prose
from tests.support.texts import czech_prose
from tests.support.web import Reply, gaps, in_turn, redirect

NOTICE = article("notice", ["/", "/status"], title="We will be back")
FORMS = {
    **{str(status): Reply(status=status) for status in (202, 204, 401, 404, 405, 410, 451)},
    "waf": Reply("", 202, {"x-amzn-waf-action": "challenge"}),
    "json": Reply('{"error": "blocked"}', content_type="application/json"),
    "captcha": redirect("/captcha"),
    "captcha with a way back": lambda request: redirect(f"/captcha?return={quote(request.path)}"),
    "captcha with a token": lambda _: redirect(f"/captcha/{uuid.uuid4()}"),
    "for good": lambda request: redirect(f"/blocked?from={request.path}", 301),
    "another host": redirect("http://127.9.9.9:9/closed"),
    "mixed": lambda request: redirect("/captcha") if request.path[-1] in "13579" else Reply(status=403),
    "long notice": NOTICE,
    "notice with ids": lambda request: article(
        "", title="Closed", paragraphs=[f"Request {uuid.uuid4()} for {request.path} failed.", *prose("ids", 1)]
    ),
    "short notice": "<p>Back soon.</p>",
    "empty": "<html><body></body></html>",
    "noindex": article("notice", head='<meta name="robots" content="noindex">'),
    "foreign": article("", title="Odstávka", paragraphs=czech_prose("notice")),
}


class Outage:
    """After so many requests for pages, a site gives one answer to all of them until `end`."""

    def __init__(self, site, answer, after):
        self.is_on, pages, asked = True, site.routes, count()

        def respond(request):
            if request.is_for_page and next(asked) >= after and self.is_on:
                return answer
            return pages.get(request.path, Reply(status=404))

        site.routes, site.fallback = {}, respond

    def end(self):
        self.is_on = False


def chain(site, pages):
    paths = ["/", *(f"/p{number}" for number in range(1, pages))]
    return [site.page(path, ["/", *paths[number + 1 : number + 2]]) for number, path in enumerate(paths)]


def parked(crawler):
    return {row["host"] for row in json.loads(crawler.ask("stats", "--state", "parked", "--json"))}


def assert_whole(crawler, urls):
    assert sorted(crawler.stored()) == sorted(urls)
    assert all(record.paragraphs == prose(record.url) for record in crawler.corpus())


def assert_outages_cost_no_page(crawler, sites, answers, urls):
    outages = [Outage(site, answer, after=4) for site, answer in zip(sites, answers, strict=True)]
    crawler.crawl(*(site.url() for site in sites))
    assert len(parked(crawler)) == len(sites)
    for outage in outages:
        outage.end()
    crawler.resume()
    assert_whole(crawler, urls)


@pytest.mark.parametrize("pages", [40, 13], ids=["long queue", "tail"])
def test_each_form_parks_its_host_and_costs_no_page(crawler_on_each_database, web, pages):
    crawler, sites = crawler_on_each_database, {name: web.site() for name in FORMS}
    urls = [url for site in sites.values() for url in site.tree(pages, fan_out=pages)]
    outages = [Outage(sites[name], answer, after=10) for name, answer in FORMS.items()]

    result = crawler.crawl(*(site.url() for site in sites.values()), Language="en")

    hosts = parked(crawler)
    assert [name for name, site in sites.items() if site.address not in hosts] == []
    assert crawler.stats()["stored"] == crawler.stats()["visited"] == 10 * len(FORMS)
    assert "Parked: " in result.out and f"corpusmith retry {crawler.folder}" in result.out
    if pages == 13:
        crawler.resume()
        assert parked(crawler) == hosts
    for outage in outages:
        outage.end()
    crawler.resume()
    assert_whole(crawler, urls)
    crawler.ask("verify")


def test_one_answer_in_the_middle_of_a_chain_is_enough(crawler, web):
    answers = [FORMS[name] for name in ("404", "waf", "captcha", "short notice", "notice with ids")]
    sites = [web.site() for _ in answers]
    urls = [url for site in sites for url in chain(site, 8)]
    assert_outages_cost_no_page(crawler, sites, answers, urls)


def test_a_crawl_that_begins_during_an_outage_parks_the_host(crawler, web):
    sites = [web.site(), web.site()]
    urls = [url for site in sites for url in site.tree(12)]
    outages = [Outage(sites[0], NOTICE, after=0), Outage(sites[1], FORMS["captcha with a way back"], after=0)]
    crawler.crawl(*urls)
    assert (len(parked(crawler)), crawler.stats()["stored"]) == (2, 0)
    for outage in outages:
        outage.end()
    crawler.resume()
    assert_whole(crawler, urls)


def test_a_crawl_stays_up_for_a_server_that_restarts(crawler, site):
    urls = chain(site, 10)
    outage = Outage(site, Reply(status=502), after=3)
    running = crawler.begin(site.url())
    running.until(lambda: "it is parked" in crawler.stats().get("note", ""), "the parking")
    outage.end()
    crawler.run("retry", crawler.folder)  # only to spare the wait
    running.wait()
    assert_whole(crawler, urls)


@pytest.mark.parametrize("answer", [NOTICE, FORMS["captcha"]], ids=["notice", "redirect"])
def test_an_outage_that_ends_before_the_probe_costs_no_page(crawler, site, answer):
    urls = site.tree(20, fan_out=20)
    for number in range(5, 9):
        site[f"/p{number}"] = in_turn(answer, site.routes[f"/p{number}"])
    crawler.crawl(site.url())
    assert_whole(crawler, urls)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_streak_that_is_cut_off_stays_queued_and_is_known_again(crawler, site, ending):
    urls = site.tree(20, fan_out=20)
    outage = Outage(site, NOTICE, after=4)
    running = crawler.begin(site.url(), Delay=0.4)
    running.until(lambda: len(site.requests) >= 8 and crawler.stats()["stored"] == 4, "four notices")
    running.signal(ending).wait(None)

    crawler.resume(Delay=0)
    assert parked(crawler) == {site.address}
    outage.end()
    crawler.resume()
    assert_whole(crawler, urls)


def test_a_streak_that_max_pages_cuts_off_is_examined(crawler, site):
    urls = site.tree(20, fan_out=20)
    outage = Outage(site, NOTICE, after=4)
    crawler.crawl(site.url(), MaxPages=7)
    outage.end()
    crawler.resume(MaxPages=None)
    assert_whole(crawler, urls)


def test_a_healthy_host_with_dead_links_old_urls_and_copies_is_seldom_probed(crawler, web):
    answers = [Reply(status=404), redirect("/", 301), redirect("/"), article("copy"), Reply(status=401)]
    sites = [web.site() for _ in answers]
    for site, answer in zip(sites, answers, strict=True):
        site.page("/", [site.page("/first"), *(f"/old/{number}" for number in range(300)), site.page("/last")])
        site.routes |= {f"/old/{number}": answer for number in range(300)}

    result = crawler.crawl(*(site.url() for site in sites))

    assert (len(crawler.stored()), crawler.stats()["queued"]) == (3 * len(sites) + 1, 0)
    assert max(len(site.requests) for site in sites) <= 303 + 16
    assert "Failed URLs: 300 http-401. To try again" in result.out
    assert crawler.ask("stats").count("Failed URLs") == 1


def test_a_site_that_serves_its_one_page_under_every_path_keeps_it(crawler, site):
    site.fallback = article("only", [f"/part{number}" for number in range(9)])
    crawler.crawl(site.url())
    assert (crawler.stored(), crawler.stats()["queued"]) == ([site.url()], 0)


def test_a_site_that_moves_its_pages_in_the_middle_of_a_crawl_is_followed(crawler, web):
    sites = {301: web.site(), 302: web.site()}
    for status, site in sites.items():
        site.tree(15, fan_out=15)
        for number in range(1, 15):
            page = site.routes[f"/new/p{number}"] = site.routes[f"/p{number}"]
            moved = redirect(f"/new/p{number}", status)
            site[f"/p{number}"] = in_turn(page, moved) if number < 5 else moved
    crawler.crawl(*(site.url() for site in sites.values()))
    assert (len(crawler.stored()), crawler.stats()["queued"]) == (30, 0)


def test_a_probe_never_asks_for_a_removed_page(crawler, site):
    urls = site.tree(20, fan_out=20)
    crawler.crawl(site.url(), MaxPages=4)
    crawler.run("remove", crawler.folder, *urls[2:4], "--yes")
    Outage(site, Reply(status=404), after=0)
    crawler.resume(MaxPages=None)
    assert parked(crawler) == {site.address}
    assert len(site.hits("/p2")) == len(site.hits("/p3")) == 1


def test_a_sudden_blanket_disallow_parks_the_host(crawler, site):
    urls = site.tree(60)
    crawler.crawl(site.url(), MaxPages=10)
    site.robots("User-agent: *\nDisallow: /")
    assert "robots.txt now disallows" in crawler.resume(MaxPages=None).out
    assert len(site.requests) == 10 and "robots" not in crawler.stats()["outcomes"]
    site.robots("")
    crawler.resume()
    assert_whole(crawler, urls)


def test_retry_with_a_host_restores_what_any_answer_cost(crawler_on_each_database, site):
    crawler = crawler_on_each_database
    answers = [FORMS[name] for name in ("404", "short notice", "captcha", "noindex", "202")]
    urls = site.tree(12, fan_out=12)
    for number, answer in enumerate(answers, 1):
        site[f"/p{2 * number}"] = in_turn(answer, site.routes[f"/p{2 * number}"])
    site.robots("User-agent: *\nDisallow: /p11")
    crawler.crawl(site.url())
    assert len(crawler.stored()) == 6
    site.robots("")
    crawler.ask("retry", "--host", site.address)
    crawler.resume()
    assert_whole(crawler, urls)


@pytest.mark.parametrize("path", ["/p1", "/robots.txt"])
def test_retry_after_holds_over_a_kill_until_the_operator_ends_it(crawler, site, path):
    urls = site.tree(3)
    site[path] = in_turn(Reply(status=429, headers={"Retry-After": "110"}), site.routes.get(path, site.fallback))
    running = crawler.begin(site.url())
    running.until(lambda: "Waiting 10" in crawler.stats().get("note", ""), "the wait")
    running.signal(signal.SIGKILL).wait(None)
    asked = len(site.log)

    running = crawler.spawn("resume", crawler.folder)
    running.until(lambda: crawler.stats()["pid"] == running.process.pid and "Waiting" in crawler.stats()["note"])
    time.sleep(0.5)
    assert len(site.log) == asked and int(crawler.stats()["note"].split()[1]) > 60
    crawler.run("retry", crawler.folder, "--host", site.address)
    running.wait()
    assert_whole(crawler, urls)


def test_a_crawl_delay_that_leaves_no_turn_for_pages_parks_the_host(crawler, site):
    site.robots("User-agent: *\nCrawl-delay: 86400")
    assert "its Crawl-delay is over 8 hours" in crawler.crawl(site.page()).out
    assert [request.path for request in site.log] == ["/robots.txt"]
    site.robots("User-agent: *\nCrawl-delay: 0.1")
    crawler.resume()
    assert crawler.stored() == [site.url()] and min(gaps(site.log[1:])) > 0.09


def test_a_changed_language_brings_back_what_the_old_one_set_aside(crawler_on_each_database, site):
    crawler, urls = crawler_on_each_database, site.tree(40, fan_out=40)
    crawler.crawl(site.url(), Language="cs")
    assert crawler.outcome(urls[-1]) == "low-yield"
    crawler.resume(Language="en" if crawler.login else None)
    assert_whole(crawler, urls)


@pytest.mark.parametrize("scaled", ["crowded", "slow"])
def test_a_streak_survives_while_the_scheduler_gives_its_host_back(crawler, web, scale_down, scaled):
    """As it does when more hosts have work than it holds, and after each request under a long delay."""
    answers = [FORMS[name] for name in ("404", "captcha", "for good", "short notice", "long notice")]
    sites = [web.site() for _ in answers]
    urls = [url for site in sites for url in site.tree(12, fan_out=12)]
    outages = [Outage(site, answer, after=3) for site, answer in zip(sites, answers, strict=True)]
    if scaled == "crowded":
        scale_down(crawler, "frontier.scheduler", MAX_HOSTS=2, _LINKS_IN_MEMORY=4)
    else:
        scale_down(crawler, "frontier.host", _LONG_WAIT_SECONDS=0.05)
    crawler.crawl(*(site.url() for site in sites), Delay=0.2 if scaled == "slow" else 0)
    assert len(parked(crawler)) == len(sites)
    for outage in outages:
        outage.end()
    crawler.resume(Delay=0)
    assert_whole(crawler, urls)
