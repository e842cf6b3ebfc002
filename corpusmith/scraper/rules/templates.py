"""Texts and URLs with `{name}` in them."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from corpusmith.core.urls import normalise, origin_of, with_fragment
from corpusmith.scraper.rules.elements import Follow, Open, Start, Wrapper

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def names_in(template: str) -> list[str]:
    return PLACEHOLDER.findall(template)


def filled(template: str, values: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda name: values.get(name[1], ""), template)


def filled_url(template: str, values: Mapping[str, str], base: str | None = None) -> str | None:
    """Fills a URL template, quoting each value unless it is the whole URL. None if the result is no http(s) URL."""
    if not PLACEHOLDER.fullmatch(template):
        values = {name: quote(values.get(name, ""), safe="", errors="replace") for name in names_in(template)}
    return with_fragment(url, base) if (url := filled(template, values)) else None


def literal_origin(template: str) -> str | None:
    """Returns a URL template's origin, or None if a placeholder could change it."""
    authority = re.match(r"(?i)https?://[^/?#{}]+(?=[/?#]|$)", template)
    return origin_of(url) if authority and (url := normalise(authority[0])) else None


def as_template(url: str) -> str:
    """Escapes a URL's braces, so that they are not read as placeholders."""
    return url.replace("{", "%7B").replace("}", "%7D")


def own_origins(wrapper: Wrapper) -> set[str]:
    """Returns the origins that the wrapper spells out. Like a crawl's start URLs, they may be private addresses."""
    templates = (rule.url for rule in wrapper.descendants() if isinstance(rule, Start | Open | Follow))
    return set(filter(None, map(literal_origin, templates)))
