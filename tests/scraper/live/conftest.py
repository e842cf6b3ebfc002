import pytest

from tests.support.server import Server

LISTED = "https://blog.test"


@pytest.fixture
def live(crawler):
    """Without a corpus. It may fetch the tests' sites, and nothing else on loopback."""
    return lambda *more: Server(
        crawler, "--allow-network", "127.1.0.0/16", "--allow-origin", LISTED, *more, corpus=False
    )
