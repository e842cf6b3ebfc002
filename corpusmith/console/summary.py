"""Statistics as plain text."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from corpusmith.core.display import counted, human_bytes
from corpusmith.core.outcomes import Outcome, meaning_of
from corpusmith.crawler.reports.statistics import Statistics, failure_note

if TYPE_CHECKING:
    from corpusmith.corpus_io.state.hosts import HostSummary
    from corpusmith.crawler.operations.requeueing import HostBlock


def totals_line(stats: Statistics) -> str:
    return (
        f"{stats.visited:,} visited, {stats.stored:,} stored, {stats.queued:,} queued; "
        f"{stats.words:,} words, {human_bytes(stats.corpus_bytes)}"
    )


def status_line(stats: Statistics) -> str:
    activity = stats.activity
    rate = f"; {stats.pages_per_second:g} pages/s" if activity.pages_each_second else ""
    nodes = f"; nodes: {len(activity.nodes)}" if activity.nodes else ""
    return f"{activity.state.capitalize()}: {totals_line(stats)}{rate}{nodes}. {activity.note}".strip()


def disk_forecast(stats: Statistics) -> str:
    if (days := stats.activity.disk_days_left) is None:
        return ""
    return f"{days * 24:.1f} hours" if days < 1 else f"{days:,.1f} days" if days < 1000 else "over 1,000 days"


def parked_lines(stats: Statistics) -> list[str]:
    parked = stats.activity.parked
    if not parked.hosts:
        return []
    queued = counted(parked.queued, "queued URL")
    heading = f"Parked hosts: {parked.hosts:,}, with {queued}. They are tried again on resume."
    return [heading, *(f"  {reason}" for reason in parked.reasons)]


def outcome_lines(stats: Statistics) -> list[str]:
    return [f"{count:>12,}  {outcome:<20}{meaning_of(outcome)}" for outcome, count in stats.outcomes.items()]


def report(stats: Statistics) -> str:
    lines = [f"Corpus {stats.folder}, begun {stats.started}", status_line(stats)]
    lines.append(f"Downloaded: {human_bytes(stats.downloaded_bytes)}. Retries: {stats.retries:,}.")
    if days := disk_forecast(stats):
        lines.append(f"At this pace the disk is full in {days}.")
    if stats.read_in_part:
        lines.append("Read only up to a limit: " + ", ".join(f"{kind} {n:,}" for kind, n in stats.read_in_part.items()))
    if stats.languages:
        lines.append("Languages: " + ", ".join(f"{code} {count:,}" for code, count in stats.languages.items()))
    if stats.outcomes:
        lines += ["Outcomes:", *outcome_lines(stats)]
    if (failures := failure_note(stats.outcomes, stats.activity.parked, stats.folder)) not in stats.activity.note:
        lines.append(failures)
    return "\n".join(lines + parked_lines(stats))


def outcomes_to_explain(stats: Statistics) -> list[str]:
    """The commonest outcomes of pages."""
    on_the_way = (Outcome.REDIRECT, Outcome.SITEMAP, Outcome.NO_SITEMAP)
    return [outcome for outcome in stats.outcomes if outcome not in on_the_way][:5] or list(stats.outcomes)


def host_table(hosts: "Sequence[HostSummary]") -> str:
    lines = [f"{'words':>14}{'stored':>11}{'visited':>11}{'queued':>11}{'downloaded':>12}  {'state':<11}host"]
    for host in hosts:
        totals = host.totals
        figures = f"{totals.words:>14,}{totals.stored:>11,}{totals.visited:>11,}{totals.queued:>11,}"
        reason = f" ({host.reason})" if host.reason else ""
        lines.append(f"{figures}{human_bytes(totals.wire_bytes):>12}  {host.state:<11}{host.name}{reason}")
    return "\n".join(lines)


def daemon_line(folder: Path) -> str:
    return f"The crawl runs in the background. Follow it with `corpusmith watch {folder}`."


def stop_line(stats: Statistics, was_running: bool) -> str:
    return status_line(stats) if was_running else f"No crawl is running on {stats.folder}."


def block_line(block: "HostBlock") -> str:
    return f"Blocked {block.name} and the hosts under it. Known hosts: {block.known_hosts:,}."


def unblock_line(block: "HostBlock") -> str:
    done = f"Unblocked {block.name} and the hosts under it" if block.was_set else f"{block.name} is not blocked"
    staying = f" Still blocked: {', '.join(block.staying)}." if block.staying else ""
    return f"{done}. Known hosts: {block.known_hosts:,}.{staying}"
