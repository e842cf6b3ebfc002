"""What became of a URL, and the error that ends its way early. The same names serve the counters, the log and `why`."""

from enum import StrEnum
from typing import Self


class Outcome(StrEnum):
    """The outcomes of Corpusmith's own. HTTP statuses and the words of users' filters are outcomes too."""

    meaning: str

    def __new__(cls, name: str, meaning: str) -> Self:
        outcome = str.__new__(cls, name)
        outcome._value_ = name
        outcome.meaning = meaning
        return outcome

    QUEUED = "queued", "waits in the queue"
    STORED = "stored", "is in the corpus"

    OUT_OF_SCOPE = "out-of-scope", "matches no RexExp, or is not on a start URL's site"
    EXCLUDED = "excluded", "matches an Exclude"
    TOO_DEEP = "too-deep", "is more than MaxDepth links from a start URL"
    TRAP = "trap", "looks like one of an endless series of URLs"
    NON_PUBLIC_ADDRESS = "non-public-address", "has an address that is not public; AllowNetwork can admit it"
    SITE_LIMIT = "site-limit", "is on a site that has given MaxPagesPerSite"
    BLOCKED = "blocked", "is on a host that the operator blocked"
    REMOVED = "removed", "was taken out by the operator"
    LOW_YIELD = "low-yield", "was set aside, as its host gives too little text in a wanted language"
    ROBOTS = "robots", "is disallowed by robots.txt"

    SITEMAP = "sitemap", "is a sitemap or a feed, and was read for its URLs"
    NO_SITEMAP = "no-sitemap", "was tried as a sitemap or a feed, and gave none"
    REDIRECT = "redirect", "redirects to another URL"
    BAD_REDIRECT = "bad-redirect", "redirects to itself, too often, or to something that is no web address"
    DNS_ERROR = "dns-error", "has a host name that could not be resolved"
    CONNECTION_ERROR = "connection-error", "could not be reached, or gave no valid answer"
    TLS_ERROR = "tls-error", "has an invalid certificate, or TLS failed"
    TIMEOUT = "timeout", "did not arrive within Timeout"
    CUT_SHORT = "cut-short", "arrived incomplete, or with broken compression"
    TOO_LARGE = "too-large", "is over the size limit"
    MEDIA_TYPE = "media-type", "is neither HTML nor plain text, nor a document that `Documents` lets in"
    BAD_DOCUMENT = "bad-document", "is a PDF or Word file that is damaged, or locked with a password"

    RENDER_FAILED = "render-failed", "failed in the browser"
    PARSER_FAILED = "parser-failed", "crashed the parser, or took too long to parse"
    FILTER_FAILED = "filter-failed", "made a Filter raise an exception, or take too long; the log has the traceback"
    NOINDEX = "noindex", "asks not to be indexed"
    NOAI = "noai", "is marked noai"
    TDM_RESERVED = "tdm-reserved", "is reserved against text and data mining"
    CONTENT_SIGNAL = "content-signal", "is reserved against AI training by Content-Signal or Content-Usage"

    EMPTY = "empty", "has no main text"
    TOO_SHORT = "too-short", "is nearly empty"
    SOFT_404 = "soft-404", "only says that the page does not exist"
    PARKED_DOMAIN = "parked-domain", "is the placeholder of an unused domain"
    CHALLENGE = "challenge", "is a test for robots, or says that they are blocked"
    REPETITIVE = "repetitive", "repeats the same few words"
    GARBLED = "garbled", "has text in a broken encoding, or no words"
    LANGUAGE = "language", "is in a language that is not wanted"
    DUPLICATE = "duplicate", "has the same text as a stored page"
    NEAR_DUPLICATE = "near-duplicate", "has nearly the same text as a stored page"

    INTERNAL_ERROR = "internal-error", "met a fault in Corpusmith; the log has the details"


def http_outcome(status: int) -> str:
    return f"http-{status}"


def meaning_of(outcome: str, if_unknown: str = "was dropped by a Filter") -> str:
    if outcome.startswith("http-"):
        return f"was answered with HTTP status {outcome.removeprefix('http-')}"
    return next((known.meaning for known in Outcome if known == outcome), if_unknown)


def is_failure(outcome: str) -> bool:
    """Whether the network, the server or Corpusmith was at fault, so that another day may bring the page."""
    return outcome in _FAILURES or (outcome.startswith("http-") and outcome not in GONE)


def is_answer_of_host(outcome: str) -> bool:
    """Whether it rests on what the host answered, rather than on the crawl's settings or the operator."""
    return outcome not in _NOT_FROM_HOST


def may_pass(outcome: str) -> bool:
    """Whether another try in a moment may bring the page."""
    return outcome in _PASSING or (outcome.startswith("http-5") and outcome not in ("http-501", "http-505"))


GONE = (http_outcome(404), http_outcome(410))
_NETWORK_FAULTS = {Outcome.DNS_ERROR, Outcome.CONNECTION_ERROR, Outcome.TLS_ERROR, Outcome.TIMEOUT, Outcome.CUT_SHORT}
_FAILURES: set[str] = {*_NETWORK_FAULTS, Outcome.CHALLENGE, Outcome.PARSER_FAILED, Outcome.INTERNAL_ERROR}
_FAILURES |= {Outcome.RENDER_FAILED, Outcome.FILTER_FAILED}
_NOT_FROM_HOST = {Outcome.QUEUED, Outcome.STORED, Outcome.REMOVED, Outcome.BLOCKED, Outcome.OUT_OF_SCOPE}
_NOT_FROM_HOST |= {Outcome.EXCLUDED, Outcome.TOO_DEEP, Outcome.TRAP, Outcome.SITE_LIMIT}
# A host that served robots.txt and then has a non-public address is having trouble with its DNS.
_PASSING = {*_NETWORK_FAULTS, Outcome.NON_PUBLIC_ADDRESS, *map(http_outcome, (408, 429))}


PROXY_FAULT = "proxy-fault"
LEASE_LAPSED = "lease-lapsed"
"""These two are never a URL's outcome: the crawl waits until the proxy works, or the lease is renewed."""


_WITHOUT_SETTINGS: dict[str, str] = {
    PROXY_FAULT: "was not fetched, as the proxy refused",
    Outcome.TIMEOUT: "did not arrive in time",
    Outcome.MEDIA_TYPE: "is neither HTML nor a PDF or Word file",
    Outcome.NON_PUBLIC_ADDRESS: "has an address that is not public; --allow-network can admit it",
}


class PageError(Exception):
    """A URL could not be fetched, or its content not be read. `outcome` says how, and `detail` why."""

    def __init__(self, outcome: str, detail: str = "") -> None:
        super().__init__(outcome, detail)
        self.outcome, self.detail = outcome, detail

    def __str__(self) -> str:
        return f"{self.outcome} ({self.detail})" if self.detail else self.outcome

    def in_words(self) -> str:
        """Completes a sentence that begins with the URL. It names no setting, as it is shown outside a crawl."""
        meaning = _WITHOUT_SETTINGS.get(self.outcome) or meaning_of(self.outcome, if_unknown=self.outcome)
        return f"{meaning} ({self.detail})" if self.detail else meaning
