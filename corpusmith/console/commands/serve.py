"""The `serve` command."""

from dataclasses import replace
from pathlib import Path

import click

from corpusmith.console.fetch_options import fetch_options
from corpusmith.console.selection import setting_value
from corpusmith.console.web.live import LiveRoutes
from corpusmith.console.web.server import run
from corpusmith.console.wrappers.commands import projects_option
from corpusmith.core.urls import normalise, origin_of
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.crawler.operations.crawls import locate
from corpusmith.scraper.projects.folder import Projects
from corpusmith.settings.fetching import FetchSettings
from corpusmith.settings.start_urls import host_name

_LIVE_DELAY = 0.1


def _origin(text: str) -> str:

    if text != "*" and not ("*" not in text and "," not in text and normalise(text)):
        raise click.BadParameter(f"{text!r} is no origin such as https://www.example.cz. Give each one, or * for all")
    return text if text == "*" else origin_of(str(normalise(text)))


@click.command()
@click.argument("corpus", metavar="[DIR]", type=click.Path(path_type=Path), required=False)
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="[default: 8350, or a free one]")
@click.option("--bind", default="127.0.0.1", metavar="ADDRESS", help="The address to listen on.  [default: 127.0.0.1]")
@click.option(
    "--allow-host", "names", type=host_name, metavar="NAME", multiple=True, help="Another name of this server."
)
@click.option(
    "--allow-origin", "origins", type=_origin, metavar="URL", multiple=True, help="A site whose pages may read live."
)
@click.option(
    "--cache", type=setting_value("Seconds"), metavar="SECONDS", help="How long a live answer is kept.  [default: 60]"
)
@click.option(
    "--rate", type=setting_value("PositiveCount"), metavar="N", help="Live URLs a minute for a caller.  [default: 300]"
)
@projects_option
@fetch_options(delay=1, shown_delay=f"1, and {_LIVE_DELAY} for live data")
def serve(
    corpus: Path | None,
    port: int | None,
    bind: str,
    names: tuple[str, ...],
    origins: tuple[str, ...],
    cache: float | None,
    rate: int | None,
    folder: Path | None,
    fetch_settings: FetchSettings,
) -> None:
    """Serve a corpus's dashboard and search, live structured data, and the wrappers' projects.

    It prints a URL with a token. The variable CORPUSMITH_TOKEN sets a lasting one.
    Without DIR it serves the corpus in the current folder, if there is one.
    """
    crawl = locate(corpus or Path()) if corpus or CorpusFolder(Path()).has_session() else None

    # Somebody waits for each live answer, and it is one page. A refresh reads many, at a crawl's pace.
    live_settings = (
        fetch_settings
        if click.get_current_context().params["delay"] is not None
        else replace(fetch_settings, delay=_LIVE_DELAY)
    )
    live = LiveRoutes(live_settings, origins, 60 if cache is None else cache, rate or 300)
    run(crawl, bind, port, names, live, Projects(folder), fetch_settings)
