"""JSON-LD, as sloppy as sites write it."""

import html
import json
import math
from collections.abc import Iterator, Sequence
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from corpusmith.crawler.page.structured.items import Item

_REPAIRED_CHARACTERS = 300_000  # a page's share of repairs, which are a hundred times as slow as parsing
_DEEPEST = 150


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


_parse = json.JSONDecoder(strict=False, parse_float=_finite, parse_constant=_finite).decode


def blocks_of(tree: LexborHTMLParser) -> list[str]:
    return [script.text() for script in tree.css('script[type*="ld+json" i]')]


def json_ld_items(blocks: Sequence[str]) -> list[Item]:
    """The members of lists and of `@graph` each count as an outer item."""
    items: list[Item] = []
    repairs_left = _REPAIRED_CHARACTERS
    for block in blocks:
        try:
            value = _parse(block)
        except RecursionError:
            continue
        except ValueError:
            if len(block) > repairs_left:
                continue
            repairs_left -= len(block)
            value = _repaired(block)
        if block.count("{") + block.count("[") <= _DEEPEST or not _is_too_deep(value):
            items += _outer_items(value, {})
    return items


def _repaired(block: str) -> Any:
    from json_repair import repair_json

    try:
        return _parse(str(repair_json(block if '"' in block else html.unescape(block), skip_json_loads=True)))
    except (ValueError, RecursionError):
        return None


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        inner = (part.values() if isinstance(part, dict) else part for part in level if isinstance(part, dict | list))
        if not (level := [part for parts in inner for part in parts]):
            return False
    return True


def _outer_items(value: Any, context: Item) -> Iterator[Item]:
    if isinstance(value, list):
        for member in value:
            yield from _outer_items(member, context)
    elif isinstance(value, dict) and "@graph" in value:
        context = {"@context": value["@context"]} if "@context" in value else context
        if (own := {key: part for key, part in value.items() if key != "@graph"}).keys() - {"@context", "@id"}:
            yield own
        yield from _outer_items(value["@graph"], context)
    elif isinstance(value, dict) and value:
        yield context | value if context else value
