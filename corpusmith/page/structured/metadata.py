"""Named values: a page's <title> and <meta> tags, or a document's properties."""

import re
from collections import defaultdict
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser

from corpusmith.page.text import clean_line

Metadata = dict[str, list[str]]

OPEN_GRAPH = ("og:", "article:", "book:", "profile:", "product:", "music:", "video:", "fb:")
# What Word, PDF and HTML call the same things.
_SYNONYMS = (
    ("created", "creationdate", "createtime", "datecreated", "dctermscreated"),
    ("modified", "moddate", "lastmodified", "lastsavedtime", "lastsavetime", "datemodified", "articlemodifiedtime"),
    ("lastmodifiedby", "lastsavedby", "lastauthor"),
    ("revision", "revisionnumber"),
    ("published", "datepublished"),
    ("licence", "license"),
    ("title", "ogtitle"),
    ("description", "ogdescription", "comments"),
)


def title_of(tree: LexborHTMLParser) -> str:
    # The head alone is searched ten times as fast, and nearly always has it.
    node = (tree.head and tree.head.css_first("title")) or tree.css_first("title:not(svg title)")
    return clean_line(node.text()) if node else ""


def meta_tags(tree: LexborHTMLParser) -> Metadata:
    """The contents of the <meta> tags, by lower-case `name`, `http-equiv` and `property`."""
    meta = defaultdict(list)
    for node in tree.tags("meta"):
        attributes = node.attributes
        if content := attributes.get("content"):
            if name := attributes.get("name") or attributes.get("http-equiv"):
                meta[name.strip().lower()].append(content)
            if (other := attributes.get("property")) and other != name:
                meta[other.strip().lower()].append(content)
    return meta


def tidied(pairs: Iterable[tuple[str, str]]) -> Metadata:
    """Clean lines, without empty and repeated values."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for name, text in pairs:
        if line := clean_line(text):
            values[clean_line(name)][line] = None
    return {name: list(lines) for name, lines in values.items()}


def split_names(text: str) -> list[str]:
    """The names in a list such as `title, author`."""
    return [name.strip() for name in text.split(",") if name.strip()]


def look_up(metadata: Metadata, names: Iterable[str]) -> Metadata:
    """Letter case and punctuation do not count, and a name that is absent may be found under a synonym."""
    folded = {_folded(name): values for name, values in reversed(metadata.items())}
    found = {}
    for name in names:
        key = _folded(name)
        synonyms = (folded[other] for group in _SYNONYMS if key in group for other in group if other in folded)
        found[name] = metadata.get(name) or folded.get(key) or next(synonyms, [])
    return found


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
