"""What became of a URL, and which rule decided."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime

from corpusmith.core.outcomes import Outcome, meaning_of
from corpusmith.core.urls import host_of, without_session
from corpusmith.corpus_io.state.aliases import HAS_REPEATS
from corpusmith.corpus_io.state.inspection import Inspection
from corpusmith.settings.scope import Scope


async def explain(url: str, database: Inspection, scope: Scope | None) -> AsyncIterator[str]:
    """Lines about a URL in normal form, and about each URL that it redirects to."""
    told = set()
    while url not in told:
        told.add(url)
        statuses = await database.statuses([url, without_session(url)])
        status = statuses.get(url) or statuses.get(without_session(url))
        if status is None:
            refusal = scope.refusal(url) if scope else None
            if refusal:
                yield _line(refusal.outcome, url, refusal.detail)
            else:
                yield f"unknown: {url} has not been seen: no page so far has a followable link to it"
            return
        url = status.url
        detail = f"page {status.page_number:,}" if status.page_number else status.detail
        if status.outcome in (Outcome.DUPLICATE, Outcome.NEAR_DUPLICATE):
            detail = f"kept: {status.detail}"
        elif status.outcome in (Outcome.REMOVED, Outcome.QUEUED) and detail:
            lead = "it led to" if status.outcome == Outcome.REMOVED else "it was a duplicate of"
            detail = detail if detail == HAS_REPEATS else f"{lead} {detail}"
        yield _line(status.outcome, url, f"at depth {status.depth}" if status.outcome == Outcome.TOO_DEEP else detail)
        if status.outcome == Outcome.QUEUED and (host := await database.host(host_of(url))):
            if host.is_parked:
                due = datetime.fromtimestamp(host.next_allowed, UTC)
                yield f"Its host is parked until {due:%Y-%m-%d %H:%M} UTC or the next resume: {host.reason}"
        elif status.outcome == Outcome.REDIRECT:
            url = status.detail


def _line(outcome: str, url: str, detail: str) -> str:
    return f"{outcome}: {url} {meaning_of(outcome)}{f' ({detail})' if detail else ''}"
