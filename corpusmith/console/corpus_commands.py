"""Commands that read a corpus."""

import json
import textwrap
from pathlib import Path
from typing import Any

import click

from corpusmith.console.locate import Target, corpus_argument
from corpusmith.console.selection import host_option, outcome_name
from corpusmith.console.setting_command import WithSettingOptions
from corpusmith.console.terminal import say, tell
from corpusmith.core.display import shortened

_SHOWN_CHARACTERS = 600
CLEANING_SETTINGS = ("Language", "Dedup", "Quality", "KeepReserved", "Documents", "Compression", "FileSize", "Workers")


@click.command()
@corpus_argument
@host_option
@click.option("--outcome", type=outcome_name, default="stored", metavar="NAME", help="[default: stored]")
@click.option("--count", "-n", type=click.IntRange(1, 10_000), default=10, metavar="N", help="[default: 10]")
@click.option("--full", is_flag=True, help="Show each text whole.")
@click.option("--json", "as_json", is_flag=True, help="A JSON object a line, with the whole text.")
def sample(target: Target, host: str | None, outcome: str, count: int, full: bool, as_json: bool) -> None:
    """Show random pages, by host or outcome."""
    from corpusmith.corpus_io.files.corpus import Corpus

    corpus = Corpus(target.folder.path)
    statuses = target.ask(lambda database: database.sample(outcome, host, count))
    for status in statuses:
        record = corpus.get(status.url) if status.page_number else None
        if as_json:
            page = {"title": record.title, "lang": record.language, "text": record.text} if record else {}
            say(json.dumps({"url": status.url, "outcome": status.outcome, "detail": status.detail} | page))
        elif record:
            text = record.text if full else shortened(record.text, _SHOWN_CHARACTERS)
            say(f"{status.url}  [{record.language}, {record.words:,} words]\n{record.title}")
            say(textwrap.indent(f"{text}\n", "    "))
        else:
            say(f"{status.url}  [{status.outcome}]" + (f"\n    {status.detail}" if status.detail else ""))
    if not statuses:
        tell(f"No URL{f' of {host}' if host else ''} has the outcome {outcome}.")


@click.command(cls=WithSettingOptions, only=("TargetPath", *CLEANING_SETTINGS))
@click.argument("sources", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path), metavar="DIR|WARC...")
def reprocess(sources: tuple[Path, ...], **given: Any) -> None:
    """Build a corpus again from its originals, or from WARC files.

    Nothing is fetched. A corpus lends its own settings, which the options override.
    If it was interrupted, the same command goes on.
    """
    from corpusmith.console import rebuilding

    rebuilding.rebuild(sources, given, CLEANING_SETTINGS)
