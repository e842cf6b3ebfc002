"""The numbers in a text, in any convention of decimal and thousands marks, each with its currency or unit."""

import re
from decimal import Decimal
from typing import NamedTuple

from corpusmith.scraper.values.formats import ValueType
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
_NUMERAL = re.compile(
    r"""(?:(?<![\w.,+/–-])(?P<sign>[-–+]))?
    (?<![\d.,])(?<!\d[-–+/:])
    (?P<digits>(?:[1-9]\d{0,2}(?:\ \d{3}(?!\d))++|\d++|(?<!\w)(?=\.\d))(?:[.,']\d++)*+)""",
    re.VERBOSE | re.ASCII,
)
_WHOLE = r"(?:\d*|[1-9]\d{0,2}(?P<group>[ .,'])(?:\d{3}(?P=group)|\d\d,)*\d{3})"  # India writes 12,50,000
_SPELLINGS = {mark: re.compile(rf"(?!.*[{mark}].*\D){_WHOLE}(?:[{mark}]\d+)?") for mark in ".,"}
_MOST_CHARACTERS = 40
_RANGE = r" ?(?:[-–—x×]|to|až|do|bis) ?"
_RANGE_BEFORE, _RANGE_AFTER = re.compile(rf"\d{_RANGE}$"), re.compile(rf"{_RANGE}\d")


class Amount(NamedTuple):
    """A number in a text with its scale and unit, and the span that they take together."""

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
    for numeral in _NUMERAL.finditer(text):
        if numeral.start() >= taken and (amount := _amount(numeral, taken)):  # the 2 of `m 2` is taken
            amounts.append(amount)
            taken = amount.end
    return [] if any(_is_in_range(text, amount.start, amount.end) for amount in amounts) else amounts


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
    end = start - 1 if text.endswith(" ", 0, start) else start
    for cut in range(max(taken, end - 4), end):
        found = None if text[cut - 1 : cut].isalnum() else unit_of(text[cut:end])
        if found and found[0] is ValueType.PRICE:
            return found[1], cut
    return None, start


def _unit_after(text: str, end: int) -> tuple[ValueType, str | None, int]:
    start = end + 1 if text.startswith(" ", end) else end
    for cut in range(min(len(text), start + _LONGEST_UNIT), start, -1):
        if not text[cut : cut + 1].isalnum() and (found := unit_of(text[start:cut])):
            if found[0] is ValueType.LENGTH and text.startswith(("/h", "/s"), cut):  # a speed
                break
            return *found, cut
    return ValueType.NUMBER, None, end


def _is_in_range(text: str, start: int, end: int) -> bool:
    """Whether a number is one end of `10 - 20 kg` or one side of `20 x 30 cm`, and so not a value."""
    return bool(_RANGE_BEFORE.search(text, max(0, start - 6), start) or _RANGE_AFTER.match(text, end))


def readings(numeral: re.Match[str]) -> dict[str, Decimal]:
    """The value under each decimal mark that the numeral allows. Those of `1,250` differ, and `1.2.3` has none."""
    digits, sign = numeral["digits"], "-" if numeral["sign"] in ("-", "–") else ""
    return {
        mark: Decimal(sign + re.sub(rf"[^\d{mark}]", "", digits).replace(",", "."))
        for mark, spelling in _SPELLINGS.items()
        if len(digits) <= _MOST_CHARACTERS and spelling.fullmatch(digits)
    }


def number_of(numeral: re.Match[str], decimal: str) -> Decimal | None:
    values = readings(numeral)
    return values.get(decimal, next(iter(values.values()), None))
