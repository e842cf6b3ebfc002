"""One run of a crawl on nodes, seen from the process that started it. It fetches nothing itself."""

import asyncio
import heapq
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from urllib.request import getproxies_environment

from pydantic import ByteSize

from corpusmith.core import clock
from corpusmith.core.errors import CorpusmithError
from corpusmith.core.visits import Parked
from corpusmith.corpus_io.cluster.membership import Member, Membership
from corpusmith.corpus_io.database.base import DatabaseAwayError
from corpusmith.corpus_io.state.store import Store
from corpusmith.crawler.cluster.actors import Nodes, Place
from corpusmith.crawler.cluster.node import Assignment
from corpusmith.crawler.engine.monitor import HOSTS_SHOWN, URLS_SHOWN
from corpusmith.crawler.frontier.scheduler import wait_for_parked_until
from corpusmith.crawler.reports.activity import RESUME_NOTE, Activity, History, State, database_note
from corpusmith.settings.model import Settings

log = logging.getLogger(__name__)

_ROUND_SECONDS = 0.25
# Ray restarts an actor that died, but not one that hangs.
_HUNG_SECONDS = 60
_ASK_AGAIN_SECONDS, _DYING_SECONDS = 1, 10


@dataclass(slots=True)
class _Actor:
    """What the coordinator knows of one actor."""

    index: int
    asking: asyncio.Task[Place | str | None] | None = None
    ask_at: float = 0
    refusal: str = ""
    place: Place | None = None
    epoch: int = 0
    life: asyncio.Task[bool] | None = None
    silent_since: float | None = None


