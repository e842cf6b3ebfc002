"""Healthy sites that look like an outage, outages that look like a healthy site, and the way back from both."""

import random
import uuid
from itertools import count

import pytest

from tests.crawler.engine.test_outages import NOTICE, Outage, assert_outages_cost_no_page, assert_whole, chain, parked
from tests.support.pages import article, prose
from tests.support.web import Reply, in_turn, redirect

SHORT_NOTICE = article("", ["/"], title="Closed", paragraphs=prose("closed", 1))
PATHS = [f"/p{number}" for number in range(1, 20)]


def list_in_sitemap(site, paths):
    site["/sitemap.xml"] = Reply("\n".join(map(site.url, paths)), content_type="text/plain")


def test_pages_that_share_an_opening_or_differ_in_numbers_are_different_pages(crawler, web):
    rulings, rates, chance = web.site(), web.site(), random.Random(1)
    for path in ["/", *PATHS]:
        rulings[path] = article(path, paragraphs=prose("disclaimer", 4) + prose(path, 6))
        said = (f"The bank sold one {name} for {chance.random():.4f} crowns today." for name in "abcdefgh")
        rates[path] = article("", title="Rates", paragraphs=said)
    urls = [site.url(path) for site in (rulings, rates) for path in ["/", *PATHS]]
    crawler.crawl(*urls, Dedup="exact")
    assert sorted(crawler.stored()) == sorted(urls)


def test_a_catch_all_site_keeps_its_pages(crawler, web):
    one_page, app = web.site(), web.site()
    one_page.fallback, app.fallback = article("only"), "<p>Loading, please wait</p>"
    list_in_sitemap(one_page, PATHS)
    list_in_sitemap(app, [*PATHS, "/post"])
    wanted = [one_page.url(), app.page("/post")]
    crawler.crawl(one_page.url(), app.url())
    assert (sorted(crawler.stored()), crawler.stats()["queued"]) == (sorted(wanted), 0)


def test_a_parking_without_proof_ends_when_the_operator_names_the_host(crawler, site):
    site.fallback = article("only")
    crawler.crawl(*map(site.url, PATHS))
    assert parked(crawler) == {site.address}
    crawler.ask("retry", "--host", site.address)
    crawler.resume()
    assert (len(crawler.stored()), crawler.stats()["queued"]) == (1, 0)


def test_expired_canaries_park_no_host(crawler, web):
    answers = [Reply(status=410), redirect("/"), SHORT_NOTICE]
    sites, live = [web.site() for _ in answers], []
    for site, answer in zip(sites, answers, strict=True):
        live += site.tree(20, fan_out=20)[-3:]
        for number, path in enumerate(PATHS[:-3]):
            site[path] = in_turn(site.routes[path], answer) if number < 3 else answer
    crawler.crawl(*(site.url() for site in sites))
    assert set(live) <= set(crawler.stored()) and crawler.stats()["queued"] == 0


def test_a_site_that_moves_to_another_host_is_followed_there(crawler, web):
    each, each_new, whole, whole_new = (web.site() for _ in range(4))
    wanted = each.tree(20, fan_out=20)[:4] + each_new.tree(20, fan_out=20)[4:]
    wanted += whole.tree(20, fan_out=20)[:4] + whole_new.tree(3)
    Outage(each, lambda request: redirect(each_new.url(request.path)), after=4)
    Outage(whole, redirect(whole_new.url()), after=4)
    crawler.crawl(each.url(), whole.url(), RexExp="127", AllowNetwork="127.1.0.0/16")
    assert set(wanted) <= set(crawler.stored()) and each.address not in parked(crawler)


def test_bans_with_changing_answers_cost_no_page(crawler, web):
    turns, chance = count(), random.Random(1)
    answers = [
        lambda _: SHORT_NOTICE if next(turns) % 2 else redirect("http://127.9.9.9:9/captcha"),
        lambda _: redirect(f"/blocked?id={uuid.uuid4()}", 301),
        lambda _: article("", paragraphs=[f"Request {''.join(chance.sample('ghjkmnpqrs', 9))}.", *prose("id", 1)]),
        lambda _: f"<p>Refused: {''.join(chance.sample('ghjkmnpqrs', 9))}</p>",
        lambda _: article("closed", chance.sample(PATHS, 3)),
    ]
    sites = [web.site() for _ in answers]
    urls = [url for site in sites for url in site.tree(20, fan_out=20)]
    assert_outages_cost_no_page(crawler, sites, answers, urls)


