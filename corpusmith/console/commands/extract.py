"""The `extract` command."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict
from typing import Any

import click

from corpusmith.console.common_options import json_option
from corpusmith.console.fetch_options import fetch_options
from corpusmith.console.sources import Source, show_each, source_of, workers_for
from corpusmith.console.terminal import say, say_json, tell
from corpusmith.crawler.pipeline.workers import WorkerPool, read_in_worker
from corpusmith.fetch.client import open_client
from corpusmith.page.extraction import Page, extract_each, type_of_text
from corpusmith.settings.fetching import FetchSettings

_TYPES_BY_SUFFIX = {".txt": "text/plain", ".html": "text/html", ".htm": "text/html"}


@click.command()
@click.argument("typed", metavar="SOURCE...", nargs=-1, required=True)
@json_option
@fetch_options(delay=1)
def extract(typed: tuple[str, ...], as_json: bool, fetch_settings: FetchSettings) -> None:
    """Print the main text of URLs or files.

    It reads HTML, plain text, PDF and Word. The source - is standard input. Nothing is stored.
    """
    sources = list(map(source_of, typed))

    @asynccontextmanager
    async def open_reader() -> AsyncIterator[Any]:
        pool = WorkerPool(extract_each, workers_for(sources), preload="corpusmith.page.parsing")
        async with open_client(fetch_settings, (one.url for one in sources if not one.path)) as client, pool.running():

            async def read(source: Source) -> Page:
                if not source.path:
                    return await read_in_worker(pool, await client.download(source.url))
                file = source.read()
                kind = _TYPES_BY_SUFFIX.get(source.path.suffix.lower()) or type_of_text(file.body)
                return await read_in_worker(pool, file._replace(content_type=kind))

            yield read

    def show(source: Source, page: Page) -> None:
        if as_json:
            say_json({"source": source.typed, **asdict(page)})
        elif not page.text:
            tell(f"{source.typed} has no main text.")
        else:
            say(f"==> {source.typed} <==\n{page.text}\n" if len(sources) > 1 else page.text)

    show_each(sources, open_reader, show, as_json)
