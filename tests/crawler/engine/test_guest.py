"""Backing off, parking, and the operator's answers to a ban or a complaint."""

import signal
import time
from email.utils import formatdate

import pytest

from corpusmith.core import clock
from corpusmith.core.visits import ClaimedHost
from corpusmith.crawler.frontier.host import Origin
from corpusmith.crawler.frontier.host_records import HostRecords
from corpusmith.crawler.frontier.host_robots import RobotsPolicy
from corpusmith.fetch.politeness import Politeness
from corpusmith.settings.model import Settings
from tests.support.pages import article
from tests.support.web import Raw, Reply, after, gaps, in_turn

CHALLENGE = article("", title="Just a moment...", paragraphs=["Checking your browser before you go on."])


def test_a_rate_limit_slows_the_host_until_every_page_has_arrived(crawler, site):
    urls, last_served = site.tree(6), [0.0]

    def limited(page):
        def answer(request):
            if request.arrived - last_served[0] < 0.7:
                return Reply(status=429)
            last_served[0] = request.arrived
            return page

        return answer

    site.routes = {path: limited(page) for path, page in site.routes.items()}
    crawler.crawl(site.url())
    assert sorted(crawler.stored()) == sorted(urls)
    assert 1 <= sum(request.status == 429 for request in site.log) <= 5


def test_retry_after_is_obeyed_in_seconds_and_as_a_date(crawler, web):
    sites = [web.site(), web.site()]
    for site, when in zip(sites, [lambda: "2", lambda: formatdate(time.time() + 3, usegmt=True)], strict=True):
        site["/"] = in_turn(
            lambda _, when=when: Reply(status=503, headers={"Retry-After": when()}), article(site.url())
        )
    crawler.crawl(*(site.url() for site in sites))
    assert len(crawler.stored()) == 2
    assert all(max(gaps(site.log)) >= 1.9 for site in sites)


async def test_slowing_answers_slow_the_host_and_its_address(monkeypatch):
    politeness = Politeness(0, 0, 10)
    slot = politeness.slot_of("a.cz")
    async with politeness.permit("a.cz", "192.0.2.1", 0) as permit:
        permit.answered()
    async with politeness.permit("a.cz", "192.0.2.1", 0) as permit:
        with monkeypatch.context() as later:
            later.setattr(clock, "now", lambda moment=clock.now() + 2: moment)  # noqa: B008
            permit.answered()
    assert slot.backoff >= 2
    began = clock.now()
    async with politeness.permit("neighbour.cz", "192.0.2.1", 0):
        assert clock.now() - began >= 0.3


@pytest.mark.parametrize("ban", [Reply(status=403), Raw(), CHALLENGE], ids=["403", "reset", "challenge"])
def test_a_host_that_shuts_us_out_is_parked_and_loses_no_page(crawler, web, site, ban):
    urls, other, banned = site.tree(30, fan_out=29), web.site(), [True]
    site.routes = {
        path: lambda _, page=page: ban if banned and len(site.requests) > 4 else page
        for path, page in site.routes.items()
    }
    site["/"] = in_turn(article(site.url(), urls), lambda _: ban if banned else article(site.url(), urls))

    running = crawler.begin(site.url(), other.page("/"))
    if isinstance(ban, Raw):  # the crawl would stay up for a server that may be restarting
        running.until(lambda: "it is parked" in crawler.stats().get("note", ""), "the parking")
        running.signal(signal.SIGTERM)
    result = running.wait()

    assert "Parked hosts: 1" in result.err
    assert crawler.stats()["queued"] >= 26
    assert len(site.requests) < 30
    assert "parked" in crawler.why(urls[-1])
    banned.clear()
    crawler.resume()
    assert sorted(crawler.stored()) == sorted([*urls, other.url()])


def test_a_closed_section_does_not_park_its_host(crawler, site):
    closed = [f"/members/{number}" for number in range(12)]
    site.routes |= dict.fromkeys(closed, Reply(status=403))
    wanted = [site.page("/", [*closed, "/open"]), site.page("/open")]
    crawler.crawl(site.url())
    assert crawler.stored() == wanted
    assert crawler.stats()["outcomes"]["http-403"] == 12


