"""One suite for both databases."""

import asyncio
import os
from dataclasses import replace

import pytest

from corpusmith import Corpus
from corpusmith.core.errors import CorpusmithError, DamagedCorpusError, UsageError
from corpusmith.core.outcomes import Outcome
from corpusmith.core.urls import MAX_URL_LENGTH, normalise
from corpusmith.core.visits import Batch, Discovery, ReleasedHost, RobotsFile, Visit
from corpusmith.corpus_io.database.base import DatabaseAwayError, DatabaseError, schema
from corpusmith.corpus_io.database.mysql import MySQL
from corpusmith.corpus_io.files.writer import MAX_UNCOMMITTED_BYTES
from corpusmith.corpus_io.state import sessions
from corpusmith.corpus_io.state.batch_writer import BatchWriter
from corpusmith.corpus_io.state.inspection import inspect
from tests.support.series import checked_urls, contents
from tests.support.storage import Storage, document, urls

FILTERED, ORIGINAL, INFO = "ODFILTROVANO/odfiltrovano001.txt", "ORIGINAL/original001.txt", "INFO/info001.txt"


@pytest.fixture
def storage(tmp_path, login):
    return Storage(tmp_path / "corpus", login, file_size=4000)


@pytest.fixture
def on_mariadb(tmp_path, mariadb):
    return Storage(tmp_path / "corpus", mariadb.new_login())


async def assert_refused_untouched(storage, error, message):
    before = contents(storage.path)
    with pytest.raises(error, match=message):
        async with storage.open():
            pass
    assert contents(storage.path) == before


async def test_urls_that_differ_by_case_accent_scheme_port_or_a_far_end_stay_apart(storage):
    long = "http://a.test/".ljust(MAX_URL_LENGTH - 1, "x")
    paths = ["cafe", "Cafe", "café", "CAFÉ", "cafe%20", "it's?100%25=%25s&?"]
    found = [normalise(f"http://a.test/{path}") for path in paths]
    found += ["https://a.test/cafe", "http://a.test:81/cafe", f"{long}a", f"{long}b"]
    async with storage.open() as store:
        await storage.queue(store, found + found)
        assert [link.url for link in await storage.queue(store, found)] == found
    async with inspect(storage.folder, storage.login) as database:
        assert sorted(await database.statuses(found)) == sorted(found)


async def test_the_named_tables_hold_the_queue_in_order_of_discovery(storage):
    found = [f"http://{'ba'[number % 2]}.test/{-number}?q" for number in range(2500)]
    async with storage.open() as store:
        await storage.queue(store, found)
        assert store.count("queued") == 2500
    assert await storage.sql("SELECT LinkToVisit FROM LinkToVisitQueue ORDER BY ID") == [(url,) for url in found]
    assert await storage.sql("SELECT Name, Queued FROM Domain ORDER BY Name") == [("a.test", 1250), ("b.test", 1250)]
    assert await storage.sql("SELECT Path, Outcome FROM SubDomains ORDER BY ID LIMIT 1") == [("/0?q", "queued")]


async def test_a_commit_settles_links_adds_new_ones_and_outlasts_the_run(storage):
    async with storage.open() as store:
        kept, busy, gone, waiting = await storage.queue(store, urls(4))
        visits = [
            Visit(kept, Outcome.STORED, document=document(kept.url, paragraphs=["one two", "three"])),
            Visit(busy, "http-503", retry_at=123.5),
            Visit(gone, "http-404", "příliš 🦉"),
        ]
        await store.commit(Batch(visits, [Discovery(url, 2) for url in urls(5)]))

    async with storage.open() as store:
        queue = await store.read_queues({kept.host_id: 0}, 10)
        counters = {name: store.count(name) for name in ("visited", "queued", "retries", "words", "outcome:http-404")}
    assert [(link.url, link.tries, link.not_before) for link in queue] == [
        (waiting.url, 0, 0),
        (busy.url, 1, 123.5),
        (urls(5)[4], 0, 0),
    ]
    assert counters == {"visited": 2, "queued": 3, "retries": 1, "words": 3, "outcome:http-404": 1}
    assert checked_urls(storage.path) == [kept.url]
    assert await storage.problems() == []
    async with inspect(storage.folder, storage.login) as database:
        assert (await database.statuses([gone.url]))[gone.url].detail == "příliš 🦉"


