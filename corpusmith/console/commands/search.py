"""Commands that ask a corpus about its words."""

import json
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

from corpusmith.console.common_options import corpus_argument, json_option
from corpusmith.console.selection import selection_options
from corpusmith.console.terminal import progress_bar, stream_lines, tell
from corpusmith.core.display import harmless
from corpusmith.core.errors import require
from corpusmith.crawler.operations.crawls import Crawl

if TYPE_CHECKING:
    from corpusmith.tools.search.finder import ConcordanceLine, Finder, Hit
    from corpusmith.tools.search.query import QueryNode
    from corpusmith.tools.selection import Selection

_MOST_SORTED = 1_000_000

query_argument = click.argument("words", nargs=-1, required=True, metavar="QUERY")
csv_option = click.option("--csv", "as_csv", is_flag=True, help="As CSV.")
all_or_limit_option = click.option(
    "--limit", "-n", type=click.IntRange(0, 10**12), default=50, metavar="N", help="0 for all.  [default: 50]"
)


@click.command()
@corpus_argument
@query_argument
@click.option("--limit", "-n", type=click.IntRange(1, 100_000), default=10, metavar="N", help="[default: 10]")
@json_option
def search(crawl: Crawl, words: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find pages by their words, the best first.

    Put the whole QUERY in single quotes. If it begins with a minus, write NOT for that.

    \b
      město řeka          both words, in any form, with or without accents
      "hlavní město"      these forms in a row
      hrad OR zámek       either; also AND, NOT, -word and (brackets)
      měst*               words that begin so
      title:hrad  site:example.cz  lang:cs
    """
    finder, query = _finder_and_query(crawl, words)
    hits = finder.search(query, limit)
    if as_json:
        stream_lines(json.dumps(hit.as_json(), ensure_ascii=False) for hit in hits)
    else:
        for hit in hits:
            _show(hit)
    count = finder.count(query)
    tell(f"{count:,} pages match." if count > 1 else "1 page matches." if count else "No page matches.")
    if hint := finder.missing_language_hint(query):
        tell(hint)


@click.command()
@corpus_argument
@query_argument
@all_or_limit_option
@click.option("--width", type=click.IntRange(0, 1000), metavar="N", help="Characters on each side.")
@click.option("--exact", is_flag=True, help="Only the forms as typed, with their accents.")
@click.option("--sort", type=click.Choice(["left", "match", "right"]), help="Sort the lines that --limit lets in.")
@csv_option
@json_option
def concordance(
    crawl: Crawl,
    words: tuple[str, ...],
    limit: int,
    width: int | None,
    exact: bool,
    sort: str | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """Print each use of a word in its context.

    QUERY is as for `search`.
    """
    if sort and not 0 < limit <= _MOST_SORTED:
        raise click.UsageError(f"--sort needs a --limit from 1 to {_MOST_SORTED:,}.")
    finder, query = _finder_and_query(crawl, words, literally=exact)
    from corpusmith.tools.search.finder import ConcordanceLine, sorted_lines

    if width is None:
        fits_screen = sys.stdout.isatty() and not (as_csv or as_json)
        width = min(max(shutil.get_terminal_size().columns // 4, 15), 60) if fits_screen else 50
    with progress_bar("Reading pages", None, beside_results=True) as advance:
        found = finder.concordance(query, width, advance, is_exact=exact)
        lines: Iterable[ConcordanceLine] = islice(found, limit or None)
        lines = sorted_lines(lines, sort) if sort else lines
        has_lines = _print_rows(lines, ConcordanceLine._fields, lambda rows: _aligned(rows, width), as_csv, as_json)
        has_more = next(found, None)
    if not has_lines:
        tell(f"No line matches. {finder.missing_language_hint(query)}".strip())
    elif has_more:
        tell(f"These are the first {limit:,} lines. --limit 0 prints all.")


@click.command()
@corpus_argument
@all_or_limit_option
@click.option(
    "--min-count", type=click.IntRange(1, 10**15), default=1, metavar="N", help="Only words used N times or more."
)
@click.option("--keep-case", is_flag=True, help="Count Praha and praha apart.")
@csv_option
@json_option
@selection_options
def frequencies(
    crawl: Crawl, limit: int, min_count: int, keep_case: bool, as_csv: bool, as_json: bool, selection: "Selection"
) -> None:
    """List the words by how often they are used."""
    from corpusmith.corpus_io.files.series_reader import SeriesReader
    from corpusmith.tools.frequencies import Frequency
    from corpusmith.tools.frequencies import frequencies as count_words

    def texts() -> Iterator[str]:
        files, manifest = SeriesReader(crawl.folder.path), crawl.folder.manifest()
        with progress_bar("Counting", manifest.stored_pages) as advance:
            for number, info in enumerate(files.pages(manifest), 1):
                advance(number)
                if not selection.refusal(info, files):
                    yield files.title_and_text(info)[1]

    def table(rows: Iterable[Frequency]) -> Iterator[str]:
        yield f"{'rank':>7}{'count':>15}{'per million':>13}{'pages':>13}  word"
        for rank, row in enumerate(rows, 1):
            yield f"{rank:>7,}{row.uses:>15,}{row.per_million:>13,.2f}{row.pages:>13,}  {row.word}"

    rows = islice(count_words(texts(), keeps_case=keep_case, min_uses=min_count), limit or None)
    if not _print_rows(rows, ("word", "count", "per_million", "pages"), table, as_csv, as_json):
        tell("The chosen pages have no such words.")


def _finder_and_query(crawl: Crawl, words: Sequence[str], *, literally: bool = False) -> "tuple[Finder, QueryNode]":
    require("search")
    from corpusmith.tools.search.finder import Finder
    from corpusmith.tools.search.index import SearchIndex
    from corpusmith.tools.search.query import parse_query

    query = parse_query(" ".join(words), literally=literally)
    with progress_bar("Indexing", None) as advance:
        return Finder(crawl.folder, SearchIndex(crawl.folder).catch_up(advance)), query


def _print_rows(
    rows: Iterable[Any], names: Sequence[str], table: Callable[[Any], Iterable[str]], as_csv: bool, as_json: bool
) -> bool:
    """Whether there were any."""
    from corpusmith.tools.spreadsheet import csv_lines

    first = list(islice(rest := iter(rows), 1))
    rows = chain(first, rest)
    if as_csv:
        stream_lines(csv_lines(names, rows))
    elif as_json:
        stream_lines(json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False) for row in rows)
    elif first:
        stream_lines(table(rows))
    return bool(first)


def _show(hit: "Hit") -> None:
    text, shown, at = hit.snippet.text, "", 0
    for start, end in hit.snippet.highlights:
        shown += harmless(text[at:start]) + click.style(harmless(text[start:end]), "yellow", bold=True)
        at = end
    title, url = (
        click.style(harmless(hit.title or "(no title)"), bold=True),
        click.style(harmless(hit.info.url), "cyan"),
    )
    click.echo(f"{title}\n{url}\n{shown}{harmless(text[at:])}\n")


def _aligned(lines: "Iterable[ConcordanceLine]", width: int) -> Iterator[str]:
    from rich.cells import cell_len

    for line in lines:
        left, rest = line.left.rstrip(), f"{line.match}  {line.right.lstrip()}"
        row = f"{' ' * (width - cell_len(left))}{left}  {rest}{' ' * (width + 14 - cell_len(rest))}  {line.url}"
        columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else len(row)
        yield row if len(row) <= columns else f"{row[: columns - 1]}…"
