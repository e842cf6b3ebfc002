"""Makes the archives of fixtures.py: `python -m tests.release.make CHECKOUT`, with a checkout of commit 274d991.

It works in /srv/crawl, which must not exist, because the stored files name their folder.
"""

import gzip
import json
import shutil
import socket
import subprocess
import sys
import tarfile
import threading
from contextlib import closing
from pathlib import Path

from corpusmith.corpus_io.database.base import MySQLLogin
from corpusmith.settings.model import PASSWORD_VARIABLE
from tests.release import sites
from tests.release.fixtures import ARCHIVES, SETTINGS, START_URLS
from tests.support.crawler import Crawler
from tests.support.mariadb import PASSWORD, MariaDB
from tests.support.web import Raw, Reply, held_until

FOLDER = Path("/srv/crawl")
_PAGES_BEFORE_THE_STOP = 25


def main(checkout: Path) -> None:
    FOLDER.mkdir()
    try:
        with closing(_crawler("sqlite", checkout)) as crawler:
            _make_corpus(crawler)
        with MariaDB() as server, closing(_crawler("mysql", checkout, server.new_login())) as crawler:
            _make_corpus(crawler)
            dump = ["mariadb-dump", "--no-defaults", f"--socket={server.socket}", "--user=root", "--skip-comments"]
            dump += ["--single-transaction", "--hex-blob", crawler.login.database]
            (crawler.home / "database.sql").write_bytes(subprocess.check_output(dump))
        with closing(_crawler("project", checkout)) as crawler:
            _make_project(crawler)
        for home in FOLDER.iterdir():
            _check_is_neutral(home, checkout)
            _pack(home)
    finally:
        shutil.rmtree(FOLDER)


def _crawler(name: str, checkout: Path, login: MySQLLogin | None = None) -> Crawler:
    crawler = Crawler(FOLDER / name, login)
    crawler.environment["PYTHONPATH"] = str(checkout)
    if login:
        crawler.environment[PASSWORD_VARIABLE] = crawler.settings["MySQLDirectives"].pop("password")
    assert "0.3.0" in crawler.run("--version").out
    return crawler


def _make_corpus(crawler: Crawler) -> None:
    def is_halfway() -> bool:
        stats = json.loads(crawler.run("stats", "corpus", "--json", status=None).out or "{}")
        return stats.get("outcomes", {}).get("stored") == _PAGES_BEFORE_THE_STOP and "parked" in crawler.log()

    with sites.serving() as served:
        stopped, parked = threading.Event(), served[sites.PARKED]
        served[sites.MAIN]["/p15"] = served[sites.BLOCKED]["/p3"] = held_until(stopped, Raw())
        parked.routes = {
            path: lambda _, page=page: Reply(status=403) if len(parked.requests) > 3 else page
            for path, page in parked.routes.items()
        }
        running = crawler.begin(*START_URLS, **SETTINGS[crawler.home.name])
        running.until(is_halfway, "half of the crawl")
        crawler.run("stop", "corpus")
        running.wait()
        stopped.set()
    if not crawler.login:
        crawler.run("search", "corpus", "baker")
        look_up = f"import corpusmith; assert corpusmith.Corpus('corpus').get({sites.REMOVED_PAGE!r})"
        subprocess.run([sys.executable, "-c", look_up], cwd=crawler.home, env=crawler.environment, check=True)
    crawler.run("block", "corpus", sites.BLOCKED)
    crawler.run("remove", "corpus", sites.REMOVED_PAGE, sites.REMOVED, "--yes")
    (crawler.home / "export.jsonl").write_text(crawler.run("export", "corpus", "--output", "-").out)
    (crawler.home / "stats.json").write_text(crawler.run("stats", "corpus", "--json").out)


def _make_project(crawler: Crawler) -> None:
    with sites.serving() as served:
        shop = served[sites.SHOP]
        fields = ["--field", "name=Kettle", "--field", "price=1250 Kč", "--record", "product=name,price"]
        crawler.run("wrapper", "learn", "shop.xml", shop.url(), *fields)
        crawler.run("wrapper", "add", "shop.xml", "prices")
        crawler.run("wrapper", "refresh", "prices/shop")
        sites.stock(shop, surcharge=10)
        crawler.run("wrapper", "refresh", "prices/shop")
        shop["/"] = Reply(status=404)
        crawler.run("wrapper", "refresh", "prices/shop", status=1)


def _check_is_neutral(home: Path, checkout: Path) -> None:
    """No file tells of the machine that made it, or holds the password."""
    paths = {str(path) for path in (checkout, Path.cwd(), Path.home(), Path(sys.prefix))}
    for file in filter(Path.is_file, home.rglob("*")):
        content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        for private in (*paths, "/tmp/", PASSWORD, f" {socket.gethostname()}", f'"{socket.gethostname()}'):
            assert private.encode() not in content, f"{file} holds {private}"


def _pack(home: Path) -> None:
    def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    ARCHIVES.mkdir(exist_ok=True)
    with tarfile.open(ARCHIVES / f"{home.name}.tar.gz", "w:gz") as archive:
        for path in sorted(home.iterdir()):
            archive.add(path, path.name, filter=without_owner)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
