"""A wrapper and a project of 0.3.0 keep working."""

import json

import pytest

from tests.release import sites
from tests.release.fixtures import unpack
from tests.support.crawler import Crawler


@pytest.fixture(autouse=True)
def _project(crawler: Crawler) -> None:
    unpack("project", crawler.home)


def printed(crawler: Crawler, *arguments: object) -> list[dict]:
    return [json.loads(line) for line in crawler.run("wrapper", *arguments, "--json").out.splitlines()]


def prices(crawler: Crawler, *options: object) -> list[float]:
    file = crawler.home / f"{crawler.runs}.jsonl"
    crawler.run("wrapper", "export", "prices/shop", "-o", file, *options)
    return [json.loads(line)["price_amount"] for line in file.read_bytes().splitlines()]


def test_the_wrapper_reads_its_page(crawler, released_sites):
    rows = printed(crawler, "apply", "shop.xml", sites.url(sites.SHOP))
    assert [row["fields"]["name"] for row in rows] == ["Kettle", "Mug", "Teapot", "Tray"]
    assert rows[0]["typed"] == {"price": {"amount": 1250, "unit": "CZK"}}


def test_the_project_keeps_its_history_and_refreshes(crawler, released_sites):
    first = [1250, 89, 640, 310, 75, 120]
    assert prices(crawler) == [price + 10 for price in first]

    sites.stock(released_sites[sites.SHOP], surcharge=20)
    crawler.run("wrapper", "refresh", "prices/shop")

    history = [(refresh["number"], bool(refresh["error"])) for refresh in printed(crawler, "history", "prices/shop")]
    assert history == [(4, False), (3, True), (2, False), (1, False)]
    assert prices(crawler) == [price + 20 for price in first]
    assert prices(crawler, "--refresh", 1) == first
