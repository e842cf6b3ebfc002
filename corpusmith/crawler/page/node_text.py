"""The text of one element, as a reader sees it."""

from selectolax.lexbor import LexborNode

from corpusmith.crawler.page.text import clean_line

UNSEEN_TAGS = frozenset({"script", "style", "template", "noscript", "svg", "head", "iframe", "-comment"})
INLINE_TAGS = frozenset(
    "a abbr b bdi bdo big cite code data del dfn em font i ins kbd label mark nobr q s samp small span strike "  # noqa: SIM905
    "strong sub sup time tt u var wbr".split()
)


def text_of(element: LexborNode) -> str:
    """One clean line: blocks are set apart, inline elements are not, and scripts are left out."""
    parts: list[str] = []
    open_elements: list[tuple[LexborNode | None, str]] = []
    node = element.first_child
    while node is not None or open_elements:
        if node is None:
            node, gap = open_elements.pop()
            parts.append(gap)
        elif (tag := node.tag) == "-text":
            parts.append(node.text_content or "")
            node = node.next
        elif tag in UNSEEN_TAGS:
            node = node.next
        else:
            parts.append(gap := "" if tag in INLINE_TAGS else " ")
            open_elements.append((node.next, gap))
            node = node.first_child
    return clean_line("".join(parts))
