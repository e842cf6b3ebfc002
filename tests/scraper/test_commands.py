import csv
import json
import signal
import sqlite3
import threading
from contextlib import closing

import pytest

from tests.support.crawler import directives
from tests.support.examples import EXAMPLES, flats_sites
from tests.support.pages import article
from tests.support.web import Reply, gaps, held_until

LIST = '<record name="item" css="li"><field name="name" css="b"/><field name="price" css="i" type="price"/></record>'


def shop(**prices):
    return "".join(f"<li><b>{name}</b><i>{price}</i></li>" for name, price in prices.items())


def added(crawler, url, steps=LIST, attributes="", name="shop/items", *options):
    (crawler.home / "w.xml").write_text(f'<wrapper delay="0" {attributes}><start url="{url}"/>{steps}</wrapper>')
    crawler.run("wrapper", "add", "w.xml", name, "--force", *options)


def lines(result):
    return [json.loads(line) for line in result.out.splitlines()]


def exported(crawler, *options):
    return lines(crawler.run("wrapper", "export", "shop/items", "--format", "jsonl", *options))


def test_learn_and_apply_on_files_say_what_is_missing(crawler):
    pages = {"a": "<h1>Čaj</h1><p class=price>89 Kč", "b": "<h1>Káva</h1><p class=price>1 250,50 Kč", "c": "<p>Closed"}
    for name, body in pages.items():
        (crawler.home / name).write_text(body, encoding="utf-8-sig")
    learn = ("wrapper", "learn", "w.xml", "a", "--field", "name=Čaj", "--field", "price=89 Kč")
    assert "price  price" in crawler.run(*learn).out
    result = crawler.run("wrapper", "apply", "w.xml", "b", "c", "--json")
    typed = {"price": {"amount": 1250.5, "unit": "CZK"}}
    good, empty = lines(result)
    assert good == {"source": "b", "record": "page", "fields": {"name": "Káva", "price": "1 250,50 Kč"}, "typed": typed}
    assert empty["fields"] == {"name": "", "price": ""}
    assert "matches nothing on c" in result.err
    assert "finds nothing" in crawler.run("wrapper", "apply", "w.xml", "c", status=1).err
    assert "gone cannot be read" in crawler.run("wrapper", "apply", "w.xml", "b", "gone", status=1).err

    partial = crawler.run(*learn, "--field", "sku=X-1", "--type", "price=text", status=1)
    assert 'The value "X-1" of sku is not in the text' in partial.err
    assert 'type="price"' in (crawler.home / "w.xml.bak").read_text()
    assert 'type="price"' not in (crawler.home / "w.xml").read_text()
    assert "is no wrapper" in crawler.run("wrapper", "learn", "b", "a", "--field", "name=Čaj", status=2).err
    assert (crawler.home / "b").read_text(encoding="utf-8-sig") == pages["b"]


def test_a_wrapper_reads_a_stored_corpus_and_follows_links_in_it(crawler, site):
    site["/"] = article("front", ["/tea"]).replace("</body>", '<li><b>Tea</b><a href="/tea">more</a></body>')
    site["/tea"] = article("tea").replace("</body>", "<address>Assam</address></body>")
    crawler.crawl(site.url())
    requests = len(site.log)
    steps = '<record name="item" css="li:has(b)"><follow css="a"><field name="from" css="address"/></follow></record>'
    (crawler.home / "w.xml").write_text(f'<wrapper><start corpus="corpus" match="/$"/>{steps}</wrapper>')
    assert [row["fields"] for row in lines(crawler.run("wrapper", "run", "w.xml", "--json"))] == [{"from": "Assam"}]
    (crawler.home / "w.xml").write_text('<wrapper><field name="from" css="address"/></wrapper>')
    [row] = lines(crawler.run("wrapper", "apply", "w.xml", "corpus", "--json"))
    assert (row["source"], row["fields"], len(site.log)) == (site.url("/tea"), {"from": "Assam"}, requests)


def test_history_is_kept_and_a_failed_refresh_leaves_the_last_good_one(crawler, site, login):
    options = []
    if login:
        options = ["--mysql", crawler.configure(site.url(), MySQLDirectives=directives(login))]
    added(crawler, site.url(), LIST, "", "shop/items", *options)
    for page, status in ((shop(tea="89 Kč"), 0), (shop(tea="95 Kč", mug=""), 0), ("<p>Redesigned", 1)):
        site["/"] = page
        crawler.run("wrapper", "refresh", "shop/items", status=status)
    history = lines(crawler.run("wrapper", "history", "shop/items", "--json"))
    assert [(one["number"], bool(one["error"])) for one in history] == [(3, True), (2, False), (1, False)]
    assert "stopped matching" in crawler.run("wrapper", "list").out
    assert [(row["name"], row["price_amount"]) for row in exported(crawler)] == [("tea", 95), ("mug", None)]
    assert [row["price"] for row in exported(crawler, "--refresh", 1)] == ["89 Kč"]
    assert (crawler.home / "projects/shop/tables.sqlite").exists() == (login is None)

    crawler.run("wrapper", "delete", "shop", typed="n\n", status=1)
    crawler.run("wrapper", "delete", "shop", typed="y\n")
    assert not (crawler.home / "projects/shop").exists()


