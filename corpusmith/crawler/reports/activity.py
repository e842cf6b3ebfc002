"""What a crawl is doing right now, and the orders that other processes give it. Both pass through files."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum

from corpusmith.core.visits import Parked
from corpusmith.corpus_io.files.folder import CorpusFolder, replace_file, to_json

RESUME_NOTE = "Resume to go on."


def database_note(outage: str) -> str:
    return f"Waiting for the database. {outage}"


class State(StrEnum):
    """What a crawl is doing, or how it ended."""

    STARTING = "starting"
    RUNNING = "running"
    STOPPING = "stopping"
    PAUSED = "paused"
    STOPPED = "stopped"
    FINISHED = "finished"
    FAILED = "failed"
    INTERRUPTED = "interrupted"  # the process is gone and left no last word

    @property
    def has_ended(self) -> bool:
        return self in (State.STOPPED, State.FINISHED, State.FAILED, State.INTERRUPTED)


class Order(StrEnum):
    """What another process has told a running crawl to do."""

    RUN = "run"
    PAUSE = "pause"
    STOP = "stop"


@dataclass(frozen=True, slots=True)
class Activity:
    """What a crawl's process reports of itself, several times a second."""

    state: State
    note: str = ""
    """What is awaited, or why the crawl ended."""
    pid: int = 0
    pages_each_second: list[int] = field(default_factory=list)
    fetching: list[tuple[str, float]] = field(default_factory=list)
    """The longest open requests, with their age in seconds."""
    open_requests: int = 0
    busiest_hosts: list[tuple[str, int]] = field(default_factory=list)
    parked: Parked = field(default_factory=Parked)
    disk_days_left: float | None = None
    nodes: list[str] = field(default_factory=list)
    """Those that are working, in a crawl on several."""

    @classmethod
    def parse(cls, text: str | bytes) -> "Activity":
        fields = json.loads(text)
        return cls(**fields | {"state": State(fields["state"]), "parked": Parked(**fields["parked"])})


def publish(folder: CorpusFolder, activity: Activity) -> None:
    with suppress(OSError):  # a full disk is for the commit to report
        replace_file(folder.activity, to_json(activity), durable=False)


def read_activity(folder: CorpusFolder) -> Activity:
    running = folder.is_locked()
    try:
        activity = Activity.parse(folder.activity.read_bytes())
    except (OSError, ValueError, TypeError, KeyError):
        return Activity(State.STARTING if running else State.INTERRUPTED)
    if running or activity.state.has_ended:
        return activity
    return Activity(
        State.INTERRUPTED, "The process ended abruptly. Nothing is lost: resume to go on.", parked=activity.parked
    )


def give_order(folder: CorpusFolder, order: Order) -> None:
    """An empty file's name is the order, so that it can be given on a full disk."""
    for other in Order:
        if other is not order:
            folder.order.with_suffix(f".{other}").unlink(missing_ok=True)
    if order is not Order.RUN:
        folder.order.with_suffix(f".{order}").touch()


def standing_order(folder: CorpusFolder) -> Order:
    return next((o for o in (Order.STOP, Order.PAUSE) if folder.order.with_suffix(f".{o}").exists()), Order.RUN)


@dataclass(frozen=True, slots=True)
class History:
    """What a run must know of the runs before it."""

    quiet_since: float
    """The latest moment at which an earlier run may have had an answer from a host."""
    resumed_at: float
    """When the user last started or resumed the crawl."""
