"""Crawls on a real Ray. test_on_ray.py runs them."""

import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

import psutil
import pytest

from tests.support.network import is_in_private_network
from tests.support.series import checked_urls
from tests.support.terminal import Terminal
from tests.support.waiting import wait_until
from tests.support.web import gaps

HEAD = "127.0.0.1:6379"
DELAY, IP_DELAY = 0.4, 0.15
# A request is on its way for a moment, and a busy machine may hold one longer than the next.
JITTER = 0.08


@pytest.fixture
def crawler(new_crawler, mariadb):
    assert is_in_private_network()
    crawler = new_crawler(mariadb.new_login())
    scratch = tempfile.mkdtemp(prefix="ray-")  # a socket's path must be short
    crawler.environment |= {"RAY_TMPDIR": scratch, "RAY_USAGE_STATS_ENABLED": "0"}
    crawler.environment |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    yield crawler
    crawler.close()
    shutil.rmtree(scratch, ignore_errors=True)


def start_ray(crawler, *options, through=()):
    """One machine of a Ray cluster."""
    ray = Path(sys.executable).with_name("ray")
    sizes = ["--num-cpus=1", "--object-store-memory=80000000", "--disable-usage-stats", "--node-ip-address=127.0.0.1"]
    head = options or ["--head", "--port=6379", "--include-dashboard=false"]
    subprocess.run(
        [*through, ray, "start", *head, *sizes], env=crawler.environment, check=True, stdout=subprocess.DEVNULL
    )


def nodes_of(crawler):
    return [int(re.search(r"process (\d+)", name)[1]) for name in crawler.stats().get("nodes", ())]


def assert_whole(crawler, urls):
    assert sorted(checked_urls(crawler.folder, in_one_order=False)) == sorted(urls)
    assert crawler.run("verify", crawler.folder).out.startswith("OK")
    assert sorted(page.url for page in crawler.corpus()) == sorted(urls)


def test_one_node_is_killed_and_one_frozen_and_woken_and_nothing_is_lost_doubled_or_hurried(web, crawler, mariadb):
    start_ray(crawler)
    for _ in range(2):
        start_ray(crawler, f"--address={HEAD}")
    alone = [web.site() for _ in range(9)]
    # Two names of one server. Its two ports are told apart in the log.
    sharing = [web.site("127.0.0.1"), web.site("127.0.0.1", name="localhost")]
    urls = [url for site in alone for url in site.tree(70)] + [url for site in sharing for url in site.tree(25)]
    for site in alone:  # the same text on every host
        site.page(
            "/copy", paragraphs=["This one text stands on many hosts, and only one of them may have it kept."] * 3
        )
        site.page("/p1", ["/p4", "/p5", "/p6", "/copy"])
    config = crawler.configure(
        *(site.url() for site in alone + sharing), Delay=DELAY, IPDelay=IP_DELAY, FileSize="20kB"
    )

    running = crawler.spawn("start", config, "--nodes", 3, "--ray", HEAD)
    running.until(lambda: len(nodes_of(crawler)) == 3 and crawler.stats()["stored"] > 40, "three working nodes")
    killed, frozen, _ = nodes = nodes_of(crawler)
    assert len({psutil.Process(pid).ppid() for pid in nodes}) == 3, "they share a Ray node"

    def sql(statement):
        return mariadb.sql(statement, database=crawler.login.database)

    os.kill(killed, signal.SIGKILL)
    os.kill(frozen, signal.SIGSTOP)
    struck = time.monotonic()
    running.until(lambda: sql("SELECT SUM(IsEnded) FROM CrawlNode")[0][0] >= 2, "the takeover")
    taken_over = time.monotonic()
    running.until(lambda: all(site.log[-1].arrived > taken_over for site in alone), "all hosts to go on")
    assert time.monotonic() - struck < 60
    os.kill(frozen, signal.SIGCONT)
    running.until(lambda: len(nodes_of(crawler)) == 3 and frozen in nodes_of(crawler), "both nodes to be back")
    running.wait()

    [kept_copy] = [url for url in checked_urls(crawler.folder, in_one_order=False) if url.endswith("/copy")]
    assert_whole(crawler, [*urls, kept_copy])
    assert min(gap for site in alone + sharing for gap in gaps(site.log)) >= DELAY
    arrivals = sorted(request.arrived for site in sharing for request in site.log)
    assert min(later - earlier for earlier, later in pairwise(arrivals)) >= IP_DELAY - JITTER
    assert crawler.stats()["state"] == "finished" and crawler.stats()["outcomes"]["duplicate"] == 8


def test_a_crawl_moves_from_one_machine_to_five_nodes_and_back_and_obeys_there(web, crawler):
    sites = [web.site() for _ in range(10)]
    urls = [url for site in sites for url in site.tree(60)]
    crawler.crawl(*(site.url() for site in sites), MaxPages=30)

    crawler.configure(MaxPages=137)
    assert "MaxPages is reached" in crawler.run("resume", crawler.folder, "--nodes", 5).out
    assert crawler.stats()["visited"] == sum(len(site.requests) for site in sites) == 137

    def pages_asked():
        return sum(len(site.requests) for site in sites)

    crawler.configure(MaxPages=None, Delay=0.7)
    crawler.run("resume", crawler.folder, "--nodes", 2, "--detach")
    wait_until(lambda: len(nodes_of(crawler)) == 2 and crawler.stats()["stored"] > 150, "two working nodes")
    ours = {process.pid for process in crawler.processes()}
    listeners = [one for one in psutil.net_connections() if one.status == psutil.CONN_LISTEN and one.pid in ours]
    assert listeners and all(one.laddr.ip.removeprefix("::ffff:").startswith("127.") for one in listeners)
    assert crawler.run("pause", crawler.folder).out.startswith("Paused")
    paused_at = pages_asked()
    assert crawler.stats()["visited"] == paused_at
    crawler.run("resume", crawler.folder)
    wait_until(lambda: crawler.stats()["stored"] > paused_at + 10, "more pages")
    os.kill(crawler.stats()["pid"], signal.SIGKILL)
    wait_until(lambda: not crawler.processes(), "the local Ray to end")
    assert crawler.run("verify", crawler.folder).out.startswith("OK")

    crawler.resume(Delay=0)
    assert_whole(crawler, urls)


