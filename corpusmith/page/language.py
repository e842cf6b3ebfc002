"""The language of a text, as an ISO 639 code."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import pycld2

UNKNOWN = "und"
# Shorter paragraphs are not identified surely enough to be left out.
_LONG_PARAGRAPH = 120
# A paragraph that opens with this many characters of a wanted language is read no further.
_OPENING_CHARACTERS = 200
_RUNNER_UP_PERCENT = 30
# In UTF-8, Czech and Slovak with their diacritics take some 1.1 bytes a character.
_PLAIN_BYTES = 1.04
_SAMPLE_CHARACTERS, _SAMPLE_PIECES = 2000, 8
# A small sample settles it, if nearly all of that is in one language and no other is easily taken for it.
_SMALL_SAMPLE_CHARACTERS, _CLEAR_PERCENT = 640, 95
_LOOK_ALIKE = frozenset(("cs", "sk", "bs", "hr", "sr", "sr-ME", "id", "ms", "da", "nn", "no", "gl", "sco"))
_ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"} | dict.fromkeys(("un", "xx-Bugi", "xx-Goth", "zzp"), UNKNOWN)
_REFUSED = re.compile(
    "[\0-\x08\x0b\x0e-\x1f\x7f-\x9f\ufdd0-\ufdef"
    + "".join(f"{chr(plane << 16 | 0xFFFE)}{chr(plane << 16 | 0xFFFF)}" for plane in range(17))
    + "]"
)
_ADDRESS = re.compile(r"://\S*")

ENGLISH_NAMES = {
    iso: name.replace("_", " ").lower()
    for name, code in reversed(pycld2.LANGUAGES)
    if name in pycld2.DETECTED_LANGUAGES and (iso := _ISO_CODES.get(code, code)) != UNKNOWN
}
"""By ISO code, for each language that can be identified."""

# Typed without diacritics, Czech often passes for Slovak. These common words and endings still differ.
_PLAIN_MARKERS = re.compile(
    r"\b(?:(?P<cs>se|js(?:em|i|me|te|ou)|pro|jak[oye]?|kter\w+|nebo|neni|byl[aoiy]?|jeste|kdy[z]?|kdo|ve"
    r"|protoze|proto|ted|jen|pouze|jiz|mezi|podle|muze\w*|jeji\w*|jejich|nekol\w+|nekter\w+|vsec?h\w*|kdyby"
    r"|pokud|neco|jin\w{1,3}|mel[aoi]|bych\w*|pres|sve(?:ho|mu|m)?|svou|svych|teto|diky|\w{3,}(?:uji|eji))"
    r"|(?P<sk>sa|som|sme|ste|su|pre|ako|ak[ay]?|ktor\w+|alebo|nie|bol[aoi]?|este|ked|kto|vo|zo|aj|tiez|pretoze"
    r"|preto|teraz|len|iba|medzi|podla|moze\w*|niek\w+|vsetk\w+|keby|nieco|cez|ich|tejto|viac|pokial"
    r"|\w{3,}(?:uju|aju|enie|anie|enia|ania|och|iach|ovej|skej|cia|cie)))\b"
)


class _Guess(NamedTuple):
    code: str
    is_sure: bool
    runner_up: str
    """Another language that a good part of the text is in."""
    percent: int = 0


_NO_GUESS = _Guess(UNKNOWN, False, UNKNOWN)


def identify(text: str) -> str:
    if len(text) > 2 * _SMALL_SAMPLE_CHARACTERS:
        guess = _detect(_sample(text, _SMALL_SAMPLE_CHARACTERS))
        if guess.is_sure and guess.percent >= _CLEAR_PERCENT and guess.code not in _LOOK_ALIKE:
            return guess.code
    return _detect(_sample(text)).code


def without_foreign(paragraphs: Sequence[str], wanted: Collection[str]) -> list[str]:
    """Leaves out the long paragraphs that are surely in another language."""
    return [text for text in paragraphs if len(text) < _LONG_PARAGRAPH or not _is_foreign_paragraph(text, wanted)]


def is_wanted(text: str, wanted: Collection[str]) -> bool:
    """Whether the text is surely in a wanted language."""
    guess = _detect(text, best_effort=False)
    return guess.is_sure and guess.code in wanted


def _is_foreign_paragraph(text: str, wanted: Collection[str]) -> bool:
    """A wanted paragraph may quote a foreign one, or be full of addresses."""
    if len(text) > _OPENING_CHARACTERS and _detect(text[:_OPENING_CHARACTERS], best_effort=False).code in wanted:
        return False
    guess = _detect(_sample(text), best_effort=False)
    if not guess.is_sure or guess.code == UNKNOWN or guess.code in wanted or guess.runner_up in wanted:
        return False
    prose = _ADDRESS.sub("", text) if "://" in text else text
    return len(prose) == len(text) or (len(prose) >= _LONG_PARAGRAPH and _is_foreign_paragraph(prose, wanted))


def _sample(text: str, characters: int = _SAMPLE_CHARACTERS) -> str:
    """Pieces from all over a long text tell as much as the whole."""
    if len(text) <= characters:
        return text
    step, piece = len(text) // _SAMPLE_PIECES, characters // _SAMPLE_PIECES
    return " ".join(text[start : start + piece] for start in range(0, step * _SAMPLE_PIECES, step))


def _detect(text: str, *, best_effort: bool = True) -> _Guess:
    try:
        is_sure, _, (first, second, _) = pycld2.detect(text, isPlainText=True, bestEffort=best_effort)
    except pycld2.error:  # it takes Unicode's noncharacters and control characters for broken UTF-8
        return _detect(_REFUSED.sub(" ", text), best_effort=best_effort) if _REFUSED.search(text) else _NO_GUESS
    code = _ISO_CODES.get(first[1], first[1])
    runner_up = _ISO_CODES.get(second[1], second[1]) if second[2] >= _RUNNER_UP_PERCENT else UNKNOWN
    if code in ("cs", "sk") and len(text.encode()) < _PLAIN_BYTES * len(text):
        votes = Counter(marker.lastgroup for marker in _PLAIN_MARKERS.finditer(text.lower()))
        other = "sk" if code == "cs" else "cs"
        code = other if votes[other] > votes[code] else code
    return _Guess(code, is_sure, runner_up, first[2])
