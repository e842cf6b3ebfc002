"""A page's traces outside the three series: the keys that cover them, and their erasure from logs and the index."""

import os
import re
from collections.abc import Set
from functools import lru_cache

from corpusmith.core.urls import host_of, normalise, signed_hash
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.files.search_index import delete_index, has_words_of, index_lock, index_paths


def traces_key(url_or_host: str) -> int:
    """A tombstone that erases traces only, and hides no stored page. A host's covers the hosts under it."""
    return signed_hash(f"traces of {url_or_host}")


def keys_of(requested: str) -> set[int]:
    """All tombstones that cover a URL, given as it was requested."""
    if not (url := normalise(requested)):
        return set()
    return {signed_hash(requested), signed_hash(url), traces_key(url), *_keys_of_host(host_of(url))}


@lru_cache(10_000)
def _keys_of_host(host: str) -> list[int]:
    labels = host.split(".")
    return [traces_key(".".join(labels[start:])) for start in range(len(labels))]


# The line of a URL that ends in a detail, which may be the first words of its page.
_WITH_DETAIL = re.compile(rb" (https?://\S+) (\(.*)")


def blank_logs(folder: CorpusFolder, tombstones: Set[int]) -> None:
    """Overwrites the details of these URLs in place, as a paused crawl keeps its log open."""
    for path in folder.logs():
        with path.open("r+b") as file:
            offset = 0
            for line in file:
                found = _WITH_DETAIL.search(line) if b" (" in line else None
                if found and not tombstones.isdisjoint(keys_of(found[1].decode(errors="replace"))):
                    os.pwrite(file.fileno(), b" " * len(found[2]), offset + found.start(2))
                offset += len(line)
            os.fsync(file.fileno())


def delete_search_index(folder: CorpusFolder) -> None:
    for path in index_paths(folder):
        with index_lock(path):
            delete_index(path)


def purge_search_index(folder: CorpusFolder, tombstones: Set[int]) -> None:
    """tantivy only hides a deleted page, and cannot be made to drop its words. So an index with any is deleted."""
    for path in index_paths(folder):
        with index_lock(path):
            if has_words_of(path, tombstones):
                delete_index(path)
