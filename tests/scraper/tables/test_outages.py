import asyncio

import pytest

from corpusmith.corpus_io.database.base import DatabaseAwayError
from corpusmith.corpus_io.database.mysql import MySQL
from corpusmith.scraper.tables import connection, open_tables
from tests.scraper.tables.test_tables import read, store

ROWS = [("a",), ("b",)]


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr("corpusmith.corpus_io.database.connection._RECONNECT_SECONDS", 0.05)


async def test_a_refresh_waits_for_a_read_only_server_but_not_for_ever(mariadb, monkeypatch):
    async with open_tables(mariadb.new_plain_login(), "p") as tables:
        with mariadb.setting("read_only", 1):
            storing = asyncio.create_task(store(tables, ROWS))
            assert not (await asyncio.wait([storing], timeout=0.5))[0]
            assert await tables.refreshes("flats") == []
        assert await read(tables, await storing) == ROWS
        monkeypatch.setattr(connection, "_PATIENCE_SECONDS", 0.1)
        with mariadb.setting("read_only", 1), pytest.raises(DatabaseAwayError, match="read-only"):
            await store(tables, ROWS)


@pytest.mark.parametrize("commit_arrived", [True, False])
async def test_a_refresh_whose_commit_gets_no_answer_is_stored_once(mariadb, monkeypatch, commit_arrived):
    run, last, lost = MySQL.run, [""], []

    async def losing(self, sql, parameters=()):
        is_lost = sql == "COMMIT" and last[0].startswith("INSERT INTO corpusmith_refreshes") and not lost
        last[0] = sql
        if not is_lost:
            return await run(self, sql, parameters)
        lost.append(await run(self, sql) if commit_arrived else None)
        raise DatabaseAwayError("lost")

    monkeypatch.setattr(MySQL, "run", losing)
    async with open_tables(mariadb.new_login(), "p") as tables:
        stored = await store(tables, ROWS)
        assert lost
        assert await tables.refreshes("flats") == [stored]
        assert await read(tables, stored) == ROWS
