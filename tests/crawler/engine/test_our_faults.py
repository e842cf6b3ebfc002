"""When the fault is on our side, the crawl waits and goes on, or stops clearly and resumes whole."""

import asyncio
import resource
import shutil
import signal
import socket
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace

import pytest
from aiodns import DNSResolver

from corpusmith.core.outcomes import PageError
from corpusmith.fetch.addresses import Addresses, AddressRule
from corpusmith.fetch.outages import OutageWatch
from corpusmith.settings.scope import StartSites


def assert_whole(crawler, urls):
    assert sorted(crawler.stored()) == sorted(urls)
    crawler.ask("verify")


def test_a_disk_that_takes_no_more_stops_the_crawl_clearly(crawler, site):
    urls = site.tree(60)
    for number, path in enumerate(list(site.routes)):
        site.routes[path] += f"<!--{number}{'x' * 50_000}-->"
    running = crawler.begin(site.url(), Delay=0.02)
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))
    assert "Cannot " in running.wait(1).err
    crawler.resume(Delay=0)
    assert_whole(crawler, urls)


def test_the_crawl_outlasts_a_killed_database_and_dropped_connections(new_crawler, mariadb, site):
    crawler, urls = new_crawler(mariadb.new_login()), site.tree(150)
    running = crawler.begin(site.url(), Delay=0.03)
    running.until(lambda: crawler.stats().get("stored"))
    for (connection,) in mariadb.sql(
        "SELECT ID FROM information_schema.PROCESSLIST WHERE DB = %s", crawler.login.database
    ):
        mariadb.sql(f"KILL {connection}")
    running.until(lambda: len(site.requests) > 50)
    mariadb.kill()
    running.until(lambda: "Waiting for the database" in crawler.stats()["note"])
    mariadb.start()
    running.wait()
    assert_whole(crawler, urls)
    assert len(site.requests) == len(urls)


def test_a_stop_while_the_database_is_away_does_not_hang(new_crawler, mariadb, site):
    crawler, urls = new_crawler(mariadb.new_login()), site.tree(60)
    running = crawler.begin(site.url(), Delay=0.05)
    running.until(lambda: crawler.stats().get("stored"))
    mariadb.kill()
    running.until(lambda: "Waiting for the database" in crawler.stats()["note"])
    assert "resume loses nothing" in running.signal(signal.SIGTERM).wait(1).err
    mariadb.start()
    crawler.resume(Delay=0)
    assert_whole(crawler, urls)


class LossyLink:
    """Stands before the database. Of every fifth COMMIT it loses, in turn, the answer and the statement itself."""

    def __init__(self, server):
        host, port = server.split(":")
        self._server, self.commits = (host, int(port)), 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = "{}:{}".format(*self._listener.getsockname())
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, server, mute = (
                    self._listener.accept()[0],
                    socket.create_connection(self._server),
                    threading.Event(),
                )
                threading.Thread(target=self._answers, args=(server, client, mute), daemon=True).start()
                threading.Thread(target=self._statements, args=(client, server, mute), daemon=True).start()

    def _statements(self, client, server, mute):
        with suppress(OSError), client, server:
            while data := client.recv(1 << 16):
                self.commits += (is_commit := data[5:] == b"COMMIT")
                if is_commit and self.commits % 10 == 0:
                    break
                if is_commit and self.commits % 5 == 0:
                    mute.set()
                server.sendall(data)
            server.shutdown(socket.SHUT_RDWR)

    def _answers(self, server, client, mute):
        with suppress(OSError):
            while (data := server.recv(1 << 16)) and not mute.is_set():
                client.sendall(data)
            client.shutdown(socket.SHUT_RDWR)


def test_a_commit_that_is_lost_or_whose_answer_is_lost_counts_once(new_crawler, mariadb, site):
    login, urls = mariadb.new_login(), site.tree(25, fan_out=1)
    with closing(LossyLink(login.server)) as link:
        crawler = new_crawler(replace(login, server=link.address))
        crawler.crawl(site.url())
        assert link.commits >= 20
        assert_whole(crawler, urls)
    assert crawler.stats()["visited"] == len(site.requests) == len(urls)


