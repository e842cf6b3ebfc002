"""The connection to a database server: its TLS, and the ways in which it fails for a while."""

import asyncio
import json
import socket
import struct
from dataclasses import replace

import pytest
import trustme
import uvloop

from corpusmith.core.errors import UsageError
from corpusmith.corpus_io.cluster.heartbeat import Heartbeat
from corpusmith.corpus_io.database.base import DatabaseAwayError, DatabaseError
from corpusmith.corpus_io.database.mysql import MySQL
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.settings.model import MySQLDirectives
from corpusmith.settings.xml import load_mysql
from tests.support.crawler import directives
from tests.support.mariadb import MariaDB
from tests.support.network import pipe
from tests.support.series import checked_urls
from tests.support.storage import Storage, document, urls


@pytest.fixture(scope="module")
def tls_server(authority):
    with MariaDB(authority=authority) as server:
        yield server


class Relay:
    """Stands between client and server as a firewall does, and can reset all connections."""

    def __init__(self, login):
        self._login, self._clients = login, []

    async def start(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1")
        return replace(self._login, server=f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}")

    async def reset(self):
        for client in [client for client in self._clients if not client.is_closing()]:
            client.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            client.transport.abort()
        await asyncio.sleep(0.1)

    async def _serve(self, from_client, to_client):
        self._clients.append(to_client)
        from_server, to_server = await asyncio.open_connection(*self._login.server.split(":"))
        await asyncio.gather(pipe(from_client, to_server), pipe(from_server, to_client), return_exceptions=True)


async def cipher_of(login):
    database = MySQL(login)
    try:
        await database.connect(exclusive=False)
        return (await database.run("SHOW SESSION STATUS LIKE 'Ssl_cipher'"))[0][1]
    finally:
        await database.close()


@pytest.mark.parametrize("server", ["mariadb", "tls_server"])
def test_a_reset_between_statements_is_outlasted(server, request, tmp_path):
    relay = Relay(request.getfixturevalue(server).new_login())

    async def scenario():
        storage = Storage(tmp_path / "corpus", await relay.start())
        heartbeat = Heartbeat(storage.login, 1)
        async with storage.open() as store:
            batch = await storage.batch_of(store, map(document, urls(3)))
            await heartbeat.server_time()
            await relay.reset()
            await store.commit(batch)
        with pytest.raises(DatabaseAwayError, match="Cannot reach"):
            await heartbeat.server_time()
        assert await heartbeat.server_time()
        await heartbeat.close()
        assert await storage.problems() == []

    uvloop.run(scenario())
    assert checked_urls(tmp_path / "corpus") == urls(3)


async def test_a_short_wait_timeout_does_not_end_our_connections(mariadb):
    database = MySQL(mariadb.new_login())
    with mariadb.setting("wait_timeout", 1):
        await database.connect(exclusive=True)
    await asyncio.sleep(1.5)
    assert await database.run("SELECT 1") == ((1,),)
    await database.run("SET SESSION wait_timeout = 1")
    await asyncio.sleep(1.5)
    with pytest.raises(DatabaseAwayError):
        await database.run("SELECT 1")
    await database.close()


async def test_a_commit_waits_quietly_while_the_server_is_read_only(mariadb, tmp_path, caplog):
    storage = Storage(tmp_path / "corpus", mariadb.new_plain_login())
    async with storage.open() as store:
        batch = await storage.batch_of(store, map(document, urls(3)))
        with mariadb.setting("read_only", 1):
            commit = asyncio.create_task(store.commit(batch))
            assert not (await asyncio.wait([commit], timeout=1.5))[0]
            assert "read-only" in store.outage
        await commit
    assert caplog.text.count("The crawl waits") == 1
    assert checked_urls(storage.path) == urls(3)
    assert await storage.problems() == []


def test_a_paused_crawl_that_is_resumed_on_a_read_only_server_waits(mariadb, new_crawler, site):
    crawler, pages = new_crawler(mariadb.new_plain_login()), site.tree(40)
    running = crawler.begin(pages[0], Delay=0.1)
    running.until(lambda: len(site.requests) > 3)
    crawler.run("pause", crawler.folder)
    with mariadb.setting("read_only", 1):
        resuming = crawler.spawn("resume", crawler.folder)
        running.until(lambda: b"read-only" in CorpusFolder(crawler.folder).activity.read_bytes())
    resuming.wait()
    running.wait()
    assert sorted(crawler.stored()) == sorted(pages)


def test_a_crawl_runs_on_a_server_that_requires_tls(tls_server, new_crawler, site, authority_file):
    crawler, pages = new_crawler(login := tls_server.new_login()), site.tree(3)
    crawler.crawl(pages[0], MySQLDirectives=directives(login) | {"ca": authority_file})
    assert sorted(crawler.stored()) == sorted(pages)


async def test_tls_is_used_when_offered_and_verified_when_asked(tls_server, authority_file, tmp_path, monkeypatch):
    login = tls_server.new_login()
    assert await cipher_of(login)
    assert await cipher_of(replace(login, ca=authority_file))
    assert not await cipher_of(tls_server.new_login(by_socket=True))
    trustme.CA().cert_pem.write_to_path(other := tmp_path / "other.pem")
    (empty := tmp_path / "empty.pem").touch()
    for refused, cause in [
        (replace(login, ca=other), "is not trusted"),
        (replace(login, tls="verify"), "is not trusted"),
        (await Relay(replace(login, ca=authority_file)).start(), "mismatch"),
        (replace(login, ca=empty), "Cannot read PEM"),
        (replace(login, tls="off"), "requires TLS|insecure transport"),
    ]:
        with pytest.raises(DatabaseError, match=cause) as caught:
            await cipher_of(refused)
        assert not isinstance(caught.value, DatabaseAwayError)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority_file))
    assert await cipher_of(replace(login, tls="verify"))


async def test_no_login_is_sent_to_a_server_that_cannot_be_verified(mariadb):
    with pytest.raises(DatabaseError, match=r"offers no TLS|is not trusted"):  # MySQL makes itself a certificate
        await cipher_of(replace(mariadb.new_login(), tls="verify", password="would be denied"))


def test_the_authorities_are_found_beside_the_file_and_can_be_saved_with_a_project(tmp_path):
    (tmp_path / "ca.pem").touch()
    file, start = tmp_path / "db.xml", "<MySQLDirectives><name>a</name><database>b</database><ca>ca.pem</ca>"
    file.write_text(f"{start}</MySQLDirectives>")
    saved = json.dumps(load_mysql(file).model_dump(by_alias=True) | {"password": ""})
    assert MySQLDirectives.model_validate_json(saved).login().ca == tmp_path / "ca.pem"
    file.write_text(f"{start}<tls>Off</tls></MySQLDirectives>")
    with pytest.raises(UsageError, match="while <tls> is off"):
        load_mysql(file)
