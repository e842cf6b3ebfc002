"""The keys under which a URL's traces outside the three series are erased: its WARC records and its log lines."""

from functools import lru_cache

from corpusmith.corpus_io.urls import host_of, normalise, signed_hash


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
