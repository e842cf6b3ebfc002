import json

from tests.support.examples import EXAMPLES, LIBRARY
from tests.support.web import redirect

KETTLE = EXAMPLES / "live/alfa/kettle.html"


def test_files_and_urls_in_order_and_a_failure_spoils_only_itself(crawler, web):
    site, inner = web.site(), web.site()
    site["/k"], site["/old"], site["/out"] = KETTLE.read_text(), redirect("/k"), redirect(inner.url())
    site.robots("User-agent: *\nDisallow: /no")
    sources = [site.url("/old"), LIBRARY / "report.doc", "gone.html", site.url("/no"), site.url("/out"), KETTLE]
    result = crawler.run("meta", *sources, "--json", status=1)
    page, document, gone, forbidden, outside, file = map(json.loads, result.out.splitlines())
    assert (page["url"], page["metadata"]["title"]) == (site.url("/k"), "Alfa: Steel kettle")
    assert page["microdata"] == file["microdata"] != []
    assert (document["author"], document["metadata"]["Oddělení"]) == ("Městský archiv", "Vodní díla")
    assert "No such file" in gone["error"]
    assert "robots.txt" in forbidden["error"]
    assert "--allow-network" in outside["error"]
    assert "3 of 6 sources" in result.err
    assert (inner.log, site.hits("/no")) == ([], [])


def test_selection_and_text_that_cannot_steer_a_terminal(crawler):
    source = (
        KETTLE.read_text() + '<script type=application/ld+json>{"@type": "Offer", "name": "\\u001b[2J\\u009b"}</script>'
    )
    (crawler.home / "page.html").write_text(source, encoding="utf-16")
    shown = crawler.run("meta", "page.html", "--type", "Offer", "--name", "title,nothing").out
    assert "  Microdata: Offer\n    price: 899\n" in shown
    assert "title: Alfa: Steel kettle\n    nothing: -" in shown
    assert "silver" not in shown
    assert "name: \\x1b[2J\\x9b" in shown
    assert json.loads(crawler.run("meta", "page.html", "--json").out)["json_ld"][0]["name"] == "\x1b[2J\x9b"
