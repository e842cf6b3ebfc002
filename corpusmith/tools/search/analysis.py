"""From words to the terms of the index: a form, which ignores case and accents, and a stem."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import product

import Stemmer
import tantivy

from corpusmith.tools.tokens import WORD_PART, for_each_chunk_once

_STEMMERS = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek", "en": "english",
    "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fi": "finnish", "fr": "french",
    "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian",
    "lt": "lithuanian", "ne": "nepali", "nl": "dutch", "nn": "norwegian", "no": "norwegian", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish", "ta": "tamil", "tr": "turkish",
    "bs": "serbian", "hr": "serbian", "sr": "serbian",
    "sk": "czech",  # it has none of its own, and shares many endings
}  # fmt: skip
_CZECH_STOP_WORDS = (
    "a i o u v ve k ke s se z ze na do od po za pro při před nad pod je jsou byl byla bylo být to ten ta ty že "
    "ale nebo jak co si by který která které jako také tak už uz aby "
    "aj vo zo sa sú bol bola bolo byť ako alebo pre pri čo ktorý ktorá ktoré"
)
# The accented letters that endings have, for words that are typed without them.
_ACCENTS = {
    "czech": {"a": "á", "e": "éě", "i": "í", "u": "ůú", "y": "ý", "c": "č", "s": "š"},
    "polish": {"a": "ą", "e": "ę", "o": "ó", "l": "ł", "c": "ć", "s": "ś"},
    "french": {"e": "éè"},
    "spanish": {"a": "á", "i": "í", "o": "ó", "e": "é"},
    "portuguese": {"a": "ãá", "c": "ç", "o": "õ", "e": "ê"},
}
_ENDING_LETTERS = 4
_DIACRITICS = re.compile("[\u0300-\u036f]")
_STROKED = str.maketrans("łøđıħ", "lodih")
PARAGRAPH_END = "\0"  # clean text has no control characters
_WITH_STOP_WORDS = (
    "danish", "dutch", "english", "finnish", "french", "german", "hungarian", "italian", "norwegian", "portuguese",
    "russian", "spanish", "swedish",
)  # fmt: skip

Terms = tuple[str, str]
"""Forms and stems, each in a row with spaces between."""


def folded(word: str) -> str:
    word = word.casefold()
    return word if word.isascii() else _DIACRITICS.sub("", unicodedata.normalize("NFD", word)).translate(_STROKED)


def terms_of(text: str, language: str) -> Terms:
    """The forms have PARAGRAPH_END between paragraphs, so that no phrase runs over one."""
    chunks = text.replace("\n", f" {PARAGRAPH_END} ").split()
    forms, stems = zip(*map(_chunk_reader(_STEMMERS.get(language)), chunks), strict=True) if chunks else ((), ())
    return " ".join(filter(None, forms)), " ".join(filter(None, stems))


@lru_cache(4096)
def stems_meant(word: str, language: str) -> tuple[str, ...]:
    """A stemmer knows endings by their accents, so `skolach` must be tried as `školách` too."""
    stemmer, word = _STEMMERS.get(language), word.lower()
    accents = _ACCENTS.get(stemmer or "", {}) if word.isascii() else {}
    endings = product(*(letter + accents.get(letter, "") for letter in word[-_ENDING_LETTERS:]))
    spellings = [word[:-_ENDING_LETTERS] + "".join(ending) for ending in endings]
    return tuple(sorted({_stem(spelling, stemmer) for spelling in (*spellings, folded(word))}))


def is_stop_word(word: str, language: str) -> bool:
    return not _stop_filter(_STEMMERS.get(language)).analyze(word.lower())


def _stem(word: str, stemmer: str | None) -> str:
    return folded((_stemmer(stemmer).stemWord(word.lower()) if stemmer else "") or word)


@cache
def _stemmer(name: str) -> Stemmer.Stemmer:
    return Stemmer.Stemmer(name, 0)


@cache
def _chunk_reader(stemmer: str | None) -> Callable[[str], Terms]:
    @for_each_chunk_once
    def terms(chunk: str) -> Terms:
        words = WORD_PART.findall(chunk)
        forms = chunk if chunk == PARAGRAPH_END else " ".join(map(folded, words))
        return forms, " ".join([_stem(word, stemmer) for word in words])

    return terms


@cache
def _stop_filter(stemmer: str | None) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    if stemmer == "czech":
        return builder.filter(tantivy.Filter.custom_stopword(_CZECH_STOP_WORDS.split())).build()
    return (builder.filter(tantivy.Filter.stopword(stemmer)) if stemmer in _WITH_STOP_WORDS else builder).build()