def test_one_lost_field_warns_and_most_of_them_fail(crawler, site):
    added(crawler, site.url(), LIST.replace("</record>", '<field name="all"/></record>'))
    site["/"] = shop(tea="89 Kč")
    crawler.run("wrapper", "refresh", "shop")
    site["/"] = "<li>tea for 89 Kč"
    assert "no longer finds name, price" in crawler.run("wrapper", "refresh", "shop", status=1).out
    site["/"] = "<li><b>tea</b> for 89 Kč"
    assert 'The field "price" matches nothing' in crawler.run("wrapper", "refresh", "shop").out


def test_a_list_that_breaks_off_does_not_replace_the_whole_one(crawler, site):
    added(crawler, site.url(), f"<pages>{LIST}</pages>")
    site["/"], site["/2"] = shop(tea="1 Kč") + "<a href=/2>Next</a>", shop(mug="2 Kč")
    crawler.run("wrapper", "refresh", "shop")
    site["/2"] = "<h1>Too many requests</h1>"
    assert "The list broke off" in crawler.run("wrapper", "refresh", "shop", status=1).out


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_refresh_leaves_no_half(crawler, site, number):
    added(crawler, site.url(), f"<pages>{LIST}</pages>")
    site["/"] = shop(tea="1 Kč")
    crawler.run("wrapper", "refresh", "shop")
    site["/"], site["/2"] = shop(mug="2 Kč") + "<a href=/2>Next</a>", held_until(released := threading.Event(), Reply())
    running = crawler.spawn("wrapper", "refresh", "shop")
    running.until(lambda: site.hits("/2"))
    running.signal(number).wait(None)
    released.set()
    assert [row["name"] for row in exported(crawler)] == ["tea"]


def test_the_delay_holds_within_and_between_refreshes_and_max_age_spares_the_site(crawler, site):
    site["/"] = shop(tea="1 Kč")
    (crawler.home / "w.xml").write_text(f'<wrapper delay="0.4" keep="1"><start url="{site.url()}"/>{LIST}</wrapper>')
    for name in ("shop/a", "shop/b"):
        crawler.run("wrapper", "add", "w.xml", name)
    for running in [crawler.spawn("wrapper", "refresh", name) for name in ("shop/a", "shop/b", "shop/a")]:
        running.wait()
    crawler.run("wrapper", "refresh", "shop", "--max-age", "1h")
    assert len(site.requests) == 3
    assert min(gaps(site.log)) >= 0.39
    assert [one["number"] for one in lines(crawler.run("wrapper", "history", "shop/a", "--json"))] == [2]


def test_names_and_values_stay_data_in_sql_spreadsheets_and_terminals(crawler, site):
    site["/"] = "<li><b>=HYPERLINK(1)</b><i>x'); DROP TABLE t; --</i><i>\u202e\x1b[2Jy</i>"
    steps = '<field name="=a`b&quot;; --" css="b"/><field name="source" css="i" list="yes"/>'
    added(crawler, site.url(), f'<record name="select * from" css="li">{steps}</record>')
    crawler.run("wrapper", "refresh", "shop")
    crawler.run("wrapper", "export", "shop", "-o", "out.csv")
    with (crawler.home / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        head, row = csv.reader(file)
    assert head == ["'=a`b\"; --", "source", "source_"]
    assert row == ["'=HYPERLINK(1)", "x'); DROP TABLE t; --\n[2Jy", site.url()]
    assert exported(crawler)[0]["source"] == ["x'); DROP TABLE t; --", "[2Jy"]
    assert "exists" in crawler.run("wrapper", "export", "shop", "-o", "out.csv", status=2).err
    assert "cannot name a project" in crawler.run("wrapper", "add", "w.xml", "../up", status=2).err


def test_the_documented_example_joins_flats_rates_and_agencies(crawler, web):
    flats, rates, directory = flats_sites(web)
    learn = ("--field", "code=EUR", "--field", "rate=24,350", "--record", "rate=code,rate", "--delay", 0)
    crawler.run("wrapper", "learn", "rates.xml", rates.url(), *learn)
    for name, site in (("flats.xml", flats), ("agencies.xml", directory)):
        xml = (EXAMPLES / "flats" / name).read_text()
        (crawler.home / name).write_text(xml.replace(f"http://{site.address}:8410", site.origin))
    for name in ("rates.xml", "flats.xml", "agencies.xml"):
        crawler.run("wrapper", "add", name, "realty")
    assert "realty/agencies is left out" in crawler.run("wrapper", "refresh", "realty", "--delay", 0).err
    for agency in ("A-17", "B-42", "C-08"):
        crawler.run("wrapper", "refresh", "realty/agencies", "--param", f"id={agency}")
    with closing(sqlite3.connect(crawler.home / "projects/realty/tables.sqlite")) as database:
        joined = database.execute((EXAMPLES / "flats/join.sql").read_text()).fetchall()
    assert len(joined) == 6
    assert joined[0] == ("Byt 2+1, Černá Pole", "Moravská realitní", round(240_000 * 20.81 / 61))
    assert joined[-1] == ("Byt 1+1, Líšeň", "Reality Sever", round(3_980_000 / 38.2))
