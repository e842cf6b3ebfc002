"""Sites are on 127.0.0.1 here. Elsewhere only a real press of the button gives the extension access to a tab."""

import signal

import pytest
from playwright.sync_api import expect

from tests.support.examples import flats_sites
from tests.support.extension import open_clicker
from tests.support.server import Server
from tests.support.web import Reply

TITLES = ["Byt 2+kk, Veveří", "Byt 3+1, Žabovřesky", "Byt 4+kk, Královo Pole"]
LATER_TITLES = ["Ateliér, Zábrdovice", "Byt 2+1, Černá Pole", "Byt 1+1, Líšeň", "Byt 2+kk, Bystrc"]
PRICES = ["5 490 000 Kč", "289 000 €", "11 250 000 Kč"]


@pytest.fixture
def site(web):
    return web.site("127.0.0.1")


@pytest.fixture
def flats(web, site):
    site.fallback = flats_sites(web)[0].fallback
    return site


@pytest.fixture
def clicker(crawler):
    with open_clicker(crawler, "--allow-network", "127.0.0.1") as clicker:
        yield clicker


def stored_rows(clicker, path, **query):
    expect(clicker.panel.locator("#result")).to_contain_text("It read")
    return clicker.server.ask(f"/api/projects/{path}/rows", **query).json["rows"]


def test_a_wrapper_is_built_by_clicking_on_a_paged_list_and_its_rows_are_in_the_control_panel(clicker, flats):
    clicker.begin(flats.url("/search?city=Brno"))
    clicker.pick("Byt 3+1")
    clicker.pick("289 000 €")
    clicker.pick("78,5 m²")
    clicker.expect_rows(["title", "price", "plocha"], *zip(TITLES, PRICES, ["54 m²", "78,5 m²", "112 m²"], strict=True))
    lights = clicker.worker.evaluate("chrome.storage.session.get().then((tabs) => Object.values(tabs)[0].lights)")
    assert [len(lights[key]) for key in ("1", "2", "3", "record")] == [3] * 4
    assert clicker.page.url == flats.url("/search?city=Brno")

    clicker.rename("Name of the field", 0, "název")
    clicker.rename("Name of the record", 0, "flat")
    clicker.press("Remove the field", 2)
    clicker.expect_rows(["název", "price"], *zip(TITLES, PRICES, strict=True))
    clicker.choose_mode("Next page")
    clicker.page.get_by_role("link", name="2", exact=True).click()
    expect(clicker.panel.get_by_text("Go on to the next pages")).to_be_visible()
    clicker.expect_verdict("by plain HTTP")
    clicker.save("realty", "flats", flats.url("/search?city={city}"))
    expect(clicker.panel.locator("#result")).to_contain_text("7 rows of flat from 3 pages")

    with clicker.browser.expect_page() as opened:
        clicker.press("Open its tables")
    expect(opened.value.locator("#rows td:first-child")).to_have_text(TITLES + LATER_TITLES)
    expect(opened.value.locator("#rows td:nth-child(3)").first).to_have_text("5490000")
    assert len(stored_rows(clicker, "realty/flats", city="Praha")) == 2


def test_a_recorded_form_and_a_detail_page_that_needs_scripts(clicker, flats):
    clicker.begin(flats.url())
    clicker.choose_mode("Record form")
    clicker.page.locator("select").focus()
    clicker.page.keyboard.press("ArrowDown")
    with clicker.page.expect_navigation():
        clicker.page.get_by_role("button", name="Hledat").click()
    expect(clicker.panel.get_by_text("Click Hledat")).to_be_visible()
    clicker.pick("Byt 3+1")
    clicker.choose_mode("Detail link")
    with clicker.page.expect_navigation():
        clicker.page.get_by_text("Byt 2+kk").click()
    expect(clicker.panel.get_by_role("button", name="Back to the list")).to_be_visible()
    clicker.pick("A-17")
    clicker.expect_rows(["kancelář"], ["A-17"], table=1)
    clicker.expect_verdict("in a browser")
    with clicker.page.expect_navigation():
        clicker.press("‹ Back to the list")
    expect(clicker.panel.get_by_role("button", name="Next page", exact=True)).to_be_enabled()
    expect(clicker.panel.get_by_label("Name of the field")).to_have_count(2)  # pick counts them first
    clicker.pick("289 000 €")
    clicker.save("realty", "flats")
    found = [(row["title"], row["price"], row["kancelář"]) for row in stored_rows(clicker, "realty/flats")]
    assert found == list(zip(TITLES, PRICES, ["A-17", "C-08", "A-17"], strict=True))


