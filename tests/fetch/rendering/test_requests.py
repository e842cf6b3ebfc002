"""The browser asks through our fetcher, or not at all."""

import os
import select
import socket
from pathlib import Path

import pytest

from corpusmith.fetch.rendering.traffic import MAX_REQUESTS
from tests.fetch.rendering.browsing import browser_for, script, text
from tests.support.web import Reply, Site, Web, gaps, plain, redirect

EVERY_WAY_OUT = """<body><link rel="preconnect" href="http://HERE"><link rel="prefetch" href="http://HERE/prefetch">
<script type="speculationrules">{"prefetch": [{"urls": ["http://HERE/a"]}], "prerender": [{"urls": ["http://HERE/b"]}]}
</script><img src="http://HERE/image"><iframe src="http://HERE/frame"></iframe><object data="http://HERE/o"></object>
<script>
const ask = `fetch("http://HERE/worker"); new WebSocket("ws://HERE/worker")`;
const source = URL.createObjectURL(new Blob([ask], {type: "text/javascript"}));
const ways = [
  () => fetch("http://HERE/fetch"), () => fetch("http://localhost:PORT/name"), () => fetch("/moved"),
  () => new WebSocket("ws://HERE/"), () => new WebSocket("ws://localhost:PORT/"), () => new EventSource("http://HERE/"),
  () => navigator.sendBeacon("http://HERE/beacon"), () => window.open("http://HERE/popup"),
  () => new Worker(source), () => new SharedWorker(source), () => new WebTransport("https://HERE/"),
  () => navigator.serviceWorker.register("/service.js"),
  () => addEventListener("pagehide", () => fetch("http://HERE/last", {keepalive: true})),
  () => document.body.appendChild(document.createElement("iframe")).src = "mailto:a@example.invalid",
  async () => {
    const urls = ["stun:HERE", "turn:HERE", "turn:HERE?transport=tcp"];
    const peer = globalThis.peer = new RTCPeerConnection({iceServers: [{urls, username: "a", credential: "b"}]});
    peer.createDataChannel("");
    await peer.setLocalDescription();
  },
];
Promise.allSettled(ways.map(async (way) => way())).then(() => document.body.append("Tried"));
</script>"""


async def test_chromium_reaches_nothing_by_itself(site: Site, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (mailer := tmp_path / "xdg-email").write_text('#!/bin/sh\nrm "$0"')
    mailer.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(tcp.getsockname())
        port = tcp.getsockname()[1]
        site["/"] = EVERY_WAY_OUT.replace("HERE", "127.0.0.1:PORT").replace("PORT", str(port))
        site["/moved"] = redirect(f"http://127.0.0.1:{port}/hop")
        async with browser_for(site) as browser, browser.tab() as tab:
            await tab.open(site.url())
            await tab.pause(1)
            assert "Tried" in await text(tab)
            refused = {url.rpartition("/")[2]: error.outcome for url, error in tab.refused}
        assert select.select([tcp, udp], [], [], 0)[0] == []
    assert refused.items() >= dict.fromkeys(["fetch", "name", "hop", "worker"], "non-public-address").items()
    assert site.paths == ["/", "/moved"]
    assert mailer.exists(), "The page started the mail program."


async def test_every_request_is_polite(web: Web) -> None:
    site, other = web.site(), web.site()
    site.robots("User-agent: *\nDisallow: /private\nCrawl-delay: 0.3")
    site["/"] = f"""<body><img src="/photo.png"><iframe src="{other.url("/frame")}"></iframe><script>
        fetch("/private"); fetch("/missing"); new Worker("/worker.js").onmessage = (e) => document.body.append(e.data);
        fetch("{other.url("/api")}", {{method: "PUT", body: new Uint8Array([0, 255])}})</script>"""
    site["/worker.js"] = script("fetch('/data').then((answer) => answer.text()).then(postMessage)")
    site["/data"] = plain("From the worker")
    other["/frame"] = "<script>fetch('/in-frame')</script>"
    other.fallback = Reply(headers={"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Methods": "PUT"})
    async with browser_for(site, other) as browser, browser.tab() as tab:
        await tab.open(site.url())
        assert await text(tab) == "From the worker"
        refused = {url: error.outcome for url, error in tab.refused}
    assert refused == {site.url("/private"): "robots", site.url("/missing"): "http-404"}
    assert sorted(site.paths) == ["/", "/data", "/missing", "/worker.js"]
    assert min(gaps(site.requests)) >= 0.3
    assert other.hits("/in-frame")
    assert (other.hits("/api")[-1].method, other.hits("/api")[-1].body) == ("PUT", b"\0\xff")
    assert all("corpusmith/" in request.headers["user-agent"] for request in site.log + other.log)


async def test_a_page_may_ask_only_so_often(site: Site) -> None:
    site["/"] = f"<script>for (let n = 0; n < {MAX_REQUESTS + 5}; n++) fetch('/' + n)</script>"
    site.fallback = plain("")
    async with browser_for(site) as browser, browser.tab() as tab:
        await tab.open(site.url())
        assert "asks for over" in tab.refused[0][1].detail
    assert len(site.requests) == MAX_REQUESTS
