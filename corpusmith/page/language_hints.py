"""Language hints: the links of a page that probably point to a wanted language."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from corpusmith.core.urls import host_of
from corpusmith.page.language import ENGLISH_NAMES, is_wanted

# Beside its code and English name: a country code and the names that language switches use.
_OWN_NAMES = {
    "ar": "العربية", "be": "беларуская by", "bg": "български", "ca": "català", "cs": "cz cze česky čeština česká cesky",
    "cy": "cymraeg", "da": "dk dansk", "de": "deutsch ger", "el": "gr ελληνικά", "es": "español castellano",
    "et": "ee eesti", "eu": "euskara", "fa": "فارسی", "fi": "suomi suomeksi", "fr": "français", "ga": "gaeilge",
    "gl": "galego", "he": "עברית", "hi": "हिन्दी", "hr": "hrvatski", "hu": "magyar", "id": "indonesia",
    "is": "íslenska", "it": "italiano", "ja": "jp 日本語", "ko": "kr 한국어",
    "lt": "lietuvių", "lv": "latviešu",
    "mk": "македонски", "nl": "nederlands", "no": "nb norsk", "pl": "polski", "pt": "português", "ro": "română",
    "ru": "русский", "sk": "slovensky slovenčina", "sl": "slovenščina slovensko", "sq": "shqip", "sr": "srpski српски",
    "sv": "svenska", "th": "ไทย", "tr": "türkçe", "uk": "ua українська", "vi": "vn việt",
    "zh": "cn 中文 简体中文 繁體中文",
}  # fmt: skip
_NAME = re.compile(r"[^\s/.,:;=&?_()|\[\]-]+")
_SWITCH_NAMES = 4
_SENTENCE_CHARACTERS = 20


def find_language_hints(
    url: str, links: Sequence[str], labels: Iterable[tuple[str, str]], page_is_wanted: bool, wanted: frozenset[str]
) -> list[str]:
    """`labels` pairs links with what the page says of them: their text, title or declared language."""
    if page_is_wanted:
        host = host_of(url)
        return [link for link in links if host_of(link) == host or _url_hints_at(link, wanted)]
    labelled = [link for link, label in labels if _label_hints_at(label, wanted)]
    return list(dict.fromkeys([*labelled, *(link for link in links if _url_hints_at(link, wanted))]))


@lru_cache(50_000)
def _url_hints_at(url: str, wanted: frozenset[str]) -> bool:
    """As in cs.example.org, /cs/, /cs-CZ/, index.cs.html or ?lang=cs, but not as a word of a longer slug."""
    host, _, rest = url.lower().partition("://")[2].partition("/")
    parts = [*host.split(".")[:-2], *re.split(r"[/.=&?]", rest)]
    return any(len(names := _NAME.findall(part)) <= 2 and not _names(wanted).isdisjoint(names) for part in parts)


@lru_cache(50_000)
def _label_hints_at(label: str, wanted: frozenset[str]) -> bool:
    names = _NAME.findall(label.lower())
    if len(names) <= _SWITCH_NAMES and any(n in _names(wanted) and (len(n) > 2 or len(names) <= 2) for n in names):
        return True
    return len(label) >= _SENTENCE_CHARACTERS and is_wanted(label, wanted)


@lru_cache
def _names(wanted: frozenset[str]) -> frozenset[str]:
    return frozenset(name for code in wanted for name in (code, ENGLISH_NAMES[code], *_OWN_NAMES.get(code, "").split()))
