"""Dates that name a year, a month and a day."""

import re
from contextlib import suppress
from datetime import date
from functools import cache
from typing import NamedTuple

from corpusmith.scraper.values.wording import only_qualify

_LANGUAGES = ("en", "cs", "sk", "pl", "de", "hu", "sl", "ro", "fr", "es", "it", "pt", "nl", "da", "sv", "ru", "uk")
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_YEAR, _DAY, _NAME = r"(?P<year>[12]\d{3})", r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?", r"(?P<name>[^\W\d_]{3,12})"
_SHAPES = [
    re.compile(rf"(?<![\w./-]){shape}(?![-/.:]?\d|[^\WT])", re.IGNORECASE)
    for shape in (
        rf"{_YEAR}(?P<sep>[./-]) ?(?P<month>\d\d?)(?P=sep) ?{_DAY}",
        rf"(?P<first>\d\d?)(?P<sep>[./-]) ?(?P<second>\d\d?)(?P=sep) ?{_YEAR}",
        r"(?P<first>\d\d?(?=/)|\d\d)(?P<sep>[./-])(?P<second>\d\d?(?=/)|\d\d)(?P=sep)(?P<year>\d\d)",
        rf"{_DAY}\.?[ /-]?(?:of |de )?{_NAME}\.?,?[ /-]?(?:de )?{_YEAR}",
        rf"{_DAY}-{_NAME}-(?P<year>\d\d)",
        rf"{_NAME}\.?[ -]{_DAY}(?: ?, ?|[ -]){_YEAR}",
        rf"{_YEAR}\.?[ -]{_NAME}\.?[ -]{_DAY}",
    )
]
_HINT = re.compile(r"[12]\d{3}|\d[./-]\w+[./-]\d\d")
_END_OF_RANGE = re.compile(r"(?<!\d)\d\d?\.?(?: [^\W\d]+)? ?(?:[-–—]|to|do|až|bis) ?$|\d ?[-–—] ?$")
_TIME = re.compile(
    r"\.?(?: ?(?:r|roku|г|года)\b\.?)?"
    r"(?:(?:T|,? (?:(?:at|v|ve|o|um|à|[-–|@]) )?)\d\d?(?:[:.]\d\d){1,2}(?:\.\d+)?"
    r"(?: ?(?:[ap]\.?m\.?|uhr|hod\.?|h\b))?(?: ?(?:Z|[+-]\d\d:?\d\d|UTC|[A-Z]{1,3}T))?)?",
    re.IGNORECASE,
)
_LAST_WORD = re.compile(r"(?<!\w)([^\W\d]+)\.?,? $")


class WrittenDate(NamedTuple):
    """A date found in a text, with each day that it could mean."""

    readings: dict[str, date]
    """By order, where day and month are numbers before the year. Otherwise the only one, under an empty key."""
    match: re.Match[str]

    @property
    def usual_order(self) -> str:
        return "DMY" if self.match.groupdict().get("sep") == "." else ""

    @property
    def is_whole_text(self) -> bool:
        text = self.match.string
        before, after = text[: self.match.start()], _TIME.sub("", text[self.match.end() :], 1)
        if only_qualify(before, after):
            return True
        word = _LAST_WORD.search(before)
        return bool(word and only_qualify(before[: word.start()], after) and word[1].lower() in _names(_WEEKDAYS))

    def day(self, order: str) -> date | None:
        if "" in self.readings or (not order and len(set(self.readings.values())) == 1):
            return next(iter(self.readings.values()))
        return self.readings.get(order or self.usual_order)


def dates_in(text: str, language: str = "") -> list[WrittenDate]:
    if not _HINT.search(text):
        return []
    matches = (match for shape in _SHAPES for match in shape.finditer(text))
    found = [WrittenDate(days, match) for match in matches if (days := _days(match, language))]
    return [] if any(_END_OF_RANGE.search(text, 0, written.match.start()) for written in found) else found


def _days(match: re.Match[str], language: str) -> dict[str, date]:
    parts = match.groupdict()
    year = int(parts["year"])
    if year < 100:
        year += 2000 if year < 69 else 1900  # as POSIX has it
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        candidates = {"DMY": (second, first), "MDY": (first, second)}
    else:
        month = int(parts["month"]) if "month" in parts else _month(parts["name"].lower(), language)
        candidates = {"": (month, int(parts["day"]))}
    days = {}
    for order, (month, day) in candidates.items():
        with suppress(ValueError):
            days[order] = date(year, month, day)
    return days


def _month(name: str, language: str) -> int:
    """Returns a month's number, or 0 for any other word. English is tried first, as dateparser is slow to load."""
    english = (number for number, month in enumerate(_MONTHS.split(), 1) if name in (month, month[:3]))
    return next(english, 0) or _names(_MONTHS, language).get(name, 0)


@cache
def _names(english: str, first_language: str = "") -> dict[str, int]:
    """The translations of these words, each with its place among them. The earlier language wins a clash.

    Only dateparser's vocabulary is used: its parser takes milliseconds a date, and guesses what is missing.
    """
    from dateparser.data.languages_info import language_order
    from dateparser.languages.loader import default_loader

    return {
        name.lower(): number
        for language in reversed((first_language, *_LANGUAGES))
        if language in language_order
        for number, word in enumerate(english.split(), 1)
        for name in default_loader.get_locale(language).info.get(word, ())
    }
