"""Which answers of a host are alike. Equal strings mean like answers; an empty one says nothing about the host."""

from corpusmith.corpus_io.outcomes import Outcome, is_failure
from corpusmith.corpus_io.urls import is_same_host, path_of, signed_hash
from corpusmith.corpus_io.work import Link, Role, Visit
from corpusmith.crawler.responses import PERMANENT_REDIRECTS, names_in_query

NO_PAGE = "no page"
"""Of all failures, error statuses and temporary redirects: a ban may mix them."""
GUESSED_SITEMAP = "/sitemap.xml"
_TEXT = "text "
_OUR_FAULTS = (Outcome.RENDER_FAILED, Outcome.PARSER_FAILED, Outcome.INTERNAL_ERROR)
_NO_PAGE_OUTCOMES = (Outcome.NON_PUBLIC_ADDRESS, Outcome.BAD_REDIRECT)


def likeness_of(visit: Visit, *, status: int = 0, gist: int | None = None) -> str:
    """`status` is that of the response, and `gist` is from the judgement of its text, as far as there was one."""
    outcome = visit.outcome
    if outcome in _OUR_FAULTS:
        return ""
    if is_failure(outcome) or outcome.startswith("http-") or outcome in _NO_PAGE_OUTCOMES:
        return NO_PAGE
    if outcome == Outcome.REDIRECT:
        return _of_redirect(visit.link.url, visit.detail, status)
    # Images and other files come in long rows, and often pass a ban. A firewall may answer in JSON.
    if outcome == Outcome.MEDIA_TYPE and "json" in visit.detail:
        return NO_PAGE
    return "" if gist is None else f"{_TEXT}{gist:x}"


def is_text(likeness: str) -> bool:
    return likeness.startswith(_TEXT)


def is_guessed_sitemap(link: Link) -> bool:
    """Most sites have none, so whatever they answer is no sign of trouble, and no page."""
    return link.role == Role.LIST and f"/{path_of(link.url)}" == GUESSED_SITEMAP


def _of_redirect(url: str, target: str, status: int) -> str:
    if is_same_host(url, target) and path_of(url).rstrip("/") == path_of(target).rstrip("/"):
        return ""
    if status not in PERMANENT_REDIRECTS:
        return NO_PAGE
    # Pages that have moved go each to a place of its own.
    place = target.partition("?")[0] if names_in_query(target, url) else target
    return f"to {signed_hash(place):x}"
