"""What a response means for its link, as far as its status and headers tell."""

import re
from urllib.parse import unquote

from aiohttp import ClientResponse

from corpusmith.core.outcomes import Outcome, PageError, http_outcome
from corpusmith.core.urls import host_of, normalise, path_of, without_session
from corpusmith.core.visits import Link, Role
from corpusmith.fetch.fetcher import Response
from corpusmith.page.download import MAX_LIST_BYTES, MAX_PAGE_BYTES, has_text, media_type
from corpusmith.page.session_ids import without_session_ids

MAX_REDIRECTS = 10
PERMANENT_REDIRECTS = (301, 308)
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_XML_OR_GZIP = re.compile(r"(application|text)/(xml|(x-)?gzip)")
_SITEMAP_OR_FEED = re.compile(r"sitemap|feed|rss|atom", re.IGNORECASE)


def is_url_list(link: Link, content_type: str) -> bool:
    """Whether it is to be read as a sitemap or a feed."""
    kind = media_type(content_type)
    if link.role == Role.SITEMAP or kind in _FEED_TYPES:
        return True
    return bool(_XML_OR_GZIP.fullmatch(kind)) and bool(_SITEMAP_OR_FEED.search(path_of(link.url)))


def body_limit(link: Link, with_documents: bool, answer: ClientResponse) -> int:
    """0 for a body that is not worth reading."""
    if is_url_list(link, answer.headers.get("Content-Type", "")):
        limit = MAX_LIST_BYTES
    else:
        limit = MAX_PAGE_BYTES if has_text(link.url, answer.headers, with_documents) else 0
    return limit if (answer.content_length or 0) <= limit else 0


def redirect_outcome(link: Link, location: str, base: str) -> tuple[Outcome, str]:
    """`redirect` with the target in normal form, or `bad-redirect` with the location as it came."""
    target = normalise(location, base)
    # Beside other parameters a `sid` may select a story. If it names a session, the page's own links will tell.
    if target and ("?" not in (bare := without_session(target)) or bare == link.url):
        target = without_session_ids([target], link.url)[0]
    if not target or target == link.url or link.hops >= MAX_REDIRECTS:
        return Outcome.BAD_REDIRECT, location
    return Outcome.REDIRECT, target


def names_in_query(target: str, url: str) -> bool:
    """Whether a redirect's target carries the way back to `url`, as that of a login or a captcha does."""
    query, path = unquote(unquote(target.partition("?")[2])), unquote(unquote(path_of(url).partition("?")[0]))
    return f"=/{path}" in query or f"//{host_of(url)}" in query


def require_body(response: Response, is_wanted_type: bool) -> None:
    """Raises PageError if a response that is no redirect has nothing to parse."""
    if response.headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in response.headers:
        raise PageError(Outcome.CHALLENGE, f"HTTP {response.status}")
    if response.status not in (200, 203):
        raise PageError(http_outcome(response.status))
    if not is_wanted_type:
        raise PageError(Outcome.MEDIA_TYPE, response.headers.get("Content-Type", ""))
    if not response.is_whole:
        raise PageError(Outcome.TOO_LARGE)
