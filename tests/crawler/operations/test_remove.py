import json
import re
import shutil
from contextlib import closing
from html import escape

import pytest

from tests.support.pages import article, prose
from tests.support.series import checked_urls
from tests.support.terminal import Terminal
from tests.support.texts import czech_prose
from tests.support.traces import files_with, places_with
from tests.support.web import Reply, redirect


def sentence(url):
    return prose(url)[0][:70]


@pytest.mark.parametrize("compression", ["off", "zstd"])
def test_a_removed_hosts_text_is_nowhere_and_does_not_come_back(
    crawler_on_each_database, web, site, mariadb, compression
):
    crawler, other = crawler_on_each_database, web.site()
    kept, gone = site.tree(6), other.tree(6)
    other.page("/", ["/p1", "/p2", "/p3", "/short"])
    other["/short"] = article("", paragraphs=["Quokkas nap at noon."])
    crawler.crawl(site.url(), other.url(), KeepWARC="on", FileSize="4kB", Compression=compression)
    crawler.ask("search", "the")
    crawler.ask("sample")
    assert len(places_with("Quokkas", crawler, mariadb)) >= 3

    assert "Removed 6 pages" in crawler.ask("remove", other.address, "--yes")

    for text in ("Quokkas", *map(sentence, gone)):
        assert places_with(text, crawler, mariadb) == []
    assert not (crawler.folder / "SESSION/search-index").exists()
    assert "Quokkas" not in crawler.ask("sample", "--outcome", "too-short")
    assert sorted(json.loads(hit)["url"] for hit in crawler.ask("search", "the", "--json").splitlines()) == sorted(kept)
    assert crawler.ask("verify").startswith("OK: 6 pages")
    crawler.run("reprocess", crawler.folder / "WARC", "--to", "again")
    assert (
        files_with(other.address, crawler.home / "again") == [] != files_with(sentence(kept[3]), crawler.home / "again")
    )


def test_a_dropped_pages_excerpt_goes_with_its_url(crawler_on_each_database, site, mariadb):
    crawler = crawler_on_each_database
    site.page("/", ["/a", "/b"])
    site["/a"], site["/b"] = (article("", paragraphs=[f"{name} nap at noon."]) for name in ("Quokkas", "Wombats"))
    crawler.crawl(site.url(), KeepWARC="on")

    crawler.ask("remove", site.url("/a"))

    assert places_with("Quokkas", crawler, mariadb) == [] and len(places_with("Wombats", crawler, mariadb)) >= 3


def test_the_crawl_goes_on_beside_a_removal(crawler_on_each_database, web, site, mariadb):
    crawler, other = crawler_on_each_database, web.site()
    kept, gone = site.tree(40), other.tree(40)
    running = crawler.begin(site.url(), other.url(), Delay=0.15, KeepWARC="on", FileSize="8kB")
    running.until(lambda: crawler.stats().get("stored", 0) >= 6)

    crawler.run("remove", crawler.folder, other.address, kept[0], "--yes")
    running.wait()

    assert sorted(crawler.stored()) == sorted(kept[1:]) and crawler.ask("verify").startswith("OK: 39 pages")
    assert [place for url in (kept[0], *gone) for place in places_with(sentence(url), crawler, mariadb)] == []
    assert f"stored {kept[-1]}" in crawler.log()


def test_a_script_never_loses_more_than_the_pages_that_it_names(crawler, web):
    site = web.site("127.0.0.1", name="localhost")
    urls = [site.page("/", ["/?p=3", "/a"]), site.page("/?p=3"), site.page("/a")]
    crawler.crawl(site.url())
    host, sitemaps = site.origin.removeprefix("http://"), ["crawl.xml", f"{urls[0]}*", ",".join(urls[::2])]

    for name in (
        "localhost",
        "cz",
        "jan@localhost",
        f"jan@{host}/a",
        host,
        "*.localhost",
        "localhost,a.cz",
        "",
        *sitemaps,
    ):
        assert crawler.run("remove", crawler.folder, urls[2], name, status=2, typed="y\n").out == ""
    assert "3 pages on 1 host" in crawler.run("remove", crawler.folder, "--host", "localhost", status=2).err
    assert crawler.stored() == urls and crawler.ask("block") == "No host is blocked.\n"

    crawler.run("remove", crawler.folder, f"{host}?p=3")
    assert crawler.stored() == [urls[0], urls[2]]


