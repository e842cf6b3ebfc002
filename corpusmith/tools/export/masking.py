"""Replaces e-mail addresses and phone numbers in text."""

import re
from collections import Counter
from functools import cache

import phonenumbers
from langcodes import Language

from corpusmith.core.records import Info
from corpusmith.core.urls import host_of

EMAIL, PHONE = "[email]", "[phone]"

# Letters of the scripts that set an address apart with spaces.
_LETTER = "a-zA-ZÀ-ÖØ-öø-ɏͰ-ԯ"
_LOCAL, _LABEL = rf"[{_LETTER}\d_.+'-]", rf"[{_LETTER}\d-]{{1,63}}"
_AT = r"(?:@| @ | ?[(\[{] ?(?i:at|zavináč|zavinac|@) ?[)\]}] ?)"
_DOT = r"(?:\.| ?[(\[{] ?(?i:dot|tečka|tecka) ?[)\]}] ?)"
_ENDING = rf"(?!png|jpe?g|gif|webp|svg)(?:[a-zа-я]{{2,24}}|[A-Z]{{2,24}}|[A-Z][a-z]{{1,2}})(?![{_LETTER}])"
_SIGN_OF_EMAIL = re.compile(r"@|[(\[{] ?(?:at|zavin)", re.IGNORECASE)
_EMAIL = re.compile(rf"(?<!{_LOCAL}){_LOCAL}{{1,64}}{_AT}(?:{_LABEL}{_DOT}){{1,8}}{_ENDING}")
_GAP = "[ ()./‑–-]{,3}"
_DIGITS = re.compile(rf"[+(]{{,2}}\d(?:{_GAP}\d){{6,}}")
_INTERNATIONAL = re.compile(rf"\(?(?:\+|00(?=[1-9]\d{{,2}}[ )]))[1-9](?:{_GAP}\d){{7,14}}")
_AMERICAN = re.compile(r"(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.‑-])\d{3}[.‑-]\d{4}")
_DATE_OR_YEARS = re.compile(
    r"\d\d?([./-]) ?\d\d?\1 ?(?:19|20)\d\d(?!\d)|(?:19|20)\d\d ?[/– -] ?(?:\d\d-\d\d|(?:19|20)\d\d)(?!\d)"
)
_HOURS = re.compile(r" (?:[–-] )?\(?\d\d?\.\d\d ?[–-] ?\d\d?\.\d\d$")
_QUANTITY = re.compile(r"\d+\.\d+|.* 000 000")
_CALL = re.compile(r"\b(?:tel|telefone?|telephone|phone|mob|mobile?|fax|gsm|call|volejte|тел|телефон)\W{,4}$", re.I)
_AMOUNT = re.compile(r" ?(?:,-|[€$£%]|(?:kč|czk|eur\w*|usd|korun\w*|dolar\w*|dollars?|zł|km|kg|m²)(?!\w))", re.I)
_TWO_NUMBERS_DIGITS = 18
# Countries that sell their domain to all the world.
_GENERIC_COUNTRY_DOMAINS = ("IO", "CO", "TV", "ME", "AI", "FM", "CC", "TO", "WS", "LY", "GG")


def masked(text: str, page: Info, changes: Counter[str]) -> str:
    def mask_phones(digits: re.Match[str]) -> str:
        result = _without_phones(digits, page)
        changes["phone numbers masked"] += result.count(PHONE)
        return result

    if _SIGN_OF_EMAIL.search(text):
        text, count = _EMAIL.subn(EMAIL, text)
        changes["e-mail addresses masked"] += count
    return _DIGITS.sub(mask_phones, text)


def _without_phones(digits: re.Match[str], page: Info) -> str:
    """A row of digits is a phone number by its shape, the word before it, or its country's numbering plan."""
    row, text = digits[0], digits.string
    before = text[max(digits.start() - 20, 0) : digits.start()]
    if _AMOUNT.match(text, digits.end()):
        return row
    is_announced = bool(_CALL.search(before)) and not _DATE_OR_YEARS.match(row)
    is_part_of_code = before[-1:].isascii() and before[-1:].isalpha()
    if not is_announced and (is_part_of_code or _QUANTITY.fullmatch(row)):
        return row
    end = hours.start() if (hours := _HOURS.search(row)) else len(row)
    country = _country(host_of(page.url).rpartition(".")[2], page.page_info.language)
    return _masked_row(row[:end], country, is_announced) + row[end:]


def _masked_row(row: str, country: str | None, is_announced: bool) -> str:
    half = len(row) // 2
    if sum(map(str.isdigit, row)) >= _TWO_NUMBERS_DIGITS and row[half] == " ":
        return " ".join(_masked_row(part, country, is_announced) for part in (row[:half], row[half + 1 :]))
    if is_announced or _INTERNATIONAL.fullmatch(row) or _AMERICAN.fullmatch(row):
        return f"({PHONE}" if row.count("(") > row.count(")") else PHONE
    for found in reversed(list(phonenumbers.PhoneNumberMatcher(row[:200], country))):
        if not _DATE_OR_YEARS.match(found.raw_string):
            row = row[: found.start] + PHONE + row[found.end :]
    return row


@cache
def _country(top_level_domain: str, language: str) -> str | None:
    code = "GB" if top_level_domain == "uk" else top_level_domain.upper()
    is_telling = code in phonenumbers.SUPPORTED_REGIONS and code not in _GENERIC_COUNTRY_DOMAINS
    return code if is_telling else Language.get(language).maximize().territory
