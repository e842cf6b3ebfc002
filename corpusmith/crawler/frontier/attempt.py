"""The record that a link carries through the steps of engine/visitor.py."""

from corpusmith.core.outcomes import Outcome
from corpusmith.core.visits import Link, Visit
from corpusmith.crawler.frontier.host import Host
from corpusmith.crawler.frontier.signatures import signature_of
from corpusmith.fetch.fetcher import RequestContext
from corpusmith.fetch.robots import RobotsRules


class MustWaitError(Exception):
    """The link cannot be fetched yet, and goes back to its host's queue."""


class Attempt:
    """One try at one link. Each step adds what it finds out, or ends it by raising PageError or MustWaitError."""

    robots: RobotsRules
    """Set by the first step, which loads robots.txt."""
    reservation: Outcome | None = None
    """Set if robots.txt reserves the URL against AI training."""
    is_tdm_reserved = False
    is_requested = False
    """Every rule has let it pass, and its download has begun."""
    status = wire_bytes = 0
    sets_cookie = False

    def __init__(self, host: Host, link: Link, *, keeps_responses: bool) -> None:
        self.host, self.link = host, link
        self.context = RequestContext(host.priority_of(link.id), [] if keeps_responses else None)

    def ended(self, outcome: str, detail: str = "") -> Visit:
        """Its visit, if there is no body to parse."""
        if not self.is_requested:
            return Visit(self.link, outcome, detail, requested=False)
        return Visit(
            self.link,
            outcome,
            detail,
            wire_bytes=self.wire_bytes,
            # The target is one more queued URL, so it meets the scope, robots.txt and the address rule.
            links=[detail] if outcome == Outcome.REDIRECT else (),
            signature=signature_of(self.link.url, outcome, detail, status=self.status),
            sets_cookie=self.sets_cookie,
        )
