"""What a word is: a chunk, which is what stands between spaces, or a short piece of one in a script without spaces.

`count_words` is the rule for every length that a user sees. Each variant stands below it, with its reason.
"""

import re

MAX_TITLE_BYTES = 1000
UNSPACED_LANGUAGES = frozenset(("zh", "ja", "th", "lo", "km", "my", "bo", "dz", "und"))
"""The languages that may be written without spaces."""

_HAN = "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_KANA = "\u3041-\u30fa\u30fc-\u30ff\uff66-\uff9f"
_SOUTHEAST_ASIAN = "\u0e01-\u0e3a\u0e40-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Myanmar, Khmer
_TIBETAN = "\u0f40-\u0fbc"
_UNSPACED = f"{_HAN}{_KANA}{_SOUTHEAST_ASIAN}{_TIBETAN}"
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
# Their first bytes in UTF-8. Looking for these is several times as fast as the regular expression.
_FIRST_BYTES = b"\xe0\xe1\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xef\xf0"
_HAN_RUN = re.compile(f"[{_HAN}]+")
_OTHER_WORD = re.compile(
    rf"[{_KANA}]{{1,2}}|[{_SOUTHEAST_ASIAN}]{{1,4}}|[{_TIBETAN}]+|[^\W{_UNSPACED}][^\s{_UNSPACED}]*"
)


def count_words(text: str) -> int:
    """The length of clean text in words.

    In scripts without spaces a word is a Han character, two kana, a Tibetan syllable, or four characters of the others.
    """
    encoded = text.encode()
    if not (any(byte in encoded for byte in _FIRST_BYTES) and _UNSPACED_CHARACTER.search(text)):
        return encoded.count(b" ") + encoded.count(b"\n") + bool(text)
    chunks = text.split()
    unspaced = list(filter(_UNSPACED_CHARACTER.search, chunks))
    rest = " ".join(unspaced)
    return len(chunks) - len(unspaced) + sum(map(len, _HAN_RUN.findall(rest))) + len(_OTHER_WORD.findall(rest))


# Search and tokens (for the `regex` library): a query may name any part of a chunk, so they split it further.
LONGEST_WORD = 200
_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
SPACED_WORD = rf"[[\p{{L}}\p{{N}}]--[{_SCRIPTS}]][[\p{{L}}\p{{N}}\p{{M}}\u200c\u200d]--[{_SCRIPTS}]]{{,{LONGEST_WORD}}}"
UNSPACED_WORD = rf"[[\p{{L}}\p{{N}}]&&[{_SCRIPTS}]]\p{{M}}{{,8}}"

# Fingerprints split alike, but databases keep them, so by fixed ranges that no new version of Unicode can change.
SEPARATOR_RANGES = ((0, 0x2F), (0x3A, 0x40), (0x5B, 0x60), (0x7B, 0xBF), (0x2000, 0x2BFF), (0x3000, 0x303F))
UNSPACED_RANGES = ((0x0E00, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF))

# The main-text model counts letters, not words, and was trained with a Han, kana or Hangul character worth this many.
WIDE_LETTERS, WIDE_LETTER_LENGTH = slice(0x3040, 0xD7B0), 2.5


def bounded_title(title: str) -> str:
    """The title truncated to MAX_TITLE_BYTES, after a word if it has spaces."""
    if len(encoded := title.encode()) <= MAX_TITLE_BYTES:
        return title
    start = encoded[:MAX_TITLE_BYTES].decode(errors="ignore")
    space = start.rfind(" ", len(start) // 2)
    return start[:space] if space > 0 else start
