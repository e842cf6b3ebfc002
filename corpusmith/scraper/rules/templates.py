"""Texts and URLs with `{name}` in them."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from corpusmith.core.urls import normalise, origin_of, with_fragment

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def names_in(template: str) -> list[str]:
    return PLACEHOLDER.findall(template)


def filled(template: str, values: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda name: values.get(name[1], ""), template)


def filled_url(template: str, values: Mapping[str, str], base: str | None = None) -> str | None:
    """A value stays one part of the URL, unless it is the whole of it. None if that makes no http(s) URL."""
    if not PLACEHOLDER.fullmatch(template):
        values = {name: quote(values.get(name, ""), safe="", errors="replace") for name in names_in(template)}
    return with_fragment(url, base) if (url := filled(template, values)) else None


def literal_origin(template: str) -> str | None:
    """The origin, unless a value could change it."""
    authority = re.match(r"(?i)https?://[^/?#{}]+(?=[/?#]|$)", template)
    return origin_of(url) if authority and (url := normalise(authority[0])) else None


def as_template(url: str) -> str:
    """One that means just this URL."""
    return url.replace("{", "%7B").replace("}", "%7D")
