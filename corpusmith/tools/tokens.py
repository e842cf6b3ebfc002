"""Splits clean text into sentences, and its chunks (see core/words.py) into tokens."""

import re
from collections.abc import Callable, Iterator
from typing import TypeVar

import regex

from corpusmith.core.words import LONGEST_WORD, SPACED_WORD, UNSPACED_WORD

_CACHED_CHUNKS, _LONGEST_CACHED = 300_000, 40
_Value = TypeVar("_Value")
_LONGEST_LINE = 800
WORD_PART = regex.compile(f"{SPACED_WORD}|{UNSPACED_WORD}", regex.V1)
"""A word as search sees it: a run of letters and digits, or one character of a script without spaces."""
_TOKEN = regex.compile(
    rf"""(?:https?://|www\.)[^<>"]{{,2000}}[\w/]
    | [\w.+-]{{1,64}}@[\w-]{{1,63}}(?:\.[\w-]{{1,63}}){{1,8}}
    | \d{{1,20}}(?:[.,:]\d{{1,20}}){{1,8}}
    | {SPACED_WORD}(?:[-'’]{SPACED_WORD}){{,4}}
    | {UNSPACED_WORD} | \.{{2,10}} | \X""",
    regex.V1 | regex.VERBOSE,
)
_LETTER = regex.compile(r"\p{L}")
_ADDRESS = regex.compile(r"://|@|^www\.")


class _ChunkCache(dict[str, _Value]):
    def __init__(self, compute: Callable[[str], _Value]) -> None:
        self._compute = compute

    def __missing__(self, chunk: str) -> _Value:
        value = self._compute(chunk)
        if len(self) >= _CACHED_CHUNKS:
            self.clear()
        if len(chunk) <= _LONGEST_CACHED:  # in a script without spaces, a chunk is a whole paragraph
            self[chunk] = value
        return value


def for_each_chunk_once(compute: Callable[[str], _Value]) -> Callable[[str], _Value]:
    """Caches a function of a chunk, as most chunks of a text have occurred before."""
    return _ChunkCache(compute).__getitem__


def tokens_in_chunk(chunk: str) -> list[str]:
    """Words, numbers, addresses and punctuation, which joined give the chunk again."""
    if len(chunk) <= LONGEST_WORD:
        return [chunk] if chunk.isascii() and chunk.isalpha() else _TOKEN.findall(chunk)
    # An address or a pile of combining marks may be longer than other tools can take.
    tokens = _TOKEN.findall(chunk)
    return [token[at : at + _LONGEST_LINE] for token in tokens for at in range(0, len(token), _LONGEST_LINE)]


@for_each_chunk_once
def words_in_chunk(chunk: str) -> tuple[str, ...]:
    """The tokens that have a letter and are no address."""
    return tuple(token for token in tokens_in_chunk(chunk) if _LETTER.search(token) and not _ADDRESS.search(token))


# Abbreviations that end no sentence, even before a capital or a digit.
_EVERYWHERE = "dr prof ing mgr bc doc mr mrs ms st tel fax vs cf ca nr fig vol pp phdr mudr judr rndr mvdr paeddr"
_CZECH_AND_SLOVAK = (
    "tzv tzn tj resp popř příp mj č čl čj odst písm str obr tab kap ul nám tř sv gen plk pplk mjr kpt por npor arch "
    "akad max min cca např vč zejm srov okr st sl pí p r s n zn př roč sb angl něm lat zák pozn hl ev "
    "napr príp vr ods nar zomr tis mil mld"
)
_BY_LANGUAGE = {
    "cs": _CZECH_AND_SLOVAK,
    "sk": _CZECH_AND_SLOVAK,
    "de": "bzw ggf vgl evtl inkl zzgl abs art str hr fr bsp sog geb gest mio mrd bd abb kap dipl z s u d v",
    "en": "jr sr gen gov sen rep rev lt col sgt capt mt approx dept ch sec p jan feb aug sept sep oct nov dec",
    "es": "sr sra srta dra pág núm art avda ud uds",
    "fr": "m mm mme mlle p art av bd env",
    "it": "sig dott avv pag art",
    "pl": "np tzw tj tzn ul al nr ks św im inż hab art ust str godz ok woj ur",
    "ru": "г ул им см стр рис т д напр тов проф св",
}
_ABBREVIATIONS = {language: frozenset(f"{_EVERYWHERE} {own}".split()) for language, own in _BY_LANGUAGE.items()}
_COMMON_ABBREVIATIONS = frozenset(_EVERYWHERE.split())
# These write "the third" as "3."
_DOTTED_ORDINALS = frozenset(("cs", "sk", "de", "pl", "hu", "hr", "sr", "bs", "sl", "da", "no", "fi", "et", "lv", "tr"))
_CLOSING = "\"'”“’»«›‹)\\]」』"
_OPENING = "-–—\"'„“‚‘«»(\\[¿¡ "
# It begins with one set of rare characters, which lets the search skip all others quickly.
_ENDING = re.compile(
    rf"[.!?…؟।۔。！？](?<![.!?…].)(?:(?<=[。！？])[。！？]*+[{_CLOSING}]*+(?=.) ?"  # no space follows these
    rf"|([.!?…]*)[{_CLOSING}]* (?=[{_OPENING}]{{,4}}(\w)))"
)
_LAST_WORD = re.compile(r"(?<![\w.])[\w.]+$")
_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.)+[^\W\d]{1,2}")
_SMALL_ORDINAL = re.compile(r"(?:\d{1,2}\.)?\d{1,2}")
_LARGE_ORDINAL = re.compile(r"[IVX]{2,5}|\d\d[05]")


def sentences(paragraph: str, language: str) -> Iterator[str]:
    """Joined, they give the paragraph again: each keeps the space after it, if there is one."""
    start = 0
    for ending in _ENDING.finditer(paragraph):
        following = ending[2] or ""
        is_one_dot = ending[0][0] == "." and not ending[1]
        before = paragraph[max(start, ending.start() - 20) : ending.start()]
        if not (following.islower() or (is_one_dot and _goes_on(before, following, language))):
            yield paragraph[start : ending.end()]
            start = ending.end()
    yield paragraph[start:]


def _goes_on(before: str, following: str, language: str) -> bool:
    """Whether a full stop between these belongs to an abbreviation or a number."""
    if not (last := _LAST_WORD.search(before)):
        return False
    word = last[0]
    if _SMALL_ORDINAL.fullmatch(word):
        return following.isdigit() or word == before or language in _DOTTED_ORDINALS
    if _LARGE_ORDINAL.fullmatch(word):
        return language in _DOTTED_ORDINALS and (language == "de" or not word.isdigit())
    if word.lower() == "no":
        return following.isdigit()
    is_initial = len(word) == 1 and word.isupper()
    abbreviations = _ABBREVIATIONS.get(language, _COMMON_ABBREVIATIONS)
    return is_initial or bool(_DOTTED.fullmatch(word)) or word.lower() in abbreviations
