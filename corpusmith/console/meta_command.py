"""The `meta` command."""

from typing import TYPE_CHECKING

import click

from corpusmith.console.fetch_options import fetch_options

if TYPE_CHECKING:
    from corpusmith.settings.fetching import FetchSettings


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--type", "types", metavar="TYPE", multiple=True, help="Only items of these types: Product,Offer.")
@click.option("--name", "names", metavar="NAME", multiple=True, help="Only this metadata: title,author.")
@click.option("--json", "as_json", is_flag=True, help="A JSON object for each source, on one line.")
@fetch_options(delay=0.1)
def meta(
    sources: tuple[str, ...],
    types: tuple[str, ...],
    names: tuple[str, ...],
    as_json: bool,
    fetch_settings: "FetchSettings",
) -> None:
    """Show the structured data and metadata of URLs or files.

    It reads JSON-LD, microdata, RDFa Lite, OpenGraph and <meta> tags, and the properties of PDF and Word files.
    """
    from corpusmith.console.describing import show_described

    show_described(sources, types, names, as_json, fetch_settings)
