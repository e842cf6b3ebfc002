"""The text of one element, as a reader sees it."""

import re
from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborNode

from corpusmith.page.text import clean_line

_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)")
UNSEEN_TAGS = frozenset({"script", "style", "template", "noscript", "svg", "head", "iframe", "-comment"})
INLINE_TAGS = frozenset(
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr q s samp small span strike "  # noqa: SIM905
    "strong sub sup time tt u var wbr".split()
)


def text_of(element: LexborNode) -> str:
    """One clean line: blocks are set apart, inline elements are not, and scripts are left out."""
    return clean_line("".join([part or " " for part in _parts(element)]))


def lines_of(element: LexborNode) -> list[str]:
    """A block or a <br> ends a line, and so does a line's end in a <pre>."""
    end = "\n" if element.tag == "pre" else "\0"
    return list(filter(None, map(clean_line, "".join([part or end for part in _parts(element)]).split(end))))


def last_line_of(element: LexborNode) -> str:
    """Costs no more than that line, however much stands before it."""
    line = ""
    for part in _parts(element, "last_child", "prev"):
        if not part and line.strip():
            break
        line = part + line
    return clean_line(line)


def _parts(element: LexborNode, first: str = "first_child", following: str = "next") -> Iterator[str]:
    """Its text nodes, and an empty string for each edge of a block."""
    open_elements: list[tuple[LexborNode | None, bool]] = []
    node = getattr(element, first)
    while node is not None or open_elements:
        if node is None:
            node, is_block = open_elements.pop()
            if is_block:
                yield ""
        elif (tag := node.tag) == "-text":
            yield node.text_content or " "
            node = getattr(node, following)
        elif tag in UNSEEN_TAGS:
            node = getattr(node, following)
        else:
            if is_block := tag not in INLINE_TAGS:
                yield ""
            open_elements.append((getattr(node, following), is_block))
            node = getattr(node, first)


def is_hidden(attributes: Mapping[str, str | None]) -> bool:
    if "hidden" in attributes:
        # React streams finished content in <div hidden id="S:0"> and moves it into place.
        return attributes["hidden"] != "until-found" and not (attributes.get("id") or "").startswith("S:")
    style = (attributes.get("style") or "").lower()
    return ("none" in style or "hidden" in style) and _HIDING_STYLE.search(style) is not None
