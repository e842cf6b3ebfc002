"""What nodes share in the database, without Ray."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from corpusmith import Corpus
from corpusmith.core import clock
from corpusmith.core.records import Fingerprint
from corpusmith.core.visits import Batch, Discovery
from corpusmith.corpus_io.cluster.heartbeat import EndedError, Heartbeat
from corpusmith.corpus_io.cluster.membership import Membership, lock_session
from corpusmith.corpus_io.cluster.node_store import open_node_store
from corpusmith.corpus_io.database.base import DatabaseAwayError
from corpusmith.corpus_io.state.erasure import Amendment
from corpusmith.crawler.cluster.address_leases import AddressLeases
from tests.support.series import checked_urls, contents
from tests.support.storage import Storage, document, urls


@pytest.fixture
def storage(tmp_path, mariadb):
    return Storage(tmp_path / "corpus", mariadb.new_login(), file_size=3000)


@asynccontextmanager
async def cluster(storage, count):
    """The membership, and each node's store and heartbeat."""
    async with storage.open() as store, AsyncExitStack() as stack:
        membership, stores, heartbeats = Membership(store.folder, store.database), [], []
        for _ in range(count):
            heartbeats.append(heartbeat := Heartbeat(storage.login, await membership.enrol("node")))
            stack.push_async_callback(heartbeat.close)
            await heartbeat.renew("")
            stores.append(
                await stack.enter_async_context(open_node_store(storage.folder, storage.login, 3000, heartbeat))
            )
        yield membership, stores, heartbeats
        await membership.publish()


async def test_copies_that_nodes_commit_at_once_are_kept_once(storage):
    def pages(host):
        prints = (Fingerprint((number if number % 2 else hash((host, number)),), b"") for number in range(10))
        return [document(f"http://{host}.test/{n}")._replace(fingerprint=one) for n, one in enumerate(prints)]

    async with cluster(storage, 3) as (_, stores, _):
        batches = [await storage.batch_of(store, pages(host)) for store, host in zip(stores, "abc", strict=True)]
        await asyncio.gather(*(store.commit(batch) for store, batch in zip(stores, batches, strict=True)))

    assert len(checked_urls(storage.path, in_one_order=False)) == 5 + 3 * 5
    assert await storage.problems() == []


async def test_pages_that_nodes_replace_leave_the_files_when_the_run_ends(storage):
    pages = {host: [f"http://{host}.test/{number}" for number in range(6)] for host in "ab"}
    async with cluster(storage, 2) as (membership, stores, heartbeats):
        for store, own in zip(stores, pages.values(), strict=True):
            await store.commit(await storage.batch_of(store, map(document, own)))
            new = document(own[1], paragraphs=["New text"])
            await store.commit(Batch(), [Amendment(own[1], "stored", document=new), Amendment(own[2], "noindex")])
        await membership.end([heartbeat.epoch for heartbeat in heartbeats], are_gone=True)
        assert len(list(Corpus(storage.path))) == 10
    assert len(checked_urls(storage.path, in_one_order=False)) == 10

    async with storage.open() as store:
        await store.remove([], ["b.test"])
    assert sorted(checked_urls(storage.path, in_one_order=False)) == [url for url in pages["a"] if url[-1] != "2"]
    assert Corpus(storage.path).get(pages["a"][1]).text == "New text" and await storage.problems() == []


async def test_a_takeover_ends_a_frozen_nodes_lock_and_it_can_never_commit_again(storage):
    async with cluster(storage, 2) as (membership, (frozen, other), (heartbeat, _)):
        await frozen.commit(await storage.batch_of(frozen, map(document, urls(2))))
        late = await storage.batch_of(frozen, map(document, urls(5, first=2)))
        await frozen._database.begin(writing=True)
        await lock_session(frozen._database)

        await membership.end([heartbeat.epoch], are_gone=False)
        before = contents(storage.path)
        await other.commit(late)

        with pytest.raises(EndedError):
            await frozen.commit(late)
        with pytest.raises(EndedError):
            await heartbeat.renew("")
    assert not heartbeat.is_valid and before.items() < contents(storage.path).items()
    assert sorted(checked_urls(storage.path, in_one_order=False)) == urls(7) and await storage.problems() == []


async def test_membership_and_heartbeat_report_a_lost_connection_once_and_go_on(storage, mariadb):
    async with cluster(storage, 1) as (membership, _, [heartbeat]):
        for one in (membership, heartbeat):
            [(connection,)] = await one._run("SELECT CONNECTION_ID()")
            mariadb.sql(f"KILL {connection}")

            with pytest.raises(DatabaseAwayError):
                await one.server_time()
            assert await one.server_time() == pytest.approx(clock.now(), abs=10)


async def test_what_a_late_node_appends_is_cut_away_and_nobody_else_writes_its_files(storage):
    async with cluster(storage, 2) as (_, stores, _):
        for number, store in enumerate(stores):
            await store.commit(await storage.batch_of(store, [document(*urls(1, number))]))
    before = contents(storage.path)
    with (storage.path / "INFO/info001.txt").open("ab") as file:
        file.write(b"written after the takeover")

    assert await storage.problems() == []
    await storage.add(urls(1, first=2))

    assert before.items() < contents(storage.path).items() and checked_urls(storage.path) == urls(3)


async def test_hosts_are_shared_out_and_a_node_that_has_too_many_is_told(storage):
    async with cluster(storage, 3) as (membership, stores, heartbeats):
        await stores[0].commit(Batch(discoveries=[Discovery(f"http://{n}.test/", 0) for n in range(30)]))
        shares = [(await store.exchange_hosts([], 100, clock.now()))[0] for store in stores]
        assert [len(quota) for quota in shares] == [10] * 3 and len({host.id for s in shares for host in s}) == 30

        await membership.end([heartbeats[1].epoch, heartbeats[2].epoch], are_gone=False)
        assert len((await stores[0].exchange_hosts([], 100, clock.now()))[0]) == 20
        await membership.enrol("one more")
        await stores[0].exchange_hosts([], 100, clock.now())
        assert stores[0].surplus_hosts == 15


async def test_three_nodes_that_want_one_address_all_get_turns_and_never_at_once(storage, monkeypatch):
    monkeypatch.setattr("corpusmith.crawler.cluster.address_leases._SHORTEST_LEASE_SECONDS", 0.2)
    asking, served = set(), set()

    async def keep(leases):
        while len(served) < 3:
            await leases.exchange()
            await asyncio.sleep(0.02)

    async def ask(leases):
        while True:
            await leases.acquire("192.0.2.1")
            asking.add(leases)
            await asyncio.sleep(0.01)
            assert asking == {leases}
            served.add(asking.pop())
            leases.release("192.0.2.1", clock.now())

    async with cluster(storage, 3) as (_, _, heartbeats), asyncio.TaskGroup() as tasks:
        nodes = [AddressLeases(heartbeat, 0) for heartbeat in heartbeats]
        askers = [tasks.create_task(ask(leases)) for leases in nodes]
        await asyncio.gather(*map(keep, nodes))
        for asker in askers:
            asker.cancel()
