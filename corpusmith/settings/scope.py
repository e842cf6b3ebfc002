"""Which links a crawl follows."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from corpusmith.core.outcomes import Outcome
from corpusmith.core.sites import is_address
from corpusmith.core.urls import host_of, is_same_host, port_of, signed_hash
from corpusmith.core.visits import Role

_PATTERN_SECONDS, _LEAST_PATTERN_SECONDS = 0.1, 0.002


@dataclass(frozen=True, slots=True)
class Refusal:
    """The outcome of a URL that a rule keeps out, and which rule that is."""

    outcome: Outcome
    detail: str


class StartSites:
    """The sites and literal addresses that start URLs name, at eight bytes each: there can be millions."""

    def __init__(self, packed: bytes = b"") -> None:
        self._hashes = array("q", packed)

    def __bytes__(self) -> bytes:
        return self._hashes.tobytes()

    @staticmethod
    def keys(origin: str) -> list[int]:
        url = f"{origin}/"
        host = host_of(url)
        literal = [f"{host.strip('[]')} {port_of(url)}"] if is_address(host) or host == "localhost" else []
        return [signed_hash(key) for key in (_site(url), *literal)]

    @classmethod
    def from_keys(cls, keys: Iterable[int]) -> "StartSites":
        return cls(array("q", sorted(keys)).tobytes())

    def with_sites_of(self, urls: Iterable[str]) -> "StartSites":
        """Their addresses are not named by the operator, so the address rule stays as it is."""
        return self.from_keys({*self._hashes, *(signed_hash(_site(url)) for url in urls)})

    def has_site(self, url: str) -> bool:
        return self._has(_site(url))

    def names_literally(self, host: str, port: int) -> bool:
        return self._has(f"{host} {port}")

    def _has(self, key: str) -> bool:
        wanted = signed_hash(key)
        at = bisect_left(self._hashes, wanted)
        return at < len(self._hashes) and self._hashes[at] == wanted


def _site(url: str) -> str:
    return url.split("/", 3)[2].removeprefix("www.")


class Scope:
    """Decides by RexExp, Exclude and the start sites whether a URL belongs to the crawl."""

    def __init__(self, patterns: Sequence[str], exclusions: Sequence[str], start_sites: StartSites) -> None:
        self._patterns = list(map(UrlPattern, patterns))
        self._exclusions = list(map(UrlPattern, exclusions))
        self.start_sites = start_sites

    def refusal(self, url: str) -> Refusal | None:
        """Why a link in normal form is not followed; None if it is."""
        if exclusion := self.exclusion(url):
            return exclusion
        if not self._patterns:
            if self.start_sites.has_site(url):
                return None
            return Refusal(Outcome.OUT_OF_SCOPE, "there is no RexExp, so only the start URLs' sites are crawled")
        cause = "no RexExp is found in it"
        for pattern in self._patterns:
            if found := pattern.is_in(url):
                return None
            if found is None:
                cause = f"RexExp {pattern.text} took too long"
        return Refusal(Outcome.OUT_OF_SCOPE, cause)

    def refusal_as(self, role: int, url: str) -> Refusal | None:
        """For a URL that was queued. A sitemap is a means to pages, so it need not look like one of them."""
        return self.exclusion(url) if role == Role.SITEMAP else self.refusal(url)

    def takes_as_start(self, url: str) -> bool:
        """For where a start URL redirects. It meets Exclude, and another site has to be added first."""
        return not self.exclusion(url) and (bool(self._patterns) or self.start_sites.has_site(url))

    def exclusion(self, url: str) -> Refusal | None:
        for pattern in self._exclusions:
            if (found := pattern.is_in(url)) is not False:
                return Refusal(Outcome.EXCLUDED, f"Exclude {pattern.text}{'' if found else ' took too long'}")
        return None

    def follows_list(self, url: str, named_by: str) -> bool:
        """A host's own sitemaps and feeds are read even if no RexExp matches them."""
        return not (self.exclusion if is_same_host(url, named_by) else self.refusal)(url)


class UrlPattern:
    """A user's regular expression with a time limit, so that one that backtracks badly cannot hang the crawl."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._compiled = regex.compile(text)
        self._seconds = _PATTERN_SECONDS

    def is_in(self, url: str) -> bool | None:
        """None if it ran out of time. Then it gets less for the next URL, as a page can have thousands such."""
        try:
            return bool(self._compiled.search(url, timeout=self._seconds))
        except TimeoutError:
            self._seconds = max(self._seconds / 2, _LEAST_PATTERN_SECONDS)
            return None
