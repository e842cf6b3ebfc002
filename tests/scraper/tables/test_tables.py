import asyncio
import multiprocessing
import os
import signal
from dataclasses import replace
from datetime import datetime
from itertools import count

import pytest

from corpusmith.core.errors import CorpusmithError
from corpusmith.corpus_io.database.mysql import MySQL
from corpusmith.corpus_io.database.sqlite import SQLite
from corpusmith.scraper.tables import Column, ColumnKind, RowSpool, open_tables
from corpusmith.scraper.tables.connection import Connection
from corpusmith.scraper.tables.rows import MOST_ROW_BYTES
from corpusmith.scraper.tables.structure import MOST_COLUMNS

STARTED = datetime.fromisoformat("2026-04-03T12:00:00+02:00")


def columns(**kinds):
    return [Column(name, ColumnKind(kind)) for name, kind in kinds.items()]


NAMES = {"flat": columns(name="text")}


async def store(tables, rows, layout=NAMES, wrapper="flats", **parameters):
    """The rows go into each kind of the layout."""
    with RowSpool() as spool:
        for row in rows:
            for kind in layout:
                spool.add(kind, row)
        return await tables.store(wrapper, parameters, layout, spool, STARTED, {"pages": [1, None]})


async def read(tables, refresh, kind="flat", wrapper="flats", **window):
    return [row async for row in tables.rows(wrapper, refresh, kind, **window)]


async def sql(place, statement):
    connection = Connection(place)
    async with connection.use() as database:
        rows = await database.run(statement)
    await connection.close()
    return list(rows)


async def test_values_come_back_as_they_went_in(place):
    layout = {"flat": columns(a="text", b="integer", c="number", d="boolean", e="date")}
    rows = [
        ("žluť 🙂 '\"\\ ? %s \0\n", -(2**63), 0.1 + 0.2, True, "2026-04-03"),
        ("007", 0, 3.0, False, "1000-01-01"),
        ("", None, 1e300, None, None),
    ]
    async with open_tables(place, "Reality") as tables:
        stored = await store(tables, rows, layout, town="Plzeň")
    async with open_tables(place, "Reality") as tables:
        assert await tables.refresh("flats", 1) == stored
        assert repr(await read(tables, stored)) == repr(rows)
        with pytest.raises(CorpusmithError, match="no records named 'house'"):
            await read(tables, stored, "house")
    assert (stored.started, stored.error) == ("2026-04-03T10:00:00.000Z", "")
    assert (stored.parameters, stored.health) == ({"town": "Plzeň"}, {"pages": [1, None]})
    assert (stored.counts, stored.layout, stored.contents["flat"].table) == ({"flat": 3}, layout, "reality_flats_flat")
    assert await sql(place, "SELECT _row FROM reality_flats_flat WHERE e > '2026-01-01' AND d AND c < 1") == [(1,)]


async def test_any_name_stays_data(place):
    names = ["Cena (Kč)", "cena kc", "CENA KČ", "a", "a ", "_row", "select", "`; DROP TABLE x; --", "?", "%s", "价格"]
    names += ["", "1e5", "DB_ROW_ID", "x" * 100, "x" * 101, "a_latest", "{}"]
    layout = {kind: [Column(name, ColumnKind.TEXT) for name in [*names, "a"]] for kind in names}
    row = (*names, "twice")
    async with open_tables(place, "sqlite") as tables:
        for _ in range(2):
            refresh = await store(tables, [row], layout, wrapper="?" + "w" * 100)
        assert refresh.layout == layout
        assert [await read(tables, refresh, kind) for kind in names] == [[row]] * len(names)
    for table in (content.table for content in refresh.contents.values()):
        assert await sql(place, f"SELECT cena_kc, cena_kc_3, _row FROM {table}_latest") == [(names[0], names[2], 1)]


async def test_projects_wrappers_and_other_tables_are_kept_apart(place):
    await sql(place, "CREATE TABLE p_byt_flat (mine INT)")
    wrappers = ["BYT", "byt", "byt ", "být"]
    async with open_tables(place, "p") as tables, open_tables(place, "P") as others:
        await asyncio.gather(*(store(tables, [[name]], wrapper=name) for name in wrappers))
        theirs = await store(others, [["theirs"]], wrapper="byt")
        assert (await tables.wrappers(), await others.wrappers()) == (wrappers, ["byt"])
        for name in wrappers:
            assert await read(tables, await tables.refresh(name, 1)) == [(name,)]
            await tables.delete(name)
        assert (await tables.wrappers(), await tables.refreshes("byt")) == ([], [])
        assert await read(others, theirs) == [("theirs",)]
        again = await store(tables, [], wrapper="byt")
    assert (again.number, again.contents["flat"].table) == (1, "p_byt_flat_2")
    assert await sql(place, "SELECT mine FROM p_byt_flat") == []


