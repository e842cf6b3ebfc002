"""The length of a text in words, in any script, and the bound on a title's."""

import re

MAX_TITLE_BYTES = 1000
UNSPACED_LANGUAGES = frozenset(("zh", "ja", "th", "lo", "km", "my", "bo", "dz", "und"))
"""Those that may be written without spaces."""
_HAN = "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_KANA = "\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_SOUTHEAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar, Khmer
_TIBETAN = "\u0f40-\u0fbc"
_UNSPACED = f"{_HAN}{_KANA}{_SOUTHEAST_ASIAN}{_TIBETAN}"
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
# In UTF-8. Looking for these is several times as fast as the search.
_FIRST_BYTES = b"\xe0\xe1\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xef\xf0"
_HAN_RUN = re.compile(f"[{_HAN}]+")
_OTHER_WORD = re.compile(
    rf"[{_KANA}]{{1,2}}|[{_SOUTHEAST_ASIAN}]{{1,4}}|[{_TIBETAN}]+|[^\W{_UNSPACED}][^\s{_UNSPACED}]*"
)


def count_words(text: str) -> int:
    """Of clean text. A word is what stands between spaces.

    In scripts without spaces it is a Han character, two kana, a Tibetan syllable, or four characters of the others.
    """
    encoded = text.encode()
    if not (any(byte in encoded for byte in _FIRST_BYTES) and _UNSPACED_CHARACTER.search(text)):
        return encoded.count(b" ") + encoded.count(b"\n") + bool(text)
    chunks = text.split()
    unspaced = list(filter(_UNSPACED_CHARACTER.search, chunks))
    rest = " ".join(unspaced)
    return len(chunks) - len(unspaced) + sum(map(len, _HAN_RUN.findall(rest))) + len(_OTHER_WORD.findall(rest))


def bounded_title(title: str) -> str:
    """A long one is cut, after a word if it has spaces."""
    if len(encoded := title.encode()) <= MAX_TITLE_BYTES:
        return title
    start = encoded[:MAX_TITLE_BYTES].decode(errors="ignore")
    space = start.rfind(" ", len(start) // 2)
    return start[:space] if space > 0 else start
