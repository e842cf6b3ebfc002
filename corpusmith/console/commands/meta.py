"""The `meta` command."""

import json
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import Any

import click

from corpusmith.console.fetch_options import fetch_options
from corpusmith.console.sources import Source, show_each, source_of, workers_for
from corpusmith.console.terminal import say, say_json
from corpusmith.core.display import shortened
from corpusmith.page.structured.description import Description
from corpusmith.page.structured.items import listed, named_types, select
from corpusmith.page.structured.metadata import OPEN_GRAPH, split_names
from corpusmith.scraper.live.service import open_describer
from corpusmith.settings.fetching import FetchSettings

_SYNTAXES = {"json_ld": "JSON-LD", "microdata": "Microdata", "rdfa": "RDFa"}
_SHOWN_CHARACTERS = 300


@click.command()
@click.argument("typed", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--type", "type_lists", metavar="TYPE", multiple=True, help="Only items of these types: Product,Offer.")
@click.option("--name", "name_lists", metavar="NAME", multiple=True, help="Only this metadata: title,author.")
@click.option("--json", "as_json", is_flag=True, help="A JSON object for each source, on one line.")
@fetch_options(delay=0.1)
def meta(
    typed: tuple[str, ...],
    type_lists: tuple[str, ...],
    name_lists: tuple[str, ...],
    as_json: bool,
    fetch_settings: FetchSettings,
) -> None:
    """Show the structured data and metadata of URLs or files.

    It reads JSON-LD, microdata, RDFa Lite, OpenGraph and <meta> tags, and the properties of PDF and Word files.
    """
    sources, types = list(map(source_of, typed)), named_types(type_lists)
    names = [name for text in name_lists for name in split_names(text)]

    @asynccontextmanager
    async def open_reader() -> AsyncIterator[Any]:
        own_urls = (one.url for one in sources if not one.path)
        async with open_describer(fetch_settings, workers_for(sources), own_urls) as describer:

            async def read(source: Source) -> Description:
                return await (describer.of_download(source.read()) if source.path else describer.of_url(source.url))

            yield read

    def show(source: Source, found: Description) -> None:
        record = _record(source, found, types, names)
        if as_json:
            say_json(record)
        else:
            say("\n".join(_lines(record)))

    show_each(sources, open_reader, show, as_json)


def _record(source: Source, found: Description, types: Collection[str], names: Sequence[str]) -> dict[str, Any]:
    """Who asks only for names gets no items, and who asks only for types no metadata."""
    metadata = found.named(names) if names or not types else {}
    return {
        "source": source.typed,
        "url": found.url,
        "media_type": found.media_type,
        **{name: value or None for name, value in found.declared._asdict().items()},
        "metadata": metadata,
        "opengraph": {name: value for name, value in metadata.items() if name.startswith(OPEN_GRAPH)},
        **{key: list(select(getattr(found, key), types)) if types or not names else [] for key in _SYNTAXES},
    }


def _lines(record: dict[str, Any]) -> Iterator[str]:
    yield f"{record['source']}  [{record['media_type']}]"
    sections = [("Metadata", record["metadata"])]
    sections += [(title, item) for key, title in _SYNTAXES.items() for item in record[key]]
    for title, values in sections:
        if values:
            yield from _outline(title, values, "  ")
    yield "" if any(values for _, values in sections) else "  Nothing found.\n"


def _outline(name: str, value: Any, indent: str) -> Iterator[str]:
    name = " ".join(name.split())
    if isinstance(value, dict):
        yield f"{indent}{name}: {' '.join(' '.join(map(str, listed(value.get('@type')))).split())}".rstrip()
        for key, part in value.items():
            if key not in ("@type", "@context"):
                yield from _outline(key, part, indent + "  ")
    elif isinstance(value, list):
        for part in value:
            yield from _outline(name, part, indent)
    else:
        text = " ".join(value.split()) if isinstance(value, str) else "-" if value is None else json.dumps(value)
        yield f"{indent}{name}: {shortened(text, _SHOWN_CHARACTERS)}"
