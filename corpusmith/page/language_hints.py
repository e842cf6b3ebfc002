"""Which links of a page probably lead to a wanted language."""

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
_WORD = re.compile(r"[^\s/.,:;=&?_()|\[\]-]+")
_SWITCH_WORDS = 4
_SENTENCE_CHARACTERS = 20


def find_language_hints(
    url: str, links: Sequence[str], labels: Iterable[tuple[str, str]], page_is_wanted: bool, wanted: frozenset[str]
) -> list[str]:
    """`labels` pairs links with what the page says of them: their text, title or declared language."""
    if page_is_wanted:
        host = host_of(url)
        return [link for link in links if host_of(link) == host or _url_names(link, wanted)]
    labelled = [link for link, label in labels if _label_names(label, wanted)]
    return list(dict.fromkeys([*labelled, *(link for link in links if _url_names(link, wanted))]))


@lru_cache(50_000)
def _url_names(url: str, wanted: frozenset[str]) -> bool:
    """As in cs.example.org, /cs/, /cs-CZ/, index.cs.html or ?lang=cs, but not as a word of a longer slug."""
    host, _, rest = url.lower().partition("://")[2].partition("/")
    parts = [*host.split(".")[:-2], *re.split(r"[/.=&?]", rest)]
    return any(len(words := _WORD.findall(part)) <= 2 and not _names(wanted).isdisjoint(words) for part in parts)


@lru_cache(50_000)
def _label_names(label: str, wanted: frozenset[str]) -> bool:
    words = _WORD.findall(label.lower())
    if len(words) <= _SWITCH_WORDS and any(
        word in _names(wanted) and (len(word) > 2 or len(words) <= 2) for word in words
    ):
        return True
    return len(label) >= _SENTENCE_CHARACTERS and is_wanted(label, wanted)


@lru_cache
def _names(wanted: frozenset[str]) -> frozenset[str]:
    return frozenset(name for code in wanted for name in (code, ENGLISH_NAMES[code], *_OWN_NAMES.get(code, "").split()))
