"""Pages behind cookies, redirects, session ids and sitemaps."""

import json
import uuid
from urllib.parse import quote

import pytest

from corpusmith.page.session_ids import without_session_ids
from tests.support.pages import article
from tests.support.web import Reply, gaps, in_turn, redirect

A, B, C = (letter * 24 for letter in "abc")


def with_cookie(location):
    return Reply(status=302, headers={"Location": location, "Set-Cookie": "pass=1; Path=/"})


def guard(site, path, away):
    """Serves a page to those who have the cookie."""
    page = article(site.url(path))
    site[path] = lambda request: page if "pass=1" in request.headers.get("cookie", "") else away
    return site.url(path)


def test_cookies_last_for_one_chain_of_redirects(crawler, web):
    plain, itself, shared, abroad, onward, endless = sites = [web.site() for _ in range(6)]
    login = web.site()
    wanted = [guard(plain, "/a", redirect("/sso")), guard(itself, "/a", with_cookie("/a"))]
    plain["/sso"] = with_cookie("/a")
    for path in (f"/a{number}" for number in range(6)):
        wanted.append(guard(shared, path, redirect(f"/sso?next={path}")))
        shared[f"/sso?next={path}"] = with_cookie(path)
    way_back = f"/in?to={quote(abroad.url('/a'), safe='')}"
    wanted.append(guard(abroad, "/a", redirect(login.url(way_back))))
    login[way_back], abroad["/ticket"] = redirect(abroad.url("/ticket")), with_cookie("/a")
    onward["/a"] = with_cookie("/b")
    wanted.append(guard(onward, "/b", Reply(status=403)))
    endless["/a"] = lambda _: Reply(status=302, headers={"Location": "/a", "Set-Cookie": f"n={uuid.uuid4()}"})
    starts = [site.page("/", [path for path in site.routes if path.startswith("/a")]) for site in sites]

    crawler.crawl(*starts, Delay=0.05, AllowNetwork="127.1.0.0/16")

    assert sorted(crawler.stored()) == sorted([*starts, *wanted])
    assert all("cookie" not in shared.hits(f"/a{number}")[0].headers for number in range(6))
    assert [request.path for request in login.log] == ["/robots.txt", way_back]
    assert "cookie" not in login.log[1].headers
    assert (crawler.outcome(endless.url("/a")), len(endless.hits("/a"))) == ("bad-redirect", 3)
    assert all(min(gaps(site.log)) > 0.04 for site in web.sites)
    assert "Story" in crawler.run("meta", plain.url("/a")).out


def test_each_hop_of_a_chain_meets_the_rules(crawler, web, site):
    private = web.site()
    site.robots("User-agent: *\nDisallow: /closed")
    hops = {"/1": "/closed", "/2": "/excluded", "/3": private.url("/sso?next=/3"), "/4": "/removed"}
    crawler.crawl(site.page("/"), Exclude="/excluded")
    crawler.run("remove", crawler.folder, site.url("/removed"), "--yes")
    for path, hop in hops.items():
        site[path] = with_cookie(hop)
        crawler.resume(site.url(), site.url(path))
    assert (set(site.paths), private.log) == ({"/", *hops}, [])


def test_where_a_start_url_redirects_is_a_start_url(new_crawler, web, site):
    site["/"], site["/start"] = redirect("/start"), redirect("/home")
    wanted = [site.page("/home", ["/articles/1", "/other"]), site.page("/articles/1")]
    crawler = new_crawler()
    crawler.crawl(site.url(), RexExp="/articles/")
    assert crawler.stored() == wanted

    old, new, stranger = web.site(), web.site(), web.site()
    old["/"], old["/away"] = redirect(new.url(), 301), redirect(stranger.page(), 301)
    crawler = new_crawler()
    wanted = [new.page("/", ["/more", old.url("/away")]), new.page("/more", ["/last"]), new.page("/last")]
    crawler.crawl(old.url(), AllowNetwork="127.1.0.0/16", MaxDepth=1)
    crawler.resume(old.url(), old.url("/second"), MaxDepth=None)
    assert (crawler.stored(), stranger.log) == (wanted, [])


def test_a_sid_that_selects_a_story_stays_and_one_that_names_a_session_goes(crawler, web):
    news, forum = web.site(), web.site()
    stories = [f"/story.php?sid={number:024x}" for number in range(30)]
    wanted = [news.page("/", stories), *(news.page(path, ["/", stories[0]]) for path in stories)]

    def topic(request):
        links = (f"{path}sid={sid}" for sid in [uuid.uuid4().hex] for path in ("/?", "/t.php?t=1&", "/t.php?t=2&"))
        return article(request.path, links)

    forum.routes = dict.fromkeys(["/", "/t.php?t=1", "/t.php?t=2"], topic)
    crawler.crawl(news.url(), forum.url())
    assert sorted(crawler.stored()) == sorted([*wanted, *map(forum.url, forum.routes)])
    assert len(forum.paths) == 3
    assert crawler.outcome(forum.url(f"/t.php?t=1&sid={A}")) == crawler.outcome(wanted[1]) == "stored"


