import json
import mimetypes
import runpy

from playwright.sync_api import expect

from tests.support.examples import EXAMPLES
from tests.support.server import chromium
from tests.support.web import Reply


def opened(browser, url):
    """The page once nothing is pending, and the service's requests."""
    page, posts = browser.new_page(), []
    page.on("request", lambda request: "/api/" in request.url and posts.append(request.url))
    page.goto(url)
    page.wait_for_selector(".corpusmith-done, .corpusmith-failed", state="attached")
    expect(page.locator(".corpusmith-pending")).to_have_count(0)
    return page, posts


def test_the_documented_examples(live, web):
    folder = EXAMPLES / "live"
    example = runpy.run_path(str(folder / "sites.py"))
    sites = {name: web.site() for name in example["SITES"]}
    server = live("--allow-origin", sites["author"].origin)
    origins = {f"http://{example['SITES'][name]}:{example['PORT']}": site.origin for name, site in sites.items()}
    for name, site in sites.items():
        for file in (folder / name).iterdir():
            content = file.read_bytes()
            for documented, real in (origins | {"http://127.0.0.1:8350": server.origin}).items():
                content = content.replace(documented.encode(), real.encode())
            site[f"/{file.name}"] = Reply(
                content, content_type=mimetypes.guess_type(file)[0] or "application/octet-stream"
            )
    with chromium() as browser:
        page, posts = opened(browser, sites["author"].url("/prices.html"))
        assert [row.split("\t") for row in page.locator("tr.corpusmith-done").all_inner_texts()] == [
            ["Alfa", "Steel kettle 1.7 l", "silver, black", "899 CZK", "4.6 of 5"],
            ["Beta", "Kettle, steel", "silver", "849 CZK", ""],
            ["Gama", "Electric kettle", "white, red, silver", "929.50 CZK", "4.2 of 5"],
        ]
        assert len(posts) == 1
        page, posts = opened(browser, sites["author"].url("/references.html"))
        assert page.locator("li.corpusmith-done").all_inner_texts() == [
            "Městský archiv: Zpráva o řece (PDF), revised 15 September 2026.",
            "Zpráva ve Wordu, verze 7 z 3. dubna 2026.",
            "The same for old Word, approved 06.05.2026.",
        ]
        assert len(posts) == 1
        page.goto(f"{server.url}#metadata?url={sites['alfa'].url('/kettle.html')}")
        expect(page.locator("#described")).to_contain_text("Steel kettle 1.7 l")
        assert page.locator("nav a:visible").all_inner_texts()[0] != "Dashboard"


def test_values_stay_text_and_failures_show(live, web):
    author, stranger, source = web.site(), web.site(), web.site()
    server = live("--allow-origin", author.origin)
    markup = "<img src=x onerror=window.ran=1>"
    item = {
        "@type": "Thing",
        "name": markup.replace("<", "&lt;", 1) + markup,
        "url": " java\tscript:window.ran=1",
        "image": ["/a.png", "data:,x"],
        "code": "window.ran=1",
    }
    source["/"] = f"<meta name=link content=javascript:1><script type=application/ld+json>{json.dumps(item)}</script>"
    author["/"] = stranger["/"] = f"""<script src="{server.origin}/static/embed.js"></script>
        <p id=a class=import-struct><a class=struct-url href="{source.url()}">s</a><b itemprop=name></b>
          <a itemprop=url>link</a><img itemprop=image><script itemprop=code></script><i itemprop=constructor>x</i></p>
        <p id=b class=rsrc><a class=rsrc-ref href="{source.url()}">s</a><a class=rsrc-link>l</a></p>
        <p id=c class=import-struct><a class=struct-url href="{source.url("/gone")}">s</a><i itemprop=name>kept</i></p>
        <p id=d class=import-struct data-schema-type=Recipe><a class=struct-url href="{source.url()}">s</a></p>"""
    with chromium() as browser:
        page, posts = opened(browser, author.url())
        assert len(posts) == 1
        assert page.inner_text("#a b") == markup * 2
        assert page.eval_on_selector_all("#a > *", "all => all.map(e => e.src ?? e.tagName)") == [
            "A",
            "B",
            source.url("/a.png"),
        ]
        assert page.get_attribute("#b .rsrc-link", "href") is None
        assert page.evaluate("window.ran") is None
        assert "404" in page.get_attribute("#c.corpusmith-failed", "data-error")
        assert page.inner_text("#c i") == "kept"
        assert "Recipe" in page.get_attribute("#d.corpusmith-failed", "data-error")
        page, _ = opened(browser, stranger.url())
        assert f"--allow-origin {stranger.origin}" in page.get_attribute("#a.corpusmith-failed", "data-error")
