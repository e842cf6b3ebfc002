"""`wrapper learn`: from example values on a page to a wrapper's file."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import uvloop

from corpusmith.console.fetch_options import fetch_options
from corpusmith.console.sources import Source, source_of
from corpusmith.console.terminal import say, tell
from corpusmith.console.wrappers.applying import outline_lines
from corpusmith.console.wrappers.commands import Pairs, pairs_option
from corpusmith.core.display import counted
from corpusmith.core.errors import CorpusmithError, UsageError
from corpusmith.core.outcomes import PageError
from corpusmith.core.xml_file import xml_bytes
from corpusmith.corpus_io.files.folder import replace_file
from corpusmith.scraper.learning.cutting import squeezed
from corpusmith.scraper.learning.examples import picks_for
from corpusmith.scraper.learning.learner import learn, paged
from corpusmith.scraper.locating.finder import DomScope
from corpusmith.scraper.locating.page import HtmlPage
from corpusmith.scraper.rules import attribute_kinds as kinds
from corpusmith.scraper.rules.elements import Pages, Start, Wrapper
from corpusmith.scraper.rules.templates import as_template
from corpusmith.scraper.rules.xml import xml_of
from corpusmith.scraper.running.runner import open_drivers, rows_on
from corpusmith.settings.fetching import FetchSettings

_MOST_EXAMPLES, _LONGEST_EXAMPLE = 2000, 20_000


@click.command("learn")
@click.argument("output", metavar="OUT.xml", type=click.Path(path_type=Path, dir_okay=False))
@click.argument("typed", metavar="PAGE")
@pairs_option(
    "--field", "fields", "NAME=VALUE", "A value on the page. Repeat a name for a list's first items.", required=True
)
@pairs_option("--record", "records", "NAME=FIELD,...", "These fields repeat, in records of this name.")
@pairs_option("--type", "types", "FIELD=TYPE", "A type instead of the detected one.")
@click.option("--browser", is_flag=True, help="Load a URL in Chromium, now and at each run.")
@fetch_options(delay=1)
def learn_(
    output: Path, typed: str, fields: Pairs, records: Pairs, types: Pairs, browser: bool, fetch_settings: FetchSettings
) -> None:
    """Learn a wrapper from example values on one page, a URL or a file."""
    runtime = "browser" if browser else "http"
    earlier = xml_bytes(output) if output.is_file() else b""
    if earlier.strip() and not re.search(rb"(?i)<wrapper[\s>]", earlier[:5000].replace(b"\0", b"")):
        raise UsageError(f"{output} exists and is no wrapper. Name the new wrapper's file first, then the page.")
    examples = _examples(fields)
    corrections = _corrections(examples, records, types)
    source = source_of(typed)
    page = uvloop.run(_load(source, runtime, fetch_settings))
    picks, missing = picks_for(page, examples, {name for name in corrections if "record" in corrections[name]})
    for name, value in missing:
        tell(f'The value "{value[:80]}" of {name} is not in the text of {typed}.')
    if not picks:
        advice = " If scripts fill the page, try --browser." if not (browser or source.path) else ""
        raise UsageError(f"No wrapper was written. Copy the values as the page shows them.{advice}")
    steps = paged(learn(DomScope(page.root), [replace(pick, **corrections.get(pick.name, {})) for pick in picks]), page)
    starts = [] if source.path else [Start(url=as_template(source.url))]
    wrapper = Wrapper.model_validate({"runtime": runtime, "children": (*starts, *steps)})
    output.parent.mkdir(parents=True, exist_ok=True)
    backup = output.with_name(f"{output.name}.bak")
    if earlier.strip():
        replace_file(backup, earlier)
    replace_file(output, xml_of(wrapper))
    rows = uvloop.run(rows_on(wrapper, page))
    say("\n".join(outline_lines(wrapper, rows)))
    for name, values in examples.items():
        found = squeezed(" ".join(text for row in rows for text in row.texts_of(name)))
        if lacking := [value for value in values if squeezed(value) not in found and (name, value) not in missing]:
            tell(f'Warning: the wrapper does not find "{lacking[0][:80]}" as {name}. Try other examples.')
    if wrapper.all_of(Pages):
        tell("It found a next page, to which `run` will go on.")
    tell(f"Wrote {output}, and kept the earlier one as {backup.name}." if earlier.strip() else f"Wrote {output}.")
    if lost := [name for name in examples if name not in {pick.name for pick in picks}]:
        raise CorpusmithError(f"It lacks {counted(len(lost), 'field')}: {', '.join(lost)}.")


def _examples(fields: Pairs) -> dict[str, list[str]]:
    if len(fields) > _MOST_EXAMPLES or any(len(value) > _LONGEST_EXAMPLE for _, value in fields):
        raise UsageError(f"Give at most {_MOST_EXAMPLES} values, of at most {_LONGEST_EXAMPLE:,} characters.")
    examples = defaultdict(list)
    for name, value in fields:
        examples[kinds.typed(kinds.Name, name, "--field")].append(value)
    return examples


def _corrections(examples: dict[str, list[str]], records: Pairs, types: Pairs) -> dict[str, dict[str, Any]]:
    corrections: dict[str, dict[str, Any]] = defaultdict(dict)
    for record, names in records:
        for name in filter(str.strip, names.split(",")):
            record_name = kinds.typed(kinds.RecordName, record, "--record")
            corrections[kinds.typed(kinds.Name, name, "--record")]["record"] = record_name
    for name, text in types:
        corrections[kinds.typed(kinds.Name, name, "--type")]["type"] = kinds.typed(kinds.Type, text, "--type")
    if unknown := corrections.keys() - examples.keys():
        raise UsageError(f'There is no --field "{min(unknown)}".')
    return dict(corrections)


async def _load(source: Source, runtime: str, fetch_settings: FetchSettings) -> HtmlPage:
    try:
        if source.path:
            return HtmlPage.of(source.read())
        async with open_drivers(fetch_settings, [source.url]) as drivers:
            return await drivers.page_at(source.url, runtime)
    except PageError as error:
        raise CorpusmithError(f"{source.typed} {error.in_words()}.") from None
