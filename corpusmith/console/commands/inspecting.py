"""The commands that look into a crawl's database, running or not."""

import json
import textwrap
from contextlib import suppress

import click

from corpusmith.console.common_options import corpus_argument
from corpusmith.console.selection import host_option, outcome_name
from corpusmith.console.terminal import progress_bar, say, tell
from corpusmith.core.display import counted, human_bytes, shortened
from corpusmith.core.errors import DamagedCorpusError, UsageError
from corpusmith.corpus_io.files.corpus import Corpus
from corpusmith.corpus_io.state.inspection import Inspection
from corpusmith.corpus_io.state.verify import Verdict
from corpusmith.corpus_io.state.verify import verify as check
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.crawler.operations.explanation import explain
from corpusmith.settings.start_urls import spellings_of

_SHOWN_CHARACTERS = 600


@click.command()
@corpus_argument
@click.argument("url")
def why(crawl: Crawl, url: str) -> None:
    """Tell what became of a URL, and which rule decided."""

    from corpusmith.crawler.seeding import saved_start_sites  # it loads pydantic, which the others here do without

    if not (spellings := spellings_of(url)):
        raise UsageError(f'"{url}" is no http or https URL.')
    scope = None
    with suppress(UsageError):  # without the configuration, known URLs can still be explained
        settings = crawl.configuration().settings
        scope = settings.scope(saved_start_sites(crawl.folder))

    async def explain_all(database: Inspection) -> None:
        for spelling in sorted(await database.statuses(spellings)) or spellings[:1]:
            async for line in explain(spelling, database, scope):
                say(line)

    crawl.ask(explain_all)


@click.command()
@corpus_argument
@host_option
@click.option("--outcome", default="stored", metavar="NAME", help="[default: stored]")
@click.option("--count", "-n", type=click.IntRange(1, 10_000), default=10, metavar="N", help="[default: 10]")
@click.option("--full", is_flag=True, help="Show each text whole.")
@click.option("--json", "as_json", is_flag=True, help="A JSON object a line, with the whole text.")
def sample(crawl: Crawl, host: str | None, outcome: str, count: int, full: bool, as_json: bool) -> None:
    """Show random pages, by host or outcome."""

    corpus, outcome = Corpus(crawl.folder.path), outcome_name(outcome, crawl)
    statuses = crawl.ask(lambda database: database.sample(outcome, host, count))
    for status in statuses:
        record = corpus.get(status.url) if status.page_number else None
        if as_json:
            page = {"title": record.title, "lang": record.language, "text": record.text} if record else {}
            say(
                json.dumps(
                    {"url": status.url, "outcome": status.outcome, "detail": "" if record else status.detail} | page
                )
            )
        elif record:
            text = record.text if full else shortened(record.text, _SHOWN_CHARACTERS)
            say(f"{status.url}  [{record.language}, {record.words:,} words]\n{record.title}")
            say(textwrap.indent(f"{text}\n", "    "))
        else:
            say(f"{status.url}  [{status.outcome}]" + (f"\n    {status.detail}" if status.detail else ""))
    if not statuses:
        tell(f"No URL{f' of {host}' if host else ''} has the outcome {outcome}.")


@click.command()
@corpus_argument
def verify(crawl: Crawl) -> None:
    """Check the three series against each other and the database."""

    async def run(database: Inspection) -> Verdict:
        with progress_bar("Verifying", (await database.committed()).stored_pages) as advance:
            return await check(crawl.folder, database, advance)

    verdict = crawl.ask(run)
    if verdict.problems:
        say("\n".join(verdict.problems))
        raise DamagedCorpusError(f"The corpus in {crawl.folder.path} is damaged.")
    if verdict.uncommitted_bytes:
        tell(f"{human_bytes(verdict.uncommitted_bytes)} were written after the last commit; `resume` cuts them away.")
    say(f"OK: {verdict.pages:,} pages, each once in each series, and the database agrees.")
    if verdict.is_unpublished:
        tell("Readers still see the commit before. The command that was cut off, or `resume`, shows them this one.")
    if verdict.erased:
        tell(f"The files also hold {counted(verdict.erased, 'erased page')}, which `resume` or `remove` takes out.")
