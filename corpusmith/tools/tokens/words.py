"""Tokens and words. A chunk is what stands between spaces; chunks repeat, so each is cut once."""

from collections.abc import Callable
from typing import TypeVar

import regex

_CACHED_CHUNKS, _LONGEST_CACHED = 300_000, 40
_Value = TypeVar("_Value")
_LONGEST_TOKEN, _LONGEST_LINE = 200, 800
# Without spaces and a dictionary, a character is the only unit that can be found.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_PART = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}\u200c\u200d]--[{_UNSPACED}]]{{,{_LONGEST_TOKEN}}}"
_CHARACTER = rf"[[\p{{L}}\p{{N}}]&&[{_UNSPACED}]]\p{{M}}{{,8}}"

WORD_PART = regex.compile(f"{_PART}|{_CHARACTER}", regex.V1)
"""Letters and digits with nothing else between them."""
_TOKEN = regex.compile(
    rf"""(?:https?://|www\.)[^<>"]{{,2000}}[\w/]
    | [\w.+-]{{1,64}}@[\w-]{{1,63}}(?:\.[\w-]{{1,63}}){{1,8}}
    | \d{{1,20}}(?:[.,:]\d{{1,20}}){{1,8}}
    | {_PART}(?:[-'’]{_PART}){{,4}}
    | {_CHARACTER} | \.{{2,10}} | \X""",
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
    return _ChunkCache(compute).__getitem__


def tokens_in_chunk(chunk: str) -> list[str]:
    """Together they spell the chunk."""
    if len(chunk) <= _LONGEST_TOKEN:
        return [chunk] if chunk.isascii() and chunk.isalpha() else _TOKEN.findall(chunk)
    # An address or a pile of combining marks may be longer than other tools can take.
    tokens = _TOKEN.findall(chunk)
    return [token[at : at + _LONGEST_LINE] for token in tokens for at in range(0, len(token), _LONGEST_LINE)]


@for_each_chunk_once
def words_in_chunk(chunk: str) -> tuple[str, ...]:
    """The tokens that have a letter and are no address."""
    return tuple(token for token in tokens_in_chunk(chunk) if _LETTER.search(token) and not _ADDRESS.search(token))
