"""What became of a URL, and which rule decided."""

from collections.abc import AsyncIterator
from datetime import UTC, datetime

from corpusmith.corpus_io.inspection import Inspection
from corpusmith.corpus_io.outcomes import Outcome, meaning_of
from corpusmith.corpus_io.urls import host_of, without_session
from corpusmith.crawler.rules.scope import Scope


async def explain(url: str, database: Inspection, scope: Scope | None) -> AsyncIterator[str]:
    """Lines about a URL in normal form, and about each URL that it redirects to."""
    told = set()
    while url not in told:
        told.add(url)
        fates = await database.fates([url, without_session(url)])
        fate = fates.get(url) or fates.get(without_session(url))
        if fate is None:
            refusal = scope.refusal(url) if scope else None
            if refusal:
                yield _line(refusal.outcome, url, refusal.detail)
            else:
                yield f"unknown: {url} has not been seen: no page so far has a followable link to it"
            return
        url = fate.url
        detail = f"page {fate.page_number:,}" if fate.page_number else fate.detail
        if fate.outcome in (Outcome.DUPLICATE, Outcome.NEAR_DUPLICATE):
            detail = f"kept: {fate.detail}"
        elif fate.outcome in (Outcome.REMOVED, Outcome.QUEUED) and detail:
            detail = f"it led to {detail}" if fate.outcome == Outcome.REMOVED else f"it was a duplicate of {detail}"
        yield _line(fate.outcome, url, f"at depth {fate.depth}" if fate.outcome == Outcome.TOO_DEEP else detail)
        if fate.outcome == Outcome.QUEUED and (host := await database.host(host_of(url))):
            if host.is_parked:
                due = datetime.fromtimestamp(host.next_allowed, UTC)
                yield f"Its host is parked until {due:%Y-%m-%d %H:%M} UTC or the next resume: {host.reason}"
        elif fate.outcome == Outcome.REDIRECT:
            url = fate.detail


def _line(outcome: str, url: str, detail: str) -> str:
    return f"{outcome}: {url} {meaning_of(outcome)}{f' ({detail})' if detail else ''}"
