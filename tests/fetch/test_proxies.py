import pytest
import trustme
from yarl import URL

from corpusmith.core.errors import UsageError
from corpusmith.fetch.proxies import Proxies
from tests.fetch.fetching import failure_of, fetcher_in, get, open_fetcher


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("10.0.0.0/8, 192.0.2.1", ["10.9.9.9", "192.0.2.1:81"], ["11.0.0.1", "192.0.2.10", "[fd00::1]", "a.test"]),
        ("fd00::/8 [::1]", ["[fd00::1]", "[::1]:81"], ["[fe00::1]", "10.0.0.1"]),
        (".A.test,b.test.", ["a.test", "www.a.test:81", "x.b.test"], ["aa.test", "a.test.c.test"]),
        ("a.test:81,10.0.0.1:81", ["www.a.test:81", "10.0.0.1:81"], ["a.test", "10.0.0.1"]),
        ("0.1,10.0.0.0/99,,", [], ["10.0.0.1"]),
        ("*", ["a.test", "10.0.0.1"], []),
    ],
)
def test_no_proxy_takes_names_addresses_and_networks(no_proxy, direct, proxied):
    proxies = Proxies({"all": "proxy.test:3128", "no": no_proxy})
    assert [host for host in direct + proxied if not proxies.of(URL(f"http://{host}/"))] == direct


def test_a_schemes_own_variable_wins_over_all_proxy():
    proxies = Proxies({"all": "http://all.test", "https": "http://own.test"})
    assert [proxies.of(URL(f"{scheme}://a.test/")).host for scheme in ("http", "https")] == ["all.test", "own.test"]
    assert Proxies({"all": "socks5://unused.test", "http": "a.test", "https": "a.test"}).by_scheme


async def test_all_proxy_alone_carries_the_requests(web, monkeypatch):
    proxy, far, near = web.site(), web.site(), web.site()
    proxy[far.url()] = "by proxy"
    monkeypatch.setenv("ALL_PROXY", proxy.origin)
    monkeypatch.setenv("NO_PROXY", f"{near.address}/32")
    async with open_fetcher() as fetcher:
        assert (await get(fetcher, far.url())).body == b"by proxy"
        assert (await get(fetcher, near.page())).status == 200
    assert not far.log


def test_a_socks_proxy_is_refused_and_nothing_goes_direct(crawler, site):
    crawler.environment["ALL_PROXY"] = "socks5h://user:secret@127.0.0.1:1"
    result = crawler.begin(site.page()).wait(UsageError.exit_status)
    assert "ALL_PROXY must name an HTTP proxy" in result.err and "secret" not in result.err
    assert not site.log


async def test_a_proxy_that_cannot_be_trusted_is_our_fault(web, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", web.site("127.2.0.1", tls=trustme.CA().issue_cert("127.2.0.1")).origin)
    site = web.site()
    async with open_fetcher() as fetcher:
        assert await fetcher.outages.is_our_fault(await failure_of(fetcher, site.url()), site.address)


async def test_a_name_that_could_lead_the_proxy_to_a_private_address_gives_no_page(web, monkeypatch):
    proxy, private = web.site(), "127.9.0.1"
    zone = {"good.test": [proxy.address], "mixed.test": [proxy.address, private], "turning.test": [proxy.address]}
    proxy["http://good.test/"] = "good"
    proxy["http://turning.test/"] = lambda _: zone.update({"turning.test": [private]}) or "private"
    monkeypatch.setenv("HTTP_PROXY", proxy.origin)
    async with fetcher_in(zone.__getitem__) as fetcher:
        assert (await get(fetcher, "http://good.test/")).body == b"good"
        for host in ("mixed.test", "turning.test"):
            assert (await failure_of(fetcher, f"http://{host}/")).outcome == "non-public-address"
    assert proxy.paths == ["http://good.test/", "http://turning.test/"]
