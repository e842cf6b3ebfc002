"""What Corpusmith 0.3.0 stored, unpacked for a test. make.py made the archives with that release.

Both corpora were stopped halfway. Each has a queue, the URLs of `sites.NOT_STORED`, a blocked and a parked host, and
a page and a host that `remove` took out, whose bytes 0.3.0 left in the files.

| Archive | Holds |
| --- | --- |
| sqlite | `crawl.xml`; `corpus/` as plain text, with WARC files and the search and URL indexes |
| mysql | `crawl.xml`; `corpus/` in zstd; `database.sql` |
| both | `export.jsonl` and `stats.json`, as 0.3.0 gave them at the end |
| project | `shop.xml`, a learnt wrapper; `projects/prices`, with two good refreshes of it and then a failed one |
"""

import json
import subprocess
import tarfile
from pathlib import Path

from tests.release import sites
from tests.support.crawler import Crawler
from tests.support.mariadb import MariaDB

ARCHIVES = Path(__file__).parent / "0.3.0"
START_URLS = [sites.url(address) for address in (sites.MAIN, sites.BLOCKED, sites.PARKED, sites.REMOVED)]
SETTINGS = {"sqlite": {"FileSize": "3kB", "KeepWARC": "on"}, "mysql": {"FileSize": "3kB", "Compression": "zstd"}}


def unpack(name: str, home: Path) -> None:
    with tarfile.open(ARCHIVES / f"{name}.tar.gz") as archive:
        archive.extractall(home, filter="data")


def unpack_corpus(crawler: Crawler, server: MariaDB | None = None) -> None:
    """Gives a new crawler the corpus for its kind of database. One with a login needs that login's `server`."""
    name = "mysql" if crawler.login else "sqlite"
    unpack(name, crawler.home)
    crawler.configure(*START_URLS, **SETTINGS[name])
    if crawler.login:
        load_dump(crawler.home / "database.sql", server, crawler.login.database)


def load_dump(dump: Path, server: MariaDB, database: str) -> None:
    """Into a new database."""
    server.sql(f"CREATE DATABASE {database}")
    client = ["mariadb", "--no-defaults", f"--socket={server.socket}", "--user=root", database]
    subprocess.run(client, input=dump.read_bytes(), check=True)


def released_pages(crawler: Crawler) -> list[dict]:
    """The unpacked corpus as 0.3.0 exported it."""
    return [json.loads(line) for line in (crawler.home / "export.jsonl").read_bytes().splitlines()]


def released_stats(crawler: Crawler) -> dict:
    return json.loads((crawler.home / "stats.json").read_bytes())
