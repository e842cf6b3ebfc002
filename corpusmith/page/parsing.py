"""Decodes and parses a download, once, into all that the crawl wants to know of it."""

from base64 import encodebytes
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from corpusmith.core.outcomes import PageError
from corpusmith.core.records import BASE64, PageMetadata
from corpusmith.page.directives import Directives, read_directives
from corpusmith.page.documents import paragraphs_of, properties_of
from corpusmith.page.download import MAX_PAGE_BYTES, MAX_SOURCE_BYTES, Download, document_type
from corpusmith.page.language import identify
from corpusmith.page.links import LinkFinder, LinkMemory
from corpusmith.page.main_text import Outline, main_paragraphs, outline_page
from corpusmith.page.structured.declared import RawMetadata, document_metadata, page_metadata
from corpusmith.page.structured.metadata import meta_tags, tidied, title_of
from corpusmith.page.text import plain_paragraphs
from corpusmith.page.tree import decode, parse_html


@dataclass(frozen=True, slots=True)
class ParsedPage:
    """What `parse` takes from a download. It holds no tree, and its main text is not yet chosen."""

    source: bytes
    """In UTF-8, whatever `charset` it came in. A document is in base64."""
    charset: str
    media_type: str
    title: str
    blocks: Outline | list[str]
    """All the text of HTML, or the paragraphs of a format that has no boilerplate."""
    directives: Directives
    metadata: RawMetadata
    links: Sequence[str] = ()
    labels: Sequence[tuple[str, str]] = ()
    """Links and translations, each with something that the page says of it."""
    feeds: Sequence[str] = ()

    @property
    def size(self) -> int:
        """Roughly the bytes that it holds."""
        blocks = self.blocks.texts if isinstance(self.blocks, Outline) else self.blocks
        return len(self.source) + 200 * len(blocks)


@dataclass(frozen=True, slots=True)
class MainText:
    """A page's main text, with its language and the metadata that the page declares."""

    paragraphs: list[str]
    language: str
    declared: PageMetadata


def parse(
    download: Download, memory: LinkMemory | None = None, *, with_labels: bool = False, with_documents: bool = False
) -> ParsedPage:
    """Links are read only with a `memory`. Raises PageError for what is too large, cut short or no text."""
    body = download.content(MAX_SOURCE_BYTES if download.stored_charset else MAX_PAGE_BYTES)
    if with_documents and (kind := document_type(body)):
        return _parse_document(download, kind, body)
    charset, kind, source = decode(download, body)
    if kind == "text/plain":
        paragraphs = plain_paragraphs(source.decode())
        return ParsedPage(source, charset, kind, "", paragraphs, read_directives(download, {}), RawMetadata())
    tree = parse_html(source)
    title, meta = title_of(tree), meta_tags(tree)
    links, labels, feeds = [], [], []
    if memory:
        finder = LinkFinder(tree, download.url, charset, memory)
        refreshes = [*download.refresh_headers, *meta.get("refresh", ())]
        links, labels = finder.links(refreshes), list(finder.labels()) if with_labels else []
        feeds = finder.feeds() if download.wants_feeds else []
    directives, metadata = read_directives(download, meta), page_metadata(tree, source, download.url, meta)
    for sent in download.rendered_from:  # a script may have taken a <meta> tag away
        directives |= read_directives(sent, meta_tags(parse_html(decode(sent, sent.content(MAX_PAGE_BYTES))[2])))
    return ParsedPage(source, charset, kind, title, outline_page(tree), directives, metadata, links, labels, feeds)


def _parse_document(download: Download, kind: str, content: bytes) -> ParsedPage:
    paragraphs, properties = paragraphs_of(kind, content), {}
    with suppress(PageError):  # the text is worth keeping without them
        properties = properties_of(kind, content)
    title, metadata = properties.get("title", [""])[0], document_metadata(properties)
    meta = tidied((name.lower(), value) for name, values in properties.items() for value in values)
    return ParsedPage(encodebytes(content), BASE64, kind, title, paragraphs, read_directives(download, meta), metadata)


def texts_of(pages: Sequence[ParsedPage]) -> list[MainText]:
    """The main text of each page. A batch costs much less than its pages one by one."""
    chosen = iter(main_paragraphs([page.blocks for page in pages if isinstance(page.blocks, Outline)]))
    texts = [next(chosen) if isinstance(page.blocks, Outline) else page.blocks for page in pages]
    languages = [identify("\n".join(paragraphs)) for paragraphs in texts]
    return list(map(MainText, texts, languages, [page.metadata.resolved() for page in pages]))
