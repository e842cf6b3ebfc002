"""Forms and cookies without a browser."""

import pytest

from corpusmith.fetch.client import open_client
from corpusmith.settings.fetching import FetchSettings
from tests.support.web import Reply, Site, Web, redirect


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
async def test_a_form_is_sent_again_only_after_307_and_308(site: Site, status: int) -> None:
    site["/search"] = redirect("/results", status)
    site["/results"] = "Found"
    async with open_client(FetchSettings(delay=0), [site.url()]) as client:
        download = await client.download(site.url("/search"), form=b"q=%C4%8D", referer=site.url("/form#top"))
    assert (download.url, download.body) == (site.url("/results"), b"Found")
    first, second = site.requests
    assert (first.method, first.body, first.headers["referer"]) == ("POST", b"q=%C4%8D", site.url("/form"))
    assert first.headers["content-type"] == "application/x-www-form-urlencoded"
    assert (second.method, second.body) == (("POST", first.body) if status > 303 else ("GET", b""))
    assert site.hits("/robots.txt")[0].method == "GET"


async def test_cookies_are_kept_at_every_hop_and_stay_with_their_host(web: Web) -> None:
    site, other = web.site(), web.site()
    site["/"] = Reply(status=302, headers={"Location": "/next", "Set-Cookie": "session=a/b=="})
    site["/next"] = Reply(status=302, headers={"Location": other.url(), "Set-Cookie": "step=2"})
    site["/last"] = other["/"] = "Here"
    async with open_client(FetchSettings(delay=0), [site.url(), other.url()]) as client:
        cookies = client.new_cookies()
        await client.download(site.url(), cookies=cookies, referer=site.url("/private?key=1"))
        await client.download(site.url("/last"), cookies=cookies)
        await client.download(site.url("/last"))
    sent = [request.headers.get("cookie") for request in site.requests]
    assert sent == [None, "session=a/b==", "session=a/b==; step=2", None]
    assert "cookie" not in other.requests[0].headers
    assert other.requests[0].headers["referer"] == site.url("/")
