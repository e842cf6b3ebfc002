"""The links of a page, in normal form."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser

from corpusmith.corpus_io.urls import escape_raw_bytes, normalise, origin_of
from corpusmith.crawler.page.download import MAX_LINKS
from corpusmith.crawler.page.text import clean_line

_MAX_FEEDS = 5
_CACHED_LINKS = 50_000
_REFRESH = re.compile(r"""\s*[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_FEED_TYPE = re.compile(r"application/(rss|atom)\+xml", re.IGNORECASE)


class LinkFinder:
    def __init__(self, tree: LexborHTMLParser, url: str, charset: str) -> None:
        self._tree, self._charset = tree, charset
        base_tag = next((node for node in tree.tags("base") if "href" in node.attrs), None)
        self._base = base = (normalise(base_tag.attrs.sget("href"), url) if base_tag else None) or url
        self._origin = origin_of(base)
        self._folder = base[: base.partition("?")[0].rindex("/") + 1]

    def links(self, refreshes: Sequence[str]) -> list[str]:
        """In page order, each once. `refreshes` are the contents of <meta http-equiv="refresh">."""
        tree = self._tree
        references = [match[1] for content in refreshes if (match := _REFRESH.match(content))]
        references += [node.attrs.sget("href") for tag in ("a", "area") for node in tree.tags(tag)]
        frame = "iframe" if tree.body else "frame"  # the parser drops a <frame> outside a frameset
        references += [node.attrs.sget("src") for node in tree.tags(frame)]
        return list(filter(None, dict.fromkeys(map(self._resolve, filter(None, dict.fromkeys(references))))))

    def feeds(self) -> list[str]:
        nodes = (node for node in self._tree.tags("link") if _FEED_TYPE.match(node.attrs.sget("type")))
        return [url for node in nodes if (url := self._resolve(node.attrs.sget("href")))][:_MAX_FEEDS]

    def labels(self) -> Iterator[tuple[str, str]]:
        """Each link with each thing that the page says of it, translations in <link> tags included."""
        for node in self._tree.css("a[href], link[hreflang]")[:MAX_LINKS]:
            attributes = node.attrs
            if link := self._resolve(attributes.sget("href")):
                text = node.text().strip()[:200]
                flag = None if text else node.css_first("img")
                said = (
                    text,
                    flag.attrs.sget("alt") if flag else "",
                    *map(attributes.sget, ("hreflang", "lang", "title")),
                )
                yield from ((link, clean_line(label)) for label in said if label)

    def _resolve(self, reference: str) -> str | None:
        # Resolving against no more of the base than matters lets a site's pages share the cached result.
        if reference[:1] == "/":
            return _resolve(reference, self._origin, self._charset)
        if reference[:8] == "https://" or reference[:7] == "http://":
            return _resolve(reference, None, self._charset)
        reference = reference.partition("#")[0].strip()
        in_folder = reference[:1] not in ("", "?") and reference.isprintable() and ":" not in reference
        return _resolve(reference, self._folder if in_folder else self._base, self._charset)


@lru_cache(_CACHED_LINKS)
def _resolve(reference: str, base: str | None, charset: str) -> str | None:
    if not reference.isascii() and "?" in reference and not charset.startswith("utf"):
        reference = _with_query_in(charset, reference.partition("#")[0].strip())
    return normalise(reference, base)


def _with_query_in(charset: str, reference: str) -> str:
    """Browsers send a query in the page's own encoding, and servers expect that."""
    path, mark, query = reference.partition("?")
    return f"{path}{mark}{escape_raw_bytes(query.encode(charset, 'xmlcharrefreplace'))}"