async def test_history_keeps_the_last_good_refresh_of_each_set_of_parameters(place):
    async with open_tables(place, "p") as tables:
        assert await tables.last("flats", good=False) is None
        brno = await store(tables, [["Brno"]], town="Brno", rooms="2")
        old = await store(tables, [["old"]], town="brno")
        new = await store(tables, [["new"]], town="brno")
        failed = await tables.note_failure("flats", {"town": "brno"}, STARTED, "HTTP 500", {})
        assert (failed.number, failed.error, failed.counts) == (4, "HTTP 500", {})
        assert await tables.last("flats", good=False) == failed
        assert await tables.last("flats", good=True) == new
        assert await tables.last("flats", {"rooms": "2", "town": "Brno"}, good=False) == brno
        assert await tables.last("flats", {}, good=True) is None
        assert await tables.refreshes("flats", most=2, before=4) == [new, old]
        assert await tables.refresh("flats", 10**30) is None
        assert await sql(place, "SELECT name FROM p_flats_flat_latest ORDER BY _refresh") == [("Brno",), ("new",)]

        await tables.keep_last("flats", 1)
        assert await tables.refreshes("flats") == [failed, new, brno]
        with pytest.raises(CorpusmithError, match="have been deleted"):
            await read(tables, old)
        await tables.keep_last("flats", 0)
        assert (await store(tables, [])).number == 5


async def test_an_edited_wrapper_leaves_older_refreshes_whole(place):
    edited = {"flat": columns(area="number", rooms="integer"), "agent": columns(a="number", b="integer")}
    async with open_tables(place, "p") as tables:
        first = await store(tables, [["3+kk", "Brno"]], {"flat": columns(rooms="text", town="text")})
        second = await store(tables, [[85.5, 3]], edited)
        assert await read(tables, await tables.refresh("flats", first.number)) == [("3+kk", "Brno")]
        assert await read(tables, second) == await read(tables, second, "agent") == [(85.5, 3)]
    assert await sql(place, "SELECT area, rooms_integer, rooms FROM p_flats_flat_latest") == [(85.5, 3, None)]


async def test_a_fraction_in_an_integer_column_is_kept_and_earlier_integers_stay_exact(place):
    layout = {"flat": columns(rating="integer")}
    async with open_tables(place, "p") as tables:
        first = await store(tables, [[4], [2**63 - 1]], layout)
        for _ in range(2):
            later = await store(tables, [[4.35], [3], [None]], layout)
        assert repr(await read(tables, first)) == repr([(4,), (2**63 - 1,)])
        assert repr(await read(tables, later)) == "[(4.35,), (3,), (None,)]"
    assert await sql(place, "SELECT _row FROM p_flats_flat_latest WHERE rating = 4.35") == [(1,)]


async def test_many_rows_are_read_from_any_place(place):
    rows = [(str(number),) for number in range(2500)]
    async with open_tables(place, "p") as tables:
        refresh = await store(tables, rows)
        assert await read(tables, refresh) == rows
        assert await read(tables, refresh, start=990, most=1200) == rows[990:2190]
        assert await read(tables, refresh, start=2500) == []


async def test_the_widest_table_and_the_longest_rows_fit(place):
    wide = [Column(f"c{number}", ColumnKind.TEXT) for number in range(MOST_COLUMNS)]
    rows = [("x" * 40,) * MOST_COLUMNS, *[("",) * MOST_COLUMNS] * 400]
    long = [("'" * (MOST_ROW_BYTES - 20),)] * 3
    async with open_tables(place, "p") as tables:
        assert await read(tables, await store(tables, rows, {"flat": wide})) == rows
        with pytest.raises(CorpusmithError, match="would have 191 columns"):
            await store(tables, [])
        assert await read(tables, await store(tables, long, wrapper="long")) == long


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["x" * MOST_ROW_BYTES, 1, None], "Row 2 of 'flat' has 4,000,0"),
        (["", 2**63, None], "integer column 'b' cannot hold"),
        (["", 1, "2026-02-31"], "date column 'c' cannot hold"),
    ],
    ids=["size", "integer", "date"],
)
async def test_a_refused_row_stores_nothing(place, row, message):
    layout = {"flat": columns(a="text", b="integer", c="date")}
    async with open_tables(place, "p") as tables:
        with pytest.raises(CorpusmithError, match=message):
            await store(tables, [["x" * 600_000, 1, None], row], layout)
        assert (await tables.note_failure("flats", {}, STARTED, "refused", {})).number == 1
    assert await sql(place, "SELECT _row FROM p_flats_flat") == []


