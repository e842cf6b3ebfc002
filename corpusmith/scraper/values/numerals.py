"""Numbers as people write them, with either decimal mark and any mark between the thousands."""

import re
from decimal import Decimal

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


def numerals_in(text: str) -> list[re.Match[str]]:
    return list(_NUMERAL.finditer(text))


def is_in_range(text: str, start: int, end: int) -> bool:
    """One end of `10 - 20 kg`, or one side of `20 x 30 cm`, is not the value."""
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
