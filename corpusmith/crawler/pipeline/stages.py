"""Runs in the workers: keeps each downloaded page or says why not, and picks the links to follow."""

from collections.abc import Sequence
from functools import lru_cache

import xxhash

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.records import Document, PageInfo
from corpusmith.core.words import bounded_title, count_words
from corpusmith.crawler.pipeline.filtering import FilterFailure, outcome_by_filters
from corpusmith.crawler.pipeline.policy import PageResult, Policy
from corpusmith.page.damage import is_damaged, without_damaged
from corpusmith.page.download import MAX_LINKS, Download
from corpusmith.page.extraction import Page
from corpusmith.page.fingerprints import fingerprint, shingles_of
from corpusmith.page.junk import is_nearly_empty, junk_outcome
from corpusmith.page.language import identify, without_foreign
from corpusmith.page.language_hints import find_language_hints
from corpusmith.page.links import LinkMemory
from corpusmith.page.parsing import MainText, ParsedPage, parse, texts_of
from corpusmith.page.url_lists import read_list
from corpusmith.settings.scope import Scope

_EXCERPT_CHARACTERS, _ERROR_CHARACTERS = 120, 500
_TEXT_HASH_BYTES = 64
# Times, counters and request ids.
_VARYING = b"0123456789abcdefABCDEF-"
_BYTES_AT_ONCE, _BYTES_A_LINK = 8_000_000, 100


def process_pages(downloads: Sequence[Download], policy: Policy) -> list[PageResult]:
    """For the first of them, or more: compression hides how large they are, and all are in memory together.

    Each stage takes all the pages in a row, which keeps its code and tables in the processor's cache.
    """
    read: list[ParsedPage | PageResult] = []
    held = 0
    while len(read) < len(downloads) and held < _BYTES_AT_ONCE:
        read.append(last := _read(downloads[len(read)], policy))
        held += last.size if isinstance(last, ParsedPage) else _BYTES_A_LINK * len(last.links)
    texts = iter(texts_of([page for page in read if isinstance(page, ParsedPage)]))
    return [
        _page_result(download.url, page, next(texts), policy) if isinstance(page, ParsedPage) else page
        for download, page in zip(downloads, read, strict=False)
    ]


def _read(download: Download, policy: Policy) -> ParsedPage | PageResult:
    """A sitemap, and what cannot be parsed, has its result at once."""
    try:
        if download.is_url_list and policy.scope:
            return _sitemap_result(download, policy.scope, policy.languages)
        memory = _link_memory(policy.scope) if policy.scope else None
        return parse(download, memory, with_labels=bool(policy.languages), with_documents=policy.reads_documents)
    except PageError as error:
        return PageResult(error.outcome, error.detail)


def _page_result(url: str, page: ParsedPage, text: MainText, policy: Policy) -> PageResult:
    result = _text_result(url, page, text, policy)
    if not result.text_hash:
        result = result._replace(text_hash=_hash_without_text(url, page, result))
    if page.directives.nofollow or not (scope := policy.scope):
        return result
    links, wanted = page.links[:MAX_LINKS], policy.languages
    language_hints = find_language_hints(url, links, page.labels, text.language in wanted, wanted) if wanted else []
    feeds = [feed for feed in page.feeds if scope.follows_list(feed, url)]
    return result._replace(
        links=links,
        language_hints=language_hints,
        sitemaps=feeds,
        truncations=["links"] if len(page.links) > MAX_LINKS else [],
    )


def _sitemap_result(download: Download, scope: Scope, languages: frozenset[str]) -> PageResult:
    found = read_list(download)
    links = [url for url in found.pages if scope.refusal(url) is None]
    language_hints = find_language_hints(download.url, links, (), False, languages) if languages else []
    sitemaps = [url for url in found.sitemaps if scope.follows_list(url, download.url)]
    detail = f"{len(found.pages) + len(found.sitemaps):,} URLs"
    return PageResult(
        Outcome.SITEMAP, detail, None, links, language_hints, sitemaps, ["sitemap"] if found.is_truncated else []
    )


def _text_result(url: str, page: ParsedPage, main: MainText, policy: Policy) -> PageResult:
    reservation = page.directives.reservation
    if page.directives.noindex:
        return PageResult(Outcome.NOINDEX)
    if reservation and not policy.keeps_reserved:
        return PageResult(reservation)
    title, declared = bounded_title(page.title), main.declared
    if policy.drops_junk:
        title = "" if is_damaged(title) else title
        declared = declared._replace(author="") if is_damaged(declared.author) else declared
        if len(sound := without_damaged(main.paragraphs)) < len(main.paragraphs):
            if is_nearly_empty(rest := "\n".join(sound)):
                return PageResult(Outcome.GARBLED, _excerpt("\n".join(main.paragraphs)))
            main = MainText(sound, identify(rest), declared)
    is_wanted = not policy.languages or main.language in policy.languages
    paragraphs = (
        without_foreign(main.paragraphs, policy.languages) if policy.languages and is_wanted else main.paragraphs
    )
    text = "\n".join(paragraphs)
    words, shingles = count_words(text), shingles_of(text)
    if policy.drops_junk and (outcome := junk_outcome(page.title, paragraphs, text, words, shingles)):
        return PageResult(outcome, _excerpt(text or page.title))
    if not paragraphs:
        return PageResult(Outcome.EMPTY)
    near = fingerprint(text, shingles)
    text_hash = near.sketch[:_TEXT_HASH_BYTES]
    if not is_wanted:
        return PageResult(Outcome.LANGUAGE, f"{main.language}: {_excerpt(text)}", text_hash=text_hash)
    if policy.filters:
        try:
            word = outcome_by_filters(policy.filters, Page.of(url, title, text, main.language, words, declared))
        except FilterFailure as failure:
            return PageResult(Outcome.FILTER_FAILED, _excerpt(str(failure), _ERROR_CHARACTERS), frames=failure.frames)
        if word:
            return PageResult(word, _excerpt(text), text_hash=text_hash, is_filtered=True)
    page_info = PageInfo(main.language, words, page.charset, page.media_type, reservation or "", declared)
    fingerprints = near if policy.dedup == "near" else fingerprint(text, None) if policy.dedup == "exact" else None
    document = Document.encode(url, title, text, page.source, page_info, fingerprints)
    return PageResult(Outcome.STORED, document=document.packed() if policy.packs else document, text_hash=text_hash)


def _hash_without_text(url: str, page: ParsedPage, result: PageResult) -> bytes:
    """Such a page is worth only its links. A notice may put a fresh token into those, or into its few words."""
    links = [link for link in page.links if link != url]
    words = result.detail.encode(errors="replace").translate(None, _VARYING)
    said = words if links and words else " ".join(links).encode(errors="replace")
    return xxhash.xxh3_64_digest(result.outcome.encode() + said)


def _excerpt(text: str, characters: int = _EXCERPT_CHARACTERS) -> str:
    """Enough for `why` and `sample` to show what was dropped."""
    return text[:characters].replace("\n", " / ")


@lru_cache(1)
def _link_memory(scope: Scope) -> LinkMemory:
    return LinkMemory(lambda url: scope.refusal(url) is None)
