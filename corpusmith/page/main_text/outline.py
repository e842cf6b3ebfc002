"""Splits a page into text blocks by what its elements mean, and records how they group the blocks."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.page.main_text.boilerplate import is_boilerplate, is_candidate
from corpusmith.page.main_text.names import DETAILS, tag_word
from corpusmith.page.node_text import is_hidden
from corpusmith.page.text import plain_line

MAX_BLOCKS = 200_000  # each takes over a kilobyte while it is scored
_FAILED_CHECKS = 40  # each one scans a subtree, so nested candidates could take quadratic time
_PROSE_LENGTH = 80
_NAME_LENGTH = 200
_SUMMARY_LENGTH = 300
_NO_NAME = tag_word("none")

# Flags: bits that say how a block is styled, and what stands in it or just before it.
LINK, FRAGMENT_LINK, BOLD, ITALIC, SMALL, TIME, CODE, LABEL, IMAGE, CONTROL, LINE_BREAK, RULE, BOILERPLATE = (
    1 << bit for bit in range(13)
)
FLAG_COUNT = 13

# Roles: how the walk treats an element. Plain integers, as an enum's attribute look-up is slow.
INLINE, ANCHOR, BOX, REGION, PREFORMATTED, BREAK, GAP, IGNORED = range(8)

_TAGS = (
    (
        BOX,
        0,
        "address article blockquote body caption center dd details dir dl dt fieldset figcaption figure h1 h2 h3 h4 h5 "
        "h6 hgroup legend li main marquee noscript p search section summary table tbody td tfoot th thead tr",
    ),
    (REGION, 0, "aside dialog div footer form header menu nav ol ul"),  # boxes that may be boilerplate
    (PREFORMATTED, 0, "pre xmp listing plaintext"),
    (ANCHOR, LINK, "a"),
    (INLINE, 0, "span"),
    (INLINE, BOLD, "b strong"),
    (INLINE, ITALIC, "i em cite"),
    (INLINE, SMALL, "small"),
    (INLINE, TIME, "time"),
    (INLINE, CODE, "code kbd samp tt var"),
    (INLINE, LABEL, "label"),
    (BREAK, LINE_BREAK, "br"),
    (BREAK, RULE, "hr"),
    (GAP, IMAGE, "img picture video audio canvas iframe object svg"),
    (GAP, CONTROL, "button input select textarea option datalist meter progress"),
    (IGNORED, 0, "script style template title noframes noembed rt rp"),
)

_HIDING_CLASSES = frozenset(("sr-only", "visually-hidden", "screen-reader-text", "headerlink"))

_SAMPLE = LexborHTMLParser("<p>text<!--comment-->")
_TEXT_ID, _COMMENT_ID = (node.tag_id for node in _SAMPLE.css("p")[0].iter(include_text=True))
_MEANINGS = {
    _SAMPLE.create_node(tag).tag_id: (role, flag, tag_word(tag)) for role, flag, tags in _TAGS for tag in tags.split()
}
"""Role, flag and word by the parser's tag id."""
_MEANINGS[_COMMENT_ID] = (IGNORED, 0, "")


Boilerplate = list[tuple[LexborNode, int]]
"""The elements that were skipped unread, each with the number of blocks before it."""


def _meaning_of_rare(tag: str | None) -> tuple[int, int, str]:
    """Other elements are inline, as in a browser, but for the source of a MathML formula, which has no fixed id."""
    return IGNORED if tag == "annotation" else INLINE, 0, ""


@dataclass(slots=True)
class Outline:
    """A page's blocks in document order, as flat lists."""

    texts: list[str] = field(default_factory=list)
    """Not yet in NFC, which only those that are kept need."""
    styles: list[int] = field(default_factory=list)
    """Three numbers a block: characters in links, flags on any of it, flags on all of it."""
    names: list[str] = field(default_factory=lambda: [_NO_NAME])
    """The different names of the elements."""
    elements: list[int] = field(default_factory=lambda: [0, 0, 0])
    """Three numbers for each element that holds text: its name, its first block, and the block after its last.

    Children come before parents. The first is an empty stand-in for no element, and the last is the root.
    """
    summary: str = ""
    """The title and the descriptions, which the main text tends to echo."""


