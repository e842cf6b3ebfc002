"""The day that a declared date names, in the publisher's own time zone."""

import re
from datetime import UTC, date, datetime

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?|(\d\d)(\d\d))?(?:$|[T\s,Z+]|-\d\d:)")
_YEAR_LAST = re.compile(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4})(?!\d)")
_UNIX_TIME = re.compile(r"(1\d{9})(\d{3})?")
# What programs write when they have no date.
_NO_DATES = ("1970-01-01", "1969-12-31", "1601-01-01", "1899-12-30", "1900-01-01")
_YEARS = range(1450, 2200)


def day_of(text: str) -> str:
    """`2026-04-03`, or only the month or the year if no more is given. Nothing for what is ambiguous or no date."""
    try:
        parts = _parts(text.strip()[:80])
        day = date(*[*parts, 1, 1][:3]) if parts else date.min
    except (ValueError, ArithmeticError):
        return ""
    written = day.isoformat()[: 1 + 3 * len(parts)]
    return written if day.year in _YEARS and written not in _NO_DATES else ""


def _parts(text: str) -> list[int]:
    if found := _YEAR_FIRST.match(text):
        return [int(part) for part in found.groups() if part]
    if found := _YEAR_LAST.search(text):
        first, second, year = map(int, found.group(1, 3, 4))
        if found[2] == "." or first > 12 or first == second:
            return [year, second, first]
        return [year, first, second] if second > 12 else []
    if found := _UNIX_TIME.fullmatch(text):
        return list(datetime.fromtimestamp(int(found[1]), UTC).timetuple()[:3])
    if not (re.search(r"\d{4}", text) and re.search("[A-Za-z]{3}", text)):
        return []
    from dateutil.parser import parse

    # What the text leaves out is taken from the default, and so differs.
    one, other = (parse(text, default=datetime(n, n, n), ignoretz=True).timetuple()[:3] for n in (1, 3))
    return [part for index, part in enumerate(one, 1) if one[:index] == other[:index]]
