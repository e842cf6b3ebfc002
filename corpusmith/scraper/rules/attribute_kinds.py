"""The kinds of value that only a wrapper's attributes take."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from corpusmith.core.errors import UsageError
from corpusmith.page.text import clean_line
from corpusmith.scraper.locating.labels import Side
from corpusmith.scraper.locating.locator import read_path
from corpusmith.scraper.values import ValueType
from corpusmith.settings.kinds import Kind, read_as

PAGE = "page"
"""The kind of record that a page's own fields make."""
LONGEST_NAME = 100
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_INTERVAL = r"(\d{1,6}(?:[.,]\d+)?) ?(s|sec|seconds?|m|min|minutes?|h|hours?|d|days?|w|weeks?)"


def seconds_in(interval: str) -> float:
    """Converts an interval such as `30m` to seconds. Raises ValueError."""
    if not (parts := re.fullmatch(_INTERVAL, interval.strip().lower())):
        raise ValueError("")
    return float(parts[1].replace(",", ".")) * _UNITS[parts[2][0]]


def age_in(text: str) -> float:
    """Converts an interval, or a bare number of seconds, to seconds. Raises ValueError."""
    try:
        return seconds_in(f"{text}s" if text[-1:].isdigit() else text)
    except ValueError:
        raise ValueError(f"{text[:50]!r} is no time such as 90, 30m or 6h") from None


def _interval(text: str) -> str:
    if seconds_in(text) < 1:
        raise ValueError("")
    return text


def _selector(css: str) -> str:
    try:
        LexborHTMLParser("").css(css)
    except SelectolaxError:
        raise ValueError("XPath is not understood" if css.startswith("/") else "") from None
    return css


def _path(text: str) -> str:
    read_path(text)
    return text


def _name(text: str) -> str:
    if not 0 < len(name := clean_line(text)) <= LONGEST_NAME or re.search("[{}]", name):
        raise ValueError("")
    return name


def typed(kind: Any, text: str, where: str) -> Any:
    """Checks and converts a value that a user gave outside XML, in `where`. Raises UsageError."""
    try:
        return read_as(kind, text)
    except ValueError as error:
        raise UsageError(f"In {where}, {error}.") from None


def _record_name(name: str) -> str:
    if name == PAGE:
        raise ValueError("that is the name of a page's own fields")
    return name


def _choice(options: Any, *, upper: bool = False) -> Any:
    names = [str(option) for option in options]
    kind = Kind(f"{', '.join(names[:-1])} or {names[-1]}", "", "|".join(map(re.escape, names)))
    return BeforeValidator(lambda text: text.upper() if upper else text.lower()), kind


Name = Annotated[str, AfterValidator(_name), Kind(f"a name of 1 to {LONGEST_NAME} characters, without braces", "")]
RecordName = Annotated[Name, AfterValidator(_record_name), Kind("a name without braces", "")]
Selector = Annotated[str, AfterValidator(_selector), Kind("a CSS selector", "")]
StepPath = Annotated[str, AfterValidator(_path), Kind("a path such as main > div.card:2 > span.price", "")]
Interval = Annotated[
    str, AfterValidator(_interval), Kind("a time such as 30m, 6h or 1d", "", _INTERVAL.replace("?:", ""))
]
Whole = Annotated[int, Field(gt=-(2**63), lt=2**63), Kind("a whole number", "", r"-?\d+")]
Number = Annotated[float, Field(allow_inf_nan=False), Kind("a number such as 1250.5", "", r"-?\d*\.?\d+")]
Score = Annotated[float, Field(ge=0, le=1), Kind("a score from 0 to 1", "", r"[01](\.\d+)?")]
YesNo = Annotated[bool, Kind("yes or no", "", "yes|no")]
Runtime = Annotated[Literal["http", "browser"], *_choice(["http", "browser"])]
LabelSide = Annotated[Side, *_choice(get_args(Side))]
Order = Annotated[Literal["DMY", "MDY"], *_choice(["DMY", "MDY"], upper=True)]
Decimal = Annotated[Literal[",", "."], Kind('"," or "."', "", "[,.]")]
Type = Annotated[ValueType, *_choice(ValueType)]
