"""Runs the user's filters on a page, in a worker."""

import re
import resource
import signal
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from corpusmith.core.errors import UsageError
from corpusmith.core.outcomes import Outcome
from corpusmith.crawler.pipeline.messages import FILTER_SECONDS
from corpusmith.page.extraction import Page
from corpusmith.settings.filters import Filter, FilterFunction

# The database keeps 32 characters.
_WORD = re.compile(r"\w[\w-]{0,31}")
_SHARED_OUTCOMES = {Outcome.EMPTY, Outcome.TOO_SHORT, Outcome.SOFT_404, Outcome.PARKED_DOMAIN}
_SHARED_OUTCOMES |= {Outcome.REPETITIVE, Outcome.GARBLED, Outcome.LANGUAGE}
# The crawl acts on these, so a filter must not give them.
_RESERVED = {str(outcome) for outcome in Outcome} - _SHARED_OUTCOMES


class FilterFailure(Exception):
    """A filter raised, or gave an answer that is no outcome. `frames` is its traceback."""

    def __init__(self, detail: str, frames: str = "") -> None:
        super().__init__(detail)
        self.frames = frames


def outcome_by_filters(filters: tuple[Filter, ...], page: Page) -> str | None:
    """The word of the first filter that drops the page. Raises FilterFailure."""
    with _without_cpu_limit():
        for name, function in _loaded(filters):
            # The signal's default action ends the worker, wherever the filter hangs.
            signal.setitimer(signal.ITIMER_REAL, FILTER_SECONDS)
            try:
                word = function(page)
            except BaseException as error:
                frames = "".join(traceback.format_tb(error.__traceback__)[1:])
                raise FilterFailure(f"{name}: {type(error).__name__}: {error}", frames) from None
            finally:
                signal.setitimer(signal.ITIMER_REAL, 0)
            if word is not None:
                return _as_outcome(word, name)
    return None


def _as_outcome(word: object, name: str) -> str:
    if not (isinstance(word, str) and _WORD.fullmatch(word)):
        raise FilterFailure(f"{name} returned {word!r:.60}, but must return None or one word of up to 32 letters")
    outcome = str(word).lower()
    if outcome in _RESERVED or outcome.startswith("http-") or outcome.isdecimal():
        raise FilterFailure(f"{name} returned {word!r}, which is an outcome of Corpusmith's own. Choose another word")
    return outcome


@cache
def _loaded(filters: tuple[Filter, ...]) -> list[tuple[str, FilterFunction]]:
    # A filter may load a model that is larger than the limit on the parser's memory.
    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (hard, hard))
    try:
        return [(one.name, one.load()) for one in filters]
    except UsageError as error:  # a node may lack the module
        raise FilterFailure(str(error)) from None


@contextmanager
def _without_cpu_limit() -> Iterator[None]:
    """The filters' time does not count against the parser's."""
    left, _ = signal.setitimer(signal.ITIMER_PROF, 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, left)
