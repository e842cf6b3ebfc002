"""Where sentences end."""

import re
from collections.abc import Iterator

# Abbreviations that lead on to something, which may well begin with a capital or a digit.
_EVERYWHERE = "dr prof ing mgr bc doc mr mrs ms st tel fax vs cf ca nr fig vol pp phdr mudr judr rndr mvdr paeddr"
_CZECH_AND_SLOVAK = (
    "tzv tzn tj resp popř příp mj č čl čj odst písm str obr tab kap ul nám tř sv gen plk pplk mjr kpt por npor arch "
    "akad max min cca např vč zejm srov okr st sl pí p r s n zn př roč sb angl něm lat zák pozn hl ev "
    "napr príp vr ods nar zomr tis mil mld"
)
_OWN = {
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
_LEADING_ON = {language: frozenset(f"{_EVERYWHERE} {own}".split()) for language, own in _OWN.items()}
_LEADING_ON_ELSEWHERE = frozenset(_EVERYWHERE.split())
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
_DAY_OR_RANK = re.compile(r"(?:\d{1,2}\.)?\d{1,2}")
_HIGH_RANK = re.compile(r"[IVX]{2,5}|\d\d[05]")


def sentences(paragraph: str, language: str) -> Iterator[str]:
    """Together they spell the paragraph: each but the last keeps the space after it, if there is one."""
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
    if _DAY_OR_RANK.fullmatch(word):
        return following.isdigit() or word == before or language in _DOTTED_ORDINALS
    if _HIGH_RANK.fullmatch(word):
        return language in _DOTTED_ORDINALS and (language == "de" or not word.isdigit())
    if word.lower() == "no":
        return following.isdigit()
    is_initial = len(word) == 1 and word.isupper()
    return (
        is_initial or bool(_DOTTED.fullmatch(word)) or word.lower() in _LEADING_ON.get(language, _LEADING_ON_ELSEWHERE)
    )
