import pytest

from corpusmith.fetch.addresses import is_public
from tests.support.web import redirect


@pytest.mark.parametrize(
    "address",
    [
        *("0.0.0.0", "10.1.2.3", "100.64.0.1", "127.0.0.1", "169.254.0.1", "172.16.0.1", "192.168.0.1", "192.0.0.9"),
        *("224.0.1.1", "255.255.255.255", "::", "::1", "fc00::1", "fe80::1", "ff0e::1", "2001:db8::1"),
        *("::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
    ],
)
def test_special_addresses_are_not_public_even_inside_ipv6(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["100.128.0.1", "172.32.0.1", "2a00::1", "::ffff:172.32.0.1"])
def test_global_unicast_addresses_are_public(address):
    assert is_public(address)


def test_a_private_address_needs_a_literal_start_url_or_allow_network(web, crawler):
    home, neighbour, misleading = web.site(), web.site(), web.site()
    other_port = web.site(home.address)
    local, named = web.site("127.0.0.1", name="localhost"), web.site("127.0.0.1", name="intranet.localhost")
    refused = [neighbour.page(), other_port.page(), named.page()]
    home.page("/", refused[:2])
    misleading["/robots.txt"] = redirect(neighbour.url("/robots.txt"))

    crawler.crawl(home.url(), local.page(), named.url(), misleading.url(), RexExp=".")

    assert sorted(crawler.stored()) == sorted([home.url(), local.url()])
    assert [crawler.outcome(url) for url in refused] == ["non-public-address"] * 3
    assert neighbour.log == other_port.log == named.log == []

    crawler.resume(AllowNetwork=[f"{neighbour.address}/32", "127.0.0.1/32"])

    assert sorted(crawler.stored()) == sorted([home.url(), local.url(), neighbour.url(), named.url()])
    assert other_port.log == []


def test_allow_network_admits_a_refused_start_url_whatever_the_patterns_say(web, crawler):
    url = web.site("127.0.0.1", name="intranet.localhost").page()
    crawler.crawl(url, RexExp="/articles/")
    crawler.resume(AllowNetwork="127.0.0.1/32")
    assert crawler.stored() == [url]
