"""Times exports, search and the server on made-up corpora: python -m benchmarks.corpus_use SHARED

Their pages are random draws of real paragraphs from SHARED/data/text. Needs the `dev` extra, and 15 GB of disk.
"""

import argparse
import gzip
import json
import random
import shutil
import sqlite3
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles

from benchmarks.measure import CORPUSMITH, run
from corpusmith import Corpus
from corpusmith.core.clock import now_in_utc
from corpusmith.core.records import Document, PageInfo
from corpusmith.corpus_io.database.base import chunks
from corpusmith.corpus_io.files.folder import CorpusFolder, Identity
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.corpus_io.files.writer import CorpusWriter
from corpusmith.page.language import identify
from corpusmith.page.main_text import main_text
from corpusmith.tools.search.finder import Finder
from corpusmith.tools.search.index import SearchIndex
from corpusmith.tools.search.query import parse_query
from tests.support.crawler import Crawler
from tests.support.server import Server

_PARAGRAPHS_A_PAGE, _QUERIES_A_KIND = 5, 40
_QUERY_KINDS = {
    "one word": "{0}",
    "two words": "{0} {2}",
    "OR": "{0} OR {2}",
    "NOT": "{0} NOT {2}",
    "phrase": '"{0} {1}"',
}
_EXPORTS = ("a.jsonl", "a.jsonl.gz", "a.jsonl.zst", "a.parquet", "a.prevert", "a.vert", "a.warc.gz")

Paragraphs = dict[str, list[str]]


def real_paragraphs(shared: Path) -> Paragraphs:
    by_language = defaultdict(list)
    for name in ("wcxb", "trafilatura"):
        with gzip.open(shared / f"data/text/{name}.jsonl.gz") as lines:
            for line in lines:
                text = [paragraph for paragraph in main_text(json.loads(line)["html"]) if 80 < len(paragraph) < 2000]
                by_language[identify("\n".join(text))] += text
    return {language: texts for language, texts in by_language.items() if len(texts) > _PARAGRAPHS_A_PAGE}


def build(path: Path, paragraphs: Paragraphs, pages: int) -> CorpusFolder:
    """Only what readers need: the files and the manifest."""
    chance, folder = random.Random(1), CorpusFolder(path)

    def documents() -> Iterator[Document]:
        for number, language in enumerate(chance.choices([*paragraphs], [*map(len, paragraphs.values())], k=pages)):
            heading, *body = chance.sample(paragraphs[language], _PARAGRAPHS_A_PAGE + 1)
            text, url = "\n".join(body), f"https://www.site{number % 5000}.example/{number}"
            page_info = PageInfo(language, len(text.split()), "utf-8", "text/plain", "")
            yield Document.encode(url, " ".join(heading.split()[:7]), text, text.encode(), page_info)

    with folder.locked():
        folder.save_identity(Identity(path.name, now_in_utc(), [str(path / "none.xml")], uses_mysql=False))
    writer, lengths = CorpusWriter(folder, {}, 300_000_000), {}
    for batch in chunks(documents(), 10_000):
        lengths |= writer.write(batch)
    folder.save_manifest(Manifest(1, lengths, {"pages": pages, "outcome:stored": pages}))
    return folder


def time_command(name: str, *arguments: object) -> None:
    usage = run([*CORPUSMITH, *arguments])
    print(f"  {name}: {usage.seconds:.2f} s" + f", {max(usage.memory) / 1e6:.0f} MB" * (usage.seconds > 1), flush=True)


def time_exports(folder: Path) -> None:
    for name, *options in (*([name] for name in _EXPORTS), ["a.jsonl", "--mask"], ["a.jsonl", "--dedup-paragraphs"]):
        time_command(" ".join(["export", name, *options]), "export", folder, "-o", folder / "out" / name, *options)
        shutil.rmtree(folder / "out")
    time_command("frequencies", "frequencies", folder)


