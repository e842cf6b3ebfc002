"""From a finished visit to the commit buffer, by way of its host's health, which may hold it back for a probe."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from corpusmith.core import clock
from corpusmith.core.concurrency import PrioritySemaphore
from corpusmith.core.outcomes import Outcome, http_outcome, is_failure, may_pass
from corpusmith.core.visits import Discovery, Role, Visit
from corpusmith.crawler.engine.prober import Prober
from corpusmith.crawler.frontier.attempt import Attempt
from corpusmith.crawler.frontier.commit_buffer import CommitBuffer
from corpusmith.crawler.frontier.health import TRIES, Streak, retry_time
from corpusmith.crawler.frontier.host import Host
from corpusmith.crawler.frontier.signatures import NO_PAGE, is_text

log = logging.getLogger(__name__)

# A 429 is about our request rate, not about the page.
_TRIES_WHEN_TOO_FAST = 10
# A page waits for its host's next response at most this much longer than the delay.
_HOLD_SECONDS = 10
_OUTCOMES_OF_SITEMAPS = (Outcome.SITEMAP, Outcome.NO_SITEMAP, Outcome.REDIRECT, Outcome.OUT_OF_SCOPE)


@dataclass(frozen=True, slots=True)
class Recorder:
    """Puts each visit into the commit buffer once: as it was, or as a retry if it failed or met an outage."""

    delay: float
    page_budget: PrioritySemaphore
    prober_for: Callable[[Host, Streak], Prober]
    buffer: CommitBuffer
    on_buffered: Callable[[bool], None]
    """Is told whether the visit counts as a page."""
    _being_probed: set[Host] = field(default_factory=set)

    def record(self, attempt: Attempt, visit: Visit) -> None:
        host, queue = attempt.host, attempt.host.queue
        if visit.requested and may_pass(visit.outcome):
            tries = visit.link.tries + 1
            if tries < (_TRIES_WHEN_TOO_FAST if visit.outcome == http_outcome(429) else TRIES):
                visit = visit._replace(retry_at=retry_time(self.delay, tries))
        if attempt.context.exchanges:
            visit = visit._replace(exchanges=attempt.context.exchanges)
        queue.count_answer()
        self._pass_on(host, host.health.add(visit))
        if not (queue.has_links or queue.unanswered) and self._is_last_visit_safe(host):
            self._stop_holding(host)

    def put_back(self, attempt: Attempt) -> None:
        attempt.host.put_back(attempt.link)
        self.buffer.exchanges += attempt.context.exchanges or ()

    def save_retry_after(self, host: Host) -> None:
        """So that it is obeyed after a kill too."""
        if host.has_unsaved_wait:
            self.buffer.checkpoint(host.id, at_once=True)

    async def probe(self, host: Host, *, at_end: bool) -> None:
        """Decides on each of the host's streaks that needs it. `at_end` says that no more responses are coming."""
        if host.parsing:
            await host.parsing
        while not host.must_leave and (streak := host.health.streak_to_probe(at_end=at_end)):
            self._being_probed.add(host)
            try:
                is_outage = await self.prober_for(host, streak).is_outage()
            except Exception:
                log.exception("Fault while probing %s", host.name)
                if host.may_be_parked_without_proof:
                    host.park("a fault in Corpusmith while probing it; the log has the details")
                is_outage = host.is_parked
            self._being_probed.discard(host)
            if is_outage:
                self._undo_outage(host, streak)
            else:
                self._pass_on(host, host.health.end_as_false_alarm(streak))

    async def settle(self, host: Host) -> None:
        """Decides on all held visits of a host that will not answer again soon."""
        if host.parsing:
            await host.parsing
        await self.probe(host, at_end=not (host.queue.has_more and host.health.sole_visit))
        if host.must_leave:
            self._queue_again(host, host.health.take_doubtful())
        self._stop_holding(host)

    def limit_holding(self, host: Host, max_bytes: float) -> None:
        """Commits held visits without a probe if the next response is overdue, or they take too much memory."""
        if host in self._being_probed:
            return
        streak, visit = host.health.streak, host.health.sole_visit
        is_overdue = clock.now() > streak.last_at + host.slot.delay + _HOLD_SECONDS or host.slot.is_late
        size = sum(one.size for one in streak.held if not one.link.is_recheck)
        if (visit and is_overdue and not visit.link.is_recheck) or size > max_bytes:
            self._stop_holding(host)

    def flush(self, hosts: Iterable[Host]) -> None:
        """At the end of a run, commits the held pages that look sound. The URLs of other held visits stay queued."""
        for host in hosts:
            visit = host.health.sole_visit
            if visit and is_text(visit.signature) and not host.health.is_dead_end(visit) and not visit.link.is_recheck:
                self._stop_holding(host)

    def _is_last_visit_safe(self, host: Host) -> bool:
        """For a host with nothing more to fetch. A page that leads to new URLs is hardly a block page."""
        if not (visit := host.health.sole_visit) or visit.link.is_recheck:
            return False
        if visit.signature != NO_PAGE and self.buffer.has_new_link(visit):
            return True
        return host.queue.uncommitted == 1 and not host.health.streak_to_probe(at_end=True)

    def _stop_holding(self, host: Host) -> None:
        self._pass_on(host, host.health.stop_holding())

    def _undo_outage(self, host: Host, streak: Streak) -> None:
        """Has all its URLs fetched again. A stored page stays until its URL gives another text."""
        links = host.health.end_as_outage(streak)
        host.add_rechecks({link.url: link.depth for link in links if link.may_be_stored})
        # A recheck that met the outage waits until its host is next claimed.
        again = [Discovery(url, depth, role=role, again=True) for url, depth, role, _ in links if role != Role.RECHECK]
        if streak.new_address:
            again.append(streak.new_address)
        if again:
            host.queue.expect_commit()
            self.buffer.retract(host.id, again)
        self._queue_again(host, streak.held)

    def _queue_again(self, host: Host, visits: Iterable[Visit]) -> None:
        """At the back, so that a parked host is next tried with other URLs."""
        for visit in visits:
            link = visit.link._replace(tries=0) if host.is_parked else visit.link
            # In a WARC file, a block page would stand for the real one.
            exchanges = () if is_text(visit.signature) else visit.exchanges
            outcome = visit.outcome if visit.signature == NO_PAGE else Outcome.QUEUED
            again = Visit(link, outcome, wire_bytes=visit.wire_bytes, exchanges=exchanges, retry_at=clock.now())
            self._pass_on(host, [again])

    def _pass_on(self, host: Host, visits: Iterable[Visit]) -> None:
        for visit in visits:
            is_sitemap = visit.link.role == Role.SITEMAP and visit.requested and visit.retry_at is None
            if is_sitemap and not (visit.outcome in _OUTCOMES_OF_SITEMAPS or is_failure(visit.outcome)):
                visit = visit._replace(outcome=Outcome.NO_SITEMAP, detail=f"{visit.outcome} {visit.detail}".strip())
            is_page = visit.counts_as_visited
            if visit.requested and not is_page:
                self.page_budget.release()
            host.count_visit(visit, is_page=is_page)
            self.buffer.add(visit)
            self.on_buffered(is_page)
        if host.health.is_unsaved:
            self.buffer.checkpoint(host.id)