@pytest.mark.parametrize("way", ["redirect", "duplicate", "redirect to a duplicate", "scheme", "www", "slash"])
def test_a_page_stored_under_another_url_is_named_and_goes_with_a_yes(crawler, web, way):
    site = web.site("127.0.0.1", name="localhost")
    site.page("/", ["/a", "/old", "/copy", "/older"])
    stored = site.page("/a")
    site["/old"], site["/copy"], site["/older"] = redirect("/a"), site.routes["/a"], redirect("/copy")
    crawler.crawl(site.url(), KeepWARC="on")
    named = {
        "redirect": site.url("/old"),
        "duplicate": site.url("/copy"),
        "redirect to a duplicate": site.url("/older"),
        "scheme": stored.replace("http", "https"),
        "www": stored.replace("//", "//www."),
        "slash": f"{stored}/",
    }[way]

    for _ in range(2):
        assert f"{stored} (for {named})" in crawler.run("remove", crawler.folder, named, status=1).err
    assert stored in crawler.stored()

    assert f"Removed {stored}" in crawler.ask("remove", named, "--yes")
    assert crawler.stored() == [site.url()] and files_with(sentence(stored), crawler.folder) == []
    crawler.ask("verify")


def test_a_terminal_is_asked(crawler, site):
    urls = site.tree(3)
    site.page("/p1", ["/old"])
    site["/old"] = redirect("/p2")
    crawler.crawl(site.url())
    for name, question, answer, left in (
        (site.address, "(3 pages on 1 host) for good?", "n", urls),
        (site.url("/old"), "Erase those too?", "y", urls[:2]),
        (site.address, "(2 pages on 1 host) for good?", "y", []),
    ):
        with closing(Terminal(crawler, "remove", crawler.folder, name)) as terminal:
            terminal.answer(re.escape(question), answer)
            assert terminal.wait() == (answer == "n")
        assert crawler.stored() == left


def test_the_original_can_be_stored_once_its_mirror_is_removed(crawler_on_each_database, web):
    crawler, mirror, original = crawler_on_each_database, web.site(), web.site()
    mirror.tree(3)
    original.routes = mirror.routes
    crawler.crawl(mirror.url())
    crawler.resume(mirror.url(), original.url())

    crawler.ask("remove", mirror.address, "--yes")
    crawler.ask("retry", "--outcome", "duplicate")
    crawler.resume()

    assert sorted(crawler.stored()) == [original.url(path) for path in ("/", "/p1", "/p2")]
    crawler.ask("verify")


def test_removing_a_host_names_the_copies_of_its_pages_on_others(crawler, web):
    mirror, original = web.site(), web.site()
    mirror.page()
    original.routes = mirror.routes
    crawler.crawl(mirror.url())
    crawler.resume(mirror.url(), original.url())

    assert mirror.url() in crawler.run("remove", crawler.folder, original.address, "--yes", status=1).err
    assert crawler.stored() == [mirror.url()]


def test_the_same_reprocess_takes_out_what_was_removed_since(crawler, site):
    urls = site.tree(5)
    crawler.crawl(site.url(), KeepWARC="on")
    crawler.ask("remove", urls[1])
    crawler.run("reprocess", crawler.folder, "--to", "second")
    crawler.run("reprocess", crawler.folder / "WARC", "--to", "third")
    crawler.ask("remove", urls[2])

    assert "3 stored" in crawler.run("reprocess", crawler.folder, "--to", "second").out
    assert files_with(sentence(urls[2]), crawler.home / "second") == []
    assert urls[2] in crawler.run("reprocess", crawler.folder / "WARC", "--to", "third", status=1).err


def test_the_same_reprocess_keeps_the_pages_of_a_source_that_was_crawled_anew(crawler, site):
    urls = site.tree(3)
    crawler.crawl(site.url())
    crawler.run("reprocess", crawler.folder, "--to", "second")
    shutil.rmtree(crawler.folder)
    crawler.crawl(site.url(), MaxPages=1)

    assert "2 pages that its sources" in crawler.run("reprocess", crawler.folder, "--to", "second", status=1).err
    assert files_with(sentence(urls[2]), crawler.home / "second")


