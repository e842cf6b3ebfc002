import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpusmith.core.urls import host_of, normalise, origin_of, port_of, signed_hash

BASE = "https://example.test/a/b?q=1"


@pytest.mark.parametrize(
    ("spelling", "normal"),
    [
        ("HTTP://EXAMPLE.test", "http://example.test/"),
        ("http://example.test./a#part", "http://example.test/a"),
        ("http://example.test:80/", "http://example.test/"),
        ("https://example.test:443/", "https://example.test/"),
        ("http://user:secret@example.test/", "http://example.test/"),
        ("http://example.test/a/./b/../c", "http://example.test/a/c"),
        ("http://example.test/a/%2e%2E/c", "http://example.test/c"),
        ("http://example.test/%7euser/%c4%8d?x=%c4%8d", "http://example.test/~user/%C4%8D?x=%C4%8D"),
        ("http://example.test/č a", "http://example.test/%C4%8D%20a"),
        ("http://example.test/100%", "http://example.test/100%25"),
        ("http://háčky.test/", "http://xn--hky-ela4t.test/"),
        ("http://example.test/?", "http://example.test/"),
        ("http://example.test/?utm_source=x&id=5&fbclid=y&gclid=z", "http://example.test/?id=5"),
        ("http://example.test/a;jsessionid=1A2B?PHPSESSID=ff", "http://example.test/a"),
        ("http://example.test/?sessid=" + "0f" * 16, "http://example.test/"),
        (" http://example.test/a\n\tb ", "http://example.test/ab"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("../c", "https://example.test/c"),
        ("?page=2", "https://example.test/a/b?page=2"),
        ("//other.test", "https://other.test/"),
        ("#top", BASE),
    ],
)
def test_spellings_of_one_url_share_a_normal_form(spelling, normal):
    assert normalise(spelling, BASE) == normal


def test_urls_that_may_be_different_pages_stay_as_they_are():
    paths = ["cafe", "Cafe", "caf%C3%A9", "cafe/", "a&b", "a%26b", "a%2Fb", "a//b", "?b=1&a=2", "?sid=7", "%F8"]
    for url in (*(f"http://example.test/{path}" for path in paths), "http://www.example.test:443/"):
        assert normalise(url) == url


@pytest.mark.parametrize(
    "link",
    ["http://[oops", "http://", "http://a b/", "http://a:99999/", "mailto:a@b.test", "javascript:go()", "file:///a"],
)
def test_what_is_no_web_address_has_no_normal_form(link):
    assert normalise(link, BASE) is None


_PIECES = [
    *"/\\.?&=#;:@%[] \t\0",
    "..",
    "%2e",
    "%2F",
    "%25",
    "%41",
    "25",
    "a",
    "0x1",
    "č",
    "ß",
    "xn--",
    "utm_a=",
    ";jsessionid=",
]
_LINKS = st.tuples(
    st.sampled_from(["", "/", "http://", "http://example.test/", "https://example.test/?"]),
    st.lists(st.sampled_from(_PIECES) | st.text(max_size=2), max_size=10).map("".join),
).map("".join)


@settings(max_examples=1000)
@given(_LINKS)
def test_a_normal_form_is_final_and_fits_on_one_line(link):
    if url := normalise(link, BASE):
        assert normalise(url) == url
        assert url.isascii() and url.isprintable() and " " not in url and "#" not in url
        assert url.startswith(f"{origin_of(url)}/")


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("http://a/b:1", ("http://a", "a", 80)),
        ("https://a.test/", ("https://a.test", "a.test", 443)),
        ("https://a.test:8443/", ("https://a.test:8443", "a.test", 8443)),
        ("http://[::1]/", ("http://[::1]", "[::1]", 80)),
        ("http://[::1]:81/", ("http://[::1]:81", "[::1]", 81)),
    ],
)
def test_origin_host_and_port_are_read_from_a_normal_form(url, parts):
    assert (origin_of(url), host_of(url), port_of(url)) == parts


def test_the_hash_that_databases_hold_never_changes():
    assert signed_hash("") == 0x2D06800538D394C2 - 2**63
