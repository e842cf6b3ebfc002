"""Texts and URLs with `{name}` in them."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from corpusmith.corpus_io.urls import as_requested, normalise, origin_of

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


def names_in(template: str) -> list[str]:
    return PLACEHOLDER.findall(template)


def filled(template: str, values: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda name: values.get(name[1], ""), template)


def filled_url(template: str, values: Mapping[str, str], base: str | None = None) -> str | None:
    """A value stays one part of the URL, unless it is the whole of it. None if that makes no http(s) URL."""
    if not PLACEHOLDER.fullmatch(template):
        values = {name: quote(values.get(name, ""), safe="", errors="replace") for name in names_in(template)}
    url = filled(template, values)
    if requested := as_requested(url, base) if url else None:
        # A browser needs the fragment, as some sites keep their route in it.
        return requested + "".join(url.partition("#")[1:])
    return None


def literal_origin(template: str) -> str | None:
    """The origin, unless a value could change it."""
    authority = re.match(r"(?i)https?://[^/?#{}]+(?=[/?#]|$)", template)
    return origin_of(url) if authority and (url := normalise(authority[0])) else None


def as_template(url: str) -> str:
    """One that means just this URL."""
    return url.replace("{", "%7B").replace("}", "%7D")
