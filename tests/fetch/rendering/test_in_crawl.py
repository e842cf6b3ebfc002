"""The `Render` setting."""

import os
import signal
import threading

import pytest

from tests.fetch.rendering.browsing import script
from tests.support.crawler import Crawler
from tests.support.pages import article, prose
from tests.support.waiting import wait_until
from tests.support.web import Reply, Site, Web, gaps, held_until, plain

SHELL = "<!DOCTYPE html><title>App</title>{}<body><noscript>Needs scripts</noscript><script src='/app.js'></script>"
APP = """document.querySelector("meta")?.remove();
fetch("/data" + location.pathname).then(async (answer) => document.body.innerHTML += await answer.text())"""


def app_page(site: Site, path: str, links: tuple[str, ...] = (), head: str = "", **headers: str) -> str:
    site["/app.js"] = script(APP)
    site[path] = Reply(SHELL.format(head), headers=headers)
    site[f"/data{path}"] = article(path, links)
    return site.url(path)


def test_matching_pages_are_rendered_by_the_rules_of_the_crawl(crawler: Crawler, web: Web) -> None:
    site, other = web.site(), web.site()
    site.robots("User-agent: *\nDisallow: /private")
    other.robots("User-agent: *\nDisallow: /")
    asks = "".join(f"<script src='{url}'></script>" for url in ("/private.js", "/advert.js", other.url("/other.js")))
    page_info = '<script type="application/ld+json">{"@type": "Article", "headline": "Žatec"}</script>'
    links = ("/app/noindex", "/app/reserved", "/app/moves", "/app/stuck", "/app/text", "/unrendered")
    start = app_page(site, "/app/", links, asks + page_info)
    noindex = app_page(site, "/app/noindex", head="<meta name='robots' content='noindex'>")
    reserved = app_page(site, "/app/reserved", **{"TDM-Reservation": "1"})
    unrendered, target = app_page(site, "/unrendered"), site.page("/target")
    site["/app/moves"] = "<script>location.replace('/target')</script>"
    site["/app/stuck"] = "<script>for (;;);</script>"
    site["/app/text"] = plain("\n\n".join(prose("text")))

    crawler.crawl(start, Render="/app/", Exclude="advert", Delay=0.05, Timeout=2, AllowNetwork=other.address)

    assert sorted(crawler.stored()) == [start, site.url("/app/text"), target]
    outcomes = [crawler.outcome(url) for url in (noindex, reserved, site.url("/app/moves"), site.url("/app/stuck"))]
    assert outcomes == ["noindex", "tdm-reserved", "redirect", "render-failed"]
    assert crawler.outcome(unrendered) in ("empty", "too-short")
    original = (crawler.folder / "ORIGINAL/original001.txt").read_text()
    assert prose("/app/")[0] in original and page_info in original and "data-corpusmith" not in original
    assert len(site.paths) == len(set(site.paths)) and len(site.hits("/robots.txt")) == 1
    assert not {"/private.js", "/advert.js", "/data/unrendered"} & set(site.paths) and not other.requests
    assert min(gaps(site.log)) >= 0.05
    assert crawler.stats()["visited"] == 7
    assert f"without {site.url('/private.js')} (robots)" in crawler.log()
    assert not crawler.processes()


def test_an_interrupted_rendering_leaves_no_chromium_and_loses_no_page(crawler: Crawler, site: Site) -> None:
    url, released = app_page(site, "/"), threading.Event()
    site["/data/"] = held_until(released, site.routes["/data/"])
    crawler.configure(url, Render=".")
    for command, number in (("start", signal.SIGINT), ("resume", signal.SIGKILL)):
        site.log.clear()
        running = crawler.spawn(command, crawler.config)
        running.until(lambda: site.hits("/data/"), "the script's request")
        # As a terminal does, to the whole group: Playwright's driver gets a Ctrl-C too.
        for process in crawler.processes() if number == signal.SIGINT else [running.process]:
            if os.getpgid(process.pid) == os.getpgid(0):
                process.send_signal(number)
        running.wait(0 if number == signal.SIGINT else -number)
        wait_until(lambda: not crawler.processes(), "Chromium's end")
    released.set()
    crawler.resume()
    assert crawler.stored() == [url]


@pytest.mark.parametrize(("program", "message"), [("/nowhere", "is no program"), ("false", "does not start")])
def test_a_crawl_does_not_begin_without_chromium(crawler: Crawler, site: Site, program: str, message: str) -> None:
    crawler.environment["CORPUSMITH_CHROMIUM"] = program
    assert message in crawler.begin(site.url(), Render=".").wait(1).err
    assert not crawler.folder.exists() and not site.log