def test_a_stop_does_not_wait_for_a_frozen_node_and_cuts_what_it_wrote_late(web, crawler, mariadb):
    sites = [web.site() for _ in range(4)]
    config = crawler.configure(*(site.tree(500)[0] for site in sites), Delay=0.2)
    running = crawler.spawn("start", config, "--nodes", 2)
    running.until(lambda: len(nodes_of(crawler)) == 2 and len(list(crawler.folder.glob("INFO/*"))) == 2, "two writers")
    os.kill(nodes_of(crawler)[0], signal.SIGSTOP)
    ended = "SELECT Number FROM FileLease JOIN CrawlNode USING (Epoch) WHERE IsEnded AND Series = 'INFO'"
    running.until(lambda: "take over" in running.err, "the takeover")
    [(number,)] = mariadb.sql(ended, database=crawler.login.database)
    with (crawler.folder / f"INFO/info{number:03}.txt").open("ab") as file:
        file.write(b"written after the takeover")

    assert running.signal(signal.SIGINT).wait().out.startswith("Stopped")

    assert len(checked_urls(crawler.folder, in_one_order=False)) == crawler.stats()["stored"]


def test_watch_shows_the_nodes_and_stop_ends_them_with_all_committed(web, crawler):
    sites = [web.site() for _ in range(4)]
    crawler.run("start", crawler.configure(*(site.tree(500)[0] for site in sites), Delay=0.2), "--nodes", 2, "--detach")
    piped = crawler.spawn("watch", crawler.folder)

    with closing(Terminal(crawler, "watch", crawler.folder)) as terminal:
        terminal.expect(r"[1-9]\.\d pages/s on 2 nodes")
        stopped = crawler.run("stop", crawler.folder)
        assert terminal.wait() == 0

    stats = crawler.stats()
    totals = f"Stopped: {stats['visited']} visited, {stats['stored']} stored"
    assert stopped.out.startswith(totals) and totals in piped.wait().out and totals in terminal.text
    assert 0 < stats["visited"] == sum(len(site.requests) for site in sites) and not stats["nodes"]
    assert len(checked_urls(crawler.folder, in_one_order=False)) == stats["stored"]
    wait_until(lambda: not crawler.processes(), "the local Ray to end")


def test_a_stop_that_comes_while_ray_starts_is_obeyed(site, crawler):
    urls = site.tree(3)
    for command in (["start", crawler.configure(site.url())], ["resume", crawler.folder]):
        running = crawler.spawn(*command, "--nodes", 3)
        running.until(lambda: "Starting 3 nodes" in running.err, "Ray's start")  # noqa: B023
        assert crawler.run("stop", crawler.folder).out.startswith("Stopped")
        running.wait()
    assert not site.log
    crawler.resume()
    assert_whole(crawler, urls)


def test_a_crawl_whose_ray_is_gone_says_so_and_ends(site, crawler):
    running = crawler.spawn("start", crawler.configure(site.tree(2000)[0], Delay=0.2), "--nodes", 1)
    running.until(lambda: nodes_of(crawler) and crawler.stats()["stored"], "a working node")

    for process in crawler.processes():
        if process.name() == "raylet":
            process.kill()

    assert "Ray has no machine left" in running.wait(status=1).err
    assert crawler.run("verify", crawler.folder).out.startswith("OK")


def test_a_node_that_cannot_see_the_folder_or_a_ray_that_is_not_there_is_refused(site, crawler):
    config = crawler.configure(site.page())
    assert "Cannot reach Ray" in crawler.run("start", config, "--nodes", 2, "--ray", HEAD, status=1).err
    start_ray(crawler)
    hiding = ["unshare", "--mount", "sh", "-c", f'mount -t tmpfs none {crawler.home} && exec "$@"', "sh"]
    start_ray(crawler, f"--address={HEAD}", through=hiding)

    refusal = crawler.run("start", config, "--nodes", 2, "--ray", HEAD, status=2)

    assert f"{socket.gethostname()} cannot see {crawler.folder}" in refusal.err
    assert not site.log and not crawler.stats()


def test_a_scripts_filter_runs_on_the_nodes(crawler, web):
    urls = [url for site in (web.site(), web.site()) for url in site.tree(4)]
    config = crawler.configure(urls[0], urls[4])
    code = f"""
import corpusmith
corpusmith.crawl({str(config)!r}, nodes=2, filters=lambda page: "first" if page.url.endswith("p1") else None)
"""
    subprocess.run([sys.executable, "-c", code], env=crawler.environment, check=True)

    assert crawler.stats()["outcomes"]["first"] == 2
    assert sorted(checked_urls(crawler.folder, in_one_order=False)) == sorted({*urls} - {urls[1], urls[5]})
