"""The options of commands that fetch outside a crawl."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

import click

from corpusmith.console.selection import setting_value

Command = Callable[..., None]


def fetch_options(delay: float, shown_delay: str = "") -> Callable[[Command], Command]:
    """Gives a command these options, as one `fetch_settings`."""
    options = (
        click.option(
            "--allow-network",
            type=setting_value("Network"),
            metavar="CIDR",
            multiple=True,
            help="A non-public network that may be fetched.",
        ),
        click.option("--contact", type=setting_value("HeaderText"), metavar="URL", help="Put in the User-Agent."),
        click.option(
            "--delay",
            type=setting_value("Seconds"),
            metavar="SECONDS",
            help=f"Between two requests to a host.  [default: {shown_delay or delay}]",
        ),
        click.option(
            "--timeout",
            type=setting_value("PositiveSeconds"),
            metavar="SECONDS",
            help="For one request.  [default: 30]",
        ),
    )

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_fetch_settings(**given: Any) -> None:
            from corpusmith.settings.fetching import FetchSettings

            chosen = {name: value for name in ("delay", "timeout", "contact") if (value := given.pop(name)) is not None}
            fetch_settings = replace(FetchSettings(delay, allowed_networks=given.pop("allow_network")), **chosen)
            command(fetch_settings=fetch_settings, **given)

        for option in reversed(options):
            with_fetch_settings = option(with_fetch_settings)
        return with_fetch_settings

    return decorate
