"""The trained model, and the file of plain arrays that holds it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path

import numpy as np

from corpusmith.page.main_text.features import describe
from corpusmith.page.main_text.grouping import Runs
from corpusmith.page.main_text.names import Array
from corpusmith.page.main_text.network import Weights, score_blocks
from corpusmith.page.main_text.outline import Outline

SHIPPED_FILE = Path(__file__).with_name("model.npz")
_TEMPERATURE = 2.0  # the network is surer of itself than it should be on sites that it has not seen
_PRECISION_BIAS = 0.5  # log-odds taken from each block, as boilerplate harms a corpus more than a lost line
_ROUNDING = 1e-4  # by this much, blocks that are alike may differ in their scores
_BEYOND_SCORES = 1e6
_BLOCKS_AT_ONCE = 1500


@dataclass(frozen=True, slots=True)
class Model:
    """The trained classifier: outlines in, a decision for each block out."""

    vocabulary: Array
    """The sorted stems of the words that the network knows."""
    weights: Weights

    def classify(self, outlines: Sequence[Outline]) -> list[list[bool]]:
        """For each page, whether each block is main text."""
        decisions = chain.from_iterable(map(self._classify_batch, _batches(outlines)))
        return [list(islice(decisions, len(outline.texts))) for outline in outlines]

    def _classify_batch(self, outlines: Sequence[Outline]) -> list[bool]:
        features, pages = describe(outlines, self.vocabulary)
        _, scores = score_blocks(features, self.weights)
        return choose(scores, features.lengths[:, 0], pages)

    def save(self, path: Path) -> None:
        arrays = {name: values.astype(np.float16) for name, values in self.weights.items()}
        np.savez_compressed(path, allow_pickle=False, vocabulary=self.vocabulary, **arrays)


def _batches(outlines: Sequence[Outline]) -> Iterator[list[Outline]]:
    """Pages share the fixed cost of each array operation, as long as their arrays stay in the processor's cache."""
    batch: list[Outline] = []
    blocks = 0
    for outline in outlines:
        if batch and blocks + len(outline.texts) > _BLOCKS_AT_ONCE:
            yield batch
            batch, blocks = [], 0
        if outline.texts:
            batch.append(outline)
            blocks += len(outline.texts)
    if batch:
        yield batch


def choose(scores: Array, lengths: Array, pages: Runs) -> list[bool]:
    """Keep each page's likeliest blocks, as many as make the expected F1 of its characters highest.

    So the threshold is high beside a clear article, and low on a page where nothing stands out.
    """
    chances = np.tanh((scores - _PRECISION_BIAS) / (2 * _TEMPERATURE)) + 1
    order = (pages.spread(pages.starts * _BEYOND_SCORES) - scores).argsort()
    ranked_lengths = lengths.take(order)
    found = pages.running_sums(chances.take(order) * ranked_lengths) / 2
    expected_f1 = found / (pages.running_sums(ranked_lengths) + pages.spread(found.take(pages.lasts)))
    peaks = (expected_f1 == pages.spread(np.maximum.reduceat(expected_f1, pages.starts))).nonzero()[0]
    thresholds = scores.take(order.take(peaks.take(peaks.searchsorted(pages.starts))))
    kept: list[bool] = (scores >= pages.spread(thresholds) - _ROUNDING).tolist()
    return kept


@cache
def shipped_model() -> Model:
    with np.load(SHIPPED_FILE, allow_pickle=False) as arrays:
        weights = {name: arrays[name].astype(np.float32) for name in arrays if name != "vocabulary"}
        return Model(arrays["vocabulary"], weights)
