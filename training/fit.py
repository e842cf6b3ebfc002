"""Fits the network's weights with PyTorch."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch.nn import functional

from corpusmith.page.main_text.features import Features, describe
from corpusmith.page.main_text.model import Model
from corpusmith.page.main_text.names import Array, is_tag
from corpusmith.page.main_text.network import Operations, score_blocks
from training.examples import Example, learn_vocabulary, plain_examples, without_case_and_punctuation

EPOCHS = 24
REAL_PAGES_PER_STEP = 12
PLAIN_PAGES_PER_STEP = 6
PLAIN_PAGES = 4000
PLAIN_WEIGHT = 0.5
SNIPPET_WEIGHT = 1.5
LEARNING_RATE = 0.006
WEIGHT_DECAY = 0.1
WORD_EPS = 3e-3  # this large, it keeps Adam from learning rare words as fast as common ones
WORD_RATE = 0.03
DROPOUT = 0.25
WORD_DROPOUT = 0.4
NAMELESS_SHARE = 0.2
CASELESS_SHARE = 0.1
GUESS_WEIGHT = 0.3
F1_WEIGHT = 1.0
WORD_WIDTH, GROUP_WIDTH, BLOCK_WIDTH, VOTES = 16, 32, 48, 4


def _range_sums(values: Array, start: Array, end: Array, root: Array) -> tuple[Array, Array]:
    running = functional.pad(values.double().cumsum(0), (0, 0, 1, 0))
    before = running.index_select(0, start)
    return (before - before.index_select(0, root)).float(), (running.index_select(0, end) - before).float()


_TORCH = Operations(
    rows=lambda values, index: values.index_select(0, index),
    product=torch.mm,
    join=lambda columns: torch.cat(list(columns), 1),
    maximum=lambda left, right: left + (right - left).relu(),  # its gradient is quicker than torch.maximum's
    rectify=torch.relu,
    tanh=torch.tanh,
    range_sums=_range_sums,
    sum_rows=lambda values, index, starts: functional.embedding_bag(index, values, starts, mode="sum"),
)


def fit(real: Sequence[Example], seed: int = 0) -> Model:
    """Train on these pages and on generated plain ones, on one core."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    plain = plain_examples(range(PLAIN_PAGES))
    vocabulary = learn_vocabulary([*real, *plain])
    examples = [*real, *map(without_case_and_punctuation, real), *plain]
    features = [describe([example.outline], vocabulary)[0] for example in examples]
    importance = np.array([1.0 if example.complete else SNIPPET_WEIGHT for example in examples])
    importance[-len(plain) :] = PLAIN_WEIGHT

    weights = _initial_weights(features[0], len(vocabulary))
    word_vectors, *layers = weights.values()
    optimizer = torch.optim.AdamW(
        [{"params": [word_vectors], "eps": WORD_EPS}, {"params": layers}], weight_decay=WEIGHT_DECAY, fused=True
    )
    operations = _TORCH._replace(rectify=_rectify_with_dropout(random))
    steps = len(real) // REAL_PAGES_PER_STEP
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, [WORD_RATE, LEARNING_RATE], EPOCHS * steps, pct_start=0.1)
    for _ in range(EPOCHS):
        order = random.permutation(len(real)) + len(real) * (random.random(len(real)) < CASELESS_SHARE)
        for some_real in np.array_split(order, steps):
            chosen = [*some_real, *random.integers(2 * len(real), len(examples), PLAIN_PAGES_PER_STEP)]
            pages = [features[index] for index in chosen]
            pages[: len(some_real)] = [_forget_words(page, vocabulary, random) for page in pages[: len(some_real)]]
            guesses, scores = score_blocks(_batch(pages), weights, operations)
            optimizer.zero_grad()
            _loss(guesses, scores, [examples[index] for index in chosen], importance[chosen]).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
            weights["words"].grad[0] = 0  # word 0 stands for no word
            optimizer.step()
            schedule.step()
    return Model(vocabulary, {name: values.detach().numpy() for name, values in weights.items()})


