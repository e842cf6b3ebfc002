"""Fetches the files in which a site states its rules: robots.txt and tdmrep.json."""

import zlib
from collections.abc import Callable

from corpusmith.core.content_coding import decompress
from corpusmith.core.failures import PageError
from corpusmith.core.outcomes import Outcome, http_outcome
from corpusmith.core.urls import normalise
from corpusmith.fetch.fetcher import Fetch, RequestContext
from corpusmith.fetch.robots import MAX_FILE_BYTES

NO_FILE = zlib.compress(b"")
_MAX_REDIRECTS = 5


async def fetch_site_file(fetch: Fetch, url: str, context: RequestContext, on_cut: Callable[[str], None]) -> bytes:
    """The file, compressed for keeping, or NO_FILE. Raises PageError if the site cannot say now whether it has one."""
    for _ in range(1 + _MAX_REDIRECTS):
        response = await fetch(url, lambda _: MAX_FILE_BYTES, context)
        if response.location is not None and (target := normalise(response.location, url)):
            url = target
            continue
        if response.status == 429 or response.status >= 500:
            raise PageError(http_outcome(response.status))
        if not 200 <= response.status < 300:
            break
        body, ended = decompress(response.body, response.headers.get("Content-Encoding", ""), MAX_FILE_BYTES)
        if len(body) > MAX_FILE_BYTES or not response.is_whole:
            on_cut("robots.txt or tdmrep.json")
            # Half a rule can mean something else than the whole.
            body = body[: max(body.rfind(end, 0, MAX_FILE_BYTES) for end in b"\r\n") + 1]
        elif not ended:
            raise PageError(Outcome.CUT_SHORT, "its compression is broken")
        return zlib.compress(body)
    return NO_FILE
