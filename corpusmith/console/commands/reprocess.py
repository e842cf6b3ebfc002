"""The `reprocess` command."""

from pathlib import Path
from typing import cast

import click

from corpusmith.console.config_options import from_options, setting_options
from corpusmith.console.summary import outcome_lines, totals_line
from corpusmith.console.terminal import progress_bar, say
from corpusmith.core.errors import CorpusmithError, UsageError
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.crawler.operations import reprocessing
from corpusmith.crawler.reports.statistics import Statistics
from corpusmith.settings.model import CLEANING_SETTINGS, Options


@click.command(params=setting_options(("to", *CLEANING_SETTINGS)))
@click.argument("sources", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path), metavar="DIR|WARC...")
def reprocess(sources: tuple[Path, ...], **given: tuple[str, ...]) -> None:
    """Build a corpus again from its originals, or from WARC files.

    Nothing is fetched. A corpus lends its own settings, which the options override.
    If it was interrupted, the same command goes on.
    """
    if not given["to"]:
        raise UsageError("Name the folder of the new corpus with --to.")
    chosen = from_options(given, needs_urls=False).settings
    options = cast(Options, {name: getattr(chosen, name) for name in chosen.model_fields_set})
    with progress_bar("Reprocessing", None, shows_count=False) as advance:
        problems = reprocessing.reprocess(sources, options, advance)
    stats = Statistics.of(CorpusFolder(chosen.to))
    say("\n".join([f"{'Read' if problems else 'Finished'}: {totals_line(stats)}.", *outcome_lines(stats)]))
    if problems:
        raise CorpusmithError("\n".join(problems))
