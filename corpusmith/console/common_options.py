"""Arguments and options that commands of several modules take."""

from pathlib import Path

import click

from corpusmith.crawler.operations.crawls import locate

corpus_argument = click.argument(
    "crawl", metavar="DIR", type=click.Path(path_type=Path), callback=lambda _, __, path: locate(path)
)
json_option = click.option("--json", "as_json", is_flag=True, help="A JSON object a line.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
