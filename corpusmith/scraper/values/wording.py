"""The words around a value: which only qualify it, and which make it part of a sentence."""

import re
import unicodedata

_PLAIN = str.maketrans("−‐‑’", "---'", "\u00ad\u200b\u200e\u200f\u2060\ufeff")
# A list and not a count of words, because "Flat 85 m²" is a title and "200 g flour" an ingredient.
_LEADS = (
    "from|to|up to|about|approx|approximately|around|only|now|was|just|price|sale|regular|total|starting at|ca|cca"
    "|od|do|asi|jen|pouze|len|iba|cena|za|celkem|ab|bis|nur|etwa|preis|ok|około|tylko|kb|ár|csak|max|min"
    "|on|last|posted|published|updated|modified|filed|decided|dne|dňa|dnia|am|vom|den|le|the"
    "|publikováno|aktualizováno|vloženo|vydáno"
)
_BEFORE = re.compile(rf"(?:(?:[^\W\d]+\.? ?){{1,3}}+: ?)?(?:(?:{_LEADS})\b\.? ?|[~≈] ?){{0,3}}", re.IGNORECASE)
_TAILS = (
    r"(?:/ ?|(?:per|za|pro|je|na) )(?:\d+ ?)?[^\W\d]+\.?(?: ?[23]| ft)?",
    r"(?:(?:incl?|including|excl?|excluding|plus|s|bez|vč|včetně|vrátane|z|inkl|exkl|zzgl)\b\.? ?|\+ ?)"
    r"(?:vat|tax|gst|dph|mwst|ust|áfa)\.?",
    r"(?:each|ea|apiece|net|gross|netto|brutto|monthly|a month|pcm|měsíčně|mesačne|ročně|monatlich|mtl|vb)\b\.?",
    r"\([^\d()]{1,25}\)|[*.]",
)
_AFTER = re.compile(rf"(?:,? ?(?:{'|'.join(_TAILS)})){{0,3}}", re.IGNORECASE)
_YES = ("yes", "true", "ano", "áno", "ja", "tak", "igen", "oui", "sí", "sì", "da", "да", "так", "✓", "✔")
_NO = ("no", "false", "ne", "nie", "nein", "nem", "non", "nee", "нет", "ні", "✗", "✘")
ANSWERS = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
# Only at the end of a clause: "No information" is no answer.
_ANSWER = re.compile(rf"(?<![\w/])({'|'.join(ANSWERS)})(?= ?(?:$|[,;!(]|\.(?! ?\d)|[-–] ))")


def tidy(text: str) -> str:
    """Normalises spaces, hyphens and apostrophes."""
    return " ".join(unicodedata.normalize("NFC", text).replace("− ", "−").translate(_PLAIN).split())


def only_qualify(before: str, after: str) -> bool:
    """Whether the words around a value only qualify it, as `from` and `per month` do."""
    return bool(_BEFORE.fullmatch(before.strip()) and _AFTER.fullmatch(after.strip()))


def answers_in(text: str) -> list[bool]:
    return [ANSWERS[word] for word in _ANSWER.findall(text.lower())]
