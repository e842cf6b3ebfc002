"""The `export` command."""

import math
import sys
from contextlib import suppress
from pathlib import Path

import click

from corpusmith.console.common_options import corpus_argument
from corpusmith.console.selection import selection_options, setting_value
from corpusmith.console.terminal import exit_on_signals, progress_bar, say, tell
from corpusmith.core.counters import Count
from corpusmith.core.display import counted
from corpusmith.core.errors import UsageError
from corpusmith.corpus_io.files.manifest import Manifest
from corpusmith.crawler.operations.crawls import Crawl
from corpusmith.tools.export.destination import Destination
from corpusmith.tools.export.exporting import Export
from corpusmith.tools.export.formats import SUFFIXES
from corpusmith.tools.export.pages import Recipe, Tally
from corpusmith.tools.selection import Selection

_VERTICALS = {"prevertical", "vertical"}
_LONG_PARAGRAPH = 100


@click.command()
@corpus_argument
@click.option(
    "--format", "format_", type=click.Choice(list(SUFFIXES), False), help="[default: by the name of --output]"
)
@click.option("--output", "-o", required=True, metavar="PATH", help="A file, a folder or -. .gz and .zst compress.")
@click.option(
    "--dedup-paragraphs", is_flag=True, help=f"Drop repeated paragraphs of {_LONG_PARAGRAPH} characters or more."
)
@click.option("--mask", is_flag=True, help="Replace e-mail addresses and phone numbers.")
@click.option(
    "--shard-size", type=setting_value("Size"), metavar="SIZE", help="A folder of files of this size, uncompressed."
)
@click.option("--shard-pages", type=setting_value("PositiveCount"), metavar="N", help="A folder of files of N pages.")
@click.option("--force", is_flag=True, help="Replace an earlier export of this name.")
@selection_options
def export(
    crawl: Crawl,
    format_: str | None,
    output: str,
    dedup_paragraphs: bool,
    mask: bool,
    shard_size: int | None,
    shard_pages: int | None,
    force: bool,
    selection: Selection,
) -> None:
    """Write the corpus for another tool, with a data card.

    \b
      corpusmith export corpus --output czech.jsonl.gz --language cs --mask
      corpusmith export corpus --format vertical --output corpus.vert
    """

    exit_on_signals()
    path, format_ = _file_and_format(output, format_)
    recipe, manifest = Recipe(selection, _LONG_PARAGRAPH if dedup_paragraphs else None, mask), crawl.folder.manifest()
    job = Export(crawl.folder, manifest, format_, path.suffix, recipe, shard_size or math.inf, shard_pages or math.inf)
    is_sharded, pages = bool(shard_size or shard_pages), manifest.stored_pages
    if output == "-":
        if is_sharded or (sys.stdout.isatty() and format_ in ("parquet", "warc")):
            raise UsageError("Shards cannot go to stdout, nor this format to a terminal. Name a file as --output.")
        with progress_bar("Exporting", pages, beside_results=True) as advance:
            tally = job.to_stream(sys.stdout.buffer, advance)
        tell(f"Exported {_totals(tally)}.")
        return
    destination = Destination(path, is_sharded=is_sharded, overwrites=force)
    destination.check(crawl.folder)
    settings = {"Export settings": _export_settings(format_, recipe), **_crawl_settings(crawl, manifest)}
    with progress_bar("Exporting", pages) as advance:
        tally = job.to_files(destination, settings, advance)
    where = f"{counted(destination.files, 'file')} in {path}/" if is_sharded else path
    say(f"Exported {_totals(tally)} to {where}. The data card is {destination.card}.")


def _file_and_format(output: str, given: str | None) -> tuple[Path, str]:
    path = Path(output).expanduser()
    if output != "-" and (path.is_dir() or output.endswith("/")) and not _format_named_by(path):
        path /= f"corpus{SUFFIXES.get(given or '', '')}{'.gz' if given == 'warc' else ''}"
    if path.suffix in (".bz2", ".xz", ".zip", ".zstd", ".gzip", ".7z"):
        raise UsageError(f"Corpusmith does not write {path.suffix}. To compress, end the name in .gz or .zst.")
    # People call both kinds of vertical by either name.
    if (named := _format_named_by(path)) and given not in (None, named) and not {given, named} <= _VERTICALS:
        raise UsageError(f"The name {path.name} says {named}, but --format says {given}. Change one of them.")
    if not (format_ := given or named or ("jsonl" if output == "-" else None)):
        raise UsageError(f"The name {output} does not tell the format. Add --format {'|'.join(SUFFIXES)}.")
    return path, format_


def _format_named_by(path: Path) -> str | None:
    suffix = Path(path.name.removesuffix(".gz").removesuffix(".zst")).suffix.lower()
    return next((name for name, own in SUFFIXES.items() if suffix in (own, f".{name}")), None)


def _totals(tally: Tally) -> str:
    left_out = ", ".join(f"{count:,} for {cause}" for cause, count in tally.left_out.most_common())
    return f"{counted(tally.pages, 'page')} and {counted(tally.words, 'word')}" + (
        f" (left out: {left_out})" if left_out else ""
    )


def _export_settings(format_: str, recipe: Recipe) -> dict[str, str]:
    selection = recipe.selection
    settings = {
        "Format": format_,
        "Languages": ", ".join(sorted(selection.languages)),
        "Hosts": ", ".join(sorted(selection.hosts)),
        "Hosts left out": ", ".join(sorted(selection.excluded_hosts)),
        "Fetched since": selection.since,
        "Fetched until": selection.until,
        "Fewest words": selection.min_words,
        "Most words": selection.max_words,
        "Repeated paragraphs": f"dropped from {recipe.repeats_from} characters" if recipe.repeats_from else "kept",
        "E-mail addresses and phone numbers": "masked" if recipe.masks else "kept",
    }
    return {name: str(value) for name, value in settings.items() if value}


def _crawl_settings(crawl: Crawl, manifest: Manifest) -> dict[str, dict[str, str]]:
    """Tables by their headings."""
    # These load pydantic, which an export to stdout does without.
    from corpusmith.settings.history import settings_used, shown_values
    from corpusmith.settings.model import CLEANING_SETTINGS, Settings

    identity = crawl.folder.identity()
    begun = {"Reprocessed" if identity.reprocessed_from else "Begun": identity.started}

    def relevant(values: dict[str, str]) -> dict[str, str]:
        cleaning = [Settings.model_fields[name].alias for name in CLEANING_SETTINGS]
        is_crawl = not identity.reprocessed_from
        return {name: value for name, value in values.items() if is_crawl or name in cleaning}

    if used := settings_used(crawl.folder, manifest.count(Count.VISITED)):
        return {"Crawl settings": begun | relevant(used)}
    tables = {"Crawl settings": begun | {"Settings": "not recorded"}}
    with suppress(UsageError):  # the file is gone, or has mistakes
        tables["The configuration today, which may have changed since"] = relevant(
            shown_values(crawl.configuration().settings)
        )
    return tables
