"""Reads a download into its description."""

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.records import PageMetadata
from corpusmith.page.documents import properties_of
from corpusmith.page.download import MAX_PAGE_BYTES, Download, document_type
from corpusmith.page.links import base_of
from corpusmith.page.structured.attributes import MICRODATA, RDFA, attribute_items
from corpusmith.page.structured.declared import document_metadata, page_metadata
from corpusmith.page.structured.description import Description
from corpusmith.page.structured.json_ld import blocks_of, json_ld_items
from corpusmith.page.structured.metadata import meta_tags, tidied, title_of
from corpusmith.page.tree import decode, parse_html


def describe(download: Download) -> Description:
    """Raises PageError."""
    url, body = download.url, download.content(MAX_PAGE_BYTES)
    if kind := document_type(body):
        properties = properties_of(kind, body)
        return Description(url, kind, document_metadata(properties).resolved(), properties)
    if not body or body.startswith(b"{\\rtf"):
        raise PageError(Outcome.MEDIA_TYPE, "RTF" if body else "it is empty")
    _, kind, source = decode(download, body)
    if kind == "text/plain":
        return Description(url, kind, PageMetadata(), {})
    tree = parse_html(source)
    meta, base = meta_tags(tree), base_of(tree, url)
    title = title_of(tree) or next(iter(meta.get("title", ())), "")
    tags = [(name, text) for name, texts in meta.items() if name != "title" for text in texts]
    declared = page_metadata(tree, source, url, meta).resolved()
    items = json_ld_items(blocks_of(tree)), attribute_items(tree, base, MICRODATA), attribute_items(tree, base, RDFA)
    return Description(url, kind, declared, tidied([("title", title), *tags]), *items)
