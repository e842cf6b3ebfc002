"""The real extension in Chromium, used as a person would."""

from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import BrowserContext, Frame, Page, expect

from tests.support.crawler import Crawler
from tests.support.server import Server, chromium_with
from tests.support.waiting import PATIENCE_SECONDS

expect.set_options(timeout=1000 * PATIENCE_SECONDS)


class Clicker:
    def __init__(self, browser: BrowserContext, server: Server) -> None:
        self.browser, self.server = browser, server
        self.worker = browser.service_workers[0] if browser.service_workers else browser.wait_for_event("serviceworker")
        self.page: Page = browser.new_page()

    def press_button(self) -> None:
        """A headless browser has no toolbar, so this fires the button's event."""
        self.page.bring_to_front()
        self.worker.evaluate("chrome.tabs.query({active: true}).then(([tab]) => chrome.action.onClicked.dispatch(tab))")

    def begin(self, url: str, *, pairs: bool = True) -> None:
        self.page.goto(url)
        self.press_button()
        if pairs:
            self.panel.get_by_label("The server's URL").fill(self.server.url)
            self.press("Connect")
        expect(self.panel.locator("#building")).to_be_visible()

    @property
    def panel(self) -> Frame:
        for _ in range(20 * PATIENCE_SECONDS):
            if frames := [frame for frame in self.page.frames if "/panel.html" in frame.url]:
                return frames[0]
            self.page.wait_for_timeout(50)
        raise AssertionError("The panel does not come.")

    def press(self, name: str, index: int = 0) -> None:
        self.panel.get_by_role("button", name=name, exact=True).nth(index).click()

    def choose_mode(self, name: str) -> None:
        self.press(name)
        expect(self.panel.get_by_role("button", name=name, exact=True)).to_have_attribute("aria-pressed", "true")

    def pick(self, text: str) -> None:
        """Clicks on a value, and waits for its field."""
        names = self.panel.get_by_label("Name of the field")
        count = names.count()
        self.page.get_by_text(text).first.click(position={"x": 4, "y": 8}, force=True)
        expect(names).to_have_count(count + 1)

    def rename(self, label: str, index: int, name: str) -> None:
        box = self.panel.get_by_label(label).nth(index)
        box.fill(name)
        box.press("Enter")

    def expect_rows(self, *rows: list[str], table: int = 0) -> None:
        """With the names of the fields first."""
        expect(self.panel.locator(".rows").nth(table).locator("th, td")).to_have_text([c for row in rows for c in row])

    def expect_verdict(self, text: str) -> None:
        expect(self.panel.locator("#check")).to_contain_text(text)

    def save(self, project: str, name: str, urls: str | None = None) -> None:
        self.press("Save…")
        self.panel.get_by_label("Project").fill(project)
        self.panel.get_by_label("Name of the wrapper").fill(name)
        if urls:
            self.panel.get_by_label("URLs").fill(urls)
        self.press("Save")


@contextmanager
def open_clicker(crawler: Crawler, *options: object) -> Iterator[Clicker]:
    crawler.run("extension")
    server = Server(crawler, "--delay", 0, *options, corpus=False)
    with chromium_with(crawler.home / "corpusmith-extension", crawler.home / "profile") as browser:
        yield Clicker(browser, server)
