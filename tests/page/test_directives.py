import json
import zlib

import pytest

from corpusmith.fetch.tdmrep import is_reserved
from corpusmith.page.directives import Directives, read_directives
from corpusmith.page.download import Download

URL = "https://example.com/"


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("index, follow", (False, False, None)),
        ("NOINDEX,NOFOLLOW", (True, True, None)),
        ("none", (True, True, None)),
        ("noai, noimageai", (False, False, "noai")),
        ("noimageai", (False, False, None)),
        ("max-image-preview: none, noai", (False, False, "noai")),
        ("noindex max-snippet:0 noai", (True, False, "noai")),
        ("unavailable_after: Friday, 25-Jun-10 15:00:00 PST, nofollow", (False, True, None)),
        ("otherbot: noindex, noai", (False, False, None)),
        ("otherbot: noindex, Corpusmith: nofollow", (False, True, None)),
    ],
)
def test_a_header_and_a_meta_tag_say_the_same(tag, expected):
    assert read_directives(Download(URL, b"", robots_tags=(tag,)), {}) == Directives(*expected)
    assert read_directives(Download(URL, b""), {"robots": [tag]}) == Directives(*expected)


def test_a_meta_tag_counts_only_if_it_names_all_robots_or_this_one():
    meta = {"otherbot": ["noindex"], "corpusmith": ["noai"]}
    assert read_directives(Download(URL, b""), meta) == Directives(False, False, "noai")


def test_a_tdm_value_that_is_neither_0_nor_1_overrides_nothing():
    download = Download(URL, b"", tdm_headers=("no",), reserved_by_tdm_file=True)
    assert read_directives(download, {"tdm-reservation": ["false"]}).reservation == "tdm-reserved"


@pytest.mark.parametrize(
    ("path", "expected"),
    [("free/a", False), ("a.html", True), ("a.html?x", False), ("zpr%C3%A1vy/1", True), ("other", False)],
)
def test_the_first_matching_rule_of_tdmrep_json_decides(path, expected):
    rules = {"/free/": 0, "/free/a": 1, "/*.html$": 1, "/zprávy/": 1}
    file = json.dumps([{"location": location, "tdm-reservation": value} for location, value in rules.items()])
    assert is_reserved(zlib.compress(file.encode()), URL + path) == expected


@pytest.mark.parametrize(
    "file", [b"", b"<html>", b"\xff\xfe\0", b"7", b'[1, {"location": 2}]', b"[" * 100_000], ids=range(6)
)
def test_a_broken_tdmrep_json_reserves_nothing(file):
    assert not is_reserved(zlib.compress(file), URL)
