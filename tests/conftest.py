import asyncio
import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

import pytest
import trustme
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

from corpusmith.corpus_io.database.base import MySQLLogin  # noqa: E402
from corpusmith.settings.model import PASSWORD_VARIABLE  # noqa: E402
from tests.support.crawler import Crawler  # noqa: E402
from tests.support.mariadb import MariaDB  # noqa: E402
from tests.support.shelf import Shelf  # noqa: E402
from tests.support.waiting import PATIENCE_SECONDS  # noqa: E402
from tests.support.web import Site, Web  # noqa: E402

settings.register_profile("repeatable", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def _no_password_from_outside(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv(PASSWORD_VARIABLE, raising=False)


@pytest.fixture(scope="session")
def authority() -> trustme.CA:
    return trustme.CA()


@pytest.fixture(scope="session")
def authority_file(authority: trustme.CA, tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("tls") / "authority.pem"
    authority.cert_pem.write_to_path(path)
    return path


@pytest.fixture
def web(authority: trustme.CA) -> Iterator[Web]:
    with closing(Web(authority)) as web:
        yield web


@pytest.fixture
def site(web: Web) -> Site:
    return web.site()


@pytest.fixture(scope="session")
def _database_server() -> Iterator[MariaDB]:
    with MariaDB() as server:
        yield server


@pytest.fixture
def mariadb(_database_server: MariaDB) -> MariaDB:
    """The server of this test process, running even if the last test killed it."""
    _database_server.start()
    return _database_server


@pytest.fixture(params=["sqlite", "mariadb"])
def login(request: pytest.FixtureRequest) -> MySQLLogin | None:
    """Runs a test on both databases. None stands for SQLite."""
    return request.getfixturevalue("mariadb").new_login() if request.param == "mariadb" else None


@pytest.fixture
def new_crawler(tmp_path: Path, authority_file: Path) -> Iterator[Callable[..., Crawler]]:
    """Makes crawlers, each in a folder of its own, and ends what they leave running."""
    numbers = count(1)
    with ExitStack() as made:
        yield lambda login=None: made.enter_context(
            closing(Crawler(tmp_path / f"home{next(numbers)}", login, authority_file))
        )


@pytest.fixture
def crawler(new_crawler: Callable[..., Crawler]) -> Crawler:
    """On SQLite."""
    return new_crawler()


@pytest.fixture
def crawler_on_each_database(new_crawler: Callable[..., Crawler], login: MySQLLogin | None) -> Crawler:
    return new_crawler(login)


@pytest.fixture
def shelf(crawler: Crawler) -> Shelf:
    return Shelf(crawler)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    """Runs an `async def` test on an event loop of its own."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters}
    asyncio.run(asyncio.wait_for(pyfuncitem.obj(**arguments), PATIENCE_SECONDS))
    return True
