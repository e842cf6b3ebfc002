"""Decodes and parses a download, once, into all that the crawl wants to know of it."""

from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from corpusmith.corpus_io.outcomes import Outcome
from corpusmith.crawler.page.directives import Directives, read_directives
from corpusmith.crawler.page.download import MAX_PAGE_BYTES, Download, UnreadableError, media_type
from corpusmith.crawler.page.language import identify
from corpusmith.crawler.page.links import LinkFinder, LinkMemory
from corpusmith.crawler.page.main_text import Outline, main_paragraphs, outline_page
from corpusmith.crawler.page.plain_text import plain_paragraphs
from corpusmith.crawler.page.text import clean_line
from corpusmith.crawler.page.tree import parse_html

_SNIFFED_CHARACTERS = 1024


@dataclass(frozen=True, slots=True)
class Page:
    source: bytes
    """In UTF-8, whatever `charset` it came in."""
    charset: str
    media_type: str
    title: str
    blocks: Outline | list[str]
    """All the text of HTML, or the paragraphs of a format that has no boilerplate."""
    links: list[str]
    labels: list[tuple[str, str]]
    """Links and translations, each with something that the page says of it."""
    feeds: list[str]
    directives: Directives

    @property
    def size(self) -> int:
        """Roughly the bytes that it holds."""
        blocks = self.blocks.texts if isinstance(self.blocks, Outline) else self.blocks
        return len(self.source) + 200 * len(blocks)


@dataclass(frozen=True, slots=True)
class Text:
    paragraphs: list[str]
    language: str


def parse(download: Download, memory: LinkMemory | None = None, *, with_labels: bool = False) -> Page:
    """Links are read only with a `memory`. Raises UnreadableError for what is too large, cut short or no text."""
    charset, text, source = _decode(download)
    kind = media_type(download.content_type) or "text/html"
    if kind == "text/plain":
        return Page(source, charset, kind, "", plain_paragraphs(text), [], [], [], read_directives(download, {}))
    tree = parse_html(source)
    title, meta = _title(tree), _meta_tags(tree)
    links, labels, feeds = [], [], []
    if memory:
        finder = LinkFinder(tree, download.url, charset, memory)
        links, labels = finder.links(meta.get("refresh", ())), list(finder.labels()) if with_labels else []
        feeds = finder.feeds() if download.wants_feeds else []
    return Page(source, charset, kind, title, outline_page(tree), links, labels, feeds, read_directives(download, meta))


def texts_of(pages: Sequence[Page]) -> list[Text]:
    """The main text of each. Together, pages cost much less than one by one."""
    chosen = iter(main_paragraphs([page.blocks for page in pages if isinstance(page.blocks, Outline)]))
    texts = [next(chosen) if isinstance(page.blocks, Outline) else page.blocks for page in pages]
    return [Text(paragraphs, identify("\n".join(paragraphs))) for paragraphs in texts]


def _decode(download: Download) -> tuple[str, str, bytes]:
    """The charset, the text, and the text in UTF-8."""
    body = download.content(MAX_PAGE_BYTES)
    charset, text = html_to_unicode(download.content_type, body, url=download.url)
    start = text[:_SNIFFED_CHARACTERS]
    if start.startswith("%PDF-") or ("\0" in start and not start.lstrip().startswith("<")):
        raise UnreadableError(Outcome.MEDIA_TYPE, "binary data sent as text")
    is_unchanged = charset == "utf-8" and "\ufffd" not in text
    return charset, text, body.removeprefix(BOM_UTF8) if is_unchanged else text.encode("utf-8", "replace")


def _title(tree: LexborHTMLParser) -> str:
    node = tree.css_first("title:not(svg title)")
    return clean_line(node.text()) if node else ""


def _meta_tags(tree: LexborHTMLParser) -> dict[str, list[str]]:
    """The contents of <meta> tags, by their name or http-equiv in lower case."""
    meta = defaultdict(list)
    for node in tree.tags("meta"):
        attributes = node.attributes
        if (name := attributes.get("name") or attributes.get("http-equiv")) and (content := attributes.get("content")):
            meta[name.strip().lower()].append(content)
    return meta
