"""A response's signature, by which a host's health tells whether it gives the same answer to every URL.

It is NO_PAGE, or a hash of the page's text in hex, or empty for a response that says nothing about its host.
"""

from collections.abc import Iterable

from corpusmith.core.outcomes import Outcome, is_failure
from corpusmith.core.urls import is_same_host, path_of
from corpusmith.core.visits import Link, Role
from corpusmith.fetch.responses import PERMANENT_REDIRECTS

NO_PAGE = "no page"
"""Shared by all failures, error statuses and redirects, as a ban may mix them."""
GUESSED_SITEMAP = "/sitemap.xml"
_OUR_FAULTS = frozenset((Outcome.RENDER_FAILED, Outcome.PARSER_FAILED, Outcome.FILTER_FAILED, Outcome.INTERNAL_ERROR))
_NO_PAGE_OUTCOMES = (Outcome.NON_PUBLIC_ADDRESS, Outcome.BAD_REDIRECT)


def signature_of(url: str, outcome: str, detail: str, *, status: int = 0, text_hash: bytes = b"") -> str:
    """`status` is the HTTP status, and `text_hash` comes from the pipeline, for a response that got so far."""
    if outcome in _OUR_FAULTS:
        return ""
    if text_hash and outcome != Outcome.CHALLENGE:
        return text_hash.hex()
    if is_failure(outcome) or outcome.startswith("http-") or outcome in _NO_PAGE_OUTCOMES:
        return NO_PAGE
    if outcome == Outcome.REDIRECT:
        return "" if _is_same_page(url, detail, status) else NO_PAGE
    # Images and other files come in long rows, and a ban often spares them. A firewall may answer in JSON.
    return NO_PAGE if outcome == Outcome.MEDIA_TYPE and "json" in detail else ""


def is_text(signature: str) -> bool:
    return bool(signature) and signature != NO_PAGE


def is_same_text(one: str, other: str, share: float = 0.5) -> bool:
    """Whether two texts share that much of their wording. Copies of a block page differ in times, ids and URLs."""
    if len(one) != len(other) or not is_text(one):
        return False
    size = len(one) // 2
    return (int(one, 16) ^ int(other, 16)).to_bytes(size).count(0) >= share * size


def are_same_links(one: Iterable[str], other: Iterable[str]) -> bool:
    """Real pages with similar wording still link to different URLs. A block page may vary in one link."""
    return len(set(map(without_query, one)).symmetric_difference(map(without_query, other))) <= 2


def without_query(url: str) -> str:
    """For comparing redirect targets, whose query may carry a token or a return URL."""
    return url.partition("?")[0]


def is_guessed_sitemap(link: Link) -> bool:
    """Most sites have no /sitemap.xml, so whatever they answer for it is neither a page nor a sign of trouble."""
    return link.role == Role.SITEMAP and f"/{path_of(link.url)}" == GUESSED_SITEMAP


def _is_same_page(url: str, target: str, status: int) -> bool:
    has_same_path = path_of(url).rstrip("/") == path_of(target).rstrip("/")
    return has_same_path and (status in PERMANENT_REDIRECTS or is_same_host(url, target))
