"""One node against three on a slow web, and what a page costs the database: python -m benchmarks.nodes

Needs the `dev` extra and MariaDB. It runs itself in a network namespace with nothing but loopback.
"""

import os
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

from benchmarks.endless_web import EndlessWeb, address_of
from benchmarks.measure import CORPUSMITH, SizedMariaDB, run, write_config
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.crawler.reports.activity import Order, give_order
from tests.support.network import in_private_network, is_in_private_network

SLOW_WEB = EndlessWeb(hosts=3150, latency=8, jitter=0.4)
FAST_WEB = EndlessWeb(hosts=600, latency=0.1)
_PROBES, _PROBES_A_SECOND = 500, 50


def measure(server: SizedMariaDB, web: EndlessWeb, nodes: int, seconds: float) -> tuple[float, ...]:
    """Pages a second, and for each page the milliseconds of the server's CPU and of the cluster's lock."""
    login, figures, settled = server.new_login(), [], 0.98 * web.hosts
    with tempfile.TemporaryDirectory() as scratch, web.served() as port:
        folder, listing = CorpusFolder(Path(scratch, "corpus")), Path(scratch, "hosts.txt")
        listing.write_text("".join(f"http://{address_of(host)}:{port}/\n" for host in range(web.hosts)))
        config = write_config(folder.path, login, URLFile=listing, Delay=0, Exclude="/section-", Workers=1)
        [database] = [child for child in psutil.Process().children() if child.name() in ("mariadbd", "mysqld")]

        def reading() -> tuple[float, float, float]:
            return time.monotonic(), folder.manifest().counters.get("visited", 0), sum(database.cpu_times()[:2])

        def is_locked() -> bool:
            time.sleep(1 / _PROBES_A_SECOND)
            return not server.sql("SELECT 1 FROM CrawlSession FOR UPDATE SKIP LOCKED", database=login.database)

        def observe() -> None:
            try:
                # A host's first requests are for its robots.txt, tdmrep.json and sitemap.
                while not folder.has_session() or folder.manifest().counters.get("outcome:no-sitemap", 0) < settled:
                    time.sleep(0.5)
                time.sleep(web.latency + 2)
                before = reading()
                time.sleep(seconds)
                elapsed, pages, cpu = (now - then for now, then in zip(reading(), before, strict=True))
                # Afterwards, as probing costs the server time too.
                locked = 0 if web is SLOW_WEB else sum(is_locked() for _ in range(_PROBES)) / _PROBES
                figures.extend((pages / elapsed, 1000 * cpu / pages, 1000 * locked * elapsed / pages))
            finally:
                give_order(folder, Order.STOP)

        threading.Thread(target=observe, daemon=True).start()
        run([*CORPUSMITH, "start", config, "--nodes", nodes])
    return tuple(figures)


def main() -> None:
    if not is_in_private_network():
        command = in_private_network(sys.executable, "-m", "benchmarks.nodes")
        os.execvp(command[0], command)
    with SizedMariaDB() as server:
        one, three = (measure(server, SLOW_WEB, nodes, seconds=30)[0] for nodes in (1, 3))
        print(
            f"Answers of {SLOW_WEB.latency} s: 1 node {one:.0f} pages/s, 3 nodes {three:.0f}, {three / one:.2f}x",
            flush=True,
        )
        speed, cpu, lock = measure(server, FAST_WEB, 1, seconds=15)
        print(f"At {speed:.0f} pages/s, a page takes {cpu:.2f} ms of the server's CPU, and the lock for {lock:.2f} ms")


if __name__ == "__main__":
    main()
