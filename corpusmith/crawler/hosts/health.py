"""Parks a host that is dead or has shut us out, before its failures use up its queue."""

import logging
from collections.abc import Awaitable, Callable

from corpusmith.corpus_io.outcomes import Outcome, is_failure
from corpusmith.corpus_io.work import Discovery, Visit
from corpusmith.crawler import clock
from corpusmith.crawler.hosts.host import Host

log = logging.getLogger(__name__)

TRIES = 4
_FAILURES_BEFORE_PROBE = 5
_PROBES = 2
_FIRST_PARKING_SECONDS, _LONGEST_PARKING_SECONDS = 60, 7 * 86_400
_OUR_FAULTS = (Outcome.RENDER_FAILED, Outcome.PARSER_FAILED, Outcome.INTERNAL_ERROR)


def retry_time(delay: float, tries: int) -> float:
    """When to try again after `tries` failures: 2, 4, 8... delays from now."""
    return clock.now() + min(max(delay, 0.5) * 2.0 ** min(tries, TRIES), 120)


def is_hosts_fault(outcome: str) -> bool:
    return (is_failure(outcome) or outcome == Outcome.NON_PUBLIC_ADDRESS) and outcome not in _OUR_FAULTS


def note_answer(host: Host, visit: Visit) -> None:
    if is_hosts_fault(visit.outcome):
        host.failed_in_a_row.append(visit)
    else:
        # A page's verdict can arrive after the failures of later requests.
        host.failed_in_a_row = [failed for failed in host.failed_in_a_row if failed.link.id > visit.link.id]
        host.times_parked = host.earlier_failures = 0
        if visit.counts_as_visited and not visit.outcome.startswith("http-"):
            host.last_good_url = visit.link.url


def is_suspect(host: Host) -> bool:
    return host.failures >= _FAILURES_BEFORE_PROBE << host.false_alarms


async def examine(host: Host, probe: Callable[[], Awaitable[str]]) -> list[Discovery]:
    """Asks for a page that should work, since a broken or closed section must not park a healthy host.

    `probe` gives that page's outcome. Returns the URLs that the host's failure cost, to be queued again.
    """
    for attempt in range(_PROBES):
        if attempt:
            await clock.sleep_until(retry_time(host.pace.delay, 2))
        if not is_hosts_fault(outcome := await probe()):
            host.failed_in_a_row, host.earlier_failures = [], 0
            host.false_alarms = min(host.false_alarms + 1, 4)
            return []
    park(host, f"{outcome}, {host.failures + _PROBES} failures in a row")
    lost = (visit.link for visit in host.failed_in_a_row if visit.retry_at is None)
    return [Discovery(link.url, link.depth, role=link.role, again=True) for link in lost]


def park(host: Host, reason: str) -> None:
    """Leaves a host alone with its queue kept, for longer each time."""
    seconds = min(_FIRST_PARKING_SECONDS * 4 ** min(host.times_parked, 10), _LONGEST_PARKING_SECONDS)
    host.times_parked += 1
    host.parked_because, host.away_until = reason, clock.now() + seconds
    log.info("parked %s for %d min: %s", host.name, seconds // 60, reason)
