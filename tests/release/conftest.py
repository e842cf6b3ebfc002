from collections.abc import Iterator

import pytest

from tests.release.fixtures import unpack_corpus
from tests.release.sites import serving
from tests.support.crawler import Crawler
from tests.support.web import Site


@pytest.fixture
def released(crawler_on_each_database: Crawler, request: pytest.FixtureRequest) -> Crawler:
    """A crawler with the half-finished corpus of 0.3.0, on each database."""
    crawler = crawler_on_each_database
    unpack_corpus(crawler, request.getfixturevalue("mariadb") if crawler.login else None)
    return crawler


@pytest.fixture
def released_sites() -> Iterator[dict[str, Site]]:
    with serving() as sites:
        yield sites
