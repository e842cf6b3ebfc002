"""The publication date, author and licence that a page declares for itself, and not for its comments or teasers."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser
from stringzilla import Str

from corpusmith.core.outcomes import PageError
from corpusmith.core.records import MAX_DECLARED_BYTES, NO_METADATA, PageMetadata
from corpusmith.core.urls import normalise, resolve
from corpusmith.page.links import base_of
from corpusmith.page.node_text import text_of
from corpusmith.page.structured.attributes import MICRODATA, RDFA, attribute_items
from corpusmith.page.structured.dates import day_of
from corpusmith.page.structured.items import Item, by_identifier, every_item, listed, types_of
from corpusmith.page.structured.json_ld import blocks_of, json_ld_items
from corpusmith.page.structured.metadata import Metadata
from corpusmith.page.text import clean_line

_DATE_TAGS = (
    *("article:published_time", "og:published_time", "og:article:published_time", "citation_publication_date"),
    *("citation_date", "dcterms.issued", "dc.date.issued", "datepublished", "pubdate", "publishdate", "publish-date"),
    *("publish_date", "publication_date", "parsely-pub-date", "sailthru.date", "date", "dc.date", "dcterms.date"),
    *("dcterms.created", "dc.date.created", "created"),
)
_AUTHOR_TAGS = (
    *("citation_author", "author", "dc.creator", "dcterms.creator", "article:author", "og:article:author"),
    *("parsely-author", "sailthru.author"),
)
_LICENCE_TAGS = ("license", "licence", "dcterms.license", "dc.license", "cc:license")
# These mostly hold a copyright notice, which is no licence.
_RIGHTS_TAGS = ("dc.rights", "dcterms.rights", "rights", "copyright")
_TAGS = {
    name: (column, rank)
    for column, names in enumerate((_DATE_TAGS, _AUTHOR_TAGS, _LICENCE_TAGS + _RIGHTS_TAGS))
    for rank, name in enumerate(names)
}
_OPEN_LICENCE = re.compile(r"creative ?commons|\bcc[ -]?(by|0)\b", re.IGNORECASE)
_PROPERTIES = frozenset({"datePublished", "author", "creator", "license", "name", "url", "givenName", "familyName"})
_SIDE_TYPES = frozenset(
    {"comment", "usercomments", "answer", "imageobject", "website", "organization", "person", "wpsidebar", "wpfooter"}
)
# An article on the page takes precedence over these.
_WEAK_TYPES = frozenset({"webpage", "itempage", "collectionpage", "videoobject", "blog"})
_MOST_ITEMS, _MOST_NAMES = 100, 30
_TAG = re.compile(r"</?[a-z]+(\s[^<>]*)?>")
_NO_NAME = re.compile(r"(https?:)?//|www\.|\W*$|\d+$|(null|none|undefined|unknown)$", re.IGNORECASE)


class RawMetadata(NamedTuple):
    """A page's JSON-LD blocks, <meta> tags and Microdata and RDFa items, copied out of its tree."""

    url: str = ""
    meta: Metadata | None = None
    blocks: Sequence[str] = ()
    item_lists: Sequence[list[Item]] = ()
    linked_licence: str = ""

    def resolved(self) -> PageMetadata:
        """The date, author and licence, each from the first that has it: JSON-LD, <meta>, Microdata, RDFa."""
        found = _from_items(json_ld_items(self.blocks), self.url) if self.blocks else NO_METADATA
        found = _first_of(found, _from_tags(self.meta)) if self.meta else found
        for items in self.item_lists:
            found = _first_of(found, _from_items(items, self.url))
        return _first_of(found, PageMetadata(licence=self.linked_licence)) if self.linked_licence else found


def page_metadata(tree: LexborHTMLParser, source: bytes, url: str, meta: Metadata) -> RawMetadata:
    """A crawl does this for every page. Searching the source for a word costs a fifth of searching the tree."""
    has = Str(source).contains
    blocks = blocks_of(tree) if has("ld+json") or has("+JSON") else []
    text = "".join(blocks)
    has_date, has_author = "datePublished" in text, '"author"' in text
    item_lists = []
    if not (has_date and has_author):
        for syntax, signs in ((MICRODATA, ("itemprop", "itemProp")), (RDFA, ("typeof=",))):
            if any(map(has, signs)):
                with suppress(PageError):
                    item_lists.append(attribute_items(tree, url, syntax, _PROPERTIES))
    blocks = blocks if has_date or has_author or "license" in text or "creator" in text else []
    return RawMetadata(url, meta, blocks, item_lists, _linked_licence(tree, url) if has("license") else "")


def document_metadata(properties: Metadata) -> RawMetadata:
    return RawMetadata(meta={name.lower(): values for name, values in reversed(properties.items())})


