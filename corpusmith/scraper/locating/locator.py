"""A locator: the evidence of where an element sat on the example page."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from corpusmith.scraper.locating.labels import Side

_MARK = r"[.#][\w*-]+|\[[\w-]+=[\w*-]*\]"
_STEP = re.compile(rf"([\w-]+|\*)((?:{_MARK})*)(?::(\d{{1,9}}))?")
_MOST_STEPS = 60


class Step(NamedTuple):
    """One element of a learnt path: its tag, its marks, and its position among siblings with that tag."""

    tag: str
    marks: tuple[str, ...]
    position: int

    def __str__(self) -> str:
        return f"{self.tag}{''.join(self.marks)}{f':{self.position}' if self.position > 1 else ''}"


@dataclass(frozen=True, slots=True)
class Locator:
    """What was learnt of an example element, against which a page's elements are scored."""

    steps: tuple[Step, ...]
    """From the element outwards, up to the record or the page. With none, it is the record itself."""
    label: str = ""
    """A final colon means a firm label, which weighs most in the score."""
    sample: str = ""
    skeleton: frozenset[str] = frozenset()
    box: str = ""
    font: str = ""
    above: float = 0.5
    """The score that a match must pass."""
    unlike: tuple[tuple[str, float], ...] = ()
    """Traits of the example's look-alikes, each with the score that a match with that trait must pass."""
    label_side: Side = "before"


def step_of(tag: str, marks: tuple[str, ...], position: int) -> Step:
    return Step(tag if re.fullmatch(r"[a-z][\w-]*", tag) else "*", marks, position)


def read_path(path: str) -> tuple[Step, ...]:
    """Parses a path such as `main > div.card:2 > span.price` into steps, innermost first. Raises ValueError."""
    steps = []
    for text in reversed(path.split(">")) if path.strip() not in ("", ".") else ():
        if not (parts := _STEP.fullmatch(text.strip())):
            raise ValueError(f'"{text.strip()[:80]}" is no step such as div#main.card:2')
        steps.append(step_of(parts[1].lower(), tuple(re.findall(_MARK, parts[2])), int(parts[3] or 1) or 1))
    return tuple(steps[:_MOST_STEPS])


def path_text(steps: tuple[Step, ...]) -> str:
    return " > ".join(map(str, reversed(steps))) or "."


@lru_cache(500)
def any_of(marks: tuple[str, ...]) -> str:
    """Returns a CSS selector for elements with any of these marks; empty if none can be selected."""
    selectors = []
    for mark in marks:
        if mark[0] == "[":
            name, _, value = mark[1:-1].partition("=")
        else:
            name, value = "class" if mark[0] == "." else "id", mark[1:]
        if "*" not in value:
            selectors.append(f'[{name}{"~=" if name == "class" else "="}"{value}"]')
        elif len(part := max(re.split(r"\*", value), key=len)) > 3:
            selectors.append(f'[{name}*="{part}"]')
    return f":is({','.join(selectors)})" if selectors else ""
