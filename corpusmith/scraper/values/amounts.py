"""The numbers in a text, each with the currency or unit that stands beside it."""

import re
from typing import NamedTuple

from corpusmith.scraper.values.formats import ValueType
from corpusmith.scraper.values.numerals import is_in_range, numerals_in
from corpusmith.scraper.values.units import unit_of
from corpusmith.scraper.values.wording import only_qualify

_LONGEST_UNIT = 14
_NO_CENTS = re.compile(r"[,.] ?[-–—]{1,2}(?!\d)")
_SCALE = re.compile(
    r"(?: ?(?P<e3>tis|tys|tsd|ezer|thousand)| ?(?P<e6>mil|mio|mln|milli[oó]n?|milion[uůy]?)"
    r"| ?(?P<e9>mld|mrd|bn|billion))\b\.?",
    re.IGNORECASE,
)
_SHORT_SCALE = re.compile(r"(?:(?P<e3>[kK])|(?P<e6>[mM])|(?P<e9>B))\b")
# What makes a number part of something else: `23-1045`, `3+kk`, `12:30`, `1 ½`.
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"\w[-+/.]?$"), re.compile(r"[-–+/:]?\w| [¼-¾⅐-⅞]| \d+/\d")
_LOOSE_CENTS = re.compile(r" \d\d\b(?![.,]\d| ?%)")


class Amount(NamedTuple):
    type: ValueType
    """NUMBER if it has no unit."""
    numeral: re.Match[str]
    factor: int
    unit: str | None
    start: int
    end: int

    @property
    def is_whole_text(self) -> bool:
        text = self.numeral.string
        return only_qualify(text[: self.start], text[self.end :])


def amounts_in(text: str) -> list[Amount]:
    amounts: list[Amount] = []
    taken = 0
    for numeral in numerals_in(text):
        if numeral.start() >= taken and (amount := _amount(numeral, taken)):  # the 2 of `m 2` is taken
            amounts.append(amount)
            taken = amount.end
    return [] if any(is_in_range(text, amount.start, amount.end) for amount in amounts) else amounts


def _amount(numeral: re.Match[str], taken: int) -> Amount | None:
    text, (start, end) = numeral.string, numeral.span()
    currency, start = _currency_before(text, start, taken)
    factor = 1
    if no_cents := _NO_CENTS.match(text, end):
        end = no_cents.end()
    elif scale := _SCALE.match(text, end) or (_SHORT_SCALE.match(text, end) if currency else None):
        factor, end = 10 ** int(str(scale.lastgroup)[1:]), scale.end()
    type, unit, unit_end = _unit_after(text, end)
    if currency:
        if start and text[start - 1] in "-–" and not text[: start - 1].strip():
            factor, start = -factor, start - 1
        if type is ValueType.PRICE and unit and unit.isalpha() and not currency.isalpha():  # `$5 CAD`
            currency, end = unit, unit_end
        # Cents that were set in small print cannot be told from another number.
        if text[end : end + 1].isalnum() or (numeral["digits"].isdigit() and _LOOSE_CENTS.match(text, end)):
            return None
        return Amount(ValueType.PRICE, numeral, factor, currency, start, end)
    if _JOINED_BEFORE.search(text, max(0, start - 2), start) or (not unit and _JOINED_AFTER.match(text, end)):
        return None
    return Amount(ValueType.PRICE if no_cents and not unit else type, numeral, factor, unit, start, unit_end)


def _currency_before(text: str, start: int, taken: int) -> tuple[str | None, int]:
    end = start - text.endswith(" ", 0, start)
    for cut in range(max(taken, end - 4), end):
        found = None if text[cut - 1 : cut].isalnum() else unit_of(text[cut:end])
        if found and found[0] is ValueType.PRICE:
            return found[1], cut
    return None, start


def _unit_after(text: str, end: int) -> tuple[ValueType, str | None, int]:
    start = end + text.startswith(" ", end)
    for cut in range(min(len(text), start + _LONGEST_UNIT), start, -1):
        if not text[cut : cut + 1].isalnum() and (found := unit_of(text[start:cut])):
            if found[0] is ValueType.LENGTH and text.startswith(("/h", "/s"), cut):  # a speed
                break
            return *found, cut
    return ValueType.NUMBER, None, end
