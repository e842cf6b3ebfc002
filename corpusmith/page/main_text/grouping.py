"""Reduces the elements of some pages to trees of groups whose leaves are their blocks."""

import struct
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from corpusmith.page.main_text.names import DETAILS, Array
from corpusmith.page.main_text.outline import Outline


class Runs(NamedTuple):
    """Which rows of an array belong to which page. Every page has some."""

    counts: Array
    starts: Array
    lasts: Array

    @classmethod
    def of(cls, counts: Array) -> "Runs":
        ends = counts.cumsum()
        return cls(counts, ends - counts, ends - 1)

    def spread(self, by_page: Array) -> Array:
        """Each page's value, for each of its rows."""
        return by_page.repeat(self.counts, 0)

    def running_sums(self, values: Array) -> Array:
        """They begin anew with each page."""
        sums = values.cumsum(dtype=np.float64)
        return sums - self.spread(sums.take(self.starts) - values.take(self.starts))


class Grouping(NamedTuple):
    """Elements that span the same blocks are one node, so that wrappers do not change a page's shape.

    A node that spans several blocks is a group, and so is a page's root, which is its last one and its own parent.
    A page's first node stands for every block that is bare text.
    """

    blocks: Runs
    element_names: Array
    node_starts: Array
    """Each node's first element."""
    node_kinds: Array
    """For each node, a number that it shares with its page's nodes of the same tag and class."""
    block_node: Array
    block_parent: Array
    group_node: Array
    group_parent: Array
    group_start: Array
    group_end: Array
    group_root: Array


def integers(*lists: Sequence[int]) -> Array:
    """End to end, as an array. This is quicker than numpy's own conversions."""
    return np.frombuffer(bytearray().join([struct.pack(f"{len(numbers)}n", *numbers) for numbers in lists]), np.intp)


def first_places(pages: Iterable[Iterable[str]]) -> Array:
    """For the texts of all pages end to end: where each first occurs on its page."""
    places = count()
    return integers([*chain.from_iterable(map(dict[str, int]().setdefault, texts, places) for texts in pages)])


def group_blocks(outlines: Sequence[Outline]) -> Grouping:
    blocks = Runs.of(integers([len(outline.texts) for outline in outlines]))
    names = Runs.of(integers([len(outline.names) for outline in outlines]))
    pages = Runs.of(integers([len(outline.elements) // 3 for outline in outlines]))
    elements = integers(*[outline.elements for outline in outlines]).reshape(-1, 3)
    elements += pages.spread(np.array((names.starts, blocks.starts, blocks.starts)).T)

    spans = elements[:, 1] << 32 | elements[:, 2]
    starts_node = np.ones(len(elements), bool)
    starts_node[1:] = spans[1:] != spans[:-1]
    starts_node[pages.lasts] = True
    node_starts = starts_node.nonzero()[0]
    nodes, roots = elements.take(node_starts, 0), node_starts.searchsorted(pages.lasts)

    sizes = nodes[:, 2] - nodes[:, 1]
    sizes[roots] = 2
    leaves, group_node = (sizes == 1).nonzero()[0], (sizes > 1).nonzero()[0]
    block_node = blocks.spread(node_starts.searchsorted(pages.starts))
    block_node[nodes[:, 1].take(leaves)] = leaves
    _, start, end = nodes.take(group_node, 0).T
    block_parent, group_parent = _find_parents(start.tolist(), end.tolist())
    kinds = first_places([name.partition(DETAILS)[0] for name in outline.names] for outline in outlines)
    return Grouping(
        blocks=blocks,
        element_names=elements[:, 0],
        node_starts=node_starts,
        node_kinds=kinds.take(nodes[:, 0]),
        block_node=block_node,
        block_parent=block_parent,
        group_node=group_node,
        group_parent=group_parent,
        group_start=start,
        group_end=end,
        group_root=np.searchsorted(group_node, roots).take(np.searchsorted(roots, group_node)),
    )


def _find_parents(starts: list[int], ends: list[int]) -> tuple[Array, Array]:
    """The innermost group around each block, and around each group."""
    block_parent = [0] * ends[-1]
    group_parent = list(range(len(starts)))
    orphans: list[int] = []
    for group, start in enumerate(starts):
        end = ends[group]
        while orphans and starts[orphans[-1]] >= start:
            child = orphans.pop()
            group_parent[child] = group
            if (gap := ends[child]) < end:
                block_parent[gap:end] = [group] * (end - gap)
            end = starts[child]
        if start < end:
            block_parent[start:end] = [group] * (end - start)
        orphans.append(group)
    return integers(block_parent), integers(group_parent)