async def test_hosts_are_handed_out_by_oldest_link_and_not_before_their_time(storage):
    async with storage.open() as store:
        await storage.queue(store, ["http://c.test/", "http://a.test/", "http://b.test/"])
        claimed, rest = await store.exchange_hosts([], room=2, now=100)
        assert [host.name for host in claimed] == ["c.test", "a.test"] and rest.oldest_ready

        robots = RobotsFile(claimed[0].id, "http://c.test", 99.0, bytes(range(256)))
        await store.commit(Batch(robots_files=[robots]))
        claimed, rest = await store.exchange_hosts([ReleasedHost("c.test", 200)], room=9, now=100)
        assert [host.name for host in claimed] == ["b.test"] and rest.next_waiting == ("c.test", 200)

        claimed, _ = await store.exchange_hosts([], room=9, now=200)
        assert [(host.name, host.robots_files) for host in claimed] == [("c.test", [robots])]


async def test_a_batch_that_was_written_but_not_committed_leaves_no_trace(storage, monkeypatch):
    await storage.add(urls(2))
    committed, enter = contents(storage.path), BatchWriter.enter

    async def enter_and_die(*arguments):
        await enter(*arguments)
        raise SystemError

    async with storage.open() as store:
        batch = await storage.batch_of(store, map(document, urls(20, first=2)))
        with monkeypatch.context() as patch, pytest.raises(SystemError):
            patch.setattr(BatchWriter, "enter", enter_and_die)
            await store.commit(batch)
    assert len(contents(storage.path)) > len(committed)
    assert [record.url for record in Corpus(storage.path)] == urls(2)

    async with storage.open() as store:
        assert contents(storage.path) == committed
        assert store.count("queued") == 20
        await store.commit(batch)
    assert checked_urls(storage.path) == urls(22)
    assert await storage.problems() == []


async def test_a_failed_fsync_is_not_retried_and_commits_nothing(storage, monkeypatch):
    calls = []

    def failing_fsync(descriptor):
        calls.append(descriptor)
        raise OSError(5, "Input/output error")

    async with storage.open() as store:
        batch = await storage.batch_of(store, [document("http://a.test/")])
        with monkeypatch.context() as patch, pytest.raises((OSError, CorpusmithError)):
            patch.setattr(os, "fsync", failing_fsync)
            await store.commit(batch)
    async with storage.open() as store:
        assert (len(calls), store.count("queued"), contents(storage.path)) == (1, 1, {})


async def test_a_lost_manifest_is_written_again_from_the_database(storage):
    await storage.add(urls(3))
    (storage.path / "SESSION/manifest.json").write_text("{")
    await storage.add(urls(1, first=3))
    assert [record.url for record in Corpus(storage.path)] == urls(4)


@pytest.mark.parametrize("name", [FILTERED, ORIGINAL, INFO])
async def test_a_file_that_is_too_short_is_refused(storage, name):
    await storage.add(urls(2))
    os.truncate(storage.path / name, 10)
    await assert_refused_untouched(storage, DamagedCorpusError, f"{name} has 10 of")


async def test_a_surplus_that_no_crash_explains_is_refused(storage):
    await storage.add(urls(1))
    size = MAX_UNCOMMITTED_BYTES + 10_000
    os.truncate(storage.path / ORIGINAL, size)
    with pytest.raises(DamagedCorpusError, match="no crash explains"):
        await storage.add(urls(2))
    assert (storage.path / ORIGINAL).stat().st_size == size