def outline_page(tree: LexborHTMLParser, boilerplate: Boilerplate | None = None) -> Outline:
    """The outline of what a reader sees. It holds no node, so the tree's memory is free for the next page."""
    body = tree.body
    if body is None:
        return Outline()
    outline = split_blocks(body, [] if boilerplate is None else boilerplate)
    if head := tree.head:
        nodes = head.css('title,meta[name=description],meta[property="og:description"]')[:3]
        outline.summary = plain_line(
            " ".join([(n.attributes.get("content") or n.text())[:_SUMMARY_LENGTH] for n in nodes])
        )
    return outline


def split_blocks(root: LexborNode, boilerplate: Boilerplate | None) -> Outline:
    """Walk the tree under `root` once, without recursion. A hidden root is read, as scripts reveal hidden bodies.

    Obvious boilerplate is skipped and listed in `boilerplate`; with None it is read like all else.
    This loop is most of the extractor's time, which is why it is one function with its state in locals.
    """
    outline = Outline()
    texts, styles, names, elements = outline.texts, outline.styles, outline.names, outline.elements
    names.append(tag_word("body"))
    meaning_of, are_visible = _MEANINGS.get, _HIDING_CLASSES.isdisjoint
    name_numbers: dict[str, int] = {}
    candidates: set[int] = set()
    checks_left = _FAILED_CHECKS
    # For each open element: its next sibling, its role, the flags outside it, its name and its first block.
    open_elements: list[tuple[LexborNode | None, int, int, int, int]] = [(None, BOX, 0, 1, 0)]
    parts: list[str] = []
    count = prose = flags = linked = flags_on_any = preformatted = 0
    flags_on_all = -1
    after_link = False
    node = root.first_child

    while True:
        if node is None:
            if not open_elements:
                return outline
            following, role, flags, number, first = open_elements.pop()
            if role <= ANCHOR:
                if role == ANCHOR:
                    after_link = True
                node = following
                continue
        elif (tag := node.tag_id) == _TEXT_ID:
            if not node.is_empty_text_node:
                text = node.text_content or ""
                parts.append(text)
                flags_on_any |= flags
                flags_on_all &= flags
                after_link = False
                if flags & LINK:
                    linked += len(text.strip())
            elif parts:
                parts.append((node.text_content or "") if preformatted else " ")
            node = node.next
            continue
        else:
            role, flag, name = meaning_of(tag) or _meaning_of_rare(node.tag)
            if role >= GAP:
                if parts and role == GAP:
                    parts.append(" ")
                flags_on_any |= flag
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
                    open_elements.append((following, role, flags, 0, 0))
                if role == ANCHOR:
                    if "href" not in attributes:
                        flag = 0
                    elif (target := attributes["href"]) and target[0] == "#":
                        flag |= FRAGMENT_LINK
                    if after_link and parts:  # links side by side are set apart by a style sheet
                        parts.append(" ")
                flags |= flag
                node = child
                continue

        # Only a break or the edge of a box gets this far.
        if parts:
            text = "".join(parts)
            if preformatted:
                for line in filter(None, map(plain_line, text.split("\n"))):
                    texts.append(line)
                    styles += (linked * len(line) // len(text), flags_on_any, flags_on_all)
                    count += 1
            elif text := plain_line(text):
                texts.append(text)
                styles += (linked, flags_on_any, flags_on_all)
                count += 1
                if len(text) > _PROSE_LENGTH:
                    prose += len(text) - linked
            if count > MAX_BLOCKS:
                raise PageError(Outcome.TOO_LARGE, f"it has over {MAX_BLOCKS:,} blocks of text")
            parts.clear()
            linked = flags_on_any = 0
            flags_on_all = -1

        if node is None:
            if first < count:
                elements += (number, first, count)
            if role == PREFORMATTED:
                preformatted -= 1
            node = following
            continue
        if role == BREAK:
            flags_on_any |= flag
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
            if role == REGION and is_candidate(name):
                candidates.add(number)
        if number in candidates and checks_left and boilerplate is not None:
            if is_boilerplate(node, names[number], prose):
                boilerplate.append((node, count))
                flags_on_any |= BOILERPLATE
                node = node.next
                continue
            checks_left -= 1
        if role == PREFORMATTED:
            preformatted += 1
        open_elements.append((node.next, role, flags, number, count))
        node = child
