"""Describes outlines in numbers that mean the same in every language."""

import unicodedata
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from corpusmith.core.words import WIDE_LETTER_LENGTH, WIDE_LETTERS
from corpusmith.page.main_text.grouping import Grouping, Runs, first_places, group_blocks, integers
from corpusmith.page.main_text.names import Array, number_words
from corpusmith.page.main_text.outline import FLAG_COUNT, IMAGE, Outline

_LETTER, _WIDE, _UPPER, _DIGIT, _STOP, _COMMA, _COLON, _DIVIDER, _RIGHTS, _CURRENCY, _OTHER = range(11)
_KIND_COUNT = 11
_PUNCTUATION = {_STOP: ".!?。！？؟।۔։።", _COMMA: ",;，、；،", _COLON: ":：", _DIVIDER: "|·•»›>→…/", _RIGHTS: "©"}
# Counts stop growing here, so that a huge page looks like the large ones that the network has seen.
_MANY = 200
_LARGE_AMOUNTS = np.array((40_000, 10_000, 30_000, 400, 2000, 100, 10, 500), np.float32)


def _character_kinds() -> Array:
    by_category = {"Lu": _UPPER, "Nd": _DIGIT, "Sc": _CURRENCY}
    by_category |= dict.fromkeys(("Ll", "Lo", "Lm", "Mn", "Mc", "Zs"), _LETTER)
    kinds = np.array([by_category.get(unicodedata.category(chr(code)), _OTHER) for code in range(0x10000)], np.uint8)
    kinds[WIDE_LETTERS] = _WIDE
    for kind, characters in _PUNCTUATION.items():
        kinds[[ord(character) for character in characters]] = kind
    return kinds


_KINDS = _character_kinds()
_ONE_HOT = np.eye(_KIND_COUNT, dtype=np.float32)
_ONE_HOT[_WIDE] = _ONE_HOT[_LETTER]
_BITS = (np.arange(1 << FLAG_COUNT)[:, None] >> np.arange(FLAG_COUNT) & 1).astype(np.float32)


class Features(NamedTuple):
    """The numbers that describe each block and group, and the indexes that connect them; see `Grouping`."""

    blocks: Array
    groups: Array
    words: Array
    """The word numbers of each name, end to end."""
    word_starts: Array
    element_names: Array
    node_starts: Array
    lengths: Array
    block_node: Array
    group_node: Array
    block_parent: Array
    group_parent: Array
    previous: Array
    following: Array
    group_start: Array
    group_end: Array
    group_root: Array


def describe(outlines: Sequence[Outline], vocabulary: Array) -> tuple[Features, Runs]:
    """The features of some pages end to end, and which blocks are whose. Each page has at least one."""
    tree = group_blocks(outlines)
    words, word_starts = number_words(chain.from_iterable(outline.names for outline in outlines), vocabulary)
    blocks, amounts = _describe_blocks(outlines, tree.blocks, tree.node_kinds.take(tree.block_node))
    previous, following = np.arange(-1, len(blocks) - 1), np.arange(1, len(blocks) + 1)
    previous[tree.blocks.starts] += 1
    following[tree.blocks.lasts] -= 1
    features = Features(
        blocks=blocks,
        groups=_describe_groups(amounts, tree),
        words=words,
        word_starts=word_starts,
        element_names=tree.element_names,
        node_starts=tree.node_starts,
        lengths=amounts[:, :1],
        block_node=tree.block_node,
        group_node=tree.group_node,
        block_parent=tree.block_parent,
        group_parent=tree.group_parent,
        previous=previous,
        following=following,
        group_start=tree.group_start,
        group_end=tree.group_end,
        group_root=tree.group_root,
    )
    return features, tree.blocks


def range_sums(values: Array, start: Array, end: Array, root: Array) -> tuple[Array, Array]:
    """For each group, the sums of its page's rows before its `start`, and from there up to its `end`."""
    running = np.zeros((len(values) + 1, values.shape[1]))  # single precision is too coarse on a huge page
    running[1:] = values
    np.add.accumulate(running, out=running)
    before = running.take(start, 0)
    return (before - before.take(root, 0)).astype(np.float32), (running.take(end, 0) - before).astype(np.float32)


