import json

import pytest

from corpusmith.core.outcomes import Outcome
from corpusmith.core.visits import Link, Visit
from corpusmith.crawler.frontier.traps import HostTraps, TrapStats, shape_of_trap
from tests.support.pages import article, prose


@pytest.mark.parametrize(
    "url",
    [
        "http://a.cz/" + "www.other.test/terms/" * 4,
        "http://a.cz/" + "a/" * 9,
        "http://a.cz/?" + "page=2&" * 4 + "x=1",
        "http://www.www.www.www.a.cz/",
        "http://a.cz/" + "x" * 5000,
    ],
)
def test_a_url_that_repeats_itself_is_a_trap(url):
    assert shape_of_trap(url)


@pytest.mark.parametrize(
    "url",
    [
        "http://a.cz/2011/11/11/11/",
        "http://a.cz/pool/a/a/a/a/x",
        "http://a.cz/docs/api/docs/api/docs/",
        "http://1.1.1.1/",
    ],
)
def test_honest_repeats_are_no_trap(url):
    assert shape_of_trap(url) is None


def calendar(request):
    year, month = map(int, request.path.split("/")[2:4])
    months = [year * 12 + month - 1 + step for step in (-1, 1)]
    links = [f"/calendar/{count // 12}/{count % 12 + 1}" for count in months]
    return article(request.path, links, paragraphs=prose(request.path, 1))


def facets(request):
    chosen = set(request.path.partition("?")[2].split("&")) - {""}
    links = ["/shop?" + "&".join(sorted(chosen | {f"f{number}=1"})) for number in range(30)]
    return article("one listing", links)


def test_each_kind_of_trap_ends_and_its_host_is_still_crawled(crawler, web):
    traps = {
        "/terms/": lambda request: article(request.path, ["www.other.test/terms/"]),
        "/calendar/2026/5": calendar,
        "/shop?f0=1": facets,
        "/next/0": lambda request: article("same", [f"/next/{int(request.path[6:]) + 1}"]),
        "/grow?q=x": lambda request: article(request.path, [request.path + "x" * 700]),
    }
    sites, honest = [], []
    for entry, answer in traps.items():
        sites.append(site := web.site())
        site.fallback = lambda request, answer=answer: answer(request) if request.is_for_page else ""
        honest += [site.page("/", [entry, "/a"]), site.page("/a", ["/b"]), site.page("/b")]

    crawler.crawl(*(site.url() for site in sites))

    assert set(honest) <= set(crawler.stored())
    assert [len(site.paths) < limit for site, limit in zip(sites, [10, 300, 600, 100, 12], strict=True)] == [True] * 5
    assert crawler.stats()["outcomes"]["trap"] >= 5
    crawler.ask("verify")


def test_a_large_honest_site_is_crawled_whole(crawler, site):
    """Its articles hang on a long chain of listings that are all dropped as duplicates."""
    articles = [site.page(f"/2019/03/story-{number}") for number in range(150)]
    for number, url in enumerate(articles):
        site[f"/page/{number}"] = article("a listing", [url, f"/page/{number + 1}"])
    copies = [f"/copy/{number}" for number in range(100)]
    site.routes |= dict.fromkeys(copies, article("a copy"))
    site.page("/", ["/page/0", *copies, site.page("/copy/different")])

    crawler.crawl(site.url())

    assert {*articles, site.url("/copy/different")} <= set(crawler.stored())
    assert "trap" not in crawler.stats()["outcomes"]


@pytest.mark.parametrize("listing", ["/cs/list/{}", "/list.php?id={}"])
def test_a_catalogue_with_text_only_three_levels_down_is_crawled_whole(crawler, site, listing):
    def add_listing(name, links):
        site[listing.format(name)] = article("a listing", links)
        return listing.format(name)

    articles = [site.page(f"/cs/story/{number}") for number in range(280)]
    lower = [add_listing(f"b{number}", articles[2 * number :][:2]) for number in range(140)]
    site["/"] = article("a listing", [add_listing(f"a{number}", lower[2 * number :][:2]) for number in range(70)])
    crawler.crawl(site.url())
    assert set(articles) <= set(crawler.stored())


def test_the_operator_can_overrule_a_trap(crawler, site):
    site.routes = {f"/next/{number}": article("same", [f"/next/{number + 1}"]) for number in range(90)}
    prize = site.page("/next/90")
    crawler.crawl(site.url("/next/0"))
    assert prize not in crawler.stored()
    crawler.ask("retry", "--host", site.address, "--outcome", "trap")
    crawler.resume()
    assert prize in crawler.stored()


def test_endless_subdomains_end_but_those_of_a_fruitful_page_do_not():
    site = TrapStats()
    for number in range(100):
        link = Link(number, number, f"http://h{number}.example.cz/", number + 1, 0, 0, 0)
        HostTraps().learn(Visit(link, Outcome.DUPLICATE), [f"http://h{number + 1}.example.cz/"], site)
    assert not site.try_admit(depth=101)
    assert site.try_admit(depth=1)


def test_what_is_known_of_a_trap_survives_putting_its_host_away():
    traps = HostTraps()
    for number in range(100):
        link = Link(number, 1, f"http://a.cz/x/{number}", number, 0, 0, 0)
        traps.learn(Visit(link, Outcome.EMPTY), [f"http://a.cz/x/{number + 1}"], TrapStats())
    restored = HostTraps(json.loads(json.dumps(traps.saved())))
    assert not restored.try_admit("http://a.cz/x/100", 100)
    assert restored.try_admit("http://a.cz/y/100", 100)
