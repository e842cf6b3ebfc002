"""What HTML elements mean for text: which break it, which style it, and which hide it."""

from selectolax.lexbor import LexborHTMLParser

from corpusmith.page.main_text.names import tag_word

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

HIDING_CLASSES = frozenset(("sr-only", "visually-hidden", "screen-reader-text", "headerlink"))

_SAMPLE = LexborHTMLParser("<p>text<!--comment-->")
TEXT_ID, _COMMENT_ID = (node.tag_id for node in _SAMPLE.css("p")[0].iter(include_text=True))
MEANINGS = {
    _SAMPLE.create_node(tag).tag_id: (role, flag, tag_word(tag)) for role, flag, tags in _TAGS for tag in tags.split()
}
"""Role, flag and word by the parser's tag id."""
MEANINGS[_COMMENT_ID] = (IGNORED, 0, "")


def meaning_of_rare(tag: str | None) -> tuple[int, int, str]:
    """Other elements are inline, as in a browser, but for the source of a MathML formula, which has no fixed id."""
    return IGNORED if tag == "annotation" else INLINE, 0, ""
