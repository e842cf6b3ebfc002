"""The requests of one tab. Chromium pauses each, every hop of a redirect too, and we answer it."""

import asyncio
import logging
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic, time
from typing import TYPE_CHECKING, Any, NamedTuple

from corpusmith.core.concurrency import cancel_all
from corpusmith.core.outcomes import Outcome, PageError, http_outcome
from corpusmith.fetch.rendering.relay import BrowserRequest, BrowserResponse, Relay
from corpusmith.fetch.responses import MAX_REDIRECTS

if TYPE_CHECKING:
    from playwright.async_api import CDPSession

log = logging.getLogger(__name__)

MAX_REQUESTS = 200
"""For one action."""
_REFUSALS_KEPT = 100
_REPEATS_AWAITED = 2
_TIME_OR_RANDOM = re.compile(r"\b(?:(\d{10})(?:\d{3})?|0\.\d{12,})\b")
_NOW_SECONDS = 3600


class _Open(NamedTuple):
    request: BrowserRequest
    key: int
    is_polling: bool


class Traffic:
    """Answers one tab's requests through the relay, within limits, and knows which of them are still open."""

    def __init__(self, devtools: "CDPSession", main_frame: str, relay: Relay) -> None:
        self.refused: list[tuple[str, PageError]] = []
        self.failure: PageError | None = None
        """Of the tab's own document, in this action."""
        self.active_at = monotonic()
        self._devtools, self._main_frame, self._relay = devtools, main_frame, relay
        self._open: dict[asyncio.Task[BrowserResponse | None], _Open] = {}
        self._replies: set[asyncio.Task[None]] = set()
        self._asked: Counter[int] = Counter()
        self._documents = 0
        self._is_closed = False
        devtools.on("Fetch.requestPaused", self._on_paused)

    def begin_action(self) -> None:
        self._asked.clear()
        self.failure, self._documents, self.active_at = None, 0, monotonic()

    @property
    def is_idle(self) -> bool:
        return not self._open

    @property
    def awaited(self) -> list[BrowserRequest]:
        """The open requests, but for those with which a page asks the same again and again."""
        return [entry.request for entry in self._open.values() if not entry.is_polling]

    async def close(self) -> None:
        self._is_closed = True
        await cancel_all([*self._open, *self._replies])

    def _on_paused(self, event: dict[str, Any]) -> None:
        request_id, request = event["requestId"], BrowserRequest.paused_in(event, self._main_frame)
        key = _key(request)
        is_polling = self._asked[key] >= _REPEATS_AWAITED and not (request.is_page or request.is_preflight)
        # Polls come faster than a polite crawler may send them, and must not pile up.
        piles_up = is_polling and any(entry.key == key for entry in self._open.values())
        if self._is_closed or piles_up or not request.is_needed:
            self._reply(request_id, None)
        elif refusal := self._over_limit(request):
            self._note(request, refusal)
            self._reply(request_id, None)
        else:
            if request.is_page:
                self._documents += 1
                self._give_up(lambda other: other.is_page)
            self._asked[key] += 1
            task = asyncio.create_task(self._answer(request))
            self._open[task] = _Open(request, key, is_polling)
            task.add_done_callback(partial(self._on_answered, request_id))

    def _over_limit(self, request: BrowserRequest) -> PageError | None:
        if request.is_page:
            return PageError(Outcome.BAD_REDIRECT) if self._documents > MAX_REDIRECTS else None
        if self._asked.total() >= MAX_REQUESTS:
            return PageError(Outcome.RENDER_FAILED, f"the page asks for over {MAX_REQUESTS} URLs")
        return None

    async def _answer(self, request: BrowserRequest) -> BrowserResponse | None:
        try:
            answer = await self._relay.answer(request)
        except PageError as error:
            self._note(request, error)
            return None
        except Exception as error:
            log.exception("Fault while fetching %s", request.url)
            self._note(request, PageError(Outcome.INTERNAL_ERROR, repr(error)))
            return None
        if answer.status >= 400:
            self._note(request, PageError(http_outcome(answer.status)))
        elif request.is_page and answer.status < 300:
            self._give_up(lambda other: not other.is_page)  # what the last page still wanted
        return answer

    def _give_up(self, is_outdated: Callable[[BrowserRequest], bool]) -> None:
        for task, entry in self._open.items():
            if is_outdated(entry.request):
                task.cancel()

    def _on_answered(self, request_id: str, task: asyncio.Task[BrowserResponse | None]) -> None:
        if not self._open.pop(task).is_polling:
            self.active_at = monotonic()
        self._reply(request_id, None if task.cancelled() else task.result())

    def _reply(self, request_id: str, answer: BrowserResponse | None) -> None:
        async def send() -> None:
            with suppress(Exception):  # the page may have given up the request, or be gone
                if answer:
                    await self._devtools.send(
                        "Fetch.fulfillRequest", {"requestId": request_id, **answer.for_devtools()}
                    )
                else:  # of all the reasons, only this one leaves a page in its place when the next one fails
                    await self._devtools.send("Fetch.failRequest", {"requestId": request_id, "errorReason": "Aborted"})

        if not self._is_closed:
            self._replies.add(task := asyncio.create_task(send()))
            task.add_done_callback(self._replies.discard)

    def _note(self, request: BrowserRequest, error: PageError) -> None:
        if request.is_page:
            self.failure = error
        elif request.kind not in ("Document", "Stylesheet") and len(self.refused) < _REFUSALS_KEPT:
            self.refused.append((request.url, error))


def _key(request: BrowserRequest) -> int:
    """Equal for requests that differ only in the time or the random number that defeats caches."""

    def unless_now(number: re.Match[str]) -> str:
        return number[0] if number[1] and abs(int(number[1]) - time()) > _NOW_SECONDS else ""

    return hash((request.message.method, _TIME_OR_RANDOM.sub(unless_now, request.url), request.message.body))
