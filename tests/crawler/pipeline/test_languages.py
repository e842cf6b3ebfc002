import json
import threading

from tests.support.pages import article, prose
from tests.support.series import info_rows
from tests.support.texts import CZECH, SLOVAK, czech_prose
from tests.support.web import Site, held_until


def czech_page(site: Site, path: str, links=(), **parts) -> str:
    return site.page(path, links, paragraphs=czech_prose(site.url(path)), **parts)


def english_site(site: Site, last_links=(), **parts) -> None:
    site.page("/", [*(f"/p{number}" for number in range(60)), *last_links], **parts)
    for number in range(60):
        site.page(f"/p{number}")


def low_yield_hosts(crawler) -> list[str]:
    return [row["host"] for row in json.loads(crawler.ask("stats", "--hosts", "--state", "low-yield", "--json"))]


def test_only_wanted_pages_and_paragraphs_are_stored(site, crawler):
    site.page("/", ["/cs", "/sk"])
    wanted = site.page("/cs", paragraphs=[CZECH, prose(1)[0], *czech_prose(1), "Thank you for reading."])
    slovak = site.page("/sk", paragraphs=[SLOVAK])

    crawler.crawl(site.url(), Language="cs")

    assert [(row[0], row[8]) for row in info_rows(crawler.folder)] == [(wanted, "cs")]
    assert crawler.corpus().get(wanted).paragraphs[:4] == [CZECH, *czech_prose(1)]
    assert crawler.outcome(site.url()) == crawler.outcome(slovak) == "language"
    assert "(sk: Včera" in crawler.why(slovak)


def test_a_foreign_host_is_set_aside_listed_and_restored(site, crawler_on_each_database):
    crawler = crawler_on_each_database
    english_site(site)
    late = czech_page(site, "/p59")

    crawler.crawl(site.url(), Language="cs")
    assert len(site.paths) == 20
    assert crawler.outcome(late) == "low-yield"
    assert low_yield_hosts(crawler) == [site.address]

    crawler.run("retry", crawler.folder, "--host", site.address)
    crawler.resume()
    assert crawler.stored() == [late]
    assert len(site.paths) == 61
    assert low_yield_hosts(crawler) == []


def test_a_foreign_host_is_restored_while_the_crawl_runs(web, site, crawler):
    english_site(site)
    late = czech_page(site, "/p59")
    slow, restored = web.site(), threading.Event()
    slow["/"] = held_until(restored, article("slow"))

    running = crawler.begin(site.url(), slow.url(), Language="cs", Timeout=120)
    running.until(lambda: crawler.stats().get("outcomes", {}).get("low-yield", 0) > 40, "the host is set aside")
    crawler.run("retry", crawler.folder, "--host", site.address)
    running.until(lambda: crawler.stats()["stored"], "the Czech page is stored")
    restored.set()
    running.wait()

    assert crawler.stored() == [late]


def test_the_wanted_section_of_a_foreign_host_is_found(web, crawler):
    ways = {
        "/cs/": {"last_links": ["/cs/"]},
        "/switched": {"body": '<a href="/switched">Česky</a>'},
        "/alternate": {"head": '<link rel="alternate" hreflang="cs" href="/alternate">'},
        "/unnamed/": {"last_links": [*(f"/a-long-slug-{number}/" for number in range(20)), "/unnamed/"]},
    }
    wanted = []
    for home, way in ways.items():
        english_site(site := web.site(), **way)
        paths = [f"{home}{number}" for number in range(5)]
        wanted += [czech_page(site, path, paths) for path in (home, *paths)]

    crawler.crawl(*(site.url() for site in web.sites), Language="cs")

    assert sorted(crawler.stored()) == sorted(wanted)


def test_a_host_that_steadily_gives_wanted_text_stays_however_heavy_its_pages(site, crawler):
    ballast = f"<script>{' ' * 500_000}</script>"
    site.page("/", [f"/p{number}" for number in range(50)])
    for number in range(50):
        site.page(f"/p{number}", paragraphs=prose(number) if number % 5 else czech_prose(number, 1), head=ballast)

    crawler.crawl(site.url(), Language="cs")

    assert len(crawler.stored()) == 10
    assert "low-yield" not in crawler.stats()["outcomes"]
