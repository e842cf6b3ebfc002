"""Finds the text of pages that are about to be removed under other URLs: in mirrors, print views, archives and feeds.

Main texts are compared across the corpus. Sources are far larger, and are compared within each page's host.
"""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from contextlib import suppress
from heapq import nlargest
from itertools import islice

from multidict import CIMultiDict

from corpusmith.core.errors import PageErasedError
from corpusmith.core.outcomes import PageError
from corpusmith.core.records import BASE64
from corpusmith.core.sites import covering_name
from corpusmith.core.urls import host_of, normalise
from corpusmith.corpus_io.files import warc_index
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.series_files import SeriesFiles
from corpusmith.corpus_io.files.series_reader import SeriesReader
from corpusmith.corpus_io.files.traces import traces_key
from corpusmith.corpus_io.files.warc import DamagedArchiveError, read_responses
from corpusmith.corpus_io.state.removal import TextRepeats
from corpusmith.page.charsets import to_utf8
from corpusmith.page.download import MAX_PAGE_BYTES, Download

# Different products or rulings may share much of their wording. A feed often lacks an article's lead.
_SHARE_IN_PAGE, _SHARE_IN_RESPONSE = 0.85, 0.6
_PAGES_AT_ONCE = 50_000
# With more pages than this, looking for their longest words first saves no time.
_PAGES_PREFILTERED = 20
_BLOCK_TAG = re.compile(r"<\\?/?(?:p|div|br|li|d[dt]|t[dh]|h\d|pre|blockquote|title|description)\b[^<>]*>|\\n", re.I)
_TAG, _JSON_ESCAPE = re.compile(r"<!\[CDATA\[|<[^<>]*>"), re.compile(r"\\u([0-9a-fA-F]{4})")
_SENTENCE_END, _NO_LETTERS = re.compile(r'[.!?:"。]'), re.compile(r"[^\w\n]+")
# No page writes these letters as entities.
_ASCII_WORD = re.compile(r"[a-zA-Z]{5,30}")


class _Texts:
    """Pages by their sentences. Each is filed under its rarest ones, of which any repeat must have one."""

    def __init__(self, sentences: Iterable[tuple[str, Iterable[str]]], share: float) -> None:
        self._lengths = {url: {hash(text): len(text) for text in texts if text} for url, texts in sentences}
        self._share = share
        counts = Counter(key for lengths in self._lengths.values() for key in lengths)
        self._filed: defaultdict[int, list[str]] = defaultdict(list)
        for url, lengths in self._lengths.items():
            may_lack = (1 - share) * sum(lengths.values())
            for key in sorted(lengths, key=lambda key: (counts[key], -lengths[key])):
                self._filed[key].append(url)
                if (may_lack := may_lack - lengths[key]) < 0:
                    break

    def within(self, sentences: Iterable[str]) -> set[str]:
        """The pages that have their share of text among these sentences."""
        keys = set(map(hash, sentences))
        candidates = {url for key in self._filed.keys() & keys for url in self._filed[key]}
        return {url for url in candidates if self._share_in(keys, url) >= self._share}

    def _share_in(self, keys: Set[int], url: str) -> float:
        lengths = self._lengths[url]
        return sum(length for key, length in lengths.items() if key in keys) / sum(lengths.values())


class _SourceMatcher:
    """The same for HTML and feeds, whose sentences are compared by their letters and digits alone."""

    def __init__(self, texts: Mapping[str, str], share: float) -> None:
        self._texts = _Texts(((url, _letters(text)) for url, text in texts.items()), share)
        self._words: list[bytes] = []
        if len(texts) <= _PAGES_PREFILTERED:
            for text in texts.values():
                words = nlargest(5, set(_ASCII_WORD.findall(text)), key=len)
                self._words += map(str.encode, words if len(words) == 5 else [""])

    def within(self, source: bytes) -> set[str]:
        if self._words and not any(word in source for word in self._words):
            return set()
        # A feed may carry its HTML escaped, and JSON its letters.
        markup = _JSON_ESCAPE.sub(lambda code: chr(int(code[1], 16)), html.unescape(source.decode(errors="replace")))
        text = _TAG.sub("", _BLOCK_TAG.sub("\n", markup.replace("\n", " ")))
        return self._texts.within(_letters(html.unescape(text)))


def find_repeats(folder: CorpusFolder, urls: Collection[str], hosts: Collection[str]) -> TextRepeats:
    """For the stored pages among `urls`, and all those of `hosts`. It only reads, so a crawl can go on meanwhile."""
    reader, named = SeriesReader(folder.path), set(urls)
    found = TextRepeats(defaultdict(set), set())

    def is_going(url: str) -> bool:
        return url in named or bool(hosts and covering_name(host_of(url), hosts))

    every_page = reader.pages(folder.manifest()) if hosts else filter(None, map(reader.find, named))
    going = (info for info in every_page if is_going(info.url))
    while texts := {info.url: reader.title_and_text(info)[1] for info in islice(going, _PAGES_AT_ONCE)}:
        main_texts = _Texts(((url, _sentences(text)) for url, text in texts.items()), _SHARE_IN_PAGE)
        texts = {url: text for url, text in texts.items() if not covering_name(host_of(url), hosts)}
        sources, their_hosts = _SourceMatcher(texts, _SHARE_IN_PAGE), set(map(host_of, texts))
        for info in (info for info in reader.pages(folder.manifest()) if not is_going(info.url)):
            with suppress(PageErasedError):
                repeated = main_texts.within(_sentences(reader.title_and_text(info)[1]))
                if host_of(info.url) in their_hosts and info.page_info.charset != BASE64:
                    repeated |= sources.within(reader.original(info))
                if repeated:
                    found.pages[info.url] |= repeated
        responses = _SourceMatcher(texts, _SHARE_IN_RESPONSE)
        unstored = _unstored_responses(folder, reader, their_hosts)
        found.responses.update(url for url, source in unstored if responses.within(source))
    return found


def _unstored_responses(folder: CorpusFolder, reader: SeriesReader, hosts: Set[str]) -> Iterator[tuple[str, bytes]]:
    """The feeds and dropped pages of these hosts that the WARC files hold, in UTF-8."""
    for name in warc_index.files_holding(SeriesFiles(folder), folder.manifest(), map(traces_key, hosts)):
        with suppress(DamagedArchiveError):  # a running crawl is writing the last record
            for response in read_responses(folder.path / name, MAX_PAGE_BYTES):
                url = normalise(response.url)
                if url and host_of(url) in hosts and not reader.find(url):
                    download = Download.of(url, CIMultiDict(response.headers), response.body)
                    with suppress(PageError):
                        yield url, to_utf8(download.content(MAX_PAGE_BYTES), download.content_type, url)[1]


def _sentences(text: str) -> list[str]:
    return text.replace(".\n", "\n").replace(". ", "\n").removesuffix(".").split("\n")


def _letters(text: str) -> list[str]:
    return _NO_LETTERS.sub("", _SENTENCE_END.sub("\n", text)).split("\n")