def test_a_false_alarm_does_not_hide_a_later_outage(crawler, site):
    walled = [f"/members/{number}" for number in range(40)]
    urls = [site.page("/", ["/first", *walled, *PATHS[:9]]), *map(site.page, ["/first", *PATHS[:9]])]
    site.routes |= dict.fromkeys(walled, redirect("/first"))
    healthy = dict(site.routes)

    def ban(_):
        site.routes, site.fallback = {}, redirect("/captcha")
        return site.fallback

    site["/p3"] = ban
    crawler.crawl(site.url())
    assert parked(crawler) == {site.address}
    site.routes, site.fallback = healthy, Reply(status=404)
    crawler.resume()
    assert_whole(crawler, urls)


def test_the_ending_names_a_host_that_sends_all_its_urls_to_its_front_page(crawler, site):
    site.page("/", PATHS)
    site.routes |= dict.fromkeys(PATHS, redirect("/"))
    assert f"--host {site.address}`" in crawler.crawl(site.url()).out


def test_a_ban_that_spares_the_front_page_keeps_its_host_parked(crawler, web):
    cases = [(answer, after) for answer in (Reply(status=403), redirect("/captcha"), SHORT_NOTICE) for after in (1, 4)]
    cases.append((Reply(status=404), 4))
    sites = [web.site() for _ in cases]
    urls = [url for site in sites for url in site.tree(20, fan_out=20)]
    outages = []
    for site, (answer, after) in zip(sites, cases, strict=True):
        front = site.routes["/"]
        outages.append(Outage(site, answer, after=after - 1))
        site["/"] = front
    crawler.crawl(*(site.url() for site in sites))
    for _ in range(4):
        crawler.resume()
    assert len(parked(crawler)) == len(sites) and crawler.stats()["visited"] == sum(after for _, after in cases)
    for outage in outages:
        outage.end()
    crawler.resume()
    assert_whole(crawler, urls)


def put_behind_cache(site, headers, ignores_query=False):
    """It serves each page that it has served once."""
    routes, fallback, kept = site.routes, site.fallback, {}

    def respond(request):
        path = request.path.partition("?")[0]
        if (key := path if ignores_query else request.path) in kept:
            return Reply(kept[key], headers=headers)
        answer = routes.get(path, fallback)
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, str) and answer != SHORT_NOTICE:
            kept[key] = answer
        return answer

    site.routes, site.fallback = {}, respond


def test_a_cache_hides_no_ban_and_makes_none_of_a_closed_section(crawler, web):
    cases = [
        (Reply(status=403), {"Age": "0"}, False),
        (Reply(status=403), {"X-Cache": "TCP_MEM_HIT"}, True),
        (Reply(status=404), {"Age": "7"}, False),
        (redirect("/captcha"), {"Age": "7"}, True),
        (redirect("/"), {"Age": "7"}, False),
        (SHORT_NOTICE, {"CF-Cache-Status": "HIT"}, False),
    ]
    sites, healthy, strict = [web.site() for _ in cases], web.site(), web.site()
    urls = [url for site in sites for url in site.tree(20, fan_out=20)] + healthy.tree(20, fan_out=20)[:4]
    outages = [Outage(site, answer, after=4) for site, (answer, *_) in zip(sites, cases, strict=True)]
    for site, (_, *cache) in zip(sites, cases, strict=True):
        put_behind_cache(site, *cache)
    healthy.routes |= dict.fromkeys(PATHS[3:], Reply(status=403))
    put_behind_cache(healthy, {"Age": "7"})
    urls += [url for number, url in enumerate(strict.tree(20, fan_out=20)) if number not in range(4, 12)]
    strict.routes = {path: Reply(page, headers={"Age": "7"}) for path, page in strict.routes.items()}
    strict.routes |= dict.fromkeys(PATHS[3:11], Reply(status=403))
    strict.fallback = Reply(status=403)

    crawler.crawl(*(site.url() for site in (*sites, healthy, strict)))

    assert parked(crawler) == {site.address for site in sites}
    for outage in outages:
        outage.end()
    crawler.resume()
    assert_whole(crawler, urls)