def _rectify_with_dropout(random: np.random.Generator) -> Callable[[Array], Array]:
    """Masks are cut from one long random strip, as drawing them afresh would take most of a step."""
    strip = (torch.rand(1 << 22) >= DROPOUT) / (1 - DROPOUT)

    def rectify(values: Array) -> Array:
        start = random.integers(len(strip) - values.numel())
        return values.relu() * strip[start : start + values.numel()].view_as(values)

    return rectify


def _initial_weights(page: Features, words: int) -> dict[str, Array]:
    shapes = {
        "group": (page.groups.shape[1] + WORD_WIDTH, GROUP_WIDTH),
        "surroundings": (3 * GROUP_WIDTH, BLOCK_WIDTH),
        "block": (page.blocks.shape[1] + WORD_WIDTH, BLOCK_WIDTH),
        "guess": (BLOCK_WIDTH, BLOCK_WIDTH),
        "votes": (BLOCK_WIDTH, VOTES),
        "regroup": (GROUP_WIDTH + 2 * (3 * VOTES + 2), GROUP_WIDTH),
        "context": (3 * GROUP_WIDTH, BLOCK_WIDTH),
        "verdict": (BLOCK_WIDTH + 6 * VOTES, BLOCK_WIDTH),
        "score": (BLOCK_WIDTH, 1),
    }
    weights = {"words": torch.randn(words, WORD_WIDTH) * 0.02}
    weights["words"][0] = 0
    for name, (inputs, outputs) in shapes.items():
        weights[name] = torch.randn(inputs, outputs) / inputs**0.5
        if name not in ("surroundings", "context"):  # these are added to layers that have a bias
            weights[name + "_bias"] = torch.zeros(outputs)
    return {name: values.requires_grad_() for name, values in weights.items()}


def _forget_words(page: Features, vocabulary: Array, random: np.random.Generator) -> Features:
    """Hide some class names or all of them, as on a site that names things in another language."""
    forgotten = random.random(len(vocabulary)) < (1 if random.random() < NAMELESS_SHARE else WORD_DROPOUT)
    return page._replace(words=np.where((forgotten & ~is_tag(vocabulary))[page.words], 0, page.words))


def _batch(pages: Sequence[Features]) -> Features:
    """Several pages as one forest of tensors."""
    indexes_into = {
        "blocks": ("previous", "following", "group_start", "group_end"),
        "groups": ("block_parent", "group_parent", "group_root"),
        "node_starts": ("block_node", "group_node"),
        "element_names": ("node_starts",),
        "word_starts": ("element_names",),
        "words": ("word_starts",),
    }
    columns = {name: [getattr(page, name) for page in pages] for name in Features._fields}
    for target, names in indexes_into.items():
        firsts = np.cumsum([0, *map(len, columns[target][:-1])])
        for name in names:
            columns[name] = [column + first for column, first in zip(columns[name], firsts, strict=True)]
    return Features(**{name: torch.from_numpy(np.concatenate(column)) for name, column in columns.items()})


def _loss(guesses: Array, scores: Array, examples: Sequence[Example], importance: Array) -> Array:
    """Cross-entropy of both stages, plus a smooth F1 of each fully labelled page."""
    page = torch.from_numpy(np.repeat(np.arange(len(examples)), [len(example.labels) for example in examples]))
    labels = torch.from_numpy(np.concatenate([example.labels for example in examples])).float()
    weights = torch.from_numpy(
        np.concatenate([e.weights * i for e, i in zip(examples, importance, strict=True)])
    ).float()

    def cross_entropy(logits: Array) -> Array:
        return functional.binary_cross_entropy_with_logits(logits, labels, weights, reduction="sum")

    def by_page(values: Array) -> Array:
        return torch.zeros(len(examples)).index_add(0, page, values * weights)

    kept = scores.sigmoid()
    misses = 1 - 2 * by_page(kept * labels) / (by_page(kept + labels) + 0.01)
    f1_loss = misses @ torch.tensor([float(example.complete) for example in examples] * importance).float()
    return (cross_entropy(scores) + GUESS_WEIGHT * cross_entropy(guesses) + F1_WEIGHT * f1_loss) / len(examples)
