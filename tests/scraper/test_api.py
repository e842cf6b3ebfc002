from concurrent.futures import ThreadPoolExecutor

from tests.scraper.test_commands import LIST, added, shop
from tests.support.server import Server
from tests.support.web import Reply, after

ITEMS = "/api/projects/shop/items"


def names_in(answer):
    return [row["name"] for row in answer.json["rows"]]


def test_rows_are_looked_up_by_parameter_and_kept_for_their_maximum_age(crawler, site):
    added(crawler, site.url("/?q={q}"), f'<parameter name="q"/>{LIST}')
    site["/?q=a%20b"], site["/?q=c"] = after(0.3, shop(tea="89 Kč")), shop(mug="5 Kč", pot="7 Kč")
    server = Server(crawler, corpus=False)
    with ThreadPoolExecutor(4) as callers:
        answers = list(callers.map(lambda _: server.ask(f"{ITEMS}/rows", q="a b", **{"max-age": "1h"}), range(4)))
    assert [names_in(answer) for answer in answers] == [["tea"]] * 4
    assert answers[0].json["rows"][0]["price_amount"] == 89
    assert names_in(server.ask(f"{ITEMS}/rows", q="c", start=1, limit=5)) == ["pot"]
    assert len(site.requests) == 2

    site["/?q=c"] = shop(pan="9 Kč")
    assert names_in(server.ask(f"{ITEMS}/rows", q="c")) == ["mug", "pot"]
    assert names_in(server.ask(f"{ITEMS}/rows", q="c", **{"max-age": 0})) == ["pan"]
    site["/?q=c"] = Reply("Gone", 404)
    assert server.ask(f"{ITEMS}/rows", q="c", **{"max-age": 0}).status == 502
    assert server.ask(f"{ITEMS}/refresh", "POST", q="c").json["number"] == 5
    assert server.ask(f"{ITEMS}/rows", q="c", format="csv").text.splitlines()[1].startswith("pan,9 Kč,9,CZK,c,")
    assert names_in(server.ask(f"{ITEMS}/rows", refresh=1)) == ["tea"]

    wrong = (
        ({}, 400),
        ({"x": 1}, 400),
        ({"refresh": 99}, 404),
        ({"max-age": "x"}, 400),
        ({"q": "c", "record": "x"}, 404),
    )
    for query, status in wrong:
        assert server.ask(f"{ITEMS}/rows", **query).status == status
    assert server.ask("/api/projects/shop/other/rows").status == 404
    assert server.ask("/api/projects/..%2F../items").status == 400


def test_serve_refreshes_on_the_interval_and_notices_new_wrappers(crawler, site):
    site["/"] = shop(tea="89 Kč")
    server = Server(crawler, corpus=False)
    added(crawler, site.url(), attributes='refresh="1s"')
    added(crawler, site.url("/never"), name="shop/by hand")
    server.running.until(lambda: len(server.ask(ITEMS).json["refreshes"]) >= 2)
    [project] = server.ask("/api/projects").json["projects"]
    assert [(one["name"], bool(one["last"])) for one in project["wrappers"]] == [("by hand", False), ("items", True)]


def test_the_api_needs_the_token_and_cannot_widen_the_address_rule(crawler, web):
    site, other = web.site(), web.site()
    added(crawler, site.url())
    server = Server(crawler, "--allow-origin", "*", corpus=False)
    xml = server.ask(ITEMS).json["xml"]
    for method, path in (("GET", "/api/projects"), ("GET", f"{ITEMS}/rows"), ("PUT", ITEMS), ("DELETE", ITEMS)):
        answer = server.ask(path, method, {"Origin": "http://page.test"})
        assert (answer.status, answer.headers["Access-Control-Allow-Origin"]) == (401, None)
    assert server.ask(ITEMS, "PUT", body=xml.replace('"b"', '"u"').encode()).status == 200
    for changed, cause in (
        (xml.replace(site.url(), other.url()), "not a public address"),
        (xml.replace(f'url="{site.url()}"', 'corpus="/"'), "reads a corpus folder"),
        (xml.replace("record", "recrod"), "line 1"),
    ):
        assert cause in server.ask(ITEMS, "PUT", body=changed.encode()).json["error"]
    assert server.ask(ITEMS).json["xml"] == xml.replace('"b"', '"u"')
    assert server.ask(ITEMS, "DELETE").status == 200
    assert (server.ask(ITEMS).status, site.log, other.log) == (404, [], [])