async def test_a_newer_format_is_refused(place):
    await sql(place, "UPDATE corpusmith_format SET version = 99")
    with pytest.raises(CorpusmithError, match="A newer Corpusmith wrote"):
        async with open_tables(place, "p"):
            pass


def in_process(work, *arguments):
    process = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(work(*arguments)))
    process.start()
    return process


def test_a_kill_after_any_statement_leaves_all_or_nothing(place):
    layout = {"flat": columns(name="text", town="text"), "agent": columns(name="text", town="text")}

    async def begin(wrapper):
        async with open_tables(place, "p") as tables:
            await store(tables, [["old"]], wrapper=wrapper)

    async def die(wrapper, last):
        dialect, statements = SQLite if isinstance(place, os.PathLike) else MySQL, count()
        run = dialect.run

        async def fatal_run(self, statement, *values):
            rows = await run(self, statement, *values)
            if not statement.startswith("SELECT") and next(statements) == last:
                os.kill(os.getpid(), signal.SIGKILL)
            return rows

        async with open_tables(place, "p") as tables:
            dialect.run = fatal_run
            await store(tables, [["new", "Brno"]], layout, wrapper)

    async def check(wrapper):
        async with open_tables(place, "p") as tables:
            last = await tables.last(wrapper, good=False)
            expected = {1: [("old",)], 2: [("new", "Brno")]}[last.number]
            assert all([await read(tables, last, kind) == expected for kind in last.layout])
            assert await sql(place, f"SELECT COUNT(*) FROM p_{wrapper}_flat") == [(last.number,)]
            await store(tables, [["next", "Most"]], layout, wrapper)
            for kind in layout:
                assert await sql(place, f"SELECT town FROM p_{wrapper}_{kind}_latest") == [("Most",)]

    for last in count():
        asyncio.run(begin(f"w{last}"))
        process = in_process(die, f"w{last}", last)
        process.join()
        asyncio.run(check(f"w{last}"))
        if process.exitcode != -signal.SIGKILL:
            break
    assert (process.exitcode, last > 10) == (0, True)


def test_processes_share_a_new_database(place):
    async def work(wrapper):
        async with open_tables(place, "p") as tables:
            for number in range(1, 9):
                refresh = await store(tables, [[wrapper]] * 20, wrapper=wrapper)
                await tables.keep_last(wrapper, 2)
                assert (refresh.number, await read(tables, refresh)) == (number, [(wrapper,)] * 20)
            await tables.delete(wrapper)

    processes = [in_process(work, wrapper) for wrapper in ("a", "A", "á", "Á")]
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * 4


async def test_an_account_without_views_and_a_lost_connection_do_no_harm(mariadb):
    login = replace(mariadb.new_login(), user="viewless")
    mariadb.sql("CREATE USER viewless IDENTIFIED BY %s", login.password)
    mariadb.sql(f"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, DROP ON {login.database}.* TO viewless")
    async with open_tables(login, "p") as tables:
        [(connection,)] = mariadb.sql("SELECT id FROM information_schema.processlist WHERE user = 'viewless'")
        mariadb.sql("KILL %s", connection)
        assert await read(tables, await store(tables, [["a"]])) == [("a",)]
        assert ("p_flats_flat_latest",) not in mariadb.sql("SHOW TABLES", database=login.database)
        await tables.delete("flats")
    with pytest.raises(CorpusmithError, match="Check the login"):
        await sql(replace(login, password="wrong"), "SELECT 1")


async def test_a_small_packet_limit_makes_smaller_batches(mariadb):
    [(usual,)] = mariadb.sql("SELECT @@max_allowed_packet")
    mariadb.sql("SET GLOBAL max_allowed_packet = 262144")
    try:
        async with open_tables(mariadb.new_login(), "p") as tables:
            rows = [("'" * 50_000,)] * 10
            assert await read(tables, await store(tables, rows)) == rows
            with pytest.raises(CorpusmithError, match="max_allowed_packet"):
                await store(tables, [["x" * 300_000]])
    finally:
        mariadb.sql("SET GLOBAL max_allowed_packet = %s", usual)
