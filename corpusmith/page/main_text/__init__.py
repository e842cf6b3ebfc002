"""Tells a page's main text from its menus, banners, teasers and footers. See docs/main-text.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

from selectolax.lexbor import LexborHTMLParser

from corpusmith.page.main_text.model import Model, shipped_model
from corpusmith.page.main_text.outline import Furniture, Outline, cut_blocks, outline_page
from corpusmith.page.text import composed
from corpusmith.page.tree import parse_html

__all__ = ["Block", "Outline", "judge_blocks", "main_paragraphs", "main_text", "outline_page"]


@dataclass(frozen=True, slots=True)
class Block:
    text: str
    kept: bool


def main_paragraphs(outlines: Sequence[Outline], model: Model | None = None) -> list[list[str]]:
    """For each page, the paragraphs of its main text in document order, each a non-empty clean line."""
    verdicts = (model or shipped_model()).judge(outlines)
    return [
        list(map(composed, compress(outline.texts, kept))) for outline, kept in zip(outlines, verdicts, strict=True)
    ]


def main_text(html: str, model: Model | None = None) -> list[str]:
    """The same for one page's source."""
    return main_paragraphs([outline_page(parse_html(html))], model)[0]


def judge_blocks(tree: LexborHTMLParser) -> list[Block]:
    """Every visible block of text in document order, kept or not."""
    furniture: Furniture = []
    outline = outline_page(tree, furniture)
    judged = list(map(Block, map(composed, outline.texts), shipped_model().judge([outline])[0]))
    blocks: list[Block] = []
    copied = 0
    for element, position in furniture:
        blocks += judged[copied:position]
        blocks += [Block(composed(text), kept=False) for text in cut_blocks(element, None).texts]
        copied = position
    return blocks + judged[copied:]
