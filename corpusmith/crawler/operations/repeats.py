"""Finds the text of pages that are about to be removed under other URLs: in mirrors, print views, archives and feeds.

Main texts are compared across the corpus. Sources are far larger, and are compared within each page's host.
"""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Set
from contextlib import suppress
from heapq import nlargest
from itertools import islice

from multidict import CIMultiDict

from corpusmith.core.errors import PageErasedError
from corpusmith.core.failures import PageError
from corpusmith.core.records import BASE64, Info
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

_SHARE_OF_TEXT = 0.85
_PAGES_AT_ONCE, _REPEATS_NAMED = 50_000, 20
# With more pages than this, looking for their longest words first saves no time.
_PAGES_PREFILTERED = 20
_BLOCK_TAG = re.compile(
    r"</?(?:p|div|br|li|d[dt]|t[dh]|h\d|pre|blockquote|figcaption|title|description|content)\b[^<>]*>", re.I
)
_TAG, _LONG_WORD = re.compile(r"<!\[CDATA\[|<[^<>]*>"), re.compile(r"\w{5,30}")
_NO_LETTERS = re.compile(r"[^\w\n]+")


class _Texts:
    """Pages by their paragraphs. Each is filed under its rarest ones, of which any repeat must have one."""

    def __init__(self, paragraphs: Iterable[tuple[str, Iterable[str]]]) -> None:
        self._lengths = {url: {hash(text): len(text) for text in texts if text} for url, texts in paragraphs}
        counts = Counter(key for lengths in self._lengths.values() for key in lengths)
        self._filed: defaultdict[int, list[str]] = defaultdict(list)
        for url, lengths in self._lengths.items():
            may_lack = (1 - _SHARE_OF_TEXT) * sum(lengths.values())
            for key in sorted(lengths, key=lambda key: (counts[key], -lengths[key])):
                self._filed[key].append(url)
                if (may_lack := may_lack - lengths[key]) < 0:
                    break

    def within(self, paragraphs: Iterable[str]) -> list[str]:
        """The pages that have nearly all their text among these paragraphs."""
        keys = set(map(hash, paragraphs))
        candidates = {url for key in keys if key in self._filed for url in self._filed[key]}
        return [url for url in candidates if self._share_in(keys, url) >= _SHARE_OF_TEXT]

    def _share_in(self, keys: Set[int], url: str) -> float:
        lengths = self._lengths[url]
        return sum(length for key, length in lengths.items() if key in keys) / sum(lengths.values())


class _SourceMatcher:
    """The same for HTML and feeds, whose paragraphs are compared by their letters and digits alone."""

    def __init__(self, reader: SeriesReader, pages: Collection[Info]) -> None:
        texts = {info: reader.title_and_text(info)[1] for info in pages}
        self._texts = _Texts((info.url, _letters(text)) for info, text in texts.items())
        self._words: list[bytes] = []
        if len(pages) <= _PAGES_PREFILTERED:
            for info, text in texts.items():
                source = reader.original(info)
                words = {word.encode() for word in _LONG_WORD.findall(text)}
                self._words += nlargest(3, filter(source.__contains__, words), key=len) or [b""]

    def within(self, source: bytes) -> list[str]:
        if self._words and not any(word in source for word in self._words):
            return []
        markup = source.decode(errors="replace").replace("\n", " ")
        if markup.lstrip().startswith("<?xml"):  # a feed may carry its HTML escaped
            markup = html.unescape(markup)
        return self._texts.within(_letters(html.unescape(_TAG.sub("", _BLOCK_TAG.sub("\n", markup)))))


def find_repeats(folder: CorpusFolder, urls: Collection[str], hosts: Collection[str]) -> TextRepeats:
    """For the stored pages among `urls`, and all those of `hosts`. It only reads, so a crawl can go on meanwhile."""
    reader, named = SeriesReader(folder.path), set(urls)
    found = TextRepeats(defaultdict(list), set())

    def is_going(url: str) -> bool:
        return url in named or bool(hosts and covering_name(host_of(url), hosts))

    every_page = reader.pages(folder.manifest()) if hosts else filter(None, map(reader.find, named))
    going = (info for info in every_page if is_going(info.url))
    while pages := list(islice(going, _PAGES_AT_ONCE)):
        texts = _Texts((info.url, reader.title_and_text(info)[1].split("\n")) for info in pages)
        single = [info for info in pages if not covering_name(host_of(info.url), hosts)]
        matcher, their_hosts = _SourceMatcher(reader, single), {host_of(info.url) for info in single}
        for info in reader.pages(folder.manifest()):
            with suppress(PageErasedError):
                repeated = [] if is_going(info.url) else texts.within(reader.title_and_text(info)[1].split("\n"))
                if host_of(info.url) in their_hosts and info.page_info.charset != BASE64 and not is_going(info.url):
                    repeated += matcher.within(reader.original(info))
                for url in set(repeated):
                    if len(found.pages[url]) < _REPEATS_NAMED:
                        found.pages[url].append(info.url)
        unstored = _unstored_responses(folder, reader, their_hosts)
        found.responses.update(url for url, source in unstored if matcher.within(source))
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


def _letters(text: str) -> list[str]:
    return _NO_LETTERS.sub("", text).split("\n")
