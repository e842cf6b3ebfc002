"""Parses a field's text into typed parts, and detects a column's type and the conventions of its values."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from corpusmith.scraper.tables.layout import Value
from corpusmith.scraper.values.amounts import Amount, amounts_in, number_of, readings
from corpusmith.scraper.values.dates import dates_in
from corpusmith.scraper.values.formats import QUANTITIES, Format, ValueType, parts_of
from corpusmith.scraper.values.wording import ANSWERS, answers_in, tidy

_LONGEST_TEXT = 2000
_CLEAR_SHARE = 2 / 3
_LONGEST_VALUE = 80
_URL = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE)
_BLANK = re.compile(r"[-–—?]*|n/a", re.IGNORECASE)
_LEADING_ZERO = re.compile(r"0\d+")
# Phone numbers, addresses of hosts and article numbers.
_CODE = re.compile(r"0\d.*|\+?\d{9,}|\+\d+(?: \d+){2,}|\d{3}(?:[ .]\d{3}){2,3}(?<!000)")
_DECIMAL_POINT = re.compile(r"(?:en|ja|zh|ko|he|hi|th|ms|ga|mt)\b|(?:de|it)-(?:ch|li)|es-(?:mx|us)")
_MONTH_FIRST = re.compile(r"en$|en-ph|\w+-us")


def parse(text: str, format: Format) -> dict[str, Value]:
    """The parts of the one value of this type in the text. They are None if it has none, or several."""
    parts = parts_of(format.type)
    values = _values(tidy(text), format) if parts and len(text) <= _LONGEST_TEXT else set()
    return dict(zip(parts, values.pop(), strict=True)) if len(values) == 1 else dict.fromkeys(parts)


def _amounts_of(text: str, type: ValueType) -> list[Amount]:
    amounts = amounts_in(text)
    if type not in QUANTITIES:
        return amounts
    # The unit of a bare number may be in the table's heading.
    bare = [amount for amount in amounts if amount.type is ValueType.NUMBER and amount.is_whole_text]
    return [amount for amount in amounts if amount.type is type] or bare


def _values(text: str, format: Format) -> set[tuple[Value, ...]]:
    """A set, since pages often repeat a value for screen readers."""
    if format.type is ValueType.YES_NO:
        return {(answer,) for answer in answers_in(text)}
    if format.type is ValueType.DATE:
        days = (written.day(format.order) for written in dates_in(text, format.language))
        return {(day.isoformat() if day else None,) for day in days}
    return {_parts(amount, format) for amount in _amounts_of(text, format.type)}


def _parts(amount: Amount, format: Format) -> tuple[Value, ...]:
    # Hardly any price has three decimals.
    is_grouped_price = format.type is ValueType.PRICE and amount.factor == 1 and "." in amount.numeral["digits"]
    number = number_of(amount.numeral, format.decimal or ("," if is_grouped_price else "."))
    if number is None:
        return (None,) * len(parts_of(format.type))
    number *= amount.factor
    if format.type is ValueType.INTEGER:
        if not -(2**63) <= number < 2**63:
            return (None,)
        # A rating that was learnt from a 4 is 4.5 on another page.
        return (int(number) if number == int(number) else float(number),)
    return (float(number), amount.unit) if format.type in QUANTITIES else (float(number),)


def detect(texts: Sequence[str], language: str = "", type: ValueType | None = None) -> Format:
    """Returns a column's format. The page's `language` settles what the values leave open; a given `type` is kept."""
    texts = [text for text in map(tidy, texts) if not _BLANK.fullmatch(text)]
    language = language.strip().lower().replace("_", "-")
    spoken = language.partition("-")[0]
    given, type = type, type or _type_of_column(texts, spoken)
    texts = [text for text in texts if len(text) <= _LONGEST_TEXT]
    if type is ValueType.DATE:
        has_names = any("name" in one.match.groupdict() for text in texts for one in dates_in(text, spoken))
        return Format(type, order=_order(texts, language), language=spoken if has_names and spoken != "en" else "")
    if type not in (ValueType.INTEGER, ValueType.NUMBER, *QUANTITIES):
        return Format(type)
    found = Format(type, decimal=_decimal(texts, language, type))
    if type is ValueType.NUMBER and not given and not any(_has_fraction(text, found.decimal) for text in texts):
        return found._replace(type=ValueType.INTEGER)
    return found


def _type_of_column(texts: list[str], language: str) -> ValueType:
    for type, count in Counter(_type_of(text, language) for text in texts).most_common(1):
        # One leading zero shows that the column holds codes, such as postcodes.
        are_codes = type is ValueType.NUMBER and any(map(_LEADING_ZERO.fullmatch, texts))
        if count >= _CLEAR_SHARE * len(texts) and not are_codes:
            return type
    return ValueType.TEXT


def _type_of(text: str, language: str) -> ValueType:
    if _URL.fullmatch(text):
        return ValueType.URL
    if len(text) > _LONGEST_VALUE:
        return ValueType.TEXT
    if text.lower().rstrip(".!") in ANSWERS:
        return ValueType.YES_NO
    if any(written.is_whole_text for written in dates_in(text, language)):
        return ValueType.DATE
    for amount in amounts_in(text)[:1]:
        if amount.type is ValueType.NUMBER:
            is_whole = amount.numeral[0] == text and not _CODE.fullmatch(text)
        else:
            is_whole = amount.is_whole_text
        if is_whole and readings(amount.numeral):
            return amount.type
    return ValueType.TEXT


def _has_fraction(text: str, decimal: str) -> bool:
    """Also true of `4.0`, whose column will hold `4.5` on another page."""
    numbers = (number_of(amount.numeral, decimal) for amount in amounts_in(text))
    return any(number is not None and number.as_tuple().exponent for number in numbers)


def _decimal(texts: list[str], language: str, type: ValueType) -> str:
    amounts = [amount for text in texts for amount in _amounts_of(text, type)]
    if shown := _commonest(marks for amount in amounts if len(marks := readings(amount.numeral)) == 1):
        return shown
    if language and not _DECIMAL_POINT.match(language):
        return ","
    # Many pages keep their template's `lang="en"`, but `1.250 Kč` on them still means 1250.
    is_local = type is not ValueType.PRICE or all(amount.unit in ("$", "USD", "GBP") for amount in amounts)
    return "." if language and is_local else ""


def _order(texts: list[str], language: str) -> str:
    dates = [written for text in texts for written in dates_in(text) if "" not in written.readings]
    if not dates:
        return ""
    shown = _commonest(written.readings for written in dates if len(written.readings) == 1)
    by_language = ("MDY" if _MONTH_FIRST.match(language) else "DMY") if language else ""
    return shown or dates[0].usual_order or by_language


def _commonest(votes: Iterable[Iterable[str]]) -> str:
    counts = Counter(choice for vote in votes for choice in vote)
    return max(counts, key=counts.__getitem__, default="")
