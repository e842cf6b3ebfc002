"""A crawl with a very long queue beside one with a short one: python -m benchmarks.scale

Half of the URLs are on one host. The short queue is a hundredth of the long one in URLs and in hosts, so a page brings
the same work in both.
Needs MariaDB and the `dev` extra, and some 10 GB of disk at the default size.
"""

import argparse
import random
import signal
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import psutil
import uvloop

from benchmarks.endless_web import EndlessWeb, address_of
from benchmarks.measure import CORPUSMITH, SizedMariaDB, Usage, run, stats_of, write_config
from corpusmith.corpus_io.database.base import MySQLLogin, chunks
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.state import sessions
from corpusmith.crawler.reports.activity import read_activity

RULES = {"RexExp": r"^http://127\.", "AllowNetwork": "127.0.0.0/8", "Contact": "benchmark", "Compression": "zstd"}


@dataclass(frozen=True, slots=True)
class Engine:
    folder: Path
    login: MySQLLogin | None
    port: int

    def load(self, urls: int, hosts: int, *, skewed: bool) -> Usage:
        """Through `start`, from a list, stopping after one page."""
        listing, chance = self.folder.with_suffix(".txt"), random.Random(1)
        with listing.open("w") as file:
            for number in range(urls):
                host = 0 if skewed and number % 2 else number * hosts // urls
                file.write(
                    f"http://{address_of(host)}:{self.port}/story/{chance.getrandbits(64):x}/a-title-of-some-length\n"
                )
        config = write_config(self.folder, self.login, URLFile=listing, MaxPages=1, **RULES)
        return run([*CORPUSMITH, "start", config])

    def add_fingerprints(self, pages: int) -> None:
        """Random ones, as that many stored pages would have left."""

        async def insert() -> None:
            async with sessions.connected(CorpusFolder(self.folder), self.login, exclusive=True) as database:
                step = 2**64 // (9 * pages)
                keys = ((-(2**63) + n * step + random.randrange(step), -1) for n in range(9 * pages))
                for rows in chunks(keys, 100_000):
                    await database.begin(writing=True)
                    await database.insert("Fingerprint", "Hash, PageNumber", rows)
                    await database.run("COMMIT")

        uvloop.run(insert())

    def go_on(self, seconds: float, delay: float = 0) -> str:
        config = write_config(self.folder, self.login, URLFile=self.folder.with_suffix(".txt"), Delay=delay, **RULES)
        folder, began, marks = CorpusFolder(self.folder), time.monotonic(), {}

        def follow(process: psutil.Popen) -> None:
            now = time.monotonic() - began
            if "fetching" not in marks and (
                (live := read_activity(folder)).open_requests or any(live.pages_each_second)
            ):
                marks["fetching"] = now
            for name, moment in (("warm", seconds / 2), ("end", seconds)):
                if name not in marks and now >= moment:
                    marks[name] = read_activity(folder).pages_each_second, psutil.cpu_percent()
                    if name == "end":
                        process.send_signal(signal.SIGTERM)

        usage = run([*CORPUSMITH, "resume", config], meanwhile=follow)
        (warm_up, _), (history, busy) = marks["warm"], marks["end"]
        return (
            f"{fmean(history[len(warm_up) :]):.0f} pages/s, cores {busy:.0f}% busy, "
            f"{max(usage.memory) / 1e6:.0f} MB at most, fetching after {marks['fetching']:.1f} s"
        )


def database_bytes(crawl: Engine, server: SizedMariaDB | None) -> int:
    if not (server and crawl.login):
        return CorpusFolder(crawl.folder).sqlite.stat().st_size
    [(data,)] = server.sql("SELECT @@datadir")
    return sum(file.stat().st_size for file in Path(data, crawl.login.database).iterdir())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--urls", type=int, default=10_000_000)
    parser.add_argument("--hosts", type=int, default=100_000)
    parser.add_argument("--fingerprints", type=int, default=1_000_000, help="of this many pages, nine rows each")
    parser.add_argument("--seconds", type=float, default=24, help="of each crawl; the second half is measured")
    parser.add_argument("--databases", default="sqlite,mariadb")
    options = parser.parse_args()
    for name in options.databases.split(","):
        with ExitStack() as stack:
            server = stack.enter_context(SizedMariaDB()) if name == "mariadb" else None
            scratch = stack.enter_context(tempfile.TemporaryDirectory())
            webs = EndlessWeb(options.hosts // 100), EndlessWeb(options.hosts), EndlessWeb(5000, latency=0.3)
            short, long, slow = (
                Engine(
                    Path(scratch, f"crawl{number}"), server and server.new_login(), stack.enter_context(web.served())
                )
                for number, web in enumerate(webs)
            )
            short.load(options.urls // 100, options.hosts // 100, skewed=True)
            slow.load(25_000, 5000, skewed=False)
            loading = long.load(options.urls, options.hosts, skewed=True)
            print(
                f"{name}: {options.urls:,} URLs load in {loading.seconds:.0f} s and {max(loading.memory) / 1e6:.0f} MB"
            )
            print(f"  {database_bytes(long, server) / options.urls:.0f} bytes a queued URL", flush=True)
            before = database_bytes(long, server)
            long.add_fingerprints(options.fingerprints)
            print(f"  {(database_bytes(long, server) - before) / options.fingerprints:.0f} bytes for a page's keys")
            for crawl in (short, long, short, long):  # in turns, as a machine's speed drifts
                print(f"  {stats_of(crawl.folder)['queued']:,} queued: {crawl.go_on(options.seconds)}", end="")
                print(f", stats in {run([*CORPUSMITH, 'stats', crawl.folder]).seconds:.2f} s", flush=True)
            print(f"  5,000 hosts of 300 ms at Delay 1: {slow.go_on(options.seconds, delay=1)}", flush=True)


if __name__ == "__main__":
    main()
