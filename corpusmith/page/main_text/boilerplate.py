"""Spots the menus, footers and sidebars that are so plainly no text that they need not be read."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

_TRAILERS = "footer|sidebar|related|modal|popup|complementary|comment-respond"
_TRAILER = re.compile(_TRAILERS)
_BLOG_COMMENTS = re.compile("comment(?:-?list|s-area)")
_CANDIDATE = re.compile(f"\0header|menu|nav|aside|widget_|{_TRAILERS}|{_BLOG_COMMENTS.pattern}")
_LEAST_PROSE = 500
_ARTICLE_PROSE = 1500
_MANY_LINKS = 10
_CHARACTERS_PER_LINK = 50
_SIGNS_OF_CONTENT = "h1,main,p+p+p"
_SIGNS_OF_TEXT = "p,h1,td,br"


@lru_cache(maxsize=20_000)  # a site's pages repeat their names
def is_candidate(name: str) -> bool:
    """Whether an element of this name is worth the cost of `is_boilerplate`. A section's id may be any word."""
    return "section" not in name and _CANDIDATE.search(name.lower()) is not None


def is_boilerplate(element: LexborNode, name: str, prose_before: int) -> bool:
    """Whether a candidate is an appendix to the text before it, or holds little but links.

    A name is not enough: a <nav> may be left unclosed, a wrapper be called "has-sidebar", a menu be a restaurant's.
    """
    tag = element.tag
    if (tag == "footer" and prose_before >= _LEAST_PROSE) or (
        prose_before >= _ARTICLE_PROSE and _BLOG_COMMENTS.search(name)
    ):
        return element.css_first("h1,main") is None
    if prose_before >= _LEAST_PROSE and _TRAILER.search(name.lower()):
        if element.css_first(_SIGNS_OF_CONTENT) is not None:
            return False
        if _text_length(element) < 2 * prose_before:
            return True
    if element.css_first(_SIGNS_OF_TEXT) is None:
        return element.css_first("a") is not None if tag in ("nav", "ul") else _is_mostly_links(element, 1)
    return tag != "div" and element.css_first(_SIGNS_OF_CONTENT) is None and _is_mostly_links(element, _MANY_LINKS)


def _is_mostly_links(element: LexborNode, least: int) -> bool:
    links = len(element.css("a"))
    return links >= least and _text_length(element) < _CHARACTERS_PER_LINK * links


def _text_length(element: LexborNode) -> int:
    return len(element.text(strip=True, skip_empty=True))
