"""Queues URLs again, whether the crawl is running or not."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from corpusmith.console.locate import Target, corpus_argument
from corpusmith.console.selection import host_option, outcome_name
from corpusmith.console.terminal import say
from corpusmith.core.counters import Count, CountBy
from corpusmith.core.display import counted
from corpusmith.core.errors import UsageError
from corpusmith.core.outcomes import Outcome, is_answer_of_host, is_failure

if TYPE_CHECKING:
    from corpusmith.corpus_io.state.store import Store


@click.command()
@corpus_argument
@host_option
@click.option("--outcome", "outcomes", type=outcome_name, metavar="NAME", multiple=True, help="URLs that ended so.")
def retry(target: Target, host: str | None, outcomes: tuple[str, ...]) -> None:
    """Queue URLs again, by host or outcome.

    Without --outcome: those that failed on the network or the server, and the queues of parked hosts.
    A host that is named gets back every URL that gave no page, whatever it answered, and is not judged by yield again.
    """
    if unfit := {Outcome.STORED, Outcome.QUEUED, Outcome.REMOVED} & set(outcomes):
        raise UsageError(f"URLs that are {unfit.pop()} cannot be queued again.")

    if Outcome.TRAP in outcomes and not host:
        raise UsageError("Name the --host whose traps are no traps; elsewhere they would only be refused again.")

    async def queue_again(store: "Store") -> tuple[int, int, int]:
        if host and not await store.knows_host(host):
            raise UsageError(f"The crawl has not met the host {host}. `corpusmith stats --hosts` lists hosts.")
        seen = store.state.counted(CountBy.OUTCOME)
        chosen = outcomes or list(filter(is_answer_of_host if host else is_failure, seen))
        freed = await store.reset_host(host) if host or not outcomes else 0
        rechecks = await store.recheck_notices(host) if host and not outcomes else 0
        before = store.count(Count.QUEUED)
        if host and Outcome.TRAP in chosen:
            await store.switch_traps_off(host)
        if not outcomes and host and Outcome.LANGUAGE in chosen:
            # A page in another language stays so, but one text under several URLs was a notice.
            texts = Counter(
                [status.detail async for statuses in store.statuses([Outcome.LANGUAGE], host) for status in statuses]
            )
            await store.queue_again(chosen, host, lambda status: texts[status.detail] != 1)
        elif chosen:
            await store.queue_again(chosen, host)
        return store.count(Count.QUEUED) - before, freed, rechecks

    queued, freed, rechecks = target.change(queue_again)
    more = f", and {freed:,} no longer {'waits for its' if freed == 1 else 'wait for their'} host" if freed else ""
    said = [f"{counted(queued, 'URL')} {'is' if queued == 1 else 'are'} queued again{more}."]
    if rechecks:
        said.append(f"{counted(rechecks, 'stored page')} will be checked for a notice of an outage.")
    if (queued or freed or rechecks) and not target.folder.is_locked():
        said.append("Resume to fetch them.")
    say(" ".join(said))
