"""The links of a page, in normal form."""

import re
from collections.abc import Callable, Iterator, Sequence

from selectolax.lexbor import LexborHTMLParser

from corpusmith.core.urls import MAX_URL_LENGTH, escape_raw_bytes, normalise, origin_of, without_session
from corpusmith.page.download import MAX_LINKS
from corpusmith.page.session_ids import without_session_ids
from corpusmith.page.text import clean_line

_MAX_FEEDS = 5
_REMEMBERED_LINKS = 100_000
_REFRESH = re.compile(r"""\s*[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_FEED_TYPE = re.compile(r"application/(rss|atom)\+xml", re.IGNORECASE)


class LinkMemory:
    """Caches the URL that each href resolves to, as a site's pages repeat most of theirs."""

    def __init__(self, follows: Callable[[str], bool] = lambda _: True) -> None:
        self.follows = follows
        self.entries = 0
        self._sites: dict[tuple[str, str], dict[str, str]] = {}

    def of(self, origin: str, charset: str) -> dict[str, str]:
        """One site's cache: for each reference the URL to follow, or "" if `follows` refused it."""
        if self.entries > _REMEMBERED_LINKS:
            self._sites, self.entries = {}, 0
        if (origin, charset) not in self._sites:
            self.entries += 1
        return self._sites.setdefault((origin, charset), {})


def base_of(tree: LexborHTMLParser, url: str) -> str:
    """Where the page's relative references start."""
    base_tag = next((node for node in tree.tags("base") if "href" in node.attrs), None)
    named = normalise(base_tag.attrs.sget("href"), url) if base_tag else None
    return named if named and len(named) <= MAX_URL_LENGTH else url


class LinkFinder:
    """Reads the links, feeds and link labels of one parsed page, in normal form."""

    def __init__(self, tree: LexborHTMLParser, url: str, charset: str, memory: LinkMemory) -> None:
        self._tree, self._url, self._charset, self._memory = tree, url, charset, memory
        self._base = base = base_of(tree, url)
        self._folder = base[: base.partition("?")[0].rindex("/") + 1]
        self._known = memory.of(origin_of(base), charset)
        self._has_session_ids = False

    def links(self, refreshes: Sequence[str]) -> list[str]:
        """Those to follow, in page order, each once. `refreshes` are the contents of <meta http-equiv="refresh">."""
        tree, known = self._tree, self._known
        references = [match[1] for content in refreshes if (match := _REFRESH.match(content))]
        references += [node.attrs.sget("href") for tag in ("a", "area") for node in tree.tags(tag)]
        frame = "iframe" if tree.body else "frame"  # the parser drops a <frame> outside a frameset
        references += [node.attrs.sget("src") for node in tree.tags(frame)]
        links = [known[reference] if reference in known else self._cached_url(reference) for reference in references]
        found = list(filter(None, dict.fromkeys(links)))
        followed = without_session_ids(found, self._url)
        self._has_session_ids = followed != found
        return followed

    def feeds(self) -> list[str]:
        nodes = (node for node in self._tree.tags("link") if _FEED_TYPE.match(node.attrs.sget("type")))
        return [url for node in nodes if (url := self._resolve(node.attrs.sget("href")))][:_MAX_FEEDS]

    def labels(self) -> Iterator[tuple[str, str]]:
        """(link, label) for each text, alt, title and language of a link or translation. Call `links` first."""
        for node in self._tree.css("a[href], link[hreflang]")[:MAX_LINKS]:
            attributes = node.attrs
            if link := self._cached_url(attributes.sget("href")):
                link = without_session(link) if self._has_session_ids else link
                text = node.text().strip()[:200]
                image = None if text else node.css_first("img")
                alt = image.attrs.sget("alt") if image else ""
                labels = text, alt, *map(attributes.sget, ("hreflang", "lang", "title"))
                yield from ((link, clean_line(label)) for label in labels if label)

    def _cached_url(self, reference: str) -> str:
        key = target = reference
        if not reference.startswith(("/", "http://", "https://")):
            # Its key holds no more of the base than matters, so that the pages of a folder share it.
            target = reference.partition("#")[0].strip()
            in_folder = target[:1] not in ("", "?") and target.isprintable() and ":" not in target
            key = f"\0{self._folder if in_folder else self._base} {target}"  # no attribute holds a NUL
        if reference and key not in self._known:
            url = self._resolve(target)
            self._known[key] = url if url and self._memory.follows(url) else ""
            self._memory.entries += 1 + len(key) // 200
        return self._known[key] if reference else ""

    def _resolve(self, reference: str) -> str | None:
        if not reference.isascii() and "?" in reference and not self._charset.startswith("utf"):
            reference = _with_query_in(self._charset, reference.partition("#")[0].strip())
        return normalise(reference, self._base)


def _with_query_in(charset: str, reference: str) -> str:
    """Browsers send a query in the page's own encoding, and servers expect that."""
    path, separator, query = reference.partition("?")
    return f"{path}{separator}{escape_raw_bytes(query.encode(charset, 'xmlcharrefreplace'))}"
