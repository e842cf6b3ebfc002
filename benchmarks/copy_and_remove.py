"""Times `copy` and `remove` on generated corpora of several sizes: python -m benchmarks.copy_and_remove"""

import argparse
import asyncio
import random
import tempfile
from pathlib import Path

from benchmarks.measure import CORPUSMITH, SizedMariaDB, run, write_config
from corpusmith.core.outcomes import Outcome
from corpusmith.core.records import Document, Fingerprint, PageInfo
from corpusmith.core.visits import Batch, Discovery, Link, Visit
from corpusmith.corpus_io.database.base import MySQLLogin, chunks
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.state.store import open_store
from corpusmith.crawler.operations.new_session import record_session
from corpusmith.settings.xml import load
from tests.support.pages import prose

_PAGES_A_HOST, _QUEUED_A_PAGE, _SOURCE_BYTES = 100, 4, 20_000
_TEXT = "\n".join(prose(0, 10))


def _url(number: int) -> str:
    return f"https://site{number // _PAGES_A_HOST}.example/{number}"


async def _add(folder: CorpusFolder, login: MySQLLogin | None, numbers: range) -> None:
    """Each host's last page is dropped, and each other one links to pages that stay queued."""
    chance, page_info = random.Random(numbers.start), PageInfo("en", len(_TEXT.split()), "utf-8", "text/html", "")

    def visit(link: Link, number: int) -> Visit:
        if (number + 1) % _PAGES_A_HOST == 0:
            return Visit(link, Outcome.TOO_SHORT, f"Page {number} is too short.")
        prints = Fingerprint(tuple(chance.getrandbits(63) for _ in range(9)), chance.randbytes(128))
        text = _TEXT.replace(".\n", f" {number}.\n")
        page = Document.encode(link.url, "Title", text, b"x" * _SOURCE_BYTES, page_info, prints)
        return Visit(link, Outcome.STORED, document=page)

    async with open_store(folder, login, 300_000_000) as store:
        for some in chunks(numbers, 1000):
            urls = list(map(_url, some))
            await store.commit(Batch(discoveries=[Discovery(url, 0) for url in urls]))
            links = await store.queued_links(urls)
            found = [Discovery(f"{url}/{part}", 1) for url in urls for part in range(_QUEUED_A_PAGE)]
            await store.commit(Batch([visit(links[_url(number)], number) for number in some], found))


def _measure(scratch: Path, pages: int, login: MySQLLogin | None, other: MySQLLogin | None) -> None:
    folder, backup = CorpusFolder(scratch / "corpus"), scratch / "backup"
    config = write_config(folder.path, login, URL=_url(0))
    with folder.locked():
        record_session(folder, config, load(config).settings)
    asyncio.run(_add(folder, login, range(pages)))
    copy = [
        "copy",
        folder.path,
        "--to",
        backup,
        *(["--mysql", write_config(scratch / "other", other)] if other else []),
    ]

    def timed(name: str, *arguments: object) -> None:
        usage = run([*CORPUSMITH, *arguments])
        print(f"  {name}: {usage.seconds:.1f} s, {max(usage.memory) / 1e6:.0f} MB", flush=True)

    print(f"{pages:,} pages, {sum(folder.series_files().values()) / 1e9:.1f} GB, on {'MariaDB' if login else 'SQLite'}")
    timed("copy", *copy)
    asyncio.run(_add(folder, login, range(pages, pages + _PAGES_A_HOST)))
    timed("copy again, after 100 more pages", *copy)
    timed("remove a page, with the URL index to build", "remove", folder.path, _url(pages // 2))
    timed("remove another page", "remove", folder.path, _url(pages // 2 + 1))
    timed("remove a host of 100 pages", "remove", folder.path, "--yes", _url(pages // 3).split("/")[2])
    timed("remove 500 queued URLs", "remove", folder.path, *(f"{_url(number)}/0" for number in range(500)))
    timed("verify", "verify", folder.path)
    run([*CORPUSMITH, "verify", backup])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=int, nargs="*", default=[10_000, 100_000])
    with SizedMariaDB() as server:
        for pages in parser.parse_args().pages:
            for logins in ((None, None), (server.new_login(), server.new_login())):
                with tempfile.TemporaryDirectory() as scratch:
                    _measure(Path(scratch), pages, *logins)


if __name__ == "__main__":
    main()