def test_block_refuses_what_it_could_not_do(crawler, site):
    crawler.crawl(site.page())
    for name in ("*.example.cz", ".example.cz", "a.cz,b.cz", "a.cz b.cz", "a*.cz", "jan@a.cz", "127.1", "a..cz"):
        assert name in crawler.run("block", crawler.folder, "good.cz", name, status=2).err
    assert crawler.ask("block") == "No host is blocked.\n"

    crawler.ask("block", "https://Example.cz/a", "news.example.cz", "háčky.cz.")
    for name in ("news.example.cz", "shop.example.cz"):
        assert "with all of example.cz" in crawler.run("block", crawler.folder, "--undo", name, status=2).err
    assert "is not blocked" in crawler.run("block", crawler.folder, "--undo", "háčky.cz", "typo.cz", status=2).err
    assert "Still blocked: news.example.cz" in crawler.ask("block", "--undo", "example.cz")
    assert crawler.ask("block").split() == ["news.example.cz", "xn--hky-ela4t.cz"]


def test_a_yes_takes_no_other_page_for_the_one_that_is_named(crawler, site):
    urls = [site.page("/", ["/c", "/c/", "/gone"]), site.page("/c"), site.page("/c/")]
    site["/gone"] = redirect("/")
    crawler.crawl(site.url())

    crawler.ask("remove", urls[1], "--yes")
    assert urls[0] in crawler.run("remove", crawler.folder, site.url("/gone"), "--yes", status=1).err

    assert crawler.stored() == [urls[0], urls[2]]
    assert "removed before" in crawler.ask("remove", urls[1]) and "never met" in crawler.ask("remove", site.url("/C"))


def test_the_archived_twin_of_a_removed_page_goes_even_if_it_is_queued_again(crawler, site):
    site.page("/", ["/a", "/twin"])
    url, site["/twin"] = site.page("/a"), site.routes["/a"]
    crawler.crawl(site.url(), KeepWARC="on")
    crawler.ask("retry", "--outcome", "duplicate")

    crawler.ask("remove", url)

    assert files_with(sentence(url), crawler.folder) == []


def test_removing_a_host_that_only_redirects_names_where_its_pages_are(crawler, web):
    old, new = web.site(), web.site()
    old["/"] = redirect(new.page())
    crawler.crawl(old.url(), new.url())

    assert new.url() in crawler.run("remove", crawler.folder, old.address, "--yes", status=1).err


def test_the_same_reprocess_stores_the_twin_of_a_page_that_was_removed_since(crawler, site):
    site.page("/", ["/a", "/twin"])
    url, site["/twin"] = site.page("/a"), site.routes["/a"]
    crawler.crawl(site.url(), Dedup="off")
    crawler.run(*(command := ("reprocess", crawler.folder, "--to", "second", "--dedup", "near")))
    crawler.run("remove", crawler.folder, url, status=1)

    crawler.run(*command)

    assert checked_urls(crawler.home / "second") == [site.url(), site.url("/twin")]


def test_remove_fails_while_a_link_keeps_the_text_elsewhere(crawler, site):
    urls, original = site.tree(2), crawler.folder / "ORIGINAL/original001.txt"
    crawler.crawl(site.url())
    original.symlink_to(archived := original.rename(crawler.home / "archived"))

    assert "is a link" in crawler.run("remove", crawler.folder, urls[1], status=1).err
    archived.replace(original)
    crawler.ask("remove", urls[1])
    assert files_with(sentence(urls[1]), crawler.home) == []