def test_fields_are_corrected_and_the_preview_is_what_the_server_gets(clicker, site):
    def page(request):
        secret = '<p class="balance">1 000 Kč</p>' * ("member" in request.headers.get("cookie", ""))
        rows = "".join(f"<li><b>{name}</b> <i>{code}</i>" for name, code in (("&lt;img src=x&gt;", 12), ("Mug", 34)))
        return Reply(f"{secret}<ul>{rows}</ul>", headers={"Content-Security-Policy": "default-src 'none'"})

    site["/"] = page
    clicker.browser.add_cookies([{"name": "member", "value": "1", "url": site.url()}])
    clicker.begin(site.url())
    clicker.pick("Mug")
    clicker.page.get_by_text("<img").click()
    expect(clicker.panel.locator("#notice")).to_have_text("That is a field already.")
    clicker.pick("34")
    clicker.expect_rows(["text", "integer"], ["<img src=x>", "12"], ["Mug", "34"])
    clicker.panel.get_by_label("Type").nth(1).select_option("text")
    clicker.press("Only once", 1)
    clicker.expect_rows(["integer"], ["34"])
    expect(clicker.panel.get_by_label("Type").first).to_have_value("text")
    clicker.rename("Name of the field", 0, "text")
    expect(clicker.panel.get_by_role("alert").first).to_have_text('Two fields are called "text". Rename one.')

    clicker.pick("1 000 Kč")
    clicker.expect_verdict("The server does not find price")
    clicker.save("shop", "items")
    expect(clicker.panel.locator("#saving-trouble")).to_contain_text("does not find price")
    clicker.press("Fold the panel away")
    clicker.press("Unfold the panel")
    clicker.press("Start again")
    clicker.press("Drop all picks?")
    expect(clicker.panel.get_by_label("Name of the field")).to_have_count(0)
    assert clicker.server.ask("/api/projects").json["projects"] == []


def test_it_is_on_for_one_tab_and_a_page_can_neither_pick_nor_read_nor_save(clicker, site):
    site["/"] = '<h1>Tea</h1><a href="/next">Onward</a>'
    site["/next"] = "<h1>Mug</h1>"
    clicker.begin(site.url())
    (other := clicker.browser.new_page()).goto(site.url())
    assert other.locator("corpusmith-overlay").count() == 0
    # The browser silently drops a key that it uses itself.
    assert clicker.worker.evaluate("chrome.commands.getAll()")[0]["shortcut"] == "Alt+Shift+K"

    panel_url = clicker.panel.url.partition("#")[0]
    seen = clicker.page.evaluate(
        """async ([server, panel]) => {
            document.querySelector("h1").click();
            document.body.append(Object.assign(document.createElement("iframe"), {src: panel, name: "own"}));
            await fetch(`${server}/api/projects/a/b`, {method: "PUT", body: "<wrapper/>"}).catch(() => {});
            const read = await fetch(`${server}/api/projects`).then(() => "read", () => "refused");
            return [read, document.querySelector("corpusmith-overlay").shadowRoot, globalThis.chrome?.runtime ?? null];
        }""",
        [clicker.server.origin, panel_url],
    )
    assert seen == ["refused", None, None]
    clicker.page.bring_to_front()
    clicker.pick("Onward")
    clicker.expect_rows(["text"], ["Onward"])
    assert not clicker.page.frame("own").locator("#panel").is_visible()
    assert clicker.server.token not in clicker.page.content()
    assert clicker.server.post("/api/pointing/save", {}).status == 401

    clicker.press_button()
    expect(clicker.page.locator("corpusmith-overlay")).to_have_count(0)
    clicker.page.get_by_text("Onward").click()
    expect(clicker.page.locator("h1")).to_have_text("Mug")


def test_the_command_writes_the_extension_only_where_nothing_else_is(crawler):
    assert "Load unpacked" in crawler.run("extension", "here").out
    crawler.run("extension", "here")
    assert "holds other files" in crawler.run("extension", ".", status=2).err


def test_values_that_scripts_fill_in_choose_the_browser_even_under_a_modal_dialog(clicker, site):
    rows = "".join(
        f"<li><h3>{name}</h3><b>{price}</b>" for name, price in (("Tea", "5 Kč"), ("Mug", "…"), ("Pot", "…"))
    )
    script = "document.querySelectorAll('b').forEach((b, at) => (b.textContent = `${5 + at} Kč`)); ask.showModal()"
    dialog = "<dialog id=ask><form method=dialog><button>OK</button></form></dialog>"
    site["/"] = f"<ul>{rows}</ul>{dialog}<script>{script}</script>"
    clicker.begin(site.url())
    clicker.choose_mode("Browse")
    clicker.page.get_by_role("button", name="OK").click()
    clicker.choose_mode("Values")
    clicker.pick("5 Kč")
    clicker.expect_verdict("in a browser")
    clicker.expect_rows(["price"], ["5 Kč"], ["6 Kč"], ["7 Kč"])
    clicker.choose_mode("Next page")
    clicker.page.get_by_text("Tea").click()
    expect(clicker.panel.locator("#notice")).to_have_text("That is no link or button.")


def test_picks_survive_a_restart_of_the_server_and_counted_pages_are_read_once(clicker, crawler, flats):
    clicker.begin(flats.url("/search?city=Brno&page=1"))
    clicker.pick("Byt 3+1")
    clicker.server.running.signal(signal.SIGTERM).wait()
    clicker.server = Server(crawler, "--delay", 0, "--allow-network", "127.0.0.1", corpus=False)
    clicker.page.get_by_text("289 000 €").click()
    clicker.panel.get_by_label("The server's URL").fill(clicker.server.url)
    clicker.press("Connect")
    clicker.choose_mode("Next page")
    clicker.page.get_by_role("link", name="2", exact=True).click()
    expect(clicker.panel.get_by_text("Go on to the next pages")).to_be_visible()
    clicker.save("realty", "flats", flats.url("/search?city=Brno&page={1..3}"))
    assert [row["title"] for row in stored_rows(clicker, "realty/flats")] == TITLES + LATER_TITLES
