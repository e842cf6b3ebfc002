"""What the index holds of a page. The text itself stays in the corpus files."""

import tantivy

from corpusmith.core.records import Info
from corpusmith.core.sites import is_address
from corpusmith.core.urls import host_of, signed_hash
from corpusmith.tools.search.analysis import terms_of

VERSION = 2
"""An index of another version is built again."""
EVERY_SITE = "*"


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("title", "text"):
        builder.add_text_field(name, tokenizer_name="whitespace")
        builder.add_text_field(f"{name}_stems", tokenizer_name="whitespace", index_option="freq")
    for name in ("site", "lang", "role", "info_file"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="basic")
    builder.add_integer_field("url_hash", indexed=True)
    builder.add_integer_field("key", indexed=True, fast=True)
    builder.add_integer_field("number", fast=True)
    builder.add_bytes_field("line", stored=True)
    return builder.build()


SCHEMA = _schema()


def document_of(info: Info, info_file: str, title: str, text: str, number: int) -> tantivy.Document:
    document = tantivy.Document()
    for name, content in (("title", title), ("text", text)):
        forms, stems = terms_of(content, info.page_info.language)
        document.add_text(name, forms)
        document.add_text(f"{name}_stems", stems)
    host = host_of(info.url)
    labels = [host] if is_address(host) else host.split(".")
    document.add_text("site", " ".join([EVERY_SITE, *(".".join(labels[at:]) for at in range(len(labels)))]))
    document.add_text("lang", info.page_info.language)
    document.add_integer("url_hash", signed_hash(info.url))
    document.add_integer("key", info.key)
    document.add_text("info_file", info_file)
    document.add_integer("number", number)
    document.add_bytes("line", info.line())
    return document
