import json
import os
import re
import signal
import threading
from dataclasses import replace

import pytest

from corpusmith.console import cli
from tests.support.series import contents
from tests.support.waiting import wait_until
from tests.support.web import held_until


def hold(site, path):
    """The page is not answered until the returned event is set."""
    event = threading.Event()
    site[path] = held_until(event, site.routes[path])
    return event


def test_a_crawl_needs_no_xml_and_its_folder_can_be_moved(site, crawler):
    urls = site.tree(4)
    crawler.run("start", site.url(), "--to", "first", "--delay", "0", "--workers", "1", "--max-pages", "2")
    (crawler.home / "first").rename(crawler.folder)
    config = crawler.folder / "SESSION/crawl.xml"
    config.write_text(config.read_text().replace("<MaxPages>2", "<MaxPages>9"))

    crawler.run("resume", "corpus")

    assert crawler.stored() == urls
    assert not (crawler.home / "first").exists()


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ([], "Name a command"),
        (["start"], "Give an XML file"),
        (["start", "absent.xml"], "Cannot read absent.xml"),
        (["start", "http://", "--to", "corpus", "--delay", "soon"], "--delay: "),
        (["resume", "absent"], "There is no folder or file"),
        (["stats", "."], "holds no crawl session"),
    ],
)
def test_a_wrong_call_ends_with_status_2_and_a_remedy(crawler, arguments, remedy):
    result = crawler.run(*arguments, status=2)
    assert remedy in result.err and not result.out
    assert not any(crawler.home.iterdir())


def test_a_finished_crawl_can_be_questioned_and_verified_but_not_overwritten(site, crawler):
    site.page("/", [site.page("/a"), "/absent"])
    crawler.crawl(site.url())
    files = contents(crawler.folder)

    stats = json.loads(crawler.run("stats", crawler.config, "--json", "--save", "stats.json").out)
    assert stats == json.loads((crawler.home / "stats.json").read_text())
    assert (stats["visited"], stats["stored"], stats["queued"]) == (3, 2, 0)
    assert stats["outcomes"].items() >= {"stored": 2, "http-404": 1}.items()
    assert stats["words"] == sum(len(record.text.split()) for record in crawler.corpus())
    assert stats["corpus_bytes"] == sum(map(len, files.values()))
    assert "Finished: 3 visited, 2 stored, 0 queued" in crawler.ask("stats")

    assert crawler.why(site.url("/x/../a#b").removeprefix("http://")).startswith(f"stored: {site.url('/a')}")
    assert "HTTP status 404" in crawler.why(site.url("/absent"))
    assert crawler.outcome(site.url("/never-linked")) == "unknown"

    assert "corpusmith resume" in crawler.run("start", crawler.config, status=2).err
    assert contents(crawler.folder) == files

    os.truncate(crawler.folder / "ORIGINAL/original001.txt", 100)
    assert "original001.txt has 100 of" in crawler.run("verify", crawler.folder, status=1).out
    assert "Restore the files" in crawler.run("resume", crawler.folder, "--detach", status=1).err


def test_a_daemon_is_paused_resumed_and_stopped_and_admits_no_second_crawler(site, crawler_on_each_database):
    crawler, urls = crawler_on_each_database, site.tree(12, fan_out=11)
    third, sixth = hold(site, "/p3"), hold(site, "/p6")

    crawler.run("start", crawler.configure(site.url(), Timeout=600), "--detach")
    wait_until(lambda: crawler.stats()["stored"] == 3, "three pages")
    daemon = crawler.stats()["pid"]
    assert os.getsid(daemon) != os.getsid(0)
    assert [record.url for record in crawler.corpus()] == urls[:3]
    assert crawler.ask("verify").startswith("OK: 3 pages")
    assert "A crawler is running" in crawler.run("resume", crawler.folder, status=1).err
    assert "A crawler is running" in crawler.run("discard", crawler.folder, "--yes", status=1).err

    pausing = crawler.spawn("pause", crawler.folder)
    pausing.until(lambda: crawler.stats()["state"] != "running")
    third.set()
    assert pausing.wait().out.startswith("Paused")

    crawler.configure(Exclude="/p5$")
    assert not site.hits("/p4")
    crawler.run("resume", crawler.folder)
    wait_until(lambda: site.hits("/p6"), "the crawl to go on")
    assert crawler.stats()["pid"] == daemon

    stopping = crawler.spawn("stop", crawler.config)
    stopping.until(lambda: crawler.stats()["state"] != "running")
    sixth.set()
    assert stopping.wait().out.startswith("Stopped")
    wait_until(lambda: not crawler.processes(), "the daemon to end")
    assert f"stored {site.url('/p4')}" in crawler.log()

    crawler.resume()
    assert crawler.stored() == [url for url in urls if url != site.url("/p5")]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_commits_and_stops_without_waiting_for_a_silent_host(site, crawler, number):
    urls = site.tree(6, fan_out=5)
    answer = hold(site, "/p3")
    running = crawler.begin(site.url(), Timeout=600)
    running.until(lambda: site.hits("/p3") and "Running: " in running.err, "a line of progress")

    result = running.signal(number).wait()

    assert result.out.startswith("Stopped: 3 visited, 3 stored") and "\x1b" not in result.err
    assert crawler.stored() == urls[:3] and not crawler.processes()
    answer.set()
    assert (queued := crawler.stats()["queued"]) >= 3
    assert f"Resuming: 3 visited, 3 stored, {queued} queued" in crawler.resume().err
    assert crawler.stored() == urls


