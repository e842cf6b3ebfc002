"""What a response means for its link, as far as its status and headers tell."""

import re
from urllib.parse import unquote

from aiohttp import ClientResponse

from corpusmith.core.outcomes import Outcome, http_outcome
from corpusmith.core.urls import host_of, normalise, path_of, without_session
from corpusmith.core.visits import Link, Role, Visit
from corpusmith.fetch.fetcher import Response
from corpusmith.page.download import MAX_LIST_BYTES, MAX_PAGE_BYTES, has_text, media_type
from corpusmith.page.session_ids import without_session_ids

MAX_REDIRECTS = 10
PERMANENT_REDIRECTS = (301, 308)
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_XML_OR_GZIP = re.compile(r"(application|text)/(xml|(x-)?gzip)")
_NAME_OF_LIST = re.compile(r"sitemap|feed|rss|atom", re.IGNORECASE)


def is_url_list(link: Link, content_type: str) -> bool:
    """Whether it is to be read as a sitemap or a feed."""
    kind = media_type(content_type)
    if link.role == Role.SITEMAP or kind in _FEED_TYPES:
        return True
    return bool(_XML_OR_GZIP.fullmatch(kind)) and bool(_NAME_OF_LIST.search(path_of(link.url)))


def body_limit(link: Link, with_documents: bool, answer: ClientResponse) -> int:
    """0 for a body that is not worth reading."""
    content_type = answer.headers.get("Content-Type", "")
    is_wanted = has_text(link.url, answer.headers, with_documents)
    limit = MAX_LIST_BYTES if is_url_list(link, content_type) else MAX_PAGE_BYTES * is_wanted
    return limit if (answer.content_length or 0) <= limit else 0


def without_content(link: Link, with_documents: bool, response: Response) -> Visit | None:
    """How the visit ends, unless there is a body to parse."""
    ended = Visit(link, http_outcome(response.status), wire_bytes=len(response.body))
    content_type = response.headers.get("Content-Type", "")
    if (location := response.location) is not None:
        return redirected(ended, location, response.url)
    is_wanted = has_text(link.url, response.headers, with_documents) or is_url_list(link, content_type)
    refusal = refusal_of(response, is_wanted)
    return ended._replace(outcome=refusal[0], detail=refusal[1]) if refusal else None


def redirected(visit: Visit, location: str, base: str) -> Visit:
    link, target = visit.link, normalise(location, base)
    # Beside other parameters a `sid` may select a story. If it names a session, the page's own links will tell.
    if target and ("?" not in (bare := without_session(target)) or bare == link.url):
        target = without_session_ids([target], link.url)[0]
    if not target or target == link.url or link.hops >= MAX_REDIRECTS:
        return visit._replace(outcome=Outcome.BAD_REDIRECT, detail=location)
    # The target is one more queued URL, so it meets the filters, robots.txt and the address rule.
    return visit._replace(outcome=Outcome.REDIRECT, detail=target, links=[target])


def names_in_query(target: str, url: str) -> bool:
    """Whether a redirect's target carries the way back to `url`, as that of a login or a captcha does."""
    query, path = unquote(unquote(target.partition("?")[2])), unquote(unquote(path_of(url).partition("?")[0]))
    return f"=/{path}" in query or f"//{host_of(url)}" in query


def refusal_of(response: Response, is_wanted: bool) -> tuple[str, str] | None:
    """The outcome and its detail, if a response that is no redirect has nothing to parse."""
    if response.headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in response.headers:
        return Outcome.CHALLENGE, f"HTTP {response.status}"
    if response.status not in (200, 203):
        return http_outcome(response.status), ""
    if not is_wanted:
        return Outcome.MEDIA_TYPE, response.headers.get("Content-Type", "")
    return None if response.is_whole else (Outcome.TOO_LARGE, "")
