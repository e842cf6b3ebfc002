"""What a tab shows and does."""

import gzip
from pathlib import Path

import psutil
import pytest

from corpusmith.core.errors import CorpusmithError
from corpusmith.core.outcomes import PageError
from corpusmith.fetch.rendering.annotations import BOX, FONT, NUMBER
from tests.fetch.rendering.browsing import browser_for, element, number, script, text
from tests.support.web import Reply, Site, plain, redirect

LISTING = """<!DOCTYPE html><style>/* unseen */ h1 { position: absolute; margin: 0; left: 10px; top: 2000px;
width: 300px; height: 40px; font: bold 20px "Some Face", serif }</style>
<h1>Flats</h1><p hidden data-corpusmith-box="1 2 3 4">Sold</p><ul></ul><x-note>slotted</x-note>
<button onclick="confirm('More?') && more()">More</button><a href="/detail" target="_blank">Detail</a>
<span onclick="alert('Off'); window.open('/detail?popup')">Popup</span><script src="/app.js"></script>"""
APP = """const more = async () => document.querySelector("ul").innerHTML += await (await fetch("/more")).text();
document.querySelector("x-note").attachShadow({mode: "open"}).innerHTML = "Shadow, <slot></slot>"; more()"""
FORM = """<meta charset="utf-8"><form method="post" action="/search" target="_blank"><input name="q" required>
<textarea name="note"></textarea><input type="hidden" name="childNodes" value="1">
<select name="town"><option value="1">Praha<option value="2"> Brno </select><input type="checkbox" name="lift">
<input type="radio" name="kind" value="flat"><button name="submit" value="go">Go</button></form>
<input id="loose" onkeydown="if (event.key == 'Enter') document.querySelector('b').append(this.value)"><b></b>"""


async def test_snapshots_follow_the_live_page(site: Site) -> None:
    site["/"] = Reply(LISTING, headers={"Set-Cookie": "session=1"})
    site["/app.js"] = script(APP)
    site["/more"] = Reply(gzip.compress("<li>Žižkov</li>".encode()), headers={"Content-Encoding": "gzip"})
    site.fallback = "Detail"
    async with browser_for(site) as browser, browser.tab() as tab:
        await tab.open(site.url())
        heading, hidden = (await element(tab, "h1")).attributes, (await element(tab, "p")).attributes
        assert (heading[BOX], heading[FONT]) == ("10 2000 300 40", "20 700 Some Face")
        assert "hidden" in hidden and BOX not in hidden
        assert await text(tab, "x-note") == "Shadow, slotted"
        assert "unseen" not in (await tab.snapshot()).html
        assert "corpusmith" not in (await tab.snapshot(annotated=False)).html

        item = await number(tab, "li")
        await tab.click(await number(tab, "button"))
        assert await text(tab, "ul") == "ŽižkovŽižkov"
        assert (await element(tab, "h1")).attributes[NUMBER] == heading[NUMBER]
        with pytest.raises(PageError, match="the element is gone"):
            await tab.click(item)

        await tab.click(await number(tab, "a"))
        assert (await tab.snapshot()).url == site.url("/detail")
        await tab.back()
        popup = await number(tab, "span")
        with pytest.raises(PageError, match="the element is gone"):
            await tab.click(int(heading[NUMBER]))
        await tab.click(popup)
        assert (await tab.snapshot()).url == site.url("/detail?popup")

        async with tab.beside() as other, browser.tab() as stranger:
            await other.open(site.url("/other"))
            await stranger.open(site.url("/stranger"))
    assert [site.hits(path)[0].headers.get("cookie") for path in ("/other", "/stranger")] == ["session=1", None]
    assert len(site.hits("/app.js")) == len(site.hits("/detail")) == len(site.hits("/detail?popup")) == 1