def test_a_killed_crawl_is_reported_as_interrupted(web, site, crawler):
    site["/"] = web.silence
    running = crawler.begin(site.url())
    running.until(lambda: site.paths)
    running.signal(signal.SIGKILL).wait(-signal.SIGKILL)

    assert "Interrupted" in crawler.ask("watch")
    assert "No crawl is running" in crawler.ask("stop")


def test_discard_asks_first_and_deletes_only_the_sessions_own(site, crawler_on_each_database):
    crawler = crawler_on_each_database
    crawler.crawl(site.page())
    notes = [crawler.folder / "notes.txt", crawler.folder / "INFO/notes.txt"]
    for path in notes:
        path.write_text("mine")

    assert "1 stored" in crawler.run("discard", crawler.folder, typed="n\n", status=1).err
    assert crawler.stored() == [site.url()]

    crawler.run("discard", crawler.folder, typed="y\n")
    assert {path for path in crawler.folder.rglob("*") if path.is_file()} == set(notes)

    crawler.crawl()
    assert (crawler.stored(), site.paths) == ([site.url()], ["/", "/"])


@pytest.mark.parametrize("from_environment", [False, True])
def test_the_password_reaches_no_output_and_no_file_of_the_corpus(site, mariadb, new_crawler, from_environment):
    login = mariadb.new_login()
    crawler = new_crawler(replace(login, password="") if from_environment else login)
    if from_environment:
        crawler.environment["CORPUSMITH_DB_PASSWORD"] = login.password

    result = crawler.crawl(site.page())

    assert crawler.stored() == [site.url()]
    written = [path.read_bytes() for path in crawler.folder.rglob("*") if path.is_file()]
    said = result.out + result.err + crawler.ask("stats") + crawler.ask("stats", "--json")
    ascii_part = login.password.rpartition("é")[2].encode()  # no escaping hides it
    assert not any(ascii_part in content for content in (*written, said.encode()))


def test_an_unusable_database_is_refused_before_anything_is_created(site, mariadb, new_crawler):
    login = mariadb.new_login()
    new_crawler(login).crawl(site.page())
    cases = [
        (login, 2, "Another corpus"),
        (replace(login, password="wrong-horse"), 1, "Check <name> and <password>"),
        (replace(login, server=f"{mariadb.socket}.absent"), 1, "Check <server>"),
    ]
    for wrong, status, remedy in cases:
        crawler = new_crawler(wrong)
        result = crawler.begin(site.url()).wait(status)
        assert remedy in result.err and wrong.password not in result.err
        assert not crawler.folder.exists()


@pytest.mark.parametrize("command", [["--help"], ["stats", "--help"], ["stop", "--help"]])
def test_light_commands_import_no_heavy_library(crawler, command):
    crawler.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    assert not re.search(r"\| +(asyncio|pydantic|lxml|aiohttp|numpy|rich)$", crawler.run(*command).err, re.MULTILINE)


def test_every_listed_command_loads_and_a_typo_gets_the_nearest(crawler):
    for name in cli.corpusmith.lazy:
        assert cli.corpusmith.get_command(None, name).name == name
    assert "'stats'" in crawler.run("stast", status=2).err