class Cluster:
    """Runs a crawl as an `Engine` does, but on nodes, which it starts, watches and replaces."""

    def __init__(self, settings: Settings, nodes: Nodes, store: Store, history: History) -> None:
        membership = Membership(store.folder, store.database)
        assert settings.login
        self._away_because = ""
        self._settings, self._login = settings, settings.login
        self._nodes, self._membership, self._history = nodes, membership, history
        self._actors = [_Actor(index) for index in range(len(nodes))]
        self._members: list[Member] = []
        self._is_stopping = self._is_finished = False
        self._failure: BaseException | None = None

    @property
    def database_outage(self) -> str:
        return self._membership.silence or self._away_because

    def stop(self) -> None:
        self._is_stopping = True

    async def run(self) -> Activity:
        """Until there is nothing more to do, or `stop` is called."""
        skew = await self._membership.server_time() - clock.now()
        self._history = History(self._history.quiet_since + skew, self._history.resumed_at + skew)
        try:
            parked = await self._coordinate(skew)
        finally:
            self._kill_running_nodes()
            for task in filter(None, (task for actor in self._actors for task in (actor.asking, actor.life))):
                task.cancel()
        if self._failure:
            raise self._failure
        if self._is_finished:
            return Activity(
                State.FINISHED, self._settings.limit_reached(self._membership.state.counters), parked=parked
            )
        return Activity(State.STOPPED, RESUME_NOTE, parked=parked)

    def activity(self) -> Activity:
        working = [member for member in self._members if member.activity and not member.is_overdue]
        merged = _merged([Activity.parse(member.activity) for member in working])
        note = merged.note
        if self.database_outage:
            note = database_note(self.database_outage)
        elif not self._is_stopping and (
            absent := [actor for actor in self._actors if (actor.epoch or actor.refusal) and not _works(actor)]
        ):
            numbers = ", ".join(str(actor.index + 1) for actor in absent)
            note = f"Waiting for node {numbers}. {absent[0].refusal}".strip()
        state = State.STOPPING if self._is_stopping else State.RUNNING
        return replace(merged, state=state, note=note, nodes=[member.name for member in working])

    async def _coordinate(self, skew: float) -> Parked:
        while True:
            try:
                await self._round(skew)
                self._away_because = ""
                if self._is_stopping and not self._members:
                    await self._truncate_files_of_lost_nodes()
                    return await self._membership.parked_hosts(HOSTS_SHOWN)
            except DatabaseAwayError as error:
                self._away_because = "" if error.is_contention else str(error)
            await asyncio.sleep(_ROUND_SECONDS)

    async def _truncate_files_of_lost_nodes(self) -> None:
        """A node that was taken over may have appended since, and nobody resumes a crawl that is finished."""
        if lives := {actor.epoch: actor.life for actor in self._actors if actor.life}:
            self._kill_running_nodes()
            await asyncio.wait(lives.values(), timeout=_DYING_SECONDS)
            await self._membership.end(lives, are_gone=False)

    def _kill_running_nodes(self) -> None:
        for actor in self._actors:
            if actor.life and not actor.life.done():
                self._nodes.restart(actor.index)

    async def _round(self, skew: float) -> None:
        membership = self._membership
        self._members = await membership.members()
        await self._take_over_from_silent()
        for actor in self._actors:
            await self._clear_up_after(actor)
        await membership.free_addresses(max(self._settings.delay, self._settings.fetch_settings.ip_delay))
        await membership.publish()
        if not (self._is_stopping or any(map(_works, self._actors)) or await self._nodes.has_machines()):
            self._failure = CorpusmithError("Ray has no machine left. Resume to go on; no page is lost.")
            self._is_stopping = True
        if not self._is_stopping:
            has_work = await membership.has_work(wait_for_parked_until(self._history.resumed_at - skew) + skew)
            self._is_finished = not has_work or bool(self._settings.limit_reached(membership.state.counters))
            self._is_stopping |= self._is_finished
        await (membership.ask_all_to_stop() if self._is_stopping else self._start_nodes())
        self._members = await membership.members()

    async def _take_over_from_silent(self) -> None:
        if overdue := {member.epoch: member.name for member in self._members if member.is_overdue}:
            await self._membership.end(overdue, are_gone=False)
            log.warning("No word from %s. The other nodes take over.", " and ".join(overdue.values()))
        present = {member.epoch for member in self._members if not member.is_overdue}
        for actor in self._actors:
            if actor.life and actor.epoch not in present:
                actor.silent_since = actor.silent_since or clock.now()
                if clock.now() - actor.silent_since > _HUNG_SECONDS:
                    actor.silent_since = clock.now()
                    self._nodes.restart(actor.index)

    async def _clear_up_after(self, actor: _Actor) -> None:
        """Also after a takeover, as a node that woke may have appended before it noticed."""
        if not (actor.life and actor.life.done()):
            return
        # Ray also reports a node that it merely cannot reach, and that one may fetch until its lease is over.
        has_returned = bool(actor.life.exception() or actor.life.result())
        if not has_returned and any(member.epoch == actor.epoch and not member.is_overdue for member in self._members):
            return
        await self._membership.end([actor.epoch], are_gone=has_returned)
        if failure := actor.life.exception():
            self._failure, self._is_stopping = self._failure or failure, True
        actor.life, actor.silent_since, actor.ask_at = None, None, clock.now() + _ASK_AGAIN_SECONDS

    async def _start_nodes(self) -> None:
        """All that are ready are enrolled before any begins, so that the first does not take every host."""
        ready = []
        for actor in self._actors:
            if actor.asking and actor.asking.done():
                answer, actor.asking = actor.asking.result(), None
                actor.refusal = answer if isinstance(answer, str) else ""
                if isinstance(answer, Place):
                    actor.place = answer
                    ready.append((actor, answer))
                else:
                    actor.ask_at = clock.now() + _ASK_AGAIN_SECONDS
            elif not (actor.asking or actor.life) and clock.now() >= actor.ask_at:
                actor.asking = asyncio.create_task(self._nodes.place_of(actor.index, self._login))
        for actor, place in ready:
            actor.epoch = await self._membership.enrol(f"node {actor.index + 1} ({place.machine}, process {place.pid})")
        for actor, place in ready:
            assignment = Assignment(
                actor.epoch,
                self._membership.folder,
                self._settings_at(place),
                self._login,
                self._history,
                getproxies_environment(),
            )
            actor.life = asyncio.create_task(self._nodes.live(actor.index, assignment))

    def _settings_at(self, place: Place) -> Settings:
        """Nodes share their machine's cores, and the crawl's bandwidth."""
        settings = self._settings
        neighbours = sum(bool(actor.place and actor.place.machine == place.machine) for actor in self._actors)
        bandwidth = settings.max_bandwidth and ByteSize(max(settings.max_bandwidth // len(self._actors), 1))
        workers = settings.workers or max(place.cores // neighbours, 1)
        return settings.model_copy(update={"workers": workers, "max_bandwidth": bandwidth})


def _works(actor: _Actor) -> bool:
    return bool(actor.life and not actor.life.done() and not actor.silent_since)


def _merged(activities: Sequence[Activity]) -> Activity:
    seconds = zip_longest(*(reversed(one.pages_each_second) for one in activities), fillvalue=0)
    busiest = Counter[str]()
    for one in activities:
        busiest.update(dict(one.busiest_hosts))
    notes = [one.note for one in activities if one.note]
    is_moving = any(any(one.pages_each_second[-2:]) for one in activities)
    # Each node sees the disk fill at its own rate.
    rates = [1 / max(one.disk_days_left, 1e-9) for one in activities if one.disk_days_left is not None]
    return Activity(
        State.RUNNING,
        notes[0] if notes and not is_moving else "",
        pages_each_second=[*map(sum, seconds)][::-1],
        fetching=heapq.nlargest(
            URLS_SHOWN, (url for one in activities for url in one.fetching), key=lambda url: url[1]
        ),
        open_requests=sum(one.open_requests for one in activities),
        busiest_hosts=busiest.most_common(HOSTS_SHOWN),
        parked=max((one.parked for one in activities), key=lambda parked: parked.hosts, default=Parked()),
        disk_days_left=round(1 / sum(rates), 2) if rates else None,
    )
