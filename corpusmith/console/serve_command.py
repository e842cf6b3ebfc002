"""The `serve` command."""

from pathlib import Path

import click

from corpusmith.console.locate import locate
from corpusmith.console.selection import host_name


@click.command()
@click.argument("corpus", metavar="[DIR]", type=click.Path(path_type=Path), default=".")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="[default: 8350, or a free one]")
@click.option("--bind", default="127.0.0.1", metavar="ADDRESS", help="The address to listen on.  [default: 127.0.0.1]")
@click.option(
    "--allow-host", "names", type=host_name, metavar="NAME", multiple=True, help="Another name of this server."
)
def serve(corpus: Path, port: int | None, bind: str, names: tuple[str, ...]) -> None:
    """Serve a dashboard, the search and the stored pages to a browser.

    It prints a URL with a token. The variable CORPUSMITH_TOKEN sets a lasting one.
    """
    target = locate(corpus)
    from corpusmith.console.web.server import run

    run(target, bind, port, names)
