"""Runs in the workers: keeps each downloaded page or says why not, and picks the links to follow."""

from collections.abc import Sequence
from functools import lru_cache

import xxhash

from corpusmith.corpus_io.outcomes import Outcome
from corpusmith.corpus_io.records import Document, Facts
from corpusmith.corpus_io.tokens.length import bounded_title, count_words
from corpusmith.crawler.judging.policy import Judgement, Policy
from corpusmith.crawler.page.damage import is_damaged, without_damaged
from corpusmith.crawler.page.download import MAX_LINKS, Download, UnreadableError
from corpusmith.crawler.page.fingerprints import fingerprint, shingles_of
from corpusmith.crawler.page.junk import is_nearly_empty, junk_outcome
from corpusmith.crawler.page.language import identify, without_foreign
from corpusmith.crawler.page.language_leads import find_leads
from corpusmith.crawler.page.links import LinkMemory
from corpusmith.crawler.page.parsing import Page, Text, parse, texts_of
from corpusmith.crawler.page.url_lists import read_list
from corpusmith.crawler.rules.scope import Scope

_EXCERPT_CHARACTERS = 120
_GIST_BYTES = 64
# Times, counters and request ids.
_VARYING = b"0123456789abcdefABCDEF-"
_BYTES_AT_ONCE, _BYTES_A_LINK = 8_000_000, 100


def judge(downloads: Sequence[Download], policy: Policy) -> list[Judgement]:
    """For the first of them, or more: compression hides how large they are, and all are in memory together.

    Each stage takes all the pages in a row, which keeps its code and tables in the processor's cache.
    """
    read: list[Page | Judgement] = []
    held = 0
    while len(read) < len(downloads) and held < _BYTES_AT_ONCE:
        read.append(last := _read(downloads[len(read)], policy))
        held += last.size if isinstance(last, Page) else _BYTES_A_LINK * len(last.links)
    texts = iter(texts_of([page for page in read if isinstance(page, Page)]))
    return [
        _judge_page(download.url, page, next(texts), policy) if isinstance(page, Page) else page
        for download, page in zip(downloads, read, strict=False)
    ]


def _read(download: Download, policy: Policy) -> Page | Judgement:
    """A judgement for what is no page."""
    try:
        if download.is_url_list and policy.scope:
            return _judge_list(download, policy.scope, policy.languages)
        memory = _link_memory(policy.scope) if policy.scope else None
        return parse(download, memory, with_labels=bool(policy.languages), with_documents=policy.reads_documents)
    except UnreadableError as error:
        return Judgement(error.outcome, error.detail)


def _judge_page(url: str, page: Page, text: Text, policy: Policy) -> Judgement:
    judgement = _judge_text(url, page, text, policy)
    if not judgement.gist:
        judgement = judgement._replace(gist=_gist_without_text(url, page, judgement))
    if page.directives.nofollow or not (scope := policy.scope):
        return judgement
    links, wanted = page.links[:MAX_LINKS], policy.languages
    leads = find_leads(url, links, page.labels, text.language in wanted, wanted) if wanted else []
    feeds = [feed for feed in page.feeds if scope.follows_list(feed, url)]
    return judgement._replace(links=links, leads=leads, lists=feeds, cuts=["links"] * (len(page.links) > MAX_LINKS))


def _judge_list(download: Download, scope: Scope, languages: frozenset[str]) -> Judgement:
    found = read_list(download)
    links = [url for url in found.pages if scope.refusal(url) is None]
    leads = find_leads(download.url, links, (), False, languages) if languages else []
    lists = [url for url in found.lists if scope.follows_list(url, download.url)]
    detail = f"{len(found.pages) + len(found.lists):,} URLs"
    return Judgement(Outcome.SITEMAP, detail, None, links, leads, lists, ["sitemap"] * found.is_cut)


def _judge_text(url: str, page: Page, main: Text, policy: Policy) -> Judgement:
    reservation = page.directives.reservation
    if page.directives.noindex:
        return Judgement(Outcome.NOINDEX)
    if reservation and not policy.keeps_reserved:
        return Judgement(reservation)
    title, declared = bounded_title(page.title), main.declared
    if policy.drops_junk:
        title = "" if is_damaged(title) else title
        declared = declared._replace(author="") if is_damaged(declared.author) else declared
        if len(sound := without_damaged(main.paragraphs)) < len(main.paragraphs):
            if is_nearly_empty(rest := "\n".join(sound)):
                return Judgement(Outcome.GARBLED, _excerpt("\n".join(main.paragraphs)))
            main = Text(sound, identify(rest), declared)
    is_wanted = not policy.languages or main.language in policy.languages
    paragraphs = (
        without_foreign(main.paragraphs, policy.languages) if policy.languages and is_wanted else main.paragraphs
    )
    text = "\n".join(paragraphs)
    words, shingles = count_words(text), shingles_of(text)
    if policy.drops_junk and (outcome := junk_outcome(page.title, paragraphs, text, words, shingles)):
        return Judgement(outcome, _excerpt(text or page.title))
    if not paragraphs:
        return Judgement(Outcome.EMPTY)
    near = fingerprint(text, shingles)
    gist = near.sketch[:_GIST_BYTES]
    if not is_wanted:
        return Judgement(Outcome.LANGUAGE, f"{main.language}: {_excerpt(text)}", gist=gist)
    facts = Facts(main.language, words, page.charset, page.media_type, reservation or "", declared)
    prints = near if policy.dedup == "near" else fingerprint(text, None) if policy.dedup == "exact" else None
    document = Document.encode(url, title, text, page.source, facts, prints)
    return Judgement(Outcome.STORED, document=document.packed() if policy.packs else document, gist=gist)


def _gist_without_text(url: str, page: Page, judgement: Judgement) -> bytes:
    """Such a page is worth only its links. A notice may put a fresh token into those, or into its few words."""
    links = [link for link in page.links if link != url]
    words = judgement.detail.encode(errors="replace").translate(None, _VARYING)
    said = words if links and words else " ".join(links).encode(errors="replace")
    return xxhash.xxh3_64_digest(judgement.outcome.encode() + said)


def _excerpt(text: str) -> str:
    """Enough for `why` and `sample` to show what was dropped."""
    return text[:_EXCERPT_CHARACTERS].replace("\n", " / ")


@lru_cache(1)
def _link_memory(scope: Scope) -> LinkMemory:
    return LinkMemory(lambda url: scope.refusal(url) is None)
