"""Replaces e-mail addresses and phone numbers in text."""

import re
from collections import Counter
from functools import cache

import phonenumbers
from langcodes import Language

from corpusmith.corpus_io.records import Info
from corpusmith.corpus_io.urls import host_of

EMAIL, PHONE = "[email]", "[phone]"

_AT = r"(?:@| ?[(\[{] ?(?:at|zavináč|zavinac|@) ?[)\]}] ?)"
_DOT = r"(?:\.| ?[(\[{] ?(?:dot|tečka|tecka) ?[)\]}] ?)"
_SIGN_OF_EMAIL = re.compile(r"@|[(\[{] ?(?:at|zavin)", re.IGNORECASE)
_EMAIL = re.compile(
    rf"(?<![\w.+'-])[\w.+'-]{{1,64}}{_AT}(?:[\w-]{{1,63}}{_DOT}){{1,8}}[^\W\d_]{{2,24}}\b", re.IGNORECASE
)
_DIGITS = re.compile(r"[+(]{,2}\d(?:[ ()./–-]{,3}\d){6,}")
_INTERNATIONAL = re.compile(r"\(?(?:\+|00(?=[1-9]\d{,2}[ )]))[1-9](?:[ ()./–-]{,3}\d){7,14}")
_AMERICAN = re.compile(r"(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}")
_DATE_OR_YEARS = re.compile(
    r"\d\d?([./-]) ?\d\d?\1 ?(?:19|20)\d\d(?!\d)|(?:19|20)\d\d ?[/–-] ?(?:\d\d-\d\d|(?:19|20)\d\d)(?!\d)"
)
_QUANTITY = re.compile(r"\d+\.\d+|.* 000 000")
_CALL = re.compile(r"\b(?:tel|telef\w*|telephone|phone|mob|mobil\w*|fax|gsm|call|volejte|тел\w*)\W{,4}$", re.IGNORECASE)
_AMOUNT = re.compile(
    r" ?(?:,-|[€$£%]|(?:kč|czk|eur\w*|usd|korun\w*|dolar\w*|dollars?|zł|km|kg|m²)(?!\w))", re.IGNORECASE
)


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
    is_announced = _CALL.search(before) and not _DATE_OR_YEARS.match(row)
    if not is_announced and (before[-1:].isalpha() or _AMOUNT.match(text, digits.end()) or _QUANTITY.fullmatch(row)):
        return row
    if is_announced or _INTERNATIONAL.fullmatch(row) or _AMERICAN.fullmatch(row):
        return "(" * (row.count("(") > row.count(")")) + PHONE
    country = _country(host_of(page.url).rpartition(".")[2], page.facts.language)
    for found in reversed(list(phonenumbers.PhoneNumberMatcher(row[:200], country))):
        if not _DATE_OR_YEARS.match(found.raw_string):
            row = row[: found.start] + PHONE + row[found.end :]
    return row


@cache
def _country(top_level_domain: str, language: str) -> str | None:
    code = "GB" if top_level_domain == "uk" else top_level_domain.upper()
    return code if code in phonenumbers.SUPPORTED_REGIONS else Language.get(language).maximize().territory
