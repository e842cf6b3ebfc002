"""Cuts a page into text blocks, and records how its elements group them."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpusmith.core.failures import PageError
from corpusmith.core.outcomes import Outcome
from corpusmith.page.main_text.boilerplate import is_furniture, is_suspect
from corpusmith.page.main_text.markup import (
    ANCHOR,
    BOX,
    BREAK,
    FRAGMENT_LINK,
    FURNITURE,
    GAP,
    HIDING_CLASSES,
    LINK,
    MEANINGS,
    PREFORMATTED,
    REGION,
    TEXT_ID,
    meaning_of_rare,
)
from corpusmith.page.main_text.names import DETAILS, tag_word
from corpusmith.page.node_text import is_hidden
from corpusmith.page.text import plain_line

MAX_BLOCKS = 200_000  # each takes over a kilobyte while it is scored
_FAILED_CHECKS = 40  # each one scans a subtree, so nested suspects could take quadratic time
_PROSE_LENGTH = 80
_NAME_LENGTH = 200
_SUMMARY_LENGTH = 300
_NO_NAME = tag_word("none")

Furniture = list[tuple[LexborNode, int]]
"""The elements that were not entered, each with the number of blocks before it."""


@dataclass(slots=True)
class Outline:
    """A page's blocks in document order, as flat lists."""

    texts: list[str] = field(default_factory=list)
    """Not yet in NFC, which only those that are kept need."""
    styles: list[int] = field(default_factory=list)
    """Three numbers a block: characters in links, marks on any of it, marks on all of it."""
    names: list[str] = field(default_factory=lambda: [_NO_NAME])
    """The different names of the elements."""
    elements: list[int] = field(default_factory=lambda: [0, 0, 0])
    """Three numbers for each element that holds text: its name, its first block, and the block after its last.

    Children come before parents. The first is an empty stand-in for no element, and the last is the root.
    """
    summary: str = ""
    """The title and the descriptions, which the main text tends to echo."""


def outline_page(tree: LexborHTMLParser, furniture: Furniture | None = None) -> Outline:
    """The outline of what a reader sees. It holds no node, so the tree's memory is free for the next page."""
    body = tree.body
    if body is None:
        return Outline()
    outline = cut_blocks(body, [] if furniture is None else furniture)
    if head := tree.head:
        nodes = head.css('title,meta[name=description],meta[property="og:description"]')[:3]
        outline.summary = plain_line(
            " ".join([(n.attributes.get("content") or n.text())[:_SUMMARY_LENGTH] for n in nodes])
        )
    return outline


def cut_blocks(root: LexborNode, furniture: Furniture | None) -> Outline:
    """Walk the tree under `root` once, without recursion. A hidden root is read, as scripts reveal hidden bodies.

    Furniture is added to `furniture` and not entered; with None it is read like all else.
    This loop is most of the extractor's time, which is why it is one function with its state in locals.
    """
    outline = Outline()
    texts, styles, names, elements = outline.texts, outline.styles, outline.names, outline.elements
    names.append(tag_word("body"))
    meaning_of, are_visible = MEANINGS.get, HIDING_CLASSES.isdisjoint
    name_numbers: dict[str, int] = {}
    suspects: set[int] = set()
    checks_left = _FAILED_CHECKS
    # For each open element: its next sibling, its role, the marks outside it, its name and its first block.
    open_elements: list[tuple[LexborNode | None, int, int, int, int]] = [(None, BOX, 0, 1, 0)]
    parts: list[str] = []
    count = prose = marks = linked = marks_on_any = preformatted = 0
    marks_on_all = -1
    after_link = False
    node = root.first_child

    while True:
        if node is None:
            if not open_elements:
                return outline
            following, role, marks, number, first = open_elements.pop()
            if role <= ANCHOR:
                if role == ANCHOR:
                    after_link = True
                node = following
                continue
        elif (tag := node.tag_id) == TEXT_ID:
            if not node.is_empty_text_node:
                text = node.text_content or ""
                parts.append(text)
                marks_on_any |= marks
                marks_on_all &= marks
                after_link = False
                if marks & LINK:
                    linked += len(text.strip())
            elif parts:
                parts.append((node.text_content or "") if preformatted else " ")
            node = node.next
            continue
        else:
            role, mark, name = meaning_of(tag) or meaning_of_rare(node.tag)
            if role >= GAP:
                if parts and role == GAP:
                    parts.append(" ")
                marks_on_any |= mark
                node = node.next
                continue
            child = node.first_child
            if child is None and (role <= ANCHOR or not parts) and role != BREAK:  # empty, and ends no block
                node = node.next
                continue
            attributes = node.attributes
            classes = attributes.get("class")
            if ("style" in attributes or "hidden" in attributes) and is_hidden(attributes):
                node = node.next
                continue
            if role <= ANCHOR:
                if classes and not are_visible(classes.split()):
                    node = node.next
                    continue
                if (following := node.next) is not None or role == ANCHOR:  # else its parent's end does for both
                    open_elements.append((following, role, marks, 0, 0))
                if role == ANCHOR:
                    if "href" not in attributes:
                        mark = 0
                    elif (target := attributes["href"]) and target[0] == "#":
                        mark |= FRAGMENT_LINK
                    if after_link and parts:  # links side by side are set apart by a style sheet
                        parts.append(" ")
                marks |= mark
                node = child
                continue

        # Only a break or the edge of a box gets this far.
        if parts:
            text = "".join(parts)
            if preformatted:
                for line in filter(None, map(plain_line, text.split("\n"))):
                    texts.append(line)
                    styles += (linked * len(line) // len(text), marks_on_any, marks_on_all)
                    count += 1
            elif text := plain_line(text):
                texts.append(text)
                styles += (linked, marks_on_any, marks_on_all)
                count += 1
                if len(text) > _PROSE_LENGTH:
                    prose += len(text) - linked
            if count > MAX_BLOCKS:
                raise PageError(Outcome.TOO_LARGE, f"it has over {MAX_BLOCKS:,} blocks of text")
            parts.clear()
            linked = marks_on_any = 0
            marks_on_all = -1

        if node is None:
            if first < count:
                elements += (number, first, count)
            if role == PREFORMATTED:
                preformatted -= 1
            node = following
            continue
        if role == BREAK:
            marks_on_any |= mark
            node = node.next
            continue

        if attributes:
            if classes:
                name += classes
            if not classes or len(attributes) > 1:
                purpose = attributes.get("role") or attributes.get("itemprop") or ""
                name = f"{name}{DETAILS}{attributes.get('id') or ''} {purpose}"
        if not (number := name_numbers.get(name, 0)):
            number = name_numbers[name] = len(names)
            name = name[:_NAME_LENGTH]
            names.append(name)
            if role == REGION and is_suspect(name):
                suspects.add(number)
        if number in suspects and checks_left and furniture is not None:
            if is_furniture(node, names[number], prose):
                furniture.append((node, count))
                marks_on_any |= FURNITURE
                node = node.next
                continue
            checks_left -= 1
        if role == PREFORMATTED:
            preformatted += 1
        open_elements.append((node.next, role, marks, number, count))
        node = child
