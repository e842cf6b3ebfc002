"""Reads a download into its description."""

from corpusmith.core.failures import PageError
from corpusmith.core.outcomes import Outcome
from corpusmith.core.records import PageMetadata
from corpusmith.page.documents import properties_of
from corpusmith.page.download import MAX_PAGE_BYTES, Download, document_type
from corpusmith.page.links import base_of
from corpusmith.page.structured.attributes import MICRODATA, RDFA, marked_items
from corpusmith.page.structured.declared import claims_of_document, claims_of_page
from corpusmith.page.structured.description import Description
from corpusmith.page.structured.json_ld import blocks_of, json_ld_items
from corpusmith.page.structured.metadata import meta_tags, tidied, title_of
from corpusmith.page.tree import decode, parse_html


def describe(download: Download) -> Description:
    """Raises PageError."""
    url, body = download.url, download.content(MAX_PAGE_BYTES)
    if kind := document_type(body):
        properties = properties_of(kind, body)
        return Description(url, kind, claims_of_document(properties).declared(), properties)
    if not body or body.startswith(b"{\\rtf"):
        raise PageError(Outcome.MEDIA_TYPE, "RTF" if body else "it is empty")
    _, kind, source = decode(download, body)
    if kind == "text/plain":
        return Description(url, kind, PageMetadata(), {})
    tree = parse_html(source)
    meta, base = meta_tags(tree), base_of(tree, url)
    return Description(
        url,
        kind,
        claims_of_page(tree, source, url, meta).declared(),
        tidied([("title", title_of(tree) or next(iter(meta.get("title", ())), "")), *_other_tags(meta)]),
        json_ld_items(blocks_of(tree)),
        marked_items(tree, base, MICRODATA),
        marked_items(tree, base, RDFA),
    )


def _other_tags(meta: dict[str, list[str]]) -> list[tuple[str, str]]:
    return [(name, text) for name, texts in meta.items() if name != "title" for text in texts]
