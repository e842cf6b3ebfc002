"""What an answer says about its host: nothing (an empty string), that there is no page, or which text there is."""

from collections.abc import Iterable

from corpusmith.core.outcomes import Outcome, is_failure
from corpusmith.core.urls import is_same_host, path_of
from corpusmith.core.visits import Link, Role, Visit
from corpusmith.fetch.responses import PERMANENT_REDIRECTS

NO_PAGE = "no page"
"""Of all failures, error statuses and redirects: a ban may mix them."""
GUESSED_SITEMAP = "/sitemap.xml"
_OUR_FAULTS = (Outcome.RENDER_FAILED, Outcome.PARSER_FAILED, Outcome.FILTER_FAILED, Outcome.INTERNAL_ERROR)
_NO_PAGE_OUTCOMES = (Outcome.NON_PUBLIC_ADDRESS, Outcome.BAD_REDIRECT)


def likeness_of(visit: Visit, *, status: int = 0, gist: bytes = b"") -> str:
    """`status` is that of the response, and `gist` is from the judgement of its text, as far as there was one."""
    outcome = visit.outcome
    if outcome in _OUR_FAULTS:
        return ""
    if gist and outcome != Outcome.CHALLENGE:
        return gist.hex()
    if is_failure(outcome) or outcome.startswith("http-") or outcome in _NO_PAGE_OUTCOMES:
        return NO_PAGE
    if outcome == Outcome.REDIRECT:
        return "" if _is_same_page(visit.link.url, visit.detail, status) else NO_PAGE
    # Images and other files come in long rows, and often pass a ban. A firewall may answer in JSON.
    return NO_PAGE if outcome == Outcome.MEDIA_TYPE and "json" in visit.detail else ""


def is_text(likeness: str) -> bool:
    return bool(likeness) and likeness != NO_PAGE


def is_same_text(one: str, other: str, share: float = 0.5) -> bool:
    """Whether two texts share that much of their wording. Copies of a notice differ in times, ids and URLs."""
    if len(one) != len(other) or not is_text(one):
        return False
    size = len(one) // 2
    return (int(one, 16) ^ int(other, 16)).to_bytes(size).count(0) >= share * size


def are_same_links(one: Iterable[str], other: Iterable[str]) -> bool:
    """Pages that share much wording still lead to different places. A notice may vary in one link."""
    return len(set(map(place_of, one)).symmetric_difference(map(place_of, other))) <= 2


def place_of(url: str) -> str:
    """Where a redirect leads, without the query that may carry a token or the way back."""
    return url.partition("?")[0]


def is_guessed_sitemap(link: Link) -> bool:
    """Most sites have none, so whatever they answer is no sign of trouble, and no page."""
    return link.role == Role.SITEMAP and f"/{path_of(link.url)}" == GUESSED_SITEMAP


def _is_same_page(url: str, target: str, status: int) -> bool:
    has_same_path = path_of(url).rstrip("/") == path_of(target).rstrip("/")
    return has_same_path and (status in PERMANENT_REDIRECTS or is_same_host(url, target))
