"""The crawl's share of the machine, and input past a stated limit."""

import resource
import shutil
import signal
import subprocess
import time

import pytest

from corpusmith.page.download import MAX_LINKS
from tests.support.pages import article
from tests.support.web import Reply, after


def test_max_words_stops_within_a_page_and_can_be_raised(crawler, site):
    urls = site.tree(30, fan_out=29)
    assert "MaxWords" in crawler.crawl(site.url(), MaxWords="1 000").out
    assert 1000 <= crawler.stats()["words"] < 1000 + max(record.words for record in crawler.corpus())
    crawler.resume(MaxWords=None)
    assert sorted(crawler.stored()) == sorted(urls)


def test_max_pages_per_site_holds_across_a_resume_and_can_be_raised(crawler_on_each_database, web, site):
    crawler, small = crawler_on_each_database, web.site()
    urls = site.tree(20) + small.tree(3)
    crawler.crawl(site.url(), small.url(), MaxPagesPerSite=5, MaxPages=4)
    crawler.resume(MaxPages=None)
    assert (len(site.paths), len(small.paths)) == (5, 3)
    crawler.resume(MaxPagesPerSite=50)
    assert sorted(crawler.stored()) == sorted(urls)


def test_a_host_with_a_long_crawl_delay_does_not_hold_up_max_pages(crawler, web, site):
    slow = web.site()
    slow.robots("User-agent: *\nCrawl-delay: 100\n")
    site.tree(20)
    crawler.crawl(slow.page("/"), site.url(), MaxPages=10)
    assert len(crawler.stored()) == 10


def test_max_bandwidth_holds_over_many_hosts(crawler, web):
    sites = [web.site() for _ in range(6)]
    for site in sites:
        for path in ("/", "/a", "/b"):
            site.page(path, ["/a", "/b"], body=f"<!--{'x' * 20_000}-->")
    crawler.crawl(*(site.url() for site in sites), MaxBandwidth="100kB/s")
    times = [request.arrived for site in sites for request in site.log]
    assert len(crawler.stored()) == 18
    assert max(times) - min(times) > 2.5


def test_the_crawl_waits_below_min_free_space_and_says_so(crawler, site):
    urls = site.tree(3)
    running = crawler.begin(site.url(), MinFreeSpace=2 * shutil.disk_usage(crawler.home).total)
    running.until(lambda: "disk space" in crawler.stats().get("note", ""))
    assert not site.log
    running.signal(signal.SIGTERM).wait()
    crawler.resume(MinFreeSpace="0")
    assert sorted(crawler.stored()) == sorted(urls)


def test_the_days_of_disk_left_are_shown(crawler, site):
    site.tree(200)
    running = crawler.begin(site.url(), Delay=0.1)
    running.until(lambda: crawler.stats().get("disk_days_left"))
    assert "the disk is full in" in crawler.ask("stats")


def test_zstd_series_read_with_zstdcat_and_by_url_after_kills_and_a_change_of_mind(crawler, site):
    urls = site.tree(120)
    crawler.crawl(site.url(), MaxPages=5, FileSize="20kB")
    crawler.configure(MaxPages=None, Compression="zstd", Delay=0.02)
    for pages in (30, 70):
        running = crawler.spawn("resume", crawler.folder)
        running.until(lambda pages=pages: len(site.requests) >= pages)
        running.signal(signal.SIGKILL).wait(None)
    crawler.resume(Delay=0)

    for series, separator in (("ODFILTROVANO", b"\x04"), ("ORIGINAL", b"\x04"), ("INFO", b"\n")):
        files = sorted((crawler.folder / series).iterdir())
        assert [file.suffix for file in files[:2]] == [".txt", ".zst"]
        records = subprocess.check_output(["zstdcat", "-f", *files]).strip(separator).split(separator)
        assert sorted(record.split()[0].decode() for record in records) == sorted(urls)
    assert crawler.corpus().get(urls[-1]).original() == site.routes["/p119"]
    assert len(list(crawler.corpus())) == len(urls)
    crawler.ask("verify")


def test_input_past_a_limit_is_refused_or_cut_and_counted(crawler, site):
    site.page("/", ["/nested", "/links", "/good"])
    site.page("/good")
    site["/nested"] = "<div>" * 200_000 + "text"
    site["/links"] = article("links", body="".join(f'<a href="/skip/{n}"></a>' for n in range(MAX_LINKS + 1)))
    site.robots("User-agent: *\nDisallow: /skip/\n" + "# padding\n" * 60_000)
    crawler.crawl(site.url())
    assert "nested" in crawler.why(site.url("/nested")).rpartition("(")[2]
    assert crawler.stats()["read_in_part"] == {"links": 1, "robots.txt or tdmrep.json": 1}
    assert len(crawler.stored()) == 3


def test_a_pattern_that_backtracks_badly_does_not_hang_the_crawl(crawler, site):
    wanted = [site.page("/", [*(f"/{'a' * 60}!{n}" for n in range(300)), "/good"]), site.page("/good")]
    crawler.crawl(site.url(), Exclude=r"/(a|aa|a?)+\1$")
    assert crawler.stored() == wanted


def test_a_page_cannot_steer_the_terminal_or_the_log(crawler, site):
    trick = "\x1b]0;title\x07\x1b[2J\x9b"
    site.page("/", ["/type", "/redirect"], title=trick, body=f"<p>{trick} and [red]markup[/red] stay text here.</p>")
    site["/type"] = Reply("x", content_type="image/\x9b[2J")
    site["/redirect"] = Reply(status=302, headers={"Location": "mailto:\x9b[2J"})
    result = crawler.crawl(site.url())
    shown = [result.out, result.err, crawler.log(), crawler.ask("sample", "--full"), crawler.why(site.url("/type"))]
    assert not set("".join(shown)) & set("\x1b\x07\x9b")


@pytest.fixture
def few_open_files():
    """Lowers the hard limit too, in the crawler alone."""
    return lambda pid: resource.prlimit(pid, resource.RLIMIT_NOFILE, (200, 200))


def test_more_hosts_than_open_files(crawler, web, few_open_files):
    sites = [web.site() for _ in range(300)]
    for site in sites:
        site["/"] = after(0.2, article(site.url()))
    running = crawler.begin(*(site.url() for site in sites))
    few_open_files(running.process.pid)
    most_open, process = 0, crawler.processes()[0]
    while running.process.poll() is None:
        most_open = max(most_open, process.num_fds())
        time.sleep(0.05)
    running.wait()
    assert len(crawler.stored()) == 300
    assert most_open < 200
