"""Exact and MinHash fingerprints of a text. Databases keep them, so the arithmetic here never changes."""

from functools import lru_cache

import numpy as np
import xxhash
from numpy.typing import NDArray

from corpusmith.core.records import SKETCH_BYTES, Fingerprint
from corpusmith.core.urls import signed_hash
from corpusmith.core.words import SEPARATOR_RANGES, UNSPACED_RANGES

_SHINGLE_WORDS = 4
# Two texts are compared if one of 8 bands of 4 minima is the same: 98.5% of pairs at a Jaccard index of 0.8.
_BANDS, _BAND_ROWS = 8, 4
_SHINGLES_AT_ONCE = 1024
_CHARACTERS_AT_ONCE, _USUAL_LENGTH_BITS = 1_000_000, 17
_BASE = 0x9E3779B1
_MULTIPLIERS = np.array([xxhash.xxh32_intdigest(b"", seed) | 1 for seed in range(SKETCH_BYTES)], np.uint32)
_LETTER, _WORD_BY_ITSELF, _KIND_BITS = 1, 2, 3


def _character_values() -> NDArray[np.uint32]:
    """For each UTF-16 unit, 0 if it separates words, else random bits that end in its kind."""
    values = np.arange(1, 0x10001, dtype=np.uint32)
    for _ in range(3):
        values = (values ^ (values >> np.uint32(15))) * np.uint32(_BASE)
    values = values << np.uint32(2) | np.uint32(_LETTER)
    for first, last in SEPARATOR_RANGES:
        values[first : last + 1] = 0
    for first, last in UNSPACED_RANGES:
        values[first : last + 1] ^= _LETTER | _WORD_BY_ITSELF
    for code in (*range(0x560), *range(0x1E00, 0x1F00)):  # Latin, Greek, Cyrillic and Armenian capitals
        values[code] = values[ord(chr(code).lower()[0])]
    return values


_VALUES = _character_values()


@lru_cache(1)
def _powers(bits: int) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The first 2**bits powers of the base, and their inverses."""
    base, inverse = (np.full(1 << bits, factor, np.uint32) for factor in (_BASE, pow(_BASE, -1, 2**32)))
    return np.cumprod(base, dtype=np.uint32), np.cumprod(inverse, dtype=np.uint32)


def shingles_of(text: str) -> NDArray[np.uint32]:
    """A hash of each run of four words, whatever their case and the punctuation between them."""
    if len(text) > _CHARACTERS_AT_ONCE:  # the few shingles across two parts are lost, too few to matter
        starts_of_parts = range(0, len(text), _CHARACTERS_AT_ONCE)
        return np.concatenate([shingles_of(text[start : start + _CHARACTERS_AT_ONCE]) for start in starts_of_parts])
    values = _VALUES.take(np.frombuffer(f" {text}".encode("utf-16-le"), np.uint16))
    kinds, values = values.astype(np.uint8) & _KIND_BITS, values[1:]
    starts = np.flatnonzero(kinds[1:] > (kinds[:-1] == _LETTER))
    if not len(starts):
        return np.array([xxhash.xxh32_intdigest(text.encode())], np.uint32)
    # A word's hash is a polynomial of its letters. The inverse power makes it the same wherever the word stands.
    powers, inverses = _powers(max(len(values).bit_length(), _USUAL_LENGTH_BITS))
    words = np.add.reduceat(values * powers[: len(values)], starts, dtype=np.uint32) * inverses.take(starts)
    count = max(len(words) - _SHINGLE_WORDS + 1, 1)
    hashes = np.zeros(count, np.uint32)
    for offset in range(min(_SHINGLE_WORDS, len(words))):
        hashes ^= words[offset : offset + count]
        hashes *= np.uint32(_BASE)
        hashes ^= hashes >> np.uint32(15)
    return hashes


def fingerprint(text: str, shingles: NDArray[np.uint32] | None) -> Fingerprint:
    """With no `shingles`, only exact copies will match."""
    if shingles is None:
        return Fingerprint((signed_hash(text),), b"")
    minima = np.full(SKETCH_BYTES, 0xFFFF_FFFF, np.uint32)
    for start in range(0, len(shingles), _SHINGLES_AT_ONCE):
        permuted = _MULTIPLIERS[:, None] * shingles[start : start + _SHINGLES_AT_ONCE]
        np.minimum(minima, permuted.min(axis=1), out=minima)
    rows = minima.astype("<u4").reshape(-1, _BAND_ROWS)
    bands = (xxhash.xxh3_64_intdigest(rows[band].tobytes(), band) - 2**63 for band in range(_BANDS))
    sketch = (minima * np.uint32(_BASE)) >> np.uint32(24)
    return Fingerprint((signed_hash(text), *bands), sketch.astype(np.uint8).tobytes())