def test_a_start_url_that_is_known_without_its_sid_is_not_queued_again(crawler, site):
    crawler.crawl(site.page("/t.php?t=1"))
    crawler.resume(site.url(f"/t.php?t=1&sid={A}"))
    assert site.paths == ["/t.php?t=1"]


@pytest.mark.parametrize(
    ("page", "links", "names_session"),
    [
        ("", [f"story.php?sid={A}"], False),
        ("", [f"story.php?sid={A}", f"comments.php?sid={A}"], False),
        ("", [f"story.php?sid={A}", f"talk.php?sid={A}", f"print.php?sid={A}", f"story.php?sid={B}"], False),
        (f"s.php?l=cs&sid={A}", [f"s.php?l=cs&sid={B}"], False),
        (f"story.php?sid={A}", [f"story.php?sid={A}&page=2", f"talk.php?sid={A}", f"story.php?sid={B}"], False),
        ("", [f"t.php?t=1&sid={A}"], True),
        ("t.php", [f"?sid={A}"], True),
        ("", [f"t.php?t=1&sid={A}", f"t.php?sid={A}&t=2", f"t.php?t=3&sid={C}"], True),
        (f"faq.php?sid={A}", [f"index.php?sid={A}", f"t.php?t=1&sid={A}"], True),
    ],
)
def test_the_links_of_a_page_tell_what_a_sid_is(page, links, names_session):
    urls = [f"http://a.test/{link}" for link in links]
    followed = without_session_ids(urls, f"http://a.test/{page}")
    assert ["sid=" in url for url in followed] == [not names_session] * len(urls)


def test_html_that_is_named_as_a_sitemap_or_a_feed_is_a_page(crawler, site):
    site.robots(f"Sitemap: {site.url('/map')}\nSitemap: {site.url('/outside')}")
    site.page("/sitemap.xml")
    wanted = [site.page("/", head='<link type="application/rss+xml" href="/news">')]
    wanted += [site.page("/map", ["/p1"]), site.page("/news", ["/p2"]), *map(site.page, ["/p1", "/p2", "/p3"])]
    site.page("/outside", ["/p3"])
    crawler.crawl(site.url(), RexExp=r"/(map|news|p\d|sitemap.xml)$")
    assert sorted(crawler.stored()) == sorted(wanted)
    assert crawler.outcome(site.url("/outside")) == "out-of-scope"


def test_a_sitemap_may_lie_on_another_host(crawler, web, site):
    files = web.site()
    site.robots(f"Sitemap: {files.url('/maps/1.txt')}")
    files["/maps/1.txt"] = Reply(f"{site.page('/listed')}\n{files.page('/own')}", content_type="text/plain")
    crawler.crawl(site.page("/"), AllowNetwork="127.1.0.0/16")
    assert crawler.stored() == [site.url(), site.url("/listed")]
    assert files.paths == ["/maps/1.txt"] and not files.hits("/sitemap.xml")


def test_one_failure_of_tdmrep_json_does_not_lift_its_reservation(crawler, site):
    rules = Reply(json.dumps([{"location": "/", "tdm-reservation": 1}]), content_type="application/json")
    site["/.well-known/tdmrep.json"] = in_turn(Reply(status=500), rules)
    crawler.crawl(site.page("/"))
    assert crawler.outcome(site.url()) == "tdm-reserved"


def test_a_login_wall_does_not_end_the_chains_that_come_back(crawler, site):
    members, stories = [f"/m{number}" for number in range(4)], [f"/a{number}" for number in range(4)]
    site.routes |= {path: redirect(f"/login?next={path}") for path in members}
    wanted = [site.page("/", members + stories), *(guard(site, path, redirect(f"/sso?to={path}")) for path in stories)]
    site.routes |= {f"/sso?to={path}": with_cookie(path) for path in stories}
    crawler.crawl(site.url())
    assert sorted(crawler.stored()) == sorted(wanted)


def test_the_target_of_a_redirect_is_fetched_once_and_keeps_its_sid(crawler, site):
    site["/"], site["/go"] = with_cookie("/home"), redirect(f"/story.php?lang=en&sid={A}", 301)
    wanted = [site.page("/home", ["/go"]), site.page(f"/story.php?lang=en&sid={A}")]
    crawler.crawl(site.url())
    assert (crawler.stored(), len(site.hits("/home"))) == (wanted, 1)
