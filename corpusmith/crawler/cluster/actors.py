"""The nodes as Ray actors."""

import asyncio
import logging
import os
import secrets
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import uvloop

from corpusmith.core.errors import CorpusmithError, UsageError
from corpusmith.core.process import available_cores, collect_rarely
from corpusmith.corpus_io.database.base import MySQLLogin
from corpusmith.corpus_io.files.folder import CorpusFolder
from corpusmith.corpus_io.state import sessions
from corpusmith.crawler.cluster.node import Assignment, Node
from corpusmith.crawler.logs import logging_to
from corpusmith.crawler.reports.activity import Order, standing_order
from corpusmith.settings.model import Settings

_START_SECONDS, _CONNECT_SECONDS, _FILE_SECONDS = 120, 5, 5
# A node's work is done by its worker processes, which Ray does not see. It only has to be spread.
_ACTOR_OPTIONS = {"num_cpus": 0.01, "max_restarts": -1, "scheduling_strategy": "SPREAD"}


@dataclass(frozen=True, slots=True)
class Place:
    """Where a node runs."""

    machine: str
    pid: int
    cores: int


class NodeActor:
    """What Ray runs on a machine, and starts again if it dies."""

    def __init__(self, number: int) -> None:
        self._number = number

    def check(self, folder: CorpusFolder, probe: Path, login: MySQLLogin, our_version: str) -> Place | str:
        """Where this node runs, or why it cannot."""

        async def connect() -> None:
            async with sessions.connected(folder, login, exclusive=False):
                pass

        place = Place(socket.gethostname(), os.getpid(), available_cores())
        if (own := version("corpusmith")) != our_version:
            return f"The node on {place.machine} has Corpusmith {own}. Install {our_version} on every machine."
        deadline = time.monotonic() + _FILE_SECONDS
        while not probe.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        if not (probe.exists() and os.access(folder.path, os.W_OK)):
            return (
                f"The node on {place.machine} cannot {'write to' if probe.exists() else 'see'} {folder.path}. "
                "Put <TargetPath> on a shared file system that every machine mounts at that path."
            )
        try:
            asyncio.run(connect())
        except CorpusmithError as error:
            return f"The node on {place.machine}: {error}"
        return place

    def live(self, assignment: Assignment) -> Exception | bool:
        collect_rarely()
        with logging_to(assignment.folder.log_of_node(self._number)):
            return uvloop.run(Node(assignment).live()) or True


class Nodes:
    """The coordinator's handle on the actors, each by its index."""

    def __init__(self, actors: list[Any], folder: CorpusFolder, probe: Path) -> None:
        self._actors, self._folder, self._probe = actors, folder, probe

    def __len__(self) -> int:
        return len(self._actors)

    async def place_of(self, index: int, login: MySQLLogin) -> Place | str | None:
        """Waits while Ray starts the node. None if it died meanwhile; a text if it cannot work where it is."""
        answer: Place | str | None = await self._call(
            index, "check", self._folder, self._probe, login, version("corpusmith")
        )
        return answer

    async def live(self, index: int, assignment: Assignment) -> bool:
        """Until that life ends. False if Ray lost the node."""
        ending = await self._call(index, "live", assignment)
        if isinstance(ending, Exception):
            raise ending
        return bool(ending)

    async def has_machines(self) -> bool:
        import ray

        return any(machine["Alive"] for machine in await asyncio.to_thread(ray.nodes))

    def restart(self, index: int) -> None:
        import ray

        ray.kill(self._actors[index], no_restart=False)

    async def _call(self, index: int, method: str, *arguments: object) -> Any:
        from ray.exceptions import ActorDiedError, ActorUnavailableError, OutOfMemoryError, RayError

        try:
            return await getattr(self._actors[index], method).remote(*arguments)
        except (ActorDiedError, ActorUnavailableError, OutOfMemoryError) as error:
            if "creation task" in str(error):
                raise CorpusmithError(
                    f"A node does not start. Is Corpusmith installed on every machine?\n{error}"
                ) from error
            return None
        except RayError as error:
            raise CorpusmithError(f"Ray failed: {error}") from error


@contextmanager
def started_nodes(count: int, address: str | None, folder: CorpusFolder, settings: Settings) -> Iterator[Nodes]:
    """Raises unless every node sees the folder and reaches the database."""
    assert settings.login
    # Only a node that sees this very folder finds the file, not one that has a copy.
    probe = folder.state / f"{folder.probe.name}-{uuid.uuid4().hex}"
    with _ray(address, count) as ray:
        try:
            probe.touch()
            actor = ray.remote(**_ACTOR_OPTIONS)(NodeActor)
            nodes = Nodes([actor.remote(index + 1) for index in range(count)], folder, probe)
            asyncio.run(_check_all(nodes, settings.login, folder))
            yield nodes
        finally:
            probe.unlink(missing_ok=True)


async def _check_all(nodes: Nodes, login: MySQLLogin, folder: CorpusFolder) -> None:
    """Gives up on an order to stop, which the session then obeys."""

    async def check(index: int) -> None:
        while (place := await nodes.place_of(index, login)) is None:
            await asyncio.sleep(0.5)
        if isinstance(place, str):
            raise UsageError(place)

    checks = asyncio.gather(*map(check, range(len(nodes))))
    deadline = time.monotonic() + _START_SECONDS
    while not (await asyncio.wait([checks], timeout=0.25))[0]:
        if standing_order(folder) is Order.STOP:
            checks.cancel()
            await asyncio.gather(checks, return_exceptions=True)
            return
        if time.monotonic() > deadline:
            raise CorpusmithError(f"Ray did not start the nodes in {_START_SECONDS} s. See `ray status`.")
    checks.result()


@contextmanager
def _ray(address: str | None, count: int) -> Iterator[Any]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO", "0")
    options: dict[str, Any] = {"address": address}
    if address is None:
        # Whoever reaches Ray's ports can run code, and this makes it listen on loopback alone.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
        # The token keeps out the machine's other users.
        os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
        options = {"address": "local", "num_cpus": count, "include_dashboard": False, "object_store_memory": 80_000_000}
    elif address != "auto":
        _reach(address)
    import ray

    try:
        ray.init(**options, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise CorpusmithError(f"Cannot use Ray: {error}") from error
    try:
        yield ray
    finally:
        ray.shutdown()


def _reach(address: str) -> None:
    """Ray itself would try for minutes."""
    host, _, port = address.rpartition(":")
    if "://" in address or not (host and port.isdecimal() and int(port) < 65536):
        raise UsageError("--ray must be the HOST:PORT that `ray start --head` printed, or auto.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except OSError as error:
        raise CorpusmithError(f"Cannot reach Ray at {address}: {error.strerror or error}.") from error
