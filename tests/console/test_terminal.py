import re
import threading
from contextlib import closing

from corpusmith.console.live_view import sparkline
from corpusmith.core.display import harmless
from tests.support.terminal import Terminal
from tests.support.web import held_until

CTRL_C = "\x03"


def test_the_live_view_shows_the_crawl_and_what_it_awaits_and_ctrl_c_stops_it(web, site, crawler):
    site.page("/", [site.page("/a"), "/absent", "/stuck"])
    site["/stuck"] = web.silence

    with closing(Terminal(crawler, "start", crawler.configure(site.url(), Timeout=600))) as terminal:
        terminal.expect(r"visited +stored +queued +words +corpus.*\W+3 +2 +\d +\d+ +[\d.]+ kB")
        terminal.expect(r"pages/s +[▁-█]")
        terminal.expect(f"Waiting for an answer from {site.url('/stuck')}")
        terminal.expect(rf"(?s)Outcomes.*Busiest hosts.*stored +2\W+{site.address} +3.*http-404 +1")
        terminal.expect(rf"Fetching now: 1\W+{site.url('/stuck')} +[\d.]+ s")
        terminal.type(CTRL_C)
        terminal.expect("Stopped: 3 visited, 2 stored")
        assert terminal.wait() == 0
    assert not crawler.processes()


def test_the_menu_starts_watches_reports_resumes_and_quits(site, crawler):
    urls, watched = site.tree(3), threading.Event()
    site["/p2"] = held_until(watched, site.routes["/p2"])
    crawler.configure(site.url(), Timeout=600)

    with closing(Terminal(crawler)) as terminal:
        terminal.answer(r"(?s)New session.*Resume.*Current URLs.*Statistics.*Quit.*choice", "1")
        terminal.answer("XML file or start URL", "crawl.xml")
        terminal.answer("background", "y")
        terminal.answer("Your choice", "3")
        terminal.answer("Corpus folder", "")
        terminal.expect(re.escape(site.url("/p2")))
        terminal.type(CTRL_C)
        terminal.expect("Your choice")
        assert crawler.stats()["state"] == "running"

        watched.set()
        crawler.run("watch", crawler.folder)
        terminal.type("4\n")
        terminal.answer("Corpus folder", "")
        terminal.answer("(?s)Finished: 3 visited.*Your choice", "2")
        terminal.answer("Corpus folder", "")
        terminal.answer("background", "n")
        terminal.answer("(?s)Resuming: 3 visited.*Your choice", "q")
        assert terminal.wait() == 0
    assert crawler.stored() == urls


def test_a_sparkline_shows_the_latest_counts_and_tells_few_from_none():
    assert sparkline([999, 0, 1, 50, 100], 4) == " ▁▄█"
    assert sparkline([], 4) == ""


def test_text_from_a_page_cannot_steer_the_terminal():
    assert harmless("č\x1b[2J\x9b\u202e\n") == "č\\x1b[2J\\x9b\\u202e\n"