def _count_characters(texts: list[str], sizes: Array) -> tuple[Array, Array]:
    """How many characters of each kind but letters each text has (a row a kind), and its first and last kind."""
    count = len(texts)
    ends = sizes.cumsum()
    kinds = _KINDS.take(np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32), mode="clip")
    places = (kinds != _LETTER).nonzero()[0]
    cells = ends.searchsorted(places, "right") + kinds.take(places).astype(np.intp) * count
    by_kind = np.bincount(cells, minlength=_KIND_COUNT * count).astype(np.float32).reshape(_KIND_COUNT, count)
    return by_kind, kinds.take(np.array((ends - sizes, ends - 1)).T)


def _describe_blocks(outlines: Sequence[Outline], pages: Runs, element_kinds: Array) -> tuple[Array, Array]:
    """Each block's features, and its amounts: characters, linked ones, prose, stops, digits, images, echoes, 1."""
    texts = [*chain.from_iterable(outline.texts for outline in outlines)]
    count = len(texts)
    sizes = integers(list(map(len, texts)))
    by_kind, edges = _count_characters(texts, sizes)
    styles = integers(*[outline.styles for outline in outlines]).reshape(count, 3)
    echoes = np.frombuffer(b"".join(map(_echoes, outlines)), bool)

    link_share = np.minimum(styles[:, 0] / sizes, 1)
    length = sizes + by_kind[_WIDE] * (WIDE_LETTER_LENGTH - 1)
    linked = length * link_share
    plain = length - linked
    prose = plain * np.minimum(plain / 120, 1)
    images = styles[:, 1] & IMAGE > 0
    amounts = np.array((length, linked, prose, by_kind[_STOP], by_kind[_DIGIT], images, echoes, sizes > 0), np.float32)

    position, original = np.arange(count), first_places(outline.texts for outline in outlines)
    prose_share = prose / pages.spread(np.add.reduceat(prose, pages.starts) + 1)
    scalars = np.array(
        (
            np.log(length) / 2 - 1.5,
            np.minimum(length / 200, 2),
            link_share,
            np.sqrt(prose_share),
            pages.running_sums(prose_share) - prose_share,
            (position - pages.spread(pages.starts)) / pages.spread(pages.counts),
            echoes,
            np.log(np.minimum(np.bincount(element_kinds).take(element_kinds), _MANY)) / 3,
            np.bincount(element_kinds, prose_share).take(element_kinds),
            original != position,
            np.bincount(original).take(original) > 1,
        ),
        np.float32,
    )
    blocks = np.concatenate(
        (
            scalars.T,
            (np.log1p(by_kind[_STOP:]) * 0.5).T,
            np.sqrt(by_kind[_UPPER:] / amounts[0]).T,
            _ONE_HOT.take(edges, 0).reshape(count, -1),
            _BITS.take(styles[:, 1:], 0).reshape(count, -1),
        ),
        axis=1,
    )
    return blocks, amounts.T


def _echoes(outline: Outline) -> bytes:
    """For each block, 1 if the title or the description repeats its opening."""
    summary = outline.summary
    return bytes([len(text) > 11 and text[:40] in summary for text in outline.texts])


def _describe_groups(amounts: Array, tree: Grouping) -> Array:
    before, inside = range_sums(amounts, tree.group_start, tree.group_end, tree.group_root)
    page, element_kinds = inside.take(tree.group_root, 0) + 1, tree.node_kinds.take(tree.group_node)
    alike = np.array((np.bincount(element_kinds), np.bincount(element_kinds, inside[:, 2] / page[:, 2])), np.float32)
    return np.concatenate(
        (
            np.log1p(np.minimum(inside, _LARGE_AMOUNTS)) * 0.25 - 0.75,
            inside / page,
            np.sqrt(inside[:, 1:] / inside[:, :1]),
            np.log1p(inside[:, :-1] / inside[:, -1:]) * 0.4,
            before[:, 2:3] / page[:, 2:3],
            np.log1p(np.minimum(alike.T.take(element_kinds, 0), _MANY)),
        ),
        axis=1,
    )