async def test_a_form_is_filled_in_and_sent(site: Site) -> None:
    site["/"] = FORM
    site["/search"] = Reply(status=307, headers={"Location": "/results", "Set-Cookie": "search=7"})
    site["/results"] = "<a href='/'>Results</a>"
    async with browser_for(site) as browser, browser.tab() as tab:
        await tab.open(site.url())
        await tab.fill(await number(tab, "#loose"), "typed")
        await tab.submit(await number(tab, "#loose"))
        assert await text(tab, "b") == "typed"
        with pytest.raises(PageError, match='refuses its field "q"'):
            await tab.submit(await number(tab, "form"))
        with pytest.raises(PageError, match='no option "Cheb"'):
            await tab.fill(await number(tab, "select"), "Cheb")
        for name, value in {"q": "č", "note": "a b", "town": "Brno", "lift": "yes", "kind": "yes"}.items():
            await tab.fill(await number(tab, f"[name={name}]"), value)
        await tab.submit(await number(tab, "select"))
        [sent] = site.hits("/results")
        assert (sent.method, sent.headers["cookie"]) == ("POST", "search=7")
        assert sent.body == b"q=%C4%8D&note=a+b&childNodes=1&town=2&lift=on&kind=flat&submit=go"
        await tab.click(await number(tab, "a"))
        await tab.back()
        assert await text(tab) == "Results"


async def test_failures_have_the_outcomes_of_a_crawl(site: Site) -> None:
    site.robots("User-agent: *\nDisallow: /private")
    site["/"] = "<a href='/missing'>Here</a>"
    site["/moved"], site["/loop"], site["/file"] = redirect("/private"), redirect("/loop"), redirect("file:///none")
    site["/image"] = Reply(b"GIF89a", content_type="image/gif")
    site["/bomb"] = Reply(gzip.compress(b" " * 11_000_000), headers={"Content-Encoding": "gzip"})
    site["/grows"] = "<body><script>document.body.append(Object.assign(new Comment, {data: 'ž'.repeat(6e6)}))</script>"
    outcomes = {"/moved": "robots", "/loop": "bad-redirect", "/file": "bad-redirect", "/image": "media-type"}
    async with browser_for(site) as browser, browser.tab() as tab:
        for path, outcome in (outcomes | {"/bomb": "too-large"}).items():
            with pytest.raises(PageError, match=outcome):
                await tab.open(site.url(path))
        with pytest.raises(PageError, match="no web address"):
            await tab.open("file:///none")
        await tab.open(site.url())
        with pytest.raises(PageError, match="http-404"):
            await tab.click(await number(tab, "a"))
        assert await text(tab) == "Here"
        await tab.open(site.url("/grows"))
        with pytest.raises(PageError, match="too-large"):
            await tab.snapshot()


async def test_a_restless_page_settles_and_a_stuck_one_fails(site: Site, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("corpusmith.fetch.rendering.tab._RESTLESS_SECONDS", 0.5)
    site["/"] = "<body><script>setInterval(() => fetch('/poll?' + Date.now(), document.body.append('.')), 20)</script>"
    site["/stuck"] = "<script>for (;;);</script>"
    site["/calm"] = "Calm"
    site.fallback = plain("Nothing new")
    async with browser_for(site, delay=0.1, timeout=2) as browser:
        async with browser.tab() as tab:
            await tab.open(site.url())
            assert not tab.refused and "..." in await text(tab)
            with pytest.raises(PageError, match="a script ran for over 2 s"):
                await tab.open(site.url("/stuck"))
        async with browser.tab() as tab:
            await tab.open(site.url("/calm"))


async def test_a_crash_costs_one_tab(site: Site) -> None:
    site["/"] = "Here"
    earlier = set(psutil.Process().children(recursive=True))

    def kill(word: str) -> None:
        started = set(psutil.Process().children(recursive=True)) - earlier
        for process in [p for p in started if p.status() != "zombie" and word in " ".join(p.cmdline())]:
            process.kill()

    async with browser_for(site) as browser:
        for word, detail in {
            "--type=renderer": "crashed",
            "--no-startup-window": "ended",
            "run-driver": "ended",
        }.items():
            async with browser.tab() as tab:
                await tab.open(site.url())
                kill(word)
                with pytest.raises(PageError, match=detail):
                    await tab.pause(0.1)
        async with browser.tab() as tab:
            await tab.open(site.url())
            assert await text(tab) == "Here"


async def test_a_missing_chromium_is_explained(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    with pytest.raises(CorpusmithError, match="This needs Chromium"):
        async with browser_for():
            pass
