"""The neural network that scores blocks. Training runs this same code on PyTorch tensors."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from corpusmith.page.main_text.features import Features, range_sums
from corpusmith.page.main_text.names import Array

Weights = Mapping[str, Array]


class Operations(NamedTuple):
    """The array operations that the network needs, in numpy's or PyTorch's spelling."""

    rows: Callable[[Array, Array], Array]
    product: Callable[[Array, Array], Array]
    join: Callable[[Sequence[Array]], Array]
    maximum: Callable[[Array, Array], Array]
    rectify: Callable[[Array], Array]
    tanh: Callable[[Array], Array]
    range_sums: Callable[[Array, Array, Array, Array], tuple[Array, Array]]
    sum_rows: Callable[[Array, Array, Array], Array]
    """Picks rows by an index, and adds them up in runs that begin at the given starts."""


NUMPY = Operations(
    rows=lambda values, index: values.take(index, 0),
    product=np.ndarray.dot,
    join=lambda columns: np.concatenate(columns, axis=1),
    maximum=np.maximum,
    rectify=lambda values: np.maximum(values, np.zeros(values.shape, np.float32), out=values),
    tanh=np.tanh,
    range_sums=range_sums,
    sum_rows=lambda values, index, starts: np.add.reduceat(values.take(index, 0), starts),
)


def score_blocks(page: Features, weights: Weights, ops: Operations = NUMPY) -> tuple[Array, Array]:
    """Each block's log-odds of being main text: the first guess, and the final score.

    The guess sees a block and the groups around it. The score also sees where on the page the guesses lie.
    """
    rows, join, product = ops.rows, ops.join, ops.product
    ancestors = [page.group_parent]  # 1, 2, 4 and 8 levels up
    for _ in range(3):
        ancestors.append(rows(ancestors[-1], ancestors[-1]))

    def linear(name: str, inputs: Array) -> Array:
        outputs = product(inputs, weights[name])
        outputs += weights[name + "_bias"]
        return outputs

    def layer(name: str, *inputs: Array) -> Array:
        return ops.rectify(linear(name, join(inputs)))

    def with_ancestors(groups: Array) -> Array:
        """For each block: its group, the next one, and the strongest signals among its 16 nearest."""
        parents = rows(groups, page.group_parent)
        strongest = ops.maximum(groups, parents)
        for ancestor in ancestors[1:]:
            strongest = ops.maximum(strongest, rows(strongest, ancestor))
        return join((groups, parents, strongest))

    names = ops.sum_rows(weights["words"], page.words, page.word_starts)
    names = ops.tanh(ops.sum_rows(names, page.element_names, page.node_starts))
    groups = layer("group", page.groups, rows(names, page.group_node))
    surroundings = product(with_ancestors(groups), weights["surroundings"])
    blocks = layer("block", page.blocks, rows(names, page.block_node))
    blocks = ops.rectify(linear("guess", blocks) + rows(surroundings, page.block_parent))

    guesses = linear("votes", blocks)
    votes = ops.tanh(guesses * 0.5) * 0.5 + 0.5
    weighed = join((votes * page.lengths, page.lengths))
    before, inside = ops.range_sums(weighed, page.group_start, page.group_end, page.group_root)
    whole = rows(inside, page.group_root) + 1
    shares = join((inside[:, :-1] / inside[:, -1:], inside / whole, before / whole))
    groups = layer("regroup", groups, shares, rows(shares, page.group_parent))
    surroundings = product(with_ancestors(groups), weights["context"])

    near = join((rows(votes, page.previous), rows(votes, page.following)))
    far = join((rows(near, page.previous), rows(near, page.following)))
    blocks = ops.rectify(linear("verdict", join((blocks, near, far))) + rows(surroundings, page.block_parent))
    return guesses[:, 0], linear("score", blocks)[:, 0] + guesses[:, 0]
