"""What the extension sends."""

from typing import Literal

from cachetools import LRUCache, TTLCache
from pydantic import BaseModel, Field
from xxhash import xxh3_128_hexdigest

from corpusmith.core.errors import UsageError
from corpusmith.core.outcomes import PageError
from corpusmith.core.urls import with_fragment
from corpusmith.scraper.locating.page import Element, HtmlPage
from corpusmith.scraper.values import ValueType

_KEPT_BYTES, _KEPT_SECONDS, _KEPT_PARSED = 200_000_000, 3600, 12
_MOST_CLICKS = 100


class PageGoneError(UsageError):
    """The server no longer holds a snapshot. The extension answers by sending its pages again."""

    http_status = 410


class ClickedElement(BaseModel):
    """A clicked element: the key of its snapshot, and its number there."""

    page: str
    number: int


class ClickedField(ClickedElement):
    """A clicked value, with the user's choices for its field."""

    id: int
    name: str = ""
    """If empty, one is suggested."""
    type: ValueType | None = None
    reads: Literal["text", "link", "picture"] | None = None
    repeats: bool | None = None
    record: str = ""
    on_detail: bool = False


class FormStep(ClickedElement):
    """One recorded action on a form."""

    action: Literal["fill", "click", "submit"]
    value: str = ""


class Draft(BaseModel):
    """All that the user has clicked so far, from which a wrapper is learnt."""

    shown: str | None = None
    """The page that the user is looking at."""
    fields: list[ClickedField] = Field([], max_length=_MOST_CLICKS)
    steps: list[FormStep] = Field([], max_length=_MOST_CLICKS)
    next: ClickedElement | None = None
    detail: ClickedElement | None = None
    shows_detail: bool = False


class SaveRequest(Draft):
    """A draft, with the name, start URLs and refresh interval under which to store its wrapper."""

    project: str
    wrapper: str
    urls: list[str] = Field([], max_length=10_000)
    interval: str = ""
    replace: bool = False


class Snapshots:
    """The pages that the extension has sent, so that a click need not send them all again."""

    def __init__(self) -> None:
        self._sent: TTLCache[str, tuple[str, bytes]] = TTLCache(
            _KEPT_BYTES, _KEPT_SECONDS, getsizeof=lambda sent: len(sent[1]) + 5000
        )
        self._parsed: LRUCache[str, HtmlPage] = LRUCache(_KEPT_PARSED)

    def add(self, url: str, html: bytes) -> str:
        if not (whole := with_fragment(url)):
            raise UsageError("Only an http or https page can be wrapped.")
        key = xxh3_128_hexdigest(url.encode(errors="replace") + b" " + html)
        self._sent[key] = whole, html
        return key

    def page(self, key: str) -> HtmlPage:
        if key not in self._sent:
            raise PageGoneError("The server no longer has the page that you clicked on. Please start again.")
        if key not in self._parsed:
            try:
                self._parsed[key] = HtmlPage(*self._sent[key])
            except PageError as error:
                raise UsageError(f"The page {error.in_words()}.") from None
        return self._parsed[key]

    def element(self, click: ClickedElement) -> Element:
        if not (found := self.page(click.page).numbered(click.number)) or found.is_unseen or found.depth < 2:
            raise UsageError("That cannot be picked. Click on a text, a link or a picture.")
        return found
