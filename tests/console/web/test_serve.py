import signal

import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from tests.support.pages import article, prose
from tests.support.server import Server, chromium
from tests.support.shelf import page
from tests.support.waiting import PATIENCE_SECONDS, wait_until

MARKUP = "<img src=x onerror=\"document.title='ran'\">"
TEXT = f"=Ve městech {MARKUP} žijí lidé.\n{prose(1)[0]}"
URL = "http://a.cz/x?y=1&z=%22"
SOURCE = article(1, ["/a"], paragraphs=TEXT.split("\n"), head="<script>document.title='ran'</script>")
expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture
def server(shelf):
    shelf.add(page(URL, TEXT, MARKUP, source=SOURCE), *(page(f"http://b.cz/{n}", f"Jiné město {n}") for n in range(11)))
    return Server(shelf.crawler, "--allow-host", "crawler.test")


@pytest.fixture
def tab():
    with chromium() as browser:
        tab, errors = browser.new_page(), []
        tab.on("pageerror", errors.append)
        tab.on("dialog", lambda dialog: dialog.accept())
        yield tab
        assert not errors and tab.title() == "Corpusmith"


def test_data_and_controls_need_the_token_and_our_own_name(server):
    reading = ["/api/stats", "/api/hosts", "/api/search", "/api/concordance", "/api/page", "/api/original", "/metrics"]
    routes = [*((path, "GET") for path in reading), *((f"/api/{name}", "POST") for name in ("stop", "resume", "block"))]
    own = {"Authorization": f"Bearer {server.token}"}

    for path, method in routes:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": f"token={server.token}"}):
            assert server.ask(path, method, headers).status == 401
        assert server.ask(path, method, own | {"Host": "rebound.test"}).status == 403
    assert server.url.startswith("http://127.0.0.1:") and server.ask("/api/stop").status == 405
    assert server.ask("/api/stats", headers=own | {"Host": "crawler.test:80"}).json["stored"] == 12
    assert server.token not in server.ask("/", headers={}).text


def test_an_original_is_only_ever_text(server):
    answer = server.ask("/api/original", url=URL)

    assert answer.text == SOURCE and answer.headers.get_content_type() == "text/plain"
    assert (answer.headers["X-Content-Type-Options"], answer.headers["Content-Security-Policy"]) == (
        "nosniff",
        "sandbox",
    )


def test_prometheus_reads_the_metrics_with_a_lasting_token(shelf):
    shelf.add(page(URL, TEXT))
    shelf.crawler.environment["CORPUSMITH_TOKEN"] = "a-token-of-my-own"
    server = Server(shelf.crawler)

    text = server.ask("/metrics", headers={}, token="a-token-of-my-own").text

    samples = {(s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples}
    assert samples["corpusmith_stored_pages",] == samples["corpusmith_language_pages", "cs"] == 1
    assert samples["corpusmith_words",] == shelf.crawler.stats()["words"]
    assert "Address already in use" in shelf.refusal("serve", "--port", server.origin.rpartition(":")[2], status=1)
    server.running.signal(signal.SIGTERM).wait()


def test_searches_follow_the_corpus(server, shelf):
    def count():
        return server.ask("/api/search", q="mesto").json.get("pages")

    wait_until(lambda: count() == 12, "the index")
    shelf.add(page("http://b.cz/new", "Nové město"))
    wait_until(lambda: count() == 13, "the new page")
    shelf.crawler.run("remove", shelf.folder, URL)

    assert count() in (None, 12) and server.ask("/api/page", url=URL).status == 400
    assert server.ask("/api/search", q="a", offset=-1).status == 400


def test_a_user_searches_reads_a_page_and_downloads_a_concordance(server, tab):
    tab.goto(server.url)
    tab.get_by_role("link", name="Search").click()
    assert server.token not in tab.url

    def search(query):
        tab.get_by_label("Query").fill(query)
        tab.keyboard.press("Enter")

    search("(mesto")
    expect(tab.locator("#results")).to_contain_text("never closed")
    search("mesto")
    expect(tab.locator(".hit")).to_have_count(10)
    tab.get_by_role("link", name="Next").click()
    expect(tab.locator(".hit")).to_have_count(2)

    search("mesto site:a.cz")
    expect(tab.locator(".hit mark")).to_have_text("městech")
    tab.get_by_role("link", name=MARKUP).click()
    expect(tab.locator(".kept p")).to_have_text(TEXT.split("\n"))
    expect(tab.locator(".dropped p")).to_have_text(["More"])
    tab.get_by_text("The original source").click()
    expect(tab.locator("pre")).to_contain_text("<script>")
    assert not tab.locator("main img, main script").count()

    tab.go_back()
    tab.get_by_label("Concordance").check()
    expect(tab.locator(".concordance .right")).to_contain_text(MARKUP)
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download CSV").click()
    assert download.value.path().read_text("utf-8-sig").splitlines()[1].startswith("'=Ve ,městech,")


def test_without_the_token_the_page_says_what_to_open(server, tab):
    tab.goto(server.origin)

    expect(tab.get_by_role("alert")).to_contain_text("it holds the token")


def test_the_dashboard_follows_and_steers_a_crawl(web, crawler_on_each_database, tab):
    crawler, sites = crawler_on_each_database, [web.site(), web.site()]
    for site in sites:
        site.tree(1000)
    running = crawler.begin(*(site.url() for site in sites), Delay=0.1)
    running.until(lambda: crawler.stats().get("stored"))
    host = sites[0].url().split("/")[2].rpartition(":")[0]
    tab.goto(Server(crawler).url)

    def press(button, state):
        tab.get_by_role("button", name=button, exact=True).click()
        expect(tab.locator("#state")).to_have_text(state)
        assert crawler.stats()["state"] == state

    expect(tab.locator("#rate polyline, #growth polyline")).to_have_count(2)
    expect(tab.locator("#languages")).to_contain_text("English")
    press("Pause", "paused")
    expect(tab.locator("#figures dd").first).to_have_text(f"{crawler.stats()['stored']:,}")
    tab.get_by_label(f"Block {host}", exact=True).click()
    expect(tab.locator("#blocked")).to_contain_text(host)
    asked, others = len(sites[0].log), len(sites[1].log)
    press("Resume", "running")
    press("Stop", "stopped")
    running.wait()
    press("Resume", "running")
    wait_until(lambda: len(sites[1].log) > others + 3, "more requests")
    press("Stop", "stopped")

    assert len(sites[0].log) == asked
    tab.get_by_text("Unblock", exact=True).click()
    expect(tab.locator("#blocked")).to_be_hidden()