def test_retry_queues_failed_urls_again(crawler_on_each_database, site):
    crawler = crawler_on_each_database
    site.page("/", ["/denied", "/gone"])
    site["/denied"] = in_turn(Reply(status=403), article("denied"))
    site["/gone"] = in_turn(Reply(status=404), article("gone"))
    crawler.crawl(site.url())
    assert crawler.ask("retry").startswith("1 URL")
    assert crawler.ask("retry", "--outcome", "404", "--host", site.address).startswith("1 URL")
    crawler.resume()
    assert len(crawler.stored()) == 3
    crawler.ask("verify")


def test_block_holds_at_once_in_a_running_crawl_and_can_be_undone(crawler_on_each_database, web, site):
    crawler, other = crawler_on_each_database, web.site()
    urls = site.tree(40) + other.tree(40)
    running = crawler.begin(site.url(), other.url(), Delay=0.15)
    running.until(lambda: len(site.requests) >= 2)

    crawler.run("block", crawler.folder, site.address)
    asked = len(site.log)
    running.wait()

    assert len(site.log) == asked
    assert len(other.requests) == 40
    assert crawler.stats()["outcomes"]["blocked"]
    assert crawler.ask("block").strip() == site.address
    crawler.ask("block", "--undo", site.address)
    crawler.resume(Delay=0)
    assert sorted(crawler.stored()) == sorted(urls)


def test_removed_pages_are_gone_for_every_reader(crawler_on_each_database, web, site):
    crawler, other = crawler_on_each_database, web.site()
    urls, others = site.tree(5), other.tree(4)
    crawler.crawl(site.url(), other.url())
    corpus = crawler.corpus()
    assert corpus.get(urls[1])

    crawler.ask("remove", "--yes", urls[1], other.address, site.page("/later"))

    left = sorted({*urls} - {urls[1]})
    assert sorted(record.url for record in corpus) == left
    assert (len(corpus), corpus.get(urls[1]), corpus.get(others[0])) == (4, None, None)
    assert crawler.stats()["words"] == sum(record.words for record in corpus)
    assert crawler.outcome(urls[1]) == "removed"
    crawler.ask("verify")
    crawler.resume(site.url(), site.url("/later"), urls[1])
    assert "/later" not in site.paths
    crawler.run("reprocess", crawler.folder, "--to", "clean")
    assert urls[1].encode() + b"\n" not in (crawler.home / "clean/ORIGINAL/original001.txt").read_bytes()


def test_tightened_filters_apply_to_queued_urls_and_loosened_ones_bring_them_back(crawler, site):
    urls = site.tree(4)
    crawler.crawl(site.url(), MaxPages=1)
    crawler.resume(MaxPages=None, Exclude="/p2")
    assert ("/p2" in site.paths, crawler.outcome(urls[2])) == (False, "excluded")
    crawler.resume(Exclude=None)
    assert sorted(crawler.stored()) == sorted(urls)


def test_a_proxy_carries_the_requests_and_the_address_rule_still_holds(crawler, web):
    proxy, target, private = web.site(), web.site(), web.site()
    proxy[target.url()] = after(0, article("by proxy", [private.url()]))
    crawler.environment |= {"http_proxy": f"http://user:secret@{proxy.address}:{proxy.port}", "no_proxy": ""}

    crawler.crawl(target.url(), RexExp=".")

    assert crawler.stored() == [target.url()]
    assert not target.log
    assert proxy.log[0].headers["proxy-authorization"]
    assert not any(private.address in request.path for request in proxy.log)
    assert crawler.outcome(private.url()) == "non-public-address"
    assert "secret" not in crawler.log()


def test_failures_and_backoff_are_remembered_while_a_host_is_put_away():
    """As it is for a long Retry-After, and all the time in a crawl of many hosts."""
    settings = Settings(TargetPath="corpus")
    records = HostRecords(settings, Politeness(1, 0, 1), RobotsPolicy(settings, None, None, None, 0), 0)
    host = records.make_host(ClaimedHost(1, "a.cz", 0, 0, 0, "", False), 0)
    host.health.streak.answers, host.slot.backoff, host.origins["http://a.cz"] = 4, 8, Origin(failures=3)
    memory = host.release().memory
    del host
    again = records.make_host(ClaimedHost(1, "a.cz", 0, 0, 0, memory, False), 0)
    assert (again.health.streak.answers, again.slot.backoff, again.origins["http://a.cz"].failures) == (4, 8, 3)
