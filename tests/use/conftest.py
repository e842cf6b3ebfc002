import pytest

from tests.support.shelf import Shelf


@pytest.fixture
def shelf(crawler):
    return Shelf(crawler)
