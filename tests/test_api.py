"""The Python API, as a script, a notebook and a thread use it."""

import asyncio
import gc
import logging
import re
import resource
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import corpusmith
from corpusmith import Settings, UsageError
from corpusmith.settings.model import Options
from corpusmith.settings.xml import load
from tests.support.pages import article, prose
from tests.support.series import checked_urls
from tests.support.texts import CZECH
from tests.support.waiting import wait_until

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture(autouse=True)
def _in_home(crawler, monkeypatch):
    """The crawler's tag lets it end the processes that a failed test leaves."""
    monkeypatch.chdir(crawler.home)
    for name, value in crawler.environment.items():
        monkeypatch.setenv(name, value)


def script(crawler, code):
    (crawler.home / "script.py").write_text(textwrap.dedent(code))
    return subprocess.Popen([sys.executable, "script.py"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def state_of_process():
    handlers = {number: signal.getsignal(number) for number in signal.valid_signals()}
    loggers = [(log.level, list(log.handlers)) for log in (logging.getLogger(), logging.getLogger("corpusmith"))]
    limits = resource.getrlimit(resource.RLIMIT_NOFILE), resource.getrlimit(resource.RLIMIT_DATA)
    return handlers, loggers, logging.raiseExceptions, limits, gc.get_threshold(), gc.get_freeze_count(), sys.path[:]


def test_a_crawl_returns_its_corpus_and_leaves_the_caller_as_it_was(crawler, site):
    urls, before = site.tree(6), state_of_process()

    corpus = corpusmith.crawl([site.url()], to="corpus", language="en", delay=0, max_pages=4)
    assert len(corpus) == 4
    corpus = corpusmith.resume("corpus", max_pages=None)

    assert sorted(page.url for page in corpus) == sorted(urls) and state_of_process() == before
    assert crawler.run("resume", "corpus").out.startswith("Finished: 6 visited")


async def test_crawls_run_under_an_event_loop_and_on_threads(web):
    sites = [web.site() for _ in range(3)]
    urls = [site.tree(3) for site in sites]

    def crawl(number):
        return sorted(page.url for page in corpusmith.crawl(sites[number].url(), to=f"c{number}", delay=0, workers=1))

    with ThreadPoolExecutor() as threads:
        others = threads.map(crawl, (1, 2))
        assert asyncio.get_running_loop() and [crawl(0), *others] == urls
    assert sites[1].address not in Path("c0/corpusmith.log").read_text()


def test_settings_and_xml_files_start_crawls_too(crawler, site):
    site.tree(4)
    assert len(corpusmith.crawl(Settings(urls=site.url(), to="one", delay=0), max_pages=2)) == 2
    assert len(corpusmith.crawl(crawler.configure(site.url(), MaxPages=3))) == 3
    with pytest.raises(UsageError, match="Change them there"):
        corpusmith.resume(crawler.folder, max_pages=9)
    with pytest.raises(UsageError, match="already holds a crawl session"):
        Path("conf.d").symlink_to(".")
        corpusmith.crawl("conf.d/crawl.xml")


def test_what_python_added_to_an_xml_file_is_not_lost_by_resuming_that_file(crawler, site, caplog):
    site.tree(4)
    filters = [lambda _: None, lambda _: None]
    corpusmith.crawl(crawler.configure(site.url()), max_pages=2, filters=filters)
    with pytest.raises(UsageError, match="Resume its folder"):
        corpusmith.resume(crawler.config)
    assert len(corpusmith.resume(crawler.folder, filters=filters[:1])) == 2 and "without a filter" in caplog.text


def test_a_password_stays_out_of_the_folder(site, mariadb):
    login, urls = mariadb.new_login(), site.tree(3)
    mysql = {"user": login.user, "password": login.password, "database": login.database, "server": login.server}
    corpusmith.crawl(site.url(), to="corpus", delay=0, max_pages=1, mysql=mysql)

    assert not [path for path in Path("corpus/SESSION").iterdir() if login.password.encode() in path.read_bytes()]
    assert len(corpusmith.resume("corpus", max_pages=None, mysql=mysql)) == len(urls)


def test_more_start_urls_than_xml_should_hold_are_kept_as_a_list(site):
    urls = [site.page(), *(site.url(f"/{number}") for number in range(1500))]
    corpusmith.crawl(iter(urls), to="corpus", delay=0, max_pages=1)
    [listed] = load(Path("corpus").rename("moved") / "SESSION/crawl.xml").settings.url_file
    assert listed.read_text().split() == urls


def test_python_values_are_read_as_those_of_xml(crawler):
    given = Settings(to="c", urls="WWW.Example.cz", language="cs, SK", file_size="64 kB", delay="0,5", exclude=["a"])
    config = crawler.configure(
        "WWW.Example.cz", TargetPath="c", Language="cs, SK", FileSize="64 kB", Delay="0,5", Exclude="a"
    )
    read = load(config).settings
    assert all(getattr(given, name) == getattr(read, name) for name in given.model_fields_set)
    assert list(Options.__annotations__) == list(Settings.model_fields)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"delay": -1}, "delay: it is -1, but must be a number of seconds"),
        ({"language": "cz"}, "Czech is cs"),
        ({"langauge": "cs"}, "The nearest known name is language"),
        ({"regexp": "("}, "must be a regular expression"),
        ({"urls": ["ftp://a.cz/"]}, "no valid http or https URL"),
        ({"exclude": ""}, "it is empty"),
        ({"urls": []}, "no start URL"),
        ({"mysql": {"user": "me"}}, "database: it is missing"),
        ({"filters": ["no_function"]}, "module:function"),
        ({"filters": ["missing:function"]}, "No module named 'missing'"),
        ({"filters": lambda page, held=(line for line in ""): None}, "cannot be sent to the worker processes"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_is_written(site, options, said):
    with pytest.raises(UsageError, match=re.escape(said)):
        corpusmith.crawl(**{"urls": site.url(), "to": "corpus", **options})
    assert not Path("corpus").exists()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_crawl_stops_cleanly_when_its_caller_is_interrupted_or_gone(crawler, site, ending):
    urls = site.tree(30)
    caller = script(crawler, f"import corpusmith; corpusmith.crawl({site.url()!r}, to='corpus', delay=0.3)")
    wait_until(lambda: crawler.stats().get("stored"), "a page")

    caller.send_signal(ending)

    assert ("KeyboardInterrupt" in caller.communicate()[1]) == (ending == signal.SIGINT)
    wait_until(lambda: not crawler.processes(), "the crawl to end")
    assert crawler.stats()["state"] == "stopped"
    corpusmith.resume("corpus", delay=0)
    assert sorted(checked_urls(crawler.folder)) == sorted(urls)


def test_a_scripts_own_filter_works_and_is_never_left_out_silently(crawler, site, caplog):
    urls = site.tree(8, fan_out=8)
    code = f"""
        import corpusmith, functools
        @functools.cache
        def unwanted():
            return "2", "6"
        def no_adverts(page):
            return "advert" if page.url[-1] in unwanted() else None
        print(len(corpusmith.crawl({site.url()!r}, to="corpus", delay=0, max_pages=4, filters=[no_adverts])))
    """
    assert script(crawler, code).communicate() == ("3\n", "")

    assert "has the filter no_adverts" in crawler.run("resume", "corpus", status=2).err
    with pytest.raises(UsageError, match="no_adverts"):
        corpusmith.resume("corpus", max_pages=None)
    corpus = corpusmith.resume("corpus", max_pages=None, filters=lambda page: "late" if page.url == urls[7] else None)

    assert "without a filter that was run on its earlier pages: __main__:no_adverts" in caplog.text
    assert (len(corpus), crawler.outcome(urls[2]), crawler.outcome(urls[7])) == (6, "advert", "late")


def test_a_callable_survives_a_pause_and_one_from_a_module_needs_no_script(crawler, site):
    urls = site.tree(12, fan_out=12)
    (crawler.home / "mine.py").write_text("def odd(page):\n    return 'odd' if page.url.endswith('p9') else None")
    code = f"""
        import corpusmith, mine
        last = lambda page: "last" if page.url.endswith("p11") else None
        corpusmith.crawl({site.url()!r}, to="corpus", delay=0.3, filters=[mine.odd, last])
        corpusmith.crawl({site.url()!r}, to="other", delay=0, max_pages=1, filters=[mine.odd])
    """
    caller = script(crawler, code)
    wait_until(lambda: crawler.stats().get("stored"), "a page")
    crawler.run("pause", "corpus")
    crawler.run("resume", "corpus")

    assert caller.communicate() == ("", "")
    assert (crawler.outcome(urls[9]), crawler.outcome(urls[11])) == ("odd", "last")
    assert len(corpusmith.resume("other", max_pages=None)) == 11


def test_extract_reads_text_and_bytes_on_any_thread():
    head = '<script type="application/ld+json">{"@type": "Article", "author": "Eva Nová",}}</script>'
    html = article(1, title="Hory", paragraphs=[CZECH], head=head)

    with ThreadPoolExecutor() as threads:
        page = threads.submit(corpusmith.extract, html, url="https://a.cz/").result()

    assert (page.title, page.paragraphs, page.language, page.author) == ("Hory", [CZECH], "cs", "Eva Nová")
    assert corpusmith.extract(html.encode("cp1250")).text == CZECH and corpusmith.extract("").text == ""
    assert corpusmith.extract("List<T>\n\nfor i<n x=1").paragraphs == ["List<T>", "for i<n x=1"]
    assert "<br" not in corpusmith.extract(f"{CZECH}<br/>{CZECH}").text
    for wrong in ("https://a.cz/", b"\0\1\2", None):
        with pytest.raises(UsageError):
            corpusmith.extract(wrong)


@pytest.mark.parametrize("page", ["python.md", "filters.md"])
def test_the_examples_in_the_docs_run(crawler, site, page):
    site.tree(3)
    code = "\n".join(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL))
    code = code.replace("https://www.example.cz/", site.url()).replace('"cs"', '"en"').replace("delay=1", "delay=0")
    (crawler.home / "page.html").write_text(article(7))
    assert "://" not in code.replace(site.url(), "")

    out, err = script(crawler, code).communicate()

    assert err == "" and len(corpusmith.Corpus("corpus")) == 3
    assert page != "python.md" or prose(7)[0] in out
