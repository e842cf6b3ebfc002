"""What a crawl could not get, and how to try again."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from corpusmith.corpus_io.outcomes import is_failure
from corpusmith.corpus_io.work import Parked

_OUTCOMES_NAMED = 5


def failure_note(outcomes: Mapping[str, int], parked: Parked, folder: Path | str) -> str:
    """One line, or nothing if nothing failed. `outcomes` are counts, the commonest first."""
    failed = [f"{count:,} {outcome}" for outcome, count in outcomes.items() if is_failure(outcome)]
    parts = []
    if failed:
        parts.append(f"Failed URLs: {', '.join(failed[:_OUTCOMES_NAMED])}{'...' if failed[_OUTCOMES_NAMED:] else '.'}")
    if parked.hosts:
        more = f", and {parked.hosts - 1:,} more" if parked.hosts > 1 else ""
        parts.append(f"Parked: {parked.reasons[0]}{more}.")
    if parts:
        parts.append(f"To try again: `corpusmith retry {shlex.quote(str(folder))}`, then resume.")
    if parked.remarks:
        host, sign = parked.remarks[0]
        others = " `stats --hosts` names more such hosts." if parked.remarks[1:] else ""
        command = f"corpusmith retry {shlex.quote(str(folder))} --host {shlex.quote(host)}"
        parts.append(f"{host}: {sign}. If it was shutting the crawl out: `{command}`, then resume.{others}")
    return " ".join(parts)
