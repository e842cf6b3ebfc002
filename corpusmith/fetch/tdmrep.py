"""/.well-known/tdmrep.json, in which a site reserves its pages against text and data mining."""

import json
import re
import zlib
from functools import lru_cache
from urllib.parse import unquote

from corpusmith.core.urls import path_of
from corpusmith.page.directives import tdm_reservation

PATH = "/.well-known/tdmrep.json"
_MAX_RULES = 1000
# Real files also give a location as a whole URL, without its first slash, or not at all for the whole site.
_BEFORE_PATH = re.compile(r"^(?:https?://[^/]*)?/?", re.IGNORECASE)


def is_reserved(compressed_file: bytes, url: str) -> bool:
    """The first rule that matches decides."""
    rules = _rules_in(compressed_file)
    path = unquote(path_of(url)) if rules else ""
    return next((reserved for location, reserved in rules if _matches(location, path)), False)


@lru_cache(500)
def _rules_in(compressed_file: bytes) -> list[tuple[str, bool]]:
    try:
        content = json.loads(zlib.decompress(compressed_file))
    except (ValueError, RecursionError):
        return []
    return [
        (unquote(_BEFORE_PATH.sub("", location)), bool(tdm_reservation([str(rule["tdm-reservation"])])))
        for rule in (content if isinstance(content, list) else [content])[:_MAX_RULES]
        if isinstance(rule, dict) and "tdm-reservation" in rule
        if isinstance(location := rule.get("location", ""), str)
    ]


def _matches(location: str, path: str) -> bool:
    """As in robots.txt: a prefix, with `*` for anything and a last `$` for the end."""
    first, *parts = location.removesuffix("$").split("*")
    if not path.startswith(first):
        return False
    at = len(first)
    for part in parts:
        if (at := path.find(part, at)) < 0:
            return False
        at += len(part)
    return not location.endswith("$") or (path.endswith(parts[-1]) if parts else at == len(path))