def queries_of(paragraphs: Paragraphs) -> dict[str, list[str]]:
    """Words are drawn from running text, so common ones come often."""
    chance, texts = random.Random(2), [text for some in paragraphs.values() for text in some]

    def three_in_a_row() -> list[str]:
        while True:
            words = chance.choice(texts).lower().split()
            row = words[(at := chance.randrange(len(words))) : at + 3]
            if len(row) == 3 and all(map(str.isalpha, row)) and min(len(row[0]), len(row[2])) > 3:
                return row

    return {
        kind: [form.format(*three_in_a_row()) for _ in range(_QUERIES_A_KIND)] for kind, form in _QUERY_KINDS.items()
    }


def time_queries(name: str, queries: dict[str, list[str]], ask: Callable[[str], Iterable[object]]) -> None:
    def milliseconds(query: str) -> float:
        began = time.perf_counter()
        list(ask(query))
        return 1000 * (time.perf_counter() - began)

    times = {kind: [*map(milliseconds, some)] for kind, some in queries.items()}
    every = [one for some in times.values() for one in some]
    kinds = ", ".join(f"{kind} {median(some):.1f}" for kind, some in times.items())
    print(f"  {name}: median {median(every):.1f} ms, 95% {quantiles(every, n=20)[-1]:.0f} ms ({kinds})", flush=True)


def time_search(folder: CorpusFolder, queries: dict[str, list[str]]) -> None:
    word = queries["one word"][0]
    time_command("the first search, which builds the index", "search", folder.path, word)
    print(f"  the index: {sum(file.stat().st_size for file in folder.search_index.iterdir()) / 1e6:.0f} MB")
    time_command("search", "search", folder.path, word)
    time_command("concordance", "concordance", folder.path, word)
    finder = Finder(folder, SearchIndex(folder).catch_up(lambda *_: None))
    time_queries("top 10 with snippets", queries, lambda query: finder.search(parse_query(query), 10))
    with closing(Crawler(folder.path.parent)) as crawler:
        server = Server(crawler)
        time_queries("the same over HTTP, with a count", queries, lambda q: server.ask("/api/search", q=q).json)
        time_queries("100 concordance lines over HTTP", queries, lambda q: server.ask("/api/concordance", q=q).json)
        time_queries("statistics over HTTP", {"all": [""] * 40}, lambda _: server.ask("/api/stats").json)


def time_fts5(folder: CorpusFolder, queries: dict[str, list[str]]) -> None:
    path, began = folder.path / "fts5.sqlite", time.perf_counter()
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE VIRTUAL TABLE Page USING fts5(title, text, content='', tokenize='porter unicode61')")
        database.executemany(
            "INSERT INTO Page VALUES (?, ?)", ((page.title, page.text) for page in Corpus(folder.path))
        )
        database.commit()
        print(f"  FTS5: built in {time.perf_counter() - began:.0f} s, {path.stat().st_size / 1e6:.0f} MB")
        top = "SELECT rowid FROM Page(?) ORDER BY bm25(Page, 3, 1) LIMIT 10"
        time_queries("FTS5, top 10 without snippets", queries, lambda query: database.execute(top, [query]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, metavar="SHARED")
    parser.add_argument("--exports", type=int, nargs="*", default=[10_000, 100_000], help="sizes, in pages")
    parser.add_argument("--searches", type=int, nargs="*", default=[100_000, 1_000_000], help="sizes, in pages")
    options = parser.parse_args()
    paragraphs = real_paragraphs(options.shared)
    for pages in sorted({*options.exports, *options.searches}):
        with tempfile.TemporaryDirectory() as scratch:
            folder = build(Path(scratch, "corpus"), paragraphs, pages)
            print(f"{pages:,} pages, {sum(page.words for page in Corpus(folder.path)):,} words", flush=True)
            if pages in options.exports:
                time_exports(folder.path)
            if pages in options.searches:
                time_search(folder, queries := queries_of(paragraphs))
                time_fts5(folder, queries)


if __name__ == "__main__":
    main()
