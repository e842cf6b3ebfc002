from playwright.sync_api import expect

from tests.scraper.test_commands import LIST, added, shop
from tests.support.server import Server, chromium


def test_refresh_history_editing_download_and_deletion(crawler, site):
    site["/"] = shop(**{"&lt;img src=x&gt;": "89 Kč"})
    added(crawler, site.url(), LIST)
    server = Server(crawler, corpus=False)
    with chromium() as browser:
        page, errors = browser.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.url)
        page.get_by_role("button", name="Refresh now").click()
        expect(page.locator("#projects .badge")).to_have_text("good")
        page.get_by_role("link", name="items").click()
        names = page.locator("#rows td:first-child")
        expect(names).to_have_text(["<img src=x>"])

        site["/"] = shop(**{f"item{number}": "5 Kč" for number in range(102)})
        page.get_by_role("button", name="Refresh now").click()
        expect(page.locator("#row-range")).to_have_text("1–100 of 102")
        page.get_by_role("button", name="Next").click()
        expect(names).to_have_text(["item100", "item101"])
        site["/"] = "<p>Redesigned"
        page.get_by_role("button", name="Refresh now").click()
        expect(page.locator("#wrapper-trouble")).to_contain_text("Refresh 3 failed. The wrapper has stopped matching")
        expect(page.locator("#row-range")).to_have_text("1–100 of 102")
        page.get_by_label("Refresh", exact=True).select_option("1")
        expect(names).to_have_text(["<img src=x>"])
        with page.expect_download() as download:
            page.get_by_role("button", name="Download CSV").click()
        assert download.value.path().read_text(encoding="utf-8-sig").splitlines()[1].startswith("<img src=x>,89 Kč,89")

        editor, file = page.get_by_label("The wrapper's XML"), crawler.home / "projects/shop/items.xml"
        xml = editor.input_value()
        editor.fill(xml.replace("<record", "\n<recrd").replace("</record", "</recrd"))
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#xml-answer")).to_contain_text("line 2: <recrd> is no rule")
        assert file.read_text() == xml
        editor.fill(xml.replace('"name"', '"název"'))
        file.write_text(xml.replace("price", "cost", 1))
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#xml-answer")).to_contain_text("changed elsewhere")
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#xml-answer")).to_have_text("Saved shop/items.")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download XML").click()
        assert download.value.path().read_text() == file.read_text() == xml.replace('"name"', '"název"')

        for answer in ("Keep", "Delete"):
            assert file.exists()
            page.locator("#delete-wrapper").click()
            page.get_by_role("dialog").get_by_role("button", name=answer).click()
        expect(page.get_by_role("button", name="Delete project")).to_be_visible()
        assert (file.exists(), errors) == (False, [])
