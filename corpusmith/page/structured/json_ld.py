"""JSON-LD, as sloppy as sites write it."""

import html
import json
import math
import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from corpusmith.page.structured.items import Item

_REPAIR_CPU_SECONDS = 0.5
_OPENING, _CDATA = re.compile(r"[{\[]"), re.compile(r"\[CDATA\[")
_DEEPEST = 150


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


_DECODER = json.JSONDecoder(strict=False, parse_float=_finite, parse_constant=_finite)


def blocks_of(tree: LexborHTMLParser) -> list[str]:
    return [script.text() for script in tree.css('script[type*="ld+json" i]')]


def json_ld_items(blocks: Sequence[str]) -> list[Item]:
    """The members of lists and of `@graph` each count as an outer item."""
    items: list[Item] = []
    repair_seconds = 0.0
    for block in blocks:
        try:
            value, rest = _leading_values(block)
            if rest and repair_seconds < _REPAIR_CPU_SECONDS:
                began = time.process_time()
                with suppress(TimeoutError):
                    value.append(_repaired(rest))
                repair_seconds += time.process_time() - began
        except RecursionError:
            continue
        if block.count("{") + block.count("[") <= _DEEPEST or not _is_too_deep(value):
            items += _outer_items(value, {})
    return items


def _leading_values(block: str) -> tuple[list[Any], str]:
    """The JSON values in a block, which may have several in a row, and its text from the first mistake on."""
    values: list[Any] = []
    at = 0
    while start := _OPENING.search(block, at):
        try:
            value, at = _DECODER.raw_decode(block, start.start())
        except ValueError:
            if (rest := _CDATA.match(block, start.start())) is None:
                return values, block[start.start() :]
            at = rest.end()
        else:
            values.append(value)
    return values, ""


def _repaired(text: str) -> Any:
    """Raises TimeoutError: repairs are a hundred times as slow as parsing, and on some texts quadratic."""
    from json_repair import repair_json

    def check_time(*_: object) -> None:
        if time.thread_time() > deadline:
            raise TimeoutError

    # Unlike a signal, a trace function works on any thread, and leaves a caller's handlers alone.
    deadline, before = time.thread_time() + _REPAIR_CPU_SECONDS, sys.gettrace()
    sys.settrace(check_time)
    try:
        return _DECODER.decode(str(repair_json(text if '"' in text else html.unescape(text), skip_json_loads=True)))
    except ValueError:
        return None
    finally:
        sys.settrace(before)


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