def _from_tags(meta: Metadata) -> PageMetadata:
    found = ["", "", ""]
    for name in sorted(meta.keys() & _TAGS.keys(), key=_TAGS.__getitem__):
        column, texts = _TAGS[name][0], meta[name]
        if name in _RIGHTS_TAGS:
            texts = list(filter(_OPEN_LICENCE.search, texts))
        if not found[column]:
            found[column] = _joined(texts) if name in _AUTHOR_TAGS else _first(map(_line if column else day_of, texts))
    return PageMetadata(*found)


def _from_items(items: list[Item], url: str) -> PageMetadata:
    if not items:
        return PageMetadata()
    index: dict[str, Item] = {}

    def described() -> dict[str, Item]:
        """Seldom needed, as the outer items hold most of what is referred to."""
        if not index:
            index.update(by_identifier(every_item(items)) | {"": {}})
        return index

    inner = [part for item in items for key in ("mainEntity", "blogPost") for part in listed(item.get(key))]
    works: list[tuple[Item, PageMetadata]] = []
    pages: list[tuple[Item, PageMetadata]] = []
    for item in [*items, *(part for part in inner if isinstance(part, dict))][:_MOST_ITEMS]:
        if not item.keys().isdisjoint(("datePublished", "author", "creator", "license")):
            types = types_of(item)
            if types.isdisjoint(_SIDE_TYPES) and not ("review" in types and _sells(items)):
                (works if types.isdisjoint(_WEAK_TYPES) else pages).append((item, _of_item(item, items, described)))
    return _first_of(_agreed(works, url), _agreed(pages, url))


def _sells(items: list[Item]) -> bool:
    """A review beside a product is a customer's."""
    return any("product" in types_of(item) for item in items)


def _agreed(found: list[tuple[Item, PageMetadata]], url: str) -> PageMetadata:
    """Of several works, the one with the page's address counts. Otherwise only what they agree on."""
    if len(found) > 1:
        found = [pair for pair in found if _is_at(pair[0], url)] or found
    if len(found) <= 1:
        return found[0][1] if found else PageMetadata()
    columns = ({*column} - {""} for column in zip(*(declared for _, declared in found), strict=True))
    return PageMetadata(*(column.pop() if len(column) == 1 else "" for column in columns))


def _is_at(item: Item, url: str) -> bool:
    values = (value for key in ("url", "@id", "mainEntityOfPage") for value in listed(item.get(key)))
    addresses = (value.get("@id") if isinstance(value, dict) else value for value in values)
    return any(isinstance(address, str) and normalise(address, url) == url for address in addresses)


def _of_item(item: Item, items: list[Item], described: Callable[[], dict[str, Item]]) -> PageMetadata:
    def texts(value: Any, *keys: str) -> Iterator[str]:
        for part in listed(value)[:_MOST_NAMES]:
            if isinstance(part, dict):
                if keys[0] not in part and isinstance(name := part.get("@id"), str):
                    outer = (other for other in items[:_MOST_ITEMS] if other.get("@id") == name)
                    part = next(outer, None) or described().get(name, part)
                values = (value for key in keys for value in listed(part.get(key)))
                plain = (value.get("@value") if isinstance(value, dict) else value for value in values)
                full_name = (word for key in ("givenName", "familyName") for word in listed(part.get(key)))
                yield _first(text for text in plain if isinstance(text, str)) or " ".join(map(str, full_name))
            elif type(part) in (str, int):
                yield str(part)

    return PageMetadata(
        _first(map(day_of, texts(item.get("datePublished"), "@value"))),
        _joined(texts(item.get("author") or item.get("creator"), "name", "@value")),
        _first(map(_line, texts(item.get("license"), "url", "@id", "name"))),
    )


def _linked_licence(tree: LexborHTMLParser, url: str) -> str:
    links = tree.css("[rel~=license]")
    of_pictures = {link.mem_id for link in tree.css("figure [rel~=license]")} if links else set()
    for link in links:
        if link.mem_id not in of_pictures:
            if "href" not in link.attrs:
                return _line(text_of(link))
            return _line(resolve(link.attrs.sget("href").strip(), base_of(tree, url)) or "")
    return ""


def _first(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")


def _first_of(better: PageMetadata, other: PageMetadata) -> PageMetadata:
    return PageMetadata(better[0] or other[0], better[1] or other[1], better[2] or other[2])


def _joined(names: Iterable[str]) -> str:
    lines = dict.fromkeys(_line(_TAG.sub(" ", html.unescape(name[:2000]))) for name in names)
    return _line("; ".join(line for line in lines if not _NO_NAME.match(line)))


def _line(text: str) -> str:
    return clean_line(text).encode()[:MAX_DECLARED_BYTES].decode(errors="ignore").rstrip()
