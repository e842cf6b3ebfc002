"""Runs `meta`, and lays out what it found."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import uvloop

from corpusmith.console.sources import Source, in_order, source_of
from corpusmith.console.terminal import say, say_json, tell
from corpusmith.core.display import shortened
from corpusmith.core.errors import CorpusmithError, first_error
from corpusmith.core.failures import PageError
from corpusmith.core.process import available_cores
from corpusmith.page.structured.description import Description
from corpusmith.page.structured.items import listed, named_types, select
from corpusmith.page.structured.metadata import OPEN_GRAPH, split_names
from corpusmith.scraper.live.describer import open_describer
from corpusmith.settings.fetching import FetchSettings

_SOURCES_A_WORKER = 50
_SYNTAXES = {"json_ld": "JSON-LD", "microdata": "Microdata", "rdfa": "RDFa"}
_SHOWN_CHARACTERS = 300


def show_described(
    typed: Sequence[str],
    type_lists: Sequence[str],
    name_lists: Sequence[str],
    as_json: bool,
    fetch_settings: FetchSettings,
) -> None:
    sources, types = list(map(source_of, typed)), named_types(type_lists)
    names = [name for text in name_lists for name in split_names(text)]

    async def run() -> int:
        workers = min(1 + len(sources) // _SOURCES_A_WORKER, available_cores())
        failures = 0
        async with open_describer(fetch_settings, workers, (one.url for one in sources if not one.path)) as describer:

            async def describe(source: Source) -> dict[str, Any]:
                found = await (describer.of_download(source.read()) if source.path else describer.of_url(source.url))
                return _record(source, found, types, names)

            async for source, found in in_order(sources, describe):
                if isinstance(found, PageError):
                    failures += 1
                    tell(f"{source.typed} {found.in_words()}.")
                    if as_json:
                        say_json({"source": source.typed, "error": found.in_words()})
                elif as_json:
                    say_json(found)
                else:
                    say("\n".join(_lines(found)))
        return failures

    try:
        failures = uvloop.run(run())
    except Exception as group:
        raise first_error(group) from None
    if failures:
        raise CorpusmithError(f"{failures} of {len(sources)} sources could not be read.")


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
