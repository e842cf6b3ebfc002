import threading

from openapi_spec_validator import validate

from tests.scraper.live.conftest import LISTED
from tests.support.examples import EXAMPLES, report
from tests.support.server import Server
from tests.support.waiting import PATIENCE_SECONDS
from tests.support.web import Raw, Reply, redirect

MICRODATA, JSON_LD = ((EXAMPLES / f"live/{shop}/kettle.html").read_text() for shop in ("alfa", "beta"))


def test_every_route_and_its_document(live, site):
    server = live()
    site["/both"], site["/json"] = JSON_LD + MICRODATA, JSON_LD
    site["/r"] = Reply(report("pdf"), content_type="application/pdf")

    def single(kind, path, **more):
        return server.post(f"/api/{kind}/single-uri", {"Url": site.url(path), **more}).json

    assert single("metadata", "/r", MetaNames=["Title", "ModDate", "x"]) == {
        "Title": "Zpráva o řece",
        "ModDate": "2026-09-15T14:30:00+02:00",
        "x": None,
    }
    assert [item["@type"] for item in single("microdata", "/both", SchemaType="Offer, Product")] == ["Product", "Offer"]
    assert [item["price"] for item in single("jsonld", "/both", schemaType="Offer")] == [849]
    assert single("struct", "/both", SchemaType="Product")["name"] == "Steel kettle 1.7 l"
    assert single("struct", "/json", SchemaType="Product")["offers"]["price"] == 849
    assert single("struct", "/both", SchemaType="Recipe") == {}
    assert len(site.hits("/both")) == 1
    document = server.ask("/api/openapi.json", headers={}).json
    validate(document)
    for path in document["paths"]:
        question = {"Url": site.url("/both")}
        answer = server.post(path, [question] if "multi" in path else question)
        assert answer.status == 200
        if "multi" in path:
            key = {"metadata": "Metadata", "microdata": "Microdata", "jsonld": "JsonLd", "struct": "Struct"}[
                path.split("/")[2]
            ]
            assert answer.json == [{**question, "StatusCode": 200, "ErrorMessage": None, key: answer.json[0][key]}]


def test_hosts_are_fetched_together(live, web):
    all_asked = threading.Barrier(20, timeout=PATIENCE_SECONDS / 4)
    sites = [web.site() for _ in range(20)]
    for number, site in enumerate(sites):
        site["/"] = lambda _, number=number: (all_asked.wait(), f"<title>{number}</title>")[1]
    entries = live().post("/api/metadata/multi-uri", [{"Url": site.url()} for site in sites]).json
    assert [entry["Metadata"]["title"] for entry in entries] == list(map(str, range(20)))


def test_each_failure_spoils_its_own_entry_alone(live, web):
    site, inner = web.site(), web.site("127.2.0.1")
    site.robots("User-agent: *\nDisallow: /no")
    site.routes |= {
        "/": MICRODATA,
        "/inwards": redirect(inner.url()),
        "/to-no": redirect("/no"),
        "/ring": redirect("/ring"),
        "/huge": Reply(b" " * 10_000_001),
        "/picture": Reply(b"GIF89a", content_type="image/gif"),
        "/cut": Reply(report("docx")[:900], content_type="application/msword"),
        "/rude": Raw(),
    }
    statuses = {"/": 200, "/gone": 404, "/no": 403, "/inwards": 403, "/to-no": 403, "/ring": 502, "/huge": 413}
    statuses |= {"/picture": 415, "/cut": 422, "/rude": 502}
    malformed = [{"Url": "file:///etc/hostname"}, {"Url": 5}, {}, None, {"Url": site.url(), "SchemaType": {}}]
    server = live("--delay", 0)
    entries = server.post("/api/struct/multi-uri", [*({"Url": site.url(path)} for path in statuses), *malformed]).json
    assert [entry["StatusCode"] for entry in entries] == [*statuses.values(), *[400] * len(malformed)]
    assert all(entry["ErrorMessage"] and entry["Struct"] is None for entry in entries[1:])
    refused = server.post("/api/struct/single-uri", {"Url": inner.url()})
    assert (refused.status, inner.address in refused.text) == (403, False)
    assert (inner.log, site.hits("/no")) == ([], [])


def test_origins_limits_and_what_stays_behind_the_token(crawler, site):
    crawler.crawl(site.page())
    site.log.clear()
    server = Server(crawler, "--allow-origin", f"{LISTED.upper()}/page", "--rate", 3)
    route, question = "/api/metadata/single-uri", {"Url": site.url()}
    stranger = server.post(route, question, Origin="https://other.test")
    assert (stranger.status, stranger.headers["Access-Control-Allow-Origin"]) == (403, None)
    preflight = server.ask(route, "OPTIONS", {"Origin": LISTED})
    assert (preflight.status, preflight.headers["Access-Control-Allow-Origin"]) == (204, LISTED)
    for headers in ({}, {"Authorization": f"Bearer {server.token}"}):
        answer = server.ask("/api/stats", headers={"Origin": LISTED, **headers})
        assert (answer.status, answer.headers["Access-Control-Allow-Origin"]) == (200 if headers else 401, None)
    assert server.post(route, [question]).status == server.post(route, b"{").status == 400
    assert server.post("/api/metadata/multi-uri", [question] * 101).status == 413
    # That the crawl may fetch this site exempts nothing.
    answers = [server.post(route, question, Origin=LISTED) for _ in range(4)]
    assert [answer.status for answer in answers] == [403, 403, 403, 429]
    assert answers[-1].headers["Access-Control-Allow-Origin"] == LISTED
    assert 0 < int(answers[-1].headers["Retry-After"]) <= 20
    assert site.log == []


def test_crawl_delay_spaces_pages_and_the_cache_can_be_off(live, site):
    site.robots("User-agent: *\nCrawl-delay: 1")
    site["/"] = MICRODATA
    server = live("--cache", 0)
    assert [server.post("/api/struct/single-uri", {"Url": site.url()}).status for _ in range(2)] == [200, 200]
    first, second = site.requests
    assert second.arrived - first.answered >= 0.99
