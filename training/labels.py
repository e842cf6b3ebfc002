"""Turns a page's gold text, or its wanted and unwanted snippets, into a label and a weight for each block."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from corpusmith.page.main_text.names import Array
from corpusmith.page.text import clean_line

_TOKEN = re.compile(r"\w+")
_SHINGLE = 4
_NEIGHBOURS = 4


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(_TOKEN.findall(text.casefold()))


def _shingles(tokens: Sequence[str]) -> list[tuple[str, ...]]:
    return list(zip(*(tokens[shift:] for shift in range(_SHINGLE)), strict=False))


def label_by_gold(texts: Sequence[str], gold: str) -> tuple[Array, Array]:
    """The share of each block that is in the gold text. A block weighs by its words."""
    blocks = [_tokens(text) for text in texts]
    gold_lines = [_tokens(clean_line(line)) for line in gold.splitlines()]
    gold_tokens = [token for line in gold_lines for token in line]
    gold_shingles, whole_lines = Counter(_shingles(gold_tokens)), Counter(gold_lines)

    # Shingles run across blocks, so that short list items and table cells are found by their neighbours.
    page_tokens = [token for block in blocks for token in block]
    covered = np.zeros(len(page_tokens))
    for start, shingle in enumerate(_shingles(page_tokens)):
        if shingle in gold_shingles:
            covered[start : start + _SHINGLE] = 1
    sizes = np.array([len(block) for block in blocks])
    labels = np.array([part.mean() if part.size else 0.0 for part in np.split(covered, sizes.cumsum()[:-1])])
    support = np.convolve(labels * np.sqrt(sizes), np.ones(2 * _NEIGHBOURS + 1))[_NEIGHBOURS:-_NEIGHBOURS]

    copies = defaultdict(list)
    for index, block in enumerate(blocks):
        copies[block].append(index)
    for block, indexes in copies.items():
        if not block:
            continue
        indexes.sort(key=lambda index: -support[index])
        labels[indexes[: whole_lines[block]]] = 1
        if len(block) >= _SHINGLE:  # of a repeated text, the copies that stand among other main text are meant
            labels[indexes[max(1, min(gold_shingles[shingle] for shingle in _shingles(block))) :]] = 0

    weights = np.where(sizes, sizes + 2, 0) / (len(gold_tokens) + 50)
    found = min(1.0, float(labels @ sizes) / max(len(gold_tokens), 1))
    return labels, weights * found**2 / max(1.0, weights.sum() / 4)  # gold that is not in the HTML teaches little


def label_by_snippets(texts: Sequence[str], wanted: Sequence[str], unwanted: Sequence[str]) -> tuple[Array, Array]:
    """Only blocks that hold a snippet have weight."""
    labels, weights = np.zeros(len(texts)), np.zeros(len(texts))
    for label, snippets in ((0, unwanted), (1, wanted)):
        for snippet in filter(None, map(clean_line, snippets)):
            holders = [index for index, text in enumerate(texts) if snippet in text]
            if label and holders:
                holders = [max(holders, key=lambda index: len(texts[index]))]
            labels[holders] = label
            weights[holders] = 1 / max(len(holders), 1) / (len(wanted) + len(unwanted))
    return labels, weights