async def test_a_database_restored_from_a_backup_never_truncates_the_corpus(storage):
    await storage.add(urls(1))
    tables = list(schema())
    for table in tables:
        await storage.sql(f"CREATE TABLE Old{table} AS SELECT * FROM {table}")
    await storage.add(urls(1, first=1))
    for table in tables:
        await storage.sql(f"DELETE FROM {table}")
        await storage.sql(f"INSERT INTO {table} SELECT * FROM Old{table}")
    await assert_refused_untouched(storage, DamagedCorpusError, "from the same moment")


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ("UPDATE CrawlSession SET SessionID = 'other'", UsageError, "Another corpus"),
        ("UPDATE CrawlSession SET SchemaVersion = 999", DatabaseError, "newer Corpusmith"),
        ("DELETE FROM CrawlSession", DamagedCorpusError, "no crawl session"),
    ],
    ids=["foreign", "newer", "emptied"],
)
async def test_a_wrong_database_is_refused(storage, change, error, message):
    await storage.add(urls(2))
    await storage.sql(change)
    await assert_refused_untouched(storage, error, message)


async def test_another_programs_table_is_left_alone(storage):
    await storage.sql("CREATE TABLE Domain (Theirs INT)")
    await assert_refused_untouched(storage, UsageError, "Something else has a table Domain")


async def test_a_second_writer_on_the_folder_is_refused(storage):
    async with storage.open():
        await assert_refused_untouched(storage, CorpusmithError, "A crawler is running")


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        (FILTERED, b"Title", b"Tible", "was changed after it was stored"),
        (ORIGINAL, b"<main>", b"<mein>", "was changed after it was stored"),
        (INFO, b"a.test/1", b"a.test/0", "not so in the database"),
        (INFO, b"\t0\t", b"\tx\t", "is damaged at byte 0"),
    ],
)
async def test_verify_finds_one_changed_byte(storage, name, old, new, problem):
    await storage.add(urls(2))
    path = storage.path / name
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    assert problem in "\n".join(await storage.problems())


async def test_verify_finds_a_queue_that_lost_rows(storage):
    async with storage.open() as store:
        await storage.queue(store, urls(3))
    await storage.sql("DELETE FROM LinkToVisitQueue WHERE ID = 2")
    assert await storage.problems() == ["The queue has 2 rows, but its counter says 3"]


async def test_a_second_corpus_on_one_database_is_refused_while_the_first_runs_and_after(on_mariadb, tmp_path):
    second = Storage(tmp_path / "second", on_mariadb.login)
    async with on_mariadb.open():
        await assert_refused_untouched(second, UsageError, "Another corpus")
    await assert_refused_untouched(second, UsageError, "Another corpus")

    await sessions.drop_session(second.folder, second.login)
    assert await on_mariadb.problems() == []


@pytest.mark.parametrize("commit_arrived", [True, False])
async def test_a_commit_whose_answer_is_lost_takes_effect_once(on_mariadb, monkeypatch, commit_arrived):
    run = MySQL.run

    async def lose_the_answer(database, sql, parameters=()):
        if sql != "COMMIT":
            return await run(database, sql, parameters)
        monkeypatch.setattr(MySQL, "run", run)
        if commit_arrived:
            await run(database, sql)
        raise DatabaseAwayError("Lost.")

    async with on_mariadb.open() as store:
        batch = await on_mariadb.batch_of(store, map(document, urls(3)))
        monkeypatch.setattr(MySQL, "run", lose_the_answer)
        await store.commit(batch)
        assert MySQL.run is run
        assert (store.count("outcome:stored"), store.count("queued")) == (3, 0)
    assert checked_urls(on_mariadb.path) == urls(3)
    assert await on_mariadb.problems() == []


async def test_a_commit_waits_for_a_killed_server(on_mariadb, mariadb):
    async with on_mariadb.open() as store:
        batch = await on_mariadb.batch_of(store, map(document, urls(3)))
        mariadb.kill()
        committing = asyncio.create_task(store.commit(batch))
        while not (store.outage or committing.done()):
            await asyncio.sleep(0.01)
        assert "Cannot reach" in store.outage
        await asyncio.to_thread(mariadb.start)
        await committing
    assert checked_urls(on_mariadb.path) == urls(3)
    assert await on_mariadb.problems() == []


async def test_the_server_can_be_named_by_its_socket_and_the_database_by_any_name(tmp_path, mariadb):
    login = mariadb.new_login(by_socket=True)
    storage = Storage(tmp_path / "corpus", replace(login, database=f"{login.database}-č `?%s"))
    await storage.add(urls(2))
    assert await storage.problems() == []
