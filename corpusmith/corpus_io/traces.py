"""Erases the text of removed pages from the logs and the search index."""

import os
import re
from collections.abc import Set

from corpusmith.corpus_io.folder import CorpusFolder
from corpusmith.corpus_io.search.location import delete_index, index_lock, index_paths
from corpusmith.corpus_io.tombstones import keys_of

# The line of a URL that ends in a detail, which may be the first words of its page.
_WITH_DETAIL = re.compile(rb" (https?://\S+) (\(.*)")


def blank_logs(folder: CorpusFolder, tombstones: Set[int]) -> None:
    """In place, as a crawl that has stepped aside keeps its log open."""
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
    """tantivy only hides a deleted page, and cannot be made to drop its words. So the index goes, if it has any."""
    for path in index_paths(folder):
        with index_lock(path):
            try:
                from corpusmith.corpus_io.search.index import has_words_of

                is_clean = not has_words_of(path, tombstones)
            except ImportError:
                is_clean = False
            if not is_clean:
                delete_index(path)
