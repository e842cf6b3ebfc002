import math
import signal
import threading
import time
from email.utils import formatdate

from tests.support.pages import article
from tests.support.web import Reply, after, gaps, held_until, in_turn

TOLERANCE = 0.01


def most_at_once(requests):
    return max(sum(other.arrived <= request.arrived < other.answered for other in requests) for request in requests)


def slow_down(site, seconds):
    site.routes = {path: after(seconds, answer) for path, answer in site.routes.items()}


def test_the_delay_runs_from_each_answer_and_a_longer_crawl_delay_wins(web, crawler):
    slow, demanding, lenient = web.site(), web.site(), web.site()
    other_port = web.site(slow.address)
    demanding.robots("User-agent: *\nCrawl-delay: 0.6")
    lenient.robots("User-agent: *\nCrawl-delay: 0.01")
    urls = [url for site in web.sites for url in site.tree(3)]
    slow_down(slow, 0.1)

    crawler.crawl(*(site.url() for site in web.sites), Delay=0.2)

    assert sorted(crawler.stored()) == sorted(urls)
    assert min(gaps(sorted(slow.log + other_port.log, key=lambda request: request.arrived))) > 0.2 - TOLERANCE
    assert min(gaps(lenient.log)) > 0.2 - TOLERANCE
    assert min(gaps(demanding.log)) > 0.6 - TOLERANCE


def test_hundreds_of_hosts_are_asked_at_once_and_each_one_request_at_a_time(web, crawler):
    sites, all_asked = [web.site() for _ in range(200)], threading.Event()
    for site in sites:
        site["/"] = held_until(all_asked, article(site.url()))
    starts = [url for site in sites for url in (site.url(), site.url("/absent"))]

    running = crawler.begin(*starts, Timeout=120)
    running.until(lambda: all(site.paths for site in sites), "a request to every host")
    all_asked.set()
    running.wait()

    assert len(crawler.stored()) == 200
    assert all(most_at_once(site.log) == 1 for site in sites)


def test_hosts_on_one_address_share_its_delay_and_two_open_requests(web, crawler):
    sites = [web.site("127.0.0.1", name=f"host{number}.localhost") for number in range(5)]
    semaphore = web.site()
    for site in sites:
        site.page()
        slow_down(site, 0.6)
    semaphore.page("/", [site.url() for site in sites])

    crawler.crawl(semaphore.url(), RexExp=".", IPDelay=0.15, AllowNetwork="127.0.0.1/32")

    log = sorted((request for site in sites for request in site.log), key=lambda request: request.arrived)
    assert len(crawler.stored()) == 6
    assert most_at_once(log) <= 2
    # A request can be logged late but never early, so each is measured from a moment before the first was sent.
    began = semaphore.requests[0].answered
    assert all(request.arrived - began > number * 0.15 - TOLERANCE for number, request in enumerate(log))


def test_small_hosts_go_on_while_a_huge_one_waits(web, crawler):
    huge, small = web.site(), [web.site() for _ in range(50)]
    huge.page("/", [*(f"/{number}" for number in range(5000)), *(site.page() for site in small)])

    running = crawler.begin(huge.url(), Delay=1, RexExp=".", AllowNetwork="127.1.0.0/16")
    running.until(lambda: crawler.stats().get("stored") == 51, "the small hosts")
    running.signal(signal.SIGTERM).wait()

    assert crawler.stats()["queued"] > 4800


def test_a_host_that_says_429_is_asked_more_slowly_until_every_page_arrives(web, crawler):
    limited, by_seconds, by_date = web.site(), web.site(), web.site()
    urls, pages, last_served = limited.tree(4), limited.routes, -math.inf

    def one_a_second(request):
        nonlocal last_served
        if not request.is_for_page:
            return Reply(status=404)
        if time.monotonic() - last_served < 1:
            return Reply(status=429)
        last_served = time.monotonic()
        return pages[request.path]

    limited.routes, limited.fallback = {}, one_a_second
    by_seconds["/"] = in_turn(Reply(status=429, headers={"Retry-After": "3"}), article(1))
    by_date["/"] = in_turn(
        lambda _: Reply(status=503, headers={"Retry-After": formatdate(time.time() + 4, usegmt=True)}), article(2)
    )

    crawler.crawl(*(site.url() for site in web.sites))

    assert sorted(crawler.stored()) == sorted([*urls, by_seconds.url(), by_date.url()])
    waits = zip(limited.requests, gaps(limited.requests), strict=False)
    assert all(gap > 0.5 - TOLERANCE for request, gap in waits if request.status == 429)
    assert min(*gaps(by_seconds.requests), *gaps(by_date.requests)) > 2.5


def test_the_delay_holds_across_a_stop_and_a_resume(site, crawler):
    site.tree(3)
    crawler.crawl(site.url(), MaxPages=1)
    asked = len(site.log)

    running = crawler.spawn("resume", crawler.configure(MaxPages=None, Delay=3))
    running.until(lambda: len(site.log) > asked, "the next request")

    assert gaps(site.log)[asked - 1] > 3 - 0.1
