"""Turns a request of the browser into one of our fetcher, and its response into one for the browser."""

import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from aiohttp import ClientResponse
from cachetools import TTLCache
from frostwork.encoding import resolve_label

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.urls import as_requested
from corpusmith.fetch import responses
from corpusmith.fetch.fetcher import Fetch, Fetcher, Message, RequestContext, Response
from corpusmith.page.download import MAX_PAGE_BYTES, Download, is_readable_type, media_type

Assets = TTLCache[tuple[str, str], "BrowserResponse"]

_CACHED_BYTES, _CACHED_SECONDS = 64_000_000, 600
# Images, fonts, media, beacons and the like add no text, and each would cost a delay.
_NEEDED_KINDS = ("Document", "Script", "Stylesheet", "XHR", "Fetch", "Preflight", "Other")
_OURS_TO_SEND = re.compile(r"user-agent|accept-encoding|host|connection|content-length|sec-ch-.*", re.IGNORECASE)
_NOT_FOR_BROWSER = re.compile(r"content-(encoding|length|disposition)|transfer-encoding|location", re.IGNORECASE)
_NOT_SHARED = re.compile(r"no-store|no-cache|private|max-age=0\b|cookie", re.IGNORECASE)


class BrowserRequest(NamedTuple):
    """A request that Chromium has paused for us to answer."""

    url: str
    kind: str
    """A resource type of the DevTools protocol."""
    message: Message
    is_page: bool
    """For the tab's own document."""

    @classmethod
    def paused_in(cls, event: Mapping[str, Any], main_frame: str) -> Self:
        request, kind = event["request"], event["resourceType"]
        headers = {name.title(): text for name, text in request["headers"].items() if not _OURS_TO_SEND.fullmatch(name)}
        body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        is_page = kind == "Document" and event["frameId"] == main_frame
        return cls(request["url"], kind, Message(request["method"], headers, body or None), is_page)

    @property
    def is_needed(self) -> bool:
        is_icon = self.kind == "Other" and self.header("Accept").startswith("image/")
        return self.kind in _NEEDED_KINDS and not is_icon and "prefetch" not in self.header("Sec-Purpose")

    @property
    def is_preflight(self) -> bool:
        return self.message.method == "OPTIONS"

    def header(self, name: str) -> str:
        return (self.message.headers or {}).get(name, "")


class BrowserResponse(NamedTuple):
    """A response as Chromium is given it: decompressed, and with its true charset."""

    status: int
    headers: list[tuple[str, str]]
    content: bytes

    @classmethod
    def of(cls, response: Response) -> Self:
        """Raises PageError."""
        headers = [header for header in response.headers.items() if not _NOT_FOR_BROWSER.fullmatch(header[0])]
        if response.location is not None:
            if as_requested(response.location, response.url) is None:
                raise PageError(Outcome.BAD_REDIRECT, response.location)
            return cls(response.status, [*headers, ("Location", response.location)], b"")
        if not response.is_whole:
            raise PageError(Outcome.TOO_LARGE)
        content = Download.of(response.url, response.headers, response.body).content(MAX_PAGE_BYTES)
        if "html" in (kind := media_type(content_type := response.headers.get("Content-Type", ""))):
            # Chromium would believe a wrong label. Imported here, as only rendering needs it in this process.
            from corpusmith.page.charsets import to_utf8

            label = resolve_label(to_utf8(content, content_type, response.url)[0])
            headers = [header for header in headers if header[0].lower() != "content-type"]
            headers.append(("Content-Type", f"{kind}; charset={label}"))
        return cls(response.status, headers, content)

    def for_devtools(self) -> dict[str, object]:
        headers = "\0".join(map(": ".join, self.headers)).encode("utf-8", "surrogateescape")
        return {
            "responseCode": self.status,
            "responsePhrase": "Status",  # without one, Chromium refuses a code that it does not know
            "binaryResponseHeaders": b64encode(headers).decode(),
            "body": b64encode(self.content).decode(),
        }


def new_assets() -> Assets:
    """Scripts and styles, which all tabs share, as each request costs a delay."""
    return TTLCache(_CACHED_BYTES, _CACHED_SECONDS, getsizeof=lambda answer: len(answer.content) + 5000)


@dataclass(frozen=True, slots=True)
class Relay:
    """Answers a browser's request through our fetcher, or from the cache of scripts and styles."""

    send: Fetch
    """One request, by all the rules."""
    send_page: Fetch
    """The same, for the tab's own document."""
    fetcher: Fetcher
    assets: Assets

    async def answer(self, request: BrowserRequest) -> BrowserResponse:
        """Raises PageError."""
        if (url := as_requested(request.url)) is None:
            raise PageError(Outcome.RENDER_FAILED, "it is no web address")
        if len(request.message.body or b"") > MAX_PAGE_BYTES:
            raise PageError(Outcome.TOO_LARGE, "what the page sends")
        is_asset, key = request.kind in ("Script", "Stylesheet"), (url, request.header("Origin"))
        if is_asset and (known := self.assets.get(key)):
            return known
        send, limit = (self.send_page, _page_limit) if request.is_page else (self.send, _limit)
        response = await send(url, limit, RequestContext(message=request.message))
        if request.is_page and response.location is None:
            responses.require_body(response, is_readable_type(response.headers.get("Content-Type", "")))
        answer = BrowserResponse.of(response)
        if is_asset and _may_be_shared(response):
            headers = [header for header in answer.headers if header[0].lower() != "set-cookie"]
            self.assets[key] = answer._replace(headers=headers)
        return answer

    def is_with_server(self, request: BrowserRequest) -> bool:
        """False while it waits for its host's delay."""
        return as_requested(request.url) in self.fetcher.open_requests


def _limit(answer: ClientResponse) -> int:
    return MAX_PAGE_BYTES if answer.method == "HEAD" or (answer.content_length or 0) <= MAX_PAGE_BYTES else 0


def _page_limit(answer: ClientResponse) -> int:
    return _limit(answer) if is_readable_type(answer.headers.get("Content-Type", "")) else 0


def _may_be_shared(response: Response) -> bool:
    terms = (text for name in ("Cache-Control", "Vary") for text in response.headers.getall(name, []))
    return response.status in (200, 301, 308) and not any(map(_NOT_SHARED.search, terms))