def test_a_moved_corpus_resumes(crawler_on_each_database, site):
    crawler, urls = crawler_on_each_database, site.tree(8)
    crawler.crawl(site.url(), MaxPages=3)
    crawler.folder = shutil.move(crawler.folder, crawler.home / "moved")
    crawler.resume(MaxPages=None)
    assert_whole(crawler, urls)
    assert not (crawler.home / "corpus").exists()


@contextmanager
def unreachable(address, port):
    """A listener whose queue is full drops each new connection's packets, as a dead link does."""
    with socket.create_server((address, port), backlog=0), socket.create_connection((address, port)):
        yield


def test_when_no_host_can_be_reached_the_crawl_waits_and_loses_nothing(crawler, web):
    sites = [web.site() for _ in range(4)]
    urls = [url for site in sites for url in site.tree(12)]
    running = crawler.begin(*(site.url() for site in sites), Delay=0.3, Timeout=1)
    running.until(lambda: all(site.requests for site in sites))
    with ExitStack() as outage:
        running.signal(signal.SIGSTOP)
        for site in sites:
            web.sites.remove(site)
            site.close()
            outage.enter_context(unreachable(site.address, site.port))
        running.signal(signal.SIGCONT).until(lambda: "network seems to be down" in crawler.stats()["note"])
    for site in sites:
        web.site(site.address, port=site.port).routes = site.routes
    running.wait()
    assert_whole(crawler, urls)


def test_pause_and_resume_work_while_the_database_is_away(new_crawler, mariadb, site):
    crawler, urls = new_crawler(mariadb.new_login()), site.tree(100)
    running = crawler.begin(site.url(), Delay=0.05)
    running.until(lambda: crawler.stats().get("stored"))
    mariadb.kill()
    running.until(lambda: "Waiting for the database" in crawler.stats()["note"])
    crawler.run("pause", crawler.folder)
    resuming = crawler.spawn("resume", crawler.folder)
    running.until(lambda: "Waiting for the database" in crawler.stats()["note"])
    mariadb.start()
    resuming.wait()
    running.wait()
    assert_whole(crawler, urls)


def test_a_proxy_that_is_down_is_waited_for(crawler, web, site):
    proxy = web.site()
    web.sites.remove(proxy)
    proxy.close()
    crawler.environment |= {"http_proxy": proxy.origin, "no_proxy": ""}
    running = crawler.begin(site.page("/"))
    running.until(lambda: "proxy" in crawler.stats().get("note", ""))
    web.site(proxy.address, port=proxy.port)[site.url()] = site.routes["/"]
    running.wait()
    assert crawler.stored() == [site.url()]


class NameServer(asyncio.DatagramProtocol):
    """Fails on `broken.cz` or on everything, and denies all other names."""

    fails_on = b""

    def connection_made(self, transport):
        self.transport = transport

    def datagram_received(self, query, sender):
        question = query[12 : query.index(b"\0", 12) + 5]
        code = 2 if self.fails_on in question else 3
        self.transport.sendto(query[:2] + bytes([0x81, 0x80 | code, 0, 1, 0, 0, 0, 0, 0, 0]) + question, sender)


@pytest.mark.parametrize(("fails_on", "is_ours"), [(b"", True), (b"broken", False), (b"nothing", False)])
async def test_a_resolver_that_is_down_is_told_from_a_broken_domain(fails_on, is_ours):
    transport, server = await asyncio.get_running_loop().create_datagram_endpoint(NameServer, ("127.0.0.1", 0))
    server.fails_on = fails_on
    resolver = DNSResolver(["127.0.0.1"], udp_port=transport.get_extra_info("sockname")[1], timeout=1, tries=1)
    addresses = Addresses(AddressRule([], StartSites()), resolver)
    watch = OutageWatch(addresses, can_connect_directly=True)
    with pytest.raises(PageError) as failure:
        await addresses.of("broken.cz", 80)
    assert await watch.is_our_fault(failure.value, "broken.cz") is is_ours
    assert ("resolver" in watch.outage) is is_ours
    await resolver.close()
    transport.close()