def test_a_front_page_that_begins_and_ends_with_members_links_parks_no_host(crawler, site):
    closed = [f"/members/{number}" for number in range(16)]
    urls = [site.page("/", [*closed[:8], *PATHS, *closed[8:]]), *map(site.page, PATHS)]
    site.routes |= dict.fromkeys(closed, Reply(status=403))
    crawler.crawl(site.url())
    assert_whole(crawler, urls)


def test_server_errors_for_all_but_the_front_page_park_the_host(crawler, site):
    site.page("/", PATHS)
    site.routes |= dict.fromkeys(PATHS, Reply(status=502))
    running = crawler.begin(site.url())
    running.until(lambda: "it is parked" in crawler.stats().get("note", ""), "the parking")
    assert crawler.stats()["queued"] == len(PATHS)


@pytest.mark.parametrize("after", [0, 2])
def test_retry_with_a_host_replaces_a_stored_notice(crawler_on_each_database, site, after):
    crawler, urls = crawler_on_each_database, chain(site, 6)
    outage = Outage(site, NOTICE.replace("/status", "/"), after=after)
    crawler.crawl(site.url())
    outage.end()
    assert "1 stored page will be checked" in crawler.ask("retry", "--host", site.address)
    crawler.ask("verify")
    crawler.resume()
    assert_whole(crawler, urls)
    crawler.ask("verify")


def test_a_recheck_costs_no_real_page_and_asks_for_no_removed_one(crawler, web):
    answers = [NOTICE, SHORT_NOTICE, Reply(status=404)]
    sites, other = [web.site() for _ in answers], web.site()
    urls = [*chain(sites[0], 3), *chain(sites[1], 1), *chain(sites[2], 1)]
    crawler.crawl(other.page(), *(site.url() for site in sites))
    for site in (*sites, other):
        crawler.ask("retry", "--host", site.address)
    crawler.run("remove", crawler.folder, other.url(), "--yes")
    for site, answer in zip(sites, answers, strict=True):
        Outage(site, answer, after=0)
    crawler.resume()
    assert_whole(crawler, urls)
    assert (len(sites[1].hits("/")), len(other.hits("/"))) == (2, 1)


def test_a_ban_that_answers_for_robots_txt_lifts_no_rule(crawler, web):
    answers = [Reply(status=403), Reply(status=404), NOTICE]
    sites = [web.site() for _ in answers]
    for site in sites:
        site.tree(8, fan_out=8)
        site.robots("User-agent: *\nDisallow: /p7")
    crawler.crawl(*(site.url() for site in sites), MaxPages=3)
    for site, answer in zip(sites, answers, strict=True):
        site["/robots.txt"] = in_turn(answer, site.routes["/robots.txt"])
    crawler.resume(MaxPages=None)
    assert len(crawler.stored()) == 21 and not any(site.hits("/p7") for site in sites)


def test_a_robots_txt_that_was_deleted_allows_all(crawler, site):
    urls = site.tree(12, fan_out=12)
    site.robots("User-agent: *\nDisallow: /p")
    crawler.crawl(site.url())
    site["/robots.txt"] = Reply(status=404)
    crawler.ask("retry", "--host", site.address)
    crawler.resume()
    assert_whole(crawler, urls)


def test_notices_that_there_was_no_room_to_hold_are_replaced(crawler, site, scale_down):
    urls = site.tree(12, fan_out=12)
    outage = Outage(site, NOTICE.replace("/status", "/"), after=3)
    scale_down(crawler, "frontier.scheduler", _HELD_BYTES=1)
    crawler.crawl(site.url(), Delay=0.4, Dedup="off")
    assert parked(crawler) == {site.address} and crawler.stats()["stored"] > 4
    outage.end()
    crawler.resume(Delay=0)
    assert_whole(crawler, urls)


def test_pages_that_share_most_wording_and_have_their_own_links_are_fetched_once(crawler, site):
    paths = [f"/p{number}" for number in range(20)]
    site.page("/", paths)
    for number, path in enumerate(paths):
        site.page(path, paths[2 * (number % 10) :][:2], paragraphs=[*prose("terms", 8), *prose(path, 2)])

    crawler.crawl(site.url())

    assert sorted(site.paths) == sorted(["/", *paths])