def test_a_page_that_has_the_removed_text_is_named_until_it_is_gone(crawler_on_each_database, web, site, mariadb):
    crawler, mirror = crawler_on_each_database, web.site()
    text = prose("post", 6)
    aside = f"<aside>{''.join(f'<p><b>{line[:9]}</b>{line[9:]}</p>' for line in text)}</aside></body>"
    site.page("/", ["/post", "/print", "/archive", "/aside", "/similar"])
    post, similar = site.page("/post", paragraphs=text), site.page("/similar", paragraphs=text[:4] + prose("own", 3))
    site["/aside"] = article("aside").replace("</body>", aside)
    repeats = [
        site.page("/print", paragraphs=text),
        site.page("/archive", paragraphs=[*prose("earlier", 9), *text]),
        site.url("/aside"),
        mirror.page(paragraphs=text),
    ]
    crawler.crawl(site.url(), mirror.url(), Dedup="off")

    for _ in range(2):
        err = crawler.run("remove", crawler.folder, post, "--yes", status=1).err
        assert sorted(re.findall(r"^  (\S+)", err, re.MULTILINE)) == sorted(repeats)
    assert mirror.url() in crawler.run("remove", crawler.folder, *repeats[:3], status=1).err
    crawler.ask("remove", mirror.address, "--yes")

    crawler.ask("remove", post)
    assert places_with(text[-1][20:70], crawler, mariadb) == [] and crawler.stored() == [site.url(), similar]


def test_a_mirror_of_a_removed_host_is_named(crawler, web, site):
    mirror = web.site()
    crawler.crawl(site.page(paragraphs=prose("one")), mirror.page(paragraphs=prose("one")), Dedup="off")
    for _ in range(2):
        assert mirror.url() in crawler.run("remove", crawler.folder, site.address, "--yes", status=1).err


def test_feeds_and_dropped_pages_that_have_the_text_leave_the_warc_files(crawler, site):
    text = [*prose("post", 5), "Tom & Jerry's <cat> is “quoted” here, in a sentence that has some length to it."]
    markup = "".join(f"<p>{escape(line)}</p>" for line in text)
    site.page("/", ["/post", "/print", "/other", "/feed", "/atom"])
    site["/post"] = f"<title>Post</title><article>{markup}</article>"
    site["/print"] = f'<meta name="robots" content="noindex">{markup}'
    site["/other"] = article("other", head='<meta name="robots" content="noindex">')
    for path, content in (("/feed", f"<![CDATA[{markup}]]>"), ("/atom", escape(markup))):
        feed = f'<?xml version="1.0"?><rss><channel><item><description>{content}</description></item></channel></rss>'
        site[path] = Reply(feed, content_type="application/rss+xml")
    crawler.crawl(site.url(), KeepWARC="on")

    crawler.ask("remove", site.url("/post"))

    assert files_with(text[0][:60], crawler.folder) == []
    assert "WARC/warc001.warc.gz" in files_with(prose("other")[-1][:60], crawler.folder)


def test_the_text_is_found_however_it_is_cut_or_escaped(crawler, web):
    def in_feed(content):
        return Reply(
            f"<rss><item><description>{content}</description></item></rss>", content_type="application/rss+xml"
        )

    forms = [
        (0, lambda text: in_feed("\n\n".join(text).encode("ascii", "xmlcharrefreplace").decode())),
        (0, lambda text: in_feed(escape("".join(f"<p>{line}</p>" for line in text[1:])))),
        (1, lambda text: article("", paragraphs=[*prose(text[0], 9), " ".join(text)])),
        (1, lambda text: article(text[0], head=f"<script>{json.dumps({'articleBody': chr(10).join(text)})}</script>")),
    ]
    sites = [web.site() for _ in forms]
    for site, (_, form) in zip(sites, forms, strict=True):
        site.page("/", [site.page("/post", paragraphs=czech_prose(site.address, 5)), "/other"])
        site["/other"] = form(czech_prose(site.address, 5))
    crawler.crawl(*(site.url() for site in sites), KeepWARC="on", Dedup="off")

    for site, (status, _) in zip(sites, forms, strict=True):
        crawler.run("remove", crawler.folder, site.url("/post"), status=status)
        assert bool(files_with(f"Target-URI: {site.url('/other')}", crawler.folder)) == bool(status)


def test_remove_fails_until_the_last_of_many_repeats_is_gone(crawler, site):
    post = site.page("/post")
    archives = [site.page(f"/t{number}", paragraphs=[*prose(number, 12), *prose(post)]) for number in range(23)]
    crawler.crawl(post, *archives, Dedup="off")

    assert "and 3 more" in crawler.run("remove", crawler.folder, post, status=1).err
    crawler.ask("remove", *archives[:22])
    assert archives[22] in crawler.run("remove", crawler.folder, post, status=1).err
