"""Reads the labelled pages, and makes examples of them."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from corpusmith.page.main_text.names import Array, stems_of, tag_word
from corpusmith.page.main_text.outline import Outline, outline_page
from corpusmith.page.text import composed
from training.labels import label_by_gold, label_by_snippets
from training.plain_pages import PlainPage

LabelledPage = dict[str, Any]

SETS = ("wcxb", "trafilatura")
_SITES_PER_WORD = 12  # a rarer word would teach the network single sites
_HOST = re.compile(r"(?:[a-z0-9-]+\.)+[a-z]{2,}")
_SECOND_LEVELS = {"ac", "co", "com", "edu", "gov", "net", "org"}


@dataclass(frozen=True, slots=True)
class Example:
    """A page's outline, with a label and a weight for each block."""

    site: str
    outline: Outline
    labels: Array
    weights: Array
    complete: bool
    """Whether every block is labelled."""


def read_pages(folder: Path, name: str) -> list[LabelledPage]:
    with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def site_of(page: LabelledPage) -> str:
    """The owner's name in the host: `example` for both news.example.co.uk and example.de."""
    address = (page["url"] or "").lower()
    host = _HOST.search(address if "://" in address else re.sub(r"(\.[a-z]{2,3})\..*", r"\1", address))
    if host is None:
        return str(page["id"])
    labels = host[0].split(".")[:-1]
    return labels[-2] if len(labels) > 1 and labels[-1] in _SECOND_LEVELS else labels[-1]


def real_examples(pages: Iterable[LabelledPage]) -> list[Example]:
    examples = []
    for page in pages:
        outline = outline_page(LexborHTMLParser(page["html"]))
        outline.texts = list(map(composed, outline.texts))  # as the labels are
        if not outline.texts:
            continue
        if "gold" in page:
            labels, weights = label_by_gold(outline.texts, page["gold"])
            for name, start, end in np.reshape(outline.elements, (-1, 3)):
                # The gold keeps headlines apart from the text; a corpus wants them in it.
                if outline.names[name].startswith(tag_word("h1")):
                    weights[start:end] *= labels[start:end]
        else:
            labels, weights = label_by_snippets(outline.texts, page["with"], page["without"])
        examples.append(Example(site_of(page), outline, labels, weights, complete="gold" in page))
    return examples


def plain_examples(seeds: Iterable[int]) -> list[Example]:
    examples = []
    for seed in seeds:
        page = PlainPage(seed)
        outline = outline_page(LexborHTMLParser(page.html))
        labels = np.array([text in page.wanted for text in outline.texts], float)
        weights = np.full(len(labels), 1 / (len(labels) + 5))
        examples.append(Example(f"plain {seed}", outline, labels, weights, complete=True))
    return examples


def without_case_and_punctuation(example: Example) -> Example:
    """The page as a script like Thai would write it."""
    texts = [re.sub(r"[.,;:!?]", "", text.lower()) or text for text in example.outline.texts]
    return replace(example, outline=replace(example.outline, texts=texts))


def learn_vocabulary(examples: Iterable[Example]) -> Array:
    """The stems that many sites use in the names of the elements that hold their text."""
    uses = set()
    for example in examples:
        names = [example.outline.names[name] for name in set(example.outline.elements[::3])]
        uses |= {(example.site, stem) for stem in stems_of(names).tolist()}
    sites = Counter(stem for _, stem in uses)
    return np.array([0, *sorted(stem for stem, count in sites.items() if count >= _SITES_PER_WORD)], np.uint64)
