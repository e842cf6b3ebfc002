"""Checks a wrapper that comes through the HTTP API, whose callers may not widen the address rule."""

import re
from contextlib import suppress

from corpusmith.core.errors import UsageError
from corpusmith.core.sites import is_address
from corpusmith.core.urls import host_of, port_of
from corpusmith.fetch.addresses import AddressRule
from corpusmith.scraper.projects.folder import StoredWrapper
from corpusmith.scraper.rules.elements import Start, Wrapper
from corpusmith.scraper.rules.templates import own_origins
from corpusmith.scraper.rules.xml import read_wrapper
from corpusmith.scraper.running.runner import starts_of
from corpusmith.settings.fetching import FetchSettings
from corpusmith.settings.scope import StartSites


def vetted(xml: bytes, stored: StoredWrapper, fetch_settings: FetchSettings) -> bytes:
    """Returns the XML to store. It may name a private address or a corpus only if the stored version does."""
    # An editor in a web page sends UTF-8, whatever the file that it began with declared.
    xml = re.sub(rb"""\A(\W*<\?xml[^>]*encoding=["'])[^"']*""", rb"\1UTF-8", xml)
    wrapper, earlier = read_wrapper(xml, stored.path.name), Wrapper()
    with suppress(UsageError):
        earlier = stored.load()
    if {start.corpus for start in starts_of(wrapper)} - {"", *(start.corpus for start in earlier.all_of(Start))}:
        raise UsageError("Only `corpusmith wrapper add` can store a wrapper that reads a corpus folder.")
    rule = AddressRule(fetch_settings.allowed_networks, StartSites())
    for origin in sorted(own_origins(wrapper) - own_origins(earlier)):
        host = "127.0.0.1" if (host := host_of(f"{origin}/")) == "localhost" else host
        if is_address(host) and not rule.allows(host.strip("[]"), port_of(f"{origin}/")):
            raise UsageError(f"{origin} is not a public address. Start `serve` with --allow-network to admit it.")
    return xml
