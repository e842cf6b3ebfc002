"""The words that a page's author gave to its elements: tags, classes, ids and roles.

An element's name is its `tag_word`, then its classes, then optionally `DETAILS` and its id and role.
"""

from collections.abc import Iterable
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import numpy as np

Array = Any  # of numpy in a crawl, of PyTorch in training

DETAILS = "\r"  # the parser turns a page's own carriage returns into line feeds
_TAG_SIGN = "\0"  # the parser lets no attribute hold it
_STEM_LENGTH = 7  # "comments" and "commentlist" are one word; "content" and "contact" are two
_STEM_MASKS = np.array([256**length - 1 for length in range(_STEM_LENGTH + 1)], "<u8")
_DIGITS_AS_LETTERS = str.maketrans("123456", "abcdef")


def _byte_table(characters: str, values: bytes) -> bytes:
    table = dict(zip(characters.encode(), values, strict=True))
    return bytes(table.get(byte, 0) for byte in range(256))


_IN_WORDS = ascii_lowercase + ascii_uppercase + _TAG_SIGN
_FOLDED = _byte_table(_IN_WORDS, f"{ascii_lowercase * 2}<".encode())
_RANKS = _byte_table(_IN_WORDS, bytes([1] * 26 + [2] * 26 + [3]))
"""A word starts where the rank rises, which also splits camel case."""


def tag_word(tag: str) -> str:
    return f"{_TAG_SIGN}{tag.translate(_DIGITS_AS_LETTERS)} "


def stems_of(names: Iterable[str]) -> Array:
    """The start of each word in lower case, its bytes read as one integer. Tags begin with `<`."""
    text = f" {''.join(names)}        ".encode()
    ranks = np.frombuffer(text.translate(_RANKS), np.uint8)[:-7]
    edges = ((ranks[1:] > ranks[:-1]) | (ranks[1:] == 0)).nonzero()[0]
    eight_bytes_from = np.ndarray(len(ranks) - 1, "<u8", text.translate(_FOLDED), offset=1, strides=(1,))
    stems = eight_bytes_from.take(edges[:-1]) & _STEM_MASKS.take(edges[1:] - edges[:-1], mode="clip")
    return stems.compress(stems > 0xFF)  # of two letters or more


def is_tag(stems: Array) -> Array:
    return stems & 0xFF == ord("<")


def number_words(names: Iterable[str], vocabulary: Array) -> tuple[Array, Array]:
    """The known words of all the names, as places in the vocabulary, and where each name's words start.

    The vocabulary is a sorted array of stems. Its first is 0, which stands for any unknown tag.
    """
    stems = stems_of(names)
    places = vocabulary.searchsorted(stems)
    known, tags = vocabulary.take(places, mode="clip") == stems, is_tag(stems)
    wanted = known | tags
    return (places * known).compress(wanted), tags.compress(wanted).nonzero()[0]
