"""What takes days or thousands of hosts, with the program's constants scaled down."""

from tests.support.pages import article
from tests.support.web import Reply, gaps, in_turn, plain


def test_more_hosts_than_the_scheduler_holds_take_turns_politely(crawler_on_each_database, web, scale_down):
    crawler, sites = crawler_on_each_database, [web.site() for _ in range(12)]
    urls = [url for site in sites for url in site.tree(7)]
    scale_down(crawler, "frontier.scheduler", MAX_HOSTS=4, _LINKS_IN_MEMORY=8)
    crawler.crawl(*(site.url() for site in sites), Delay=0.05)
    assert sorted(crawler.stored()) == sorted(urls)
    assert all(len(site.requests) == 7 and len(site.hits("/robots.txt")) == 1 for site in sites)
    assert min(gap for site in sites for gap in gaps(site.log)) >= 0.05


def test_robots_txt_is_fetched_again_when_it_is_old(crawler, site, scale_down):
    site.tree(40, fan_out=39)
    site["/robots.txt"] = in_turn(plain(""), plain("User-agent: *\nDisallow: /p3"))
    scale_down(crawler, "frontier.host_robots", _ROBOTS_SECONDS=1)
    crawler.crawl(site.url(), Delay=0.07)
    assert crawler.outcome(site.url("/p39")) == "robots"
    assert "/p29" in site.paths


def test_a_parked_host_that_has_given_pages_is_waited_for_and_tried_again(crawler, site, scale_down):
    """The ban lasts for the five failures that raise suspicion, and the two probes."""
    urls = site.tree(12, fan_out=11)
    site.routes = {
        path: lambda _, page=page: Reply(status=403) if 3 < len(site.requests) <= 10 else page
        for path, page in site.routes.items()
    }
    scale_down(crawler, "frontier.host", _FIRST_PARKING_SECONDS=1)
    crawler.crawl(site.url(), Delay=0.05)
    assert f"parked {site.address}" in crawler.log()
    assert sorted(crawler.stored()) == sorted(urls)


def test_a_site_in_maintenance_with_a_long_retry_after_is_parked_in_the_end(crawler, site, scale_down):
    site["/robots.txt"] = Reply(status=503, headers={"Retry-After": "2"})
    scale_down(crawler, "frontier.host", _LONG_WAIT_SECONDS=1)
    assert "Parked hosts: 1" in crawler.crawl(site.page("/")).err
    assert (len(site.log), site.paths) == (4, [])


def test_endless_subdomains_end(crawler, web):
    server = web.site("127.0.0.1")

    def answer(request):
        number = int(request.headers["host"].partition(".")[0][1:])
        return article("same", [f"http://h{number + 1}.farm.localhost:{server.port}/"])

    server["/"] = answer
    crawler.crawl(f"http://h0.farm.localhost:{server.port}/", RexExp="farm", AllowNetwork="127.0.0.1/32")
    assert 50 < len(server.requests) < 100
    assert crawler.stats()["outcomes"]["trap"] == 1
