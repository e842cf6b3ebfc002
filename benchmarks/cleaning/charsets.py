"""Charsets. Real pages and short pages of real sentences are written in legacy charsets, and labelled well or badly.

Half of the sites and of the sentences served to tune the rules. The figures come from the other half.
"""

import random
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from w3lib.encoding import html_to_unicode, to_unicode

from benchmarks.cleaning.common import read_rows, share
from corpusmith.page.charsets import to_utf8
from corpusmith.page.damage import is_damaged
from corpusmith.page.main_text import main_text

_CHARSETS_OF_GROUPS = {
    "en de es fr pt it fi no": ("windows-1252", "iso-8859-15"),
    "cs sk pl hr sl hu": ("windows-1250", "iso-8859-2"),
    "ru bg": ("windows-1251", "koi8-r", "iso-8859-5"),
    "uk": ("windows-1251", "koi8-u"),
    "be mk sr": ("windows-1251", "iso-8859-5"),
    "el": ("windows-1253", "iso-8859-7"),
    "zh": ("gbk",),
}
CHARSETS = {language: names for group, names in _CHARSETS_OF_GROUPS.items() for language in group.split()}
_DECLARATION = re.compile(r"<meta[^>]*charset[^>]*>|<\?xml[^>]*>|\ufeff", re.IGNORECASE)
_CONTROL = re.compile("[\x80-\x9f]")
_URL = "http://example.com/"


class Sample(NamedTuple):
    size: str
    language: str
    html: str


class Case(NamedTuple):
    labels: str
    charset: str
    content_type: str
    body: bytes


def report(data: Path) -> None:
    pages = real_pages(data, held_out=True)
    texts = [main_text(page["html"]) for page in pages]
    right, right_by_label, totals = Counter[tuple[str, str]](), Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    for sample in samples(data, pages, texts, held_out=True):
        for case in cases(sample):
            key, truth = (case.labels, sample.size), to_unicode(case.body, case.charset)
            totals[key] += 1
            right[key] += to_utf8(case.body, case.content_type, _URL)[1].decode() == truth
            right_by_label[key] += html_to_unicode(case.content_type, case.body, url=_URL)[1] == truth
    print(f"{'Pages with every character right':<36}{'Corpusmith':<30}By the label, as browsers do")
    for key, total in sorted(totals.items()):
        print(f"  {', '.join(key):<34}{share(right[key], total):<30}{share(right_by_label[key], total)}")

    paragraphs = [paragraph for text in texts for paragraph in text]
    damaged = list(filter(is_damaged, paragraphs))
    print(f"Paragraphs of the real pages that count as damaged: {share(len(damaged), len(paragraphs))}")
    for paragraph in random.Random(0).sample(damaged, min(len(damaged), 20)):
        print("  ", *[word for word in paragraph.split() if not word.isascii()][:6])


def real_pages(data: Path, *, held_out: bool) -> list[dict[str, str]]:
    rows = read_rows(data, "sites", "trafilatura", "wcxb")
    return [row for row in rows if _is_held_out(urlsplit(row["url"] or "").hostname or row["id"]) == held_out]


def samples(data: Path, pages: list[dict[str, str]], texts: list[list[str]], *, held_out: bool) -> Iterator[Sample]:
    """A short page has one paragraph of a real page, or one sentence, of 100 bytes or more."""
    lines = [(row["lang"], row["text"]) for row in read_rows(data, "langid") if _is_held_out(row["text"]) == held_out]
    for page, paragraphs in zip(pages, texts, strict=True):
        if is_damaged(page["html"]) or _CONTROL.search(page["html"]):  # published broken, so no reading is right
            continue
        yield Sample("whole", page["lang"], page["html"])
        lines += [(page["lang"], text) for text in paragraphs if 100 <= len(text.encode()) <= 600][:3]
    for language, text in lines:
        if len(text.encode()) >= 100 and not (is_damaged(text) or _CONTROL.search(text)):
            yield Sample("short", language, f"<!DOCTYPE html><title>Page</title><p>{escape(text)}</p>")


def cases(sample: Sample) -> Iterator[Case]:
    """The wrong labels are the usual defaults of servers, and another charset of the same language."""
    charsets, html = CHARSETS.get(sample.language, ()), _DECLARATION.sub("", sample.html)
    for charset in charsets:
        body = html.encode(charset, "xmlcharrefreplace")
        if body.isascii():
            continue
        yield Case("right header", charset, f"text/html; charset={charset}", body)
        yield Case("no label", charset, "text/html", body)
        sibling = [other for other in charsets if other != charset][:1]
        for wrong in {"utf-8", "windows-1252", *sibling} - {charset}:
            content_type = f"text/html; charset={wrong}"
            yield Case("wrong header", charset, content_type, body)
            yield Case("wrong header, right meta", charset, content_type, f"<meta charset={charset}>".encode() + body)


def _is_held_out(name: str) -> bool:
    return zlib.crc32(name.encode()) % 2 == 1
