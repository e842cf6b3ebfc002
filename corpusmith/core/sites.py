"""What the public suffix list says about host names."""

from collections.abc import Container
from functools import cache, lru_cache
from typing import Any


@cache
def _suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


def is_address(host: str) -> bool:
    """For a host in normal form, where only an IPv4 address ends in a number."""
    return host.startswith("[") or host.rpartition(".")[2].isdigit()


def has_known_suffix(host: str) -> bool:
    return "." in host and _suffixes().publicsuffix(host, accept_unknown=False) is not None


@lru_cache(maxsize=20_000)
def site_of(host: str) -> str:
    """The registered domain: `example.cz` for `news.example.cz`."""
    return host if is_address(host) else _suffixes().privatesuffix(host) or host


def covering_name(host: str, names: Container[str]) -> str | None:
    """The one of `names` that is this host or a domain above it."""
    while host and host not in names:
        host = host.partition(".")[2]
    return host or None
