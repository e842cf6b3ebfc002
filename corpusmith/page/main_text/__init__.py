"""Tells a page's main text from its menus, banners, teasers and footers. See docs/main-text.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

from selectolax.lexbor import LexborHTMLParser

from corpusmith.page.main_text.model import Model, shipped_model
from corpusmith.page.main_text.outline import Boilerplate, Outline, outline_page, split_blocks
from corpusmith.page.text import composed
from corpusmith.page.tree import parse_html

__all__ = ["Block", "Outline", "classify_blocks", "main_paragraphs", "main_text", "outline_page"]


@dataclass(frozen=True, slots=True)
class Block:
    """One visible block of a page, and whether it is main text."""

    text: str
    kept: bool


def main_paragraphs(outlines: Sequence[Outline], model: Model | None = None) -> list[list[str]]:
    """For each page, the paragraphs of its main text in document order, each a non-empty clean line."""
    decisions = (model or shipped_model()).classify(outlines)
    return [
        list(map(composed, compress(outline.texts, kept))) for outline, kept in zip(outlines, decisions, strict=True)
    ]


def main_text(html: str, model: Model | None = None) -> list[str]:
    """The same for one page's source."""
    return main_paragraphs([outline_page(parse_html(html))], model)[0]


def classify_blocks(tree: LexborHTMLParser) -> list[Block]:
    """Every visible block of text in document order, kept or not."""
    boilerplate: Boilerplate = []
    outline = outline_page(tree, boilerplate)
    classified = list(map(Block, map(composed, outline.texts), shipped_model().classify([outline])[0]))
    blocks: list[Block] = []
    copied = 0
    for element, position in boilerplate:
        blocks += classified[copied:position]
        blocks += [Block(composed(text), kept=False) for text in split_blocks(element, None).texts]
        copied = position
    return blocks + classified[copied:]
