"""Sitemaps, sitemap indexes, and RSS and Atom feeds: files that only list URLs."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from itertools import islice

from lxml import etree

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.urls import normalise, resolve
from corpusmith.page.charsets import to_utf8
from corpusmith.page.download import MAX_LINKS, MAX_LIST_BYTES, Download

_ROOTS = "urlset|sitemapindex|rss|feed|RDF"
_ENTRIES = ("url", "sitemap", "item", "entry")
_ROOT = re.compile(rf"<(?:\w+:)?({_ROOTS})[\s>/]".encode())
# The last three hold links that are not their entry's.
_ELEMENTS = "|".join((_ROOTS, *_ENTRIES, "loc", "link", "origLink", "guid", "source", "image", "author"))
_OTHER_MARKUP = re.compile(rf"<(?!!--|!\[CDATA\[|/?(?:\w+:)?(?:{_ELEMENTS})[\s>/])".encode())
_AMPERSAND = "\x7f"
"""Stands for & while libxml2 parses."""
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_TEXT_START = re.compile(rb"(?:#[^\r\n]*+\s++)*https?://", re.IGNORECASE)
_TEXT_ENTRY = re.compile(rb"(?<![^\r\n])[ \t]*(https?://[^\r\n]+)", re.IGNORECASE)
_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_SITEMAP_NAME = re.compile(r"sitemap[^/]{,100}\.xml(?:\.gz)?$")
_LONGEST_PREAMBLE = 4096


@dataclass(frozen=True, slots=True)
class UrlList:
    """The URLs of one sitemap or feed, in normal form: of pages, and of further sitemaps."""

    pages: list[str]
    sitemaps: list[str]
    is_truncated: bool
    """It was truncated at MAX_LINKS."""


def read_list(download: Download) -> UrlList:
    """Raises PageError for what is too large, cut short or no list."""
    body = download.content(MAX_LIST_BYTES)
    if body.startswith(b"\x1f\x8b"):  # a .gz file, whatever the headers said
        body = Download(download.url, body, content_encoding="gzip").content(MAX_LIST_BYTES)
    body = to_utf8(body, download.content_type, download.url)[1].lstrip(b"\xef\xbb\xbf \t\r\n")
    entries = list(islice(_entries(body, download.url), MAX_LINKS + 1))
    urls = {url: is_list for text, is_list in entries[:MAX_LINKS] if (url := normalise(text, download.url))}
    # Some sites list their other sitemaps among their pages.
    sitemaps = {url: None for url, is_list in urls.items() if is_list or _SITEMAP_NAME.search(url)}
    return UrlList([url for url in urls if url not in sitemaps], list(sitemaps), is_truncated=len(entries) > MAX_LINKS)


def _entries(body: bytes, url: str) -> Iterator[tuple[str, bool]]:
    """Each URL, and whether it is another list."""
    if _TEXT_START.match(body, 0, _LONGEST_PREAMBLE):
        return ((line[1].decode().strip(), False) for line in _TEXT_ENTRY.finditer(body))
    # A script's warning may come before the root.
    if root := _ROOT.search(body, 0, len(body) if body.startswith(b"<?xml") else _LONGEST_PREAMBLE):
        return _xml_entries(body[root.start() :], root[1].decode(), url)
    raise PageError(Outcome.NO_SITEMAP, "it is neither a sitemap nor a feed")


def _xml_entries(body: bytes, root: str, url: str) -> Iterator[tuple[str, bool]]:
    # Bare & and < are the commonest faults in these files. Recovering from a <, libxml2 loses the entries after it,
    # and from any fault, each later &amp;. So it is shown no & at all, and only the tags that matter.
    body = _OTHER_MARKUP.sub(b" ", body.replace(b"&", _AMPERSAND.encode()))
    parser = etree.iterparse(BytesIO(body), tag=[f"{{*}}{name}" for name in _ENTRIES], recover=True)
    try:
        for _, entry in parser:
            is_list = root == "sitemapindex" or etree.QName(entry).localname == "sitemap"
            if link := _link_in_sitemap(entry) if root in ("urlset", "sitemapindex") else _link_in_feed(entry, url):
                yield link, is_list
            entry.clear()
    except etree.XMLSyntaxError as error:
        raise PageError(Outcome.NO_SITEMAP, "it is not XML") from error


def _link_in_sitemap(entry: etree._Element) -> str | None:
    for location in entry.iterchildren("{*}loc"):
        if location.prefix == entry.prefix:  # and so no picture's
            return _unescape(location.text)
    words = _unescape(entry.text).split(maxsplit=1)
    return words[0] if words and entry.prefix is None and _WEB_ADDRESS.match(words[0]) else None


def _link_in_feed(entry: etree._Element, url: str) -> str | None:
    # FeedBurner puts a redirect of its own in <link>.
    if original := _unescape(entry.findtext("{*}origLink")):
        return original
    links = [link for link in entry.iterchildren("{*}link") if link.get("rel", "alternate") == "alternate"]
    for link in sorted(links, key=lambda link: (link.prefix != entry.prefix, "html" not in link.get("type", "html"))):
        if reference := _unescape(link.get("href") or link.text):
            return resolve(reference, resolve(_unescape(link.base), url)) if link.base else reference
    for guid in entry.iterchildren("{*}guid"):
        # It is a permalink unless it denies that, which many feeds forget to do for a mere number.
        if guid.get("isPermaLink", "").lower() != "false" and _WEB_ADDRESS.match(permalink := _unescape(guid.text)):
            return permalink
    return None


def _unescape(text: str | None) -> str:
    return _REFERENCE.sub(lambda found: html.unescape(found[0]), (text or "").replace(_AMPERSAND, "&")).strip()
