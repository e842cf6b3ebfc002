"""A pool of processes in which a job that hangs or crashes costs that job alone."""

import asyncio
import logging
import os
import pickle
import signal
import socket
import sys
import tempfile
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any, Generic, Self, TypeVar

from corpusmith.core.errors import CorpusmithError
from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.crawler.pipeline.messages import HEADER, JOB_CPU_SECONDS, FilterHungError, JobFailedError, frame
from corpusmith.page.download import Download

log = logging.getLogger(__name__)
_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

BATCH_JOBS, _BATCH_BYTES = 32, 1_000_000
# A worker has its next batch at hand while the event loop is busy.
_BATCHES_PER_WORKER = 2
_SOCKET_BYTES = 4 << 20
_TRIES = 3
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # Otherwise glibc hands each page's buffers back to the kernel, and the next page faults them in again.
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}


class Channel(asyncio.BufferedProtocol):
    """The event loop's end of the socket to a worker.

    Answers are read straight into one lasting buffer, as a stream reader would copy each page three times more.
    """

    def __init__(self, on_message: Callable[["Channel", Any], None]) -> None:
        self.closed = asyncio.Event()
        self._on_message = on_message
        self._header, self._kept = memoryview(bytearray(HEADER.size)), memoryview(bytearray(_KEPT_BUFFER_BYTES))
        self._target, self._filled = self._header, 0

    def send(self, message: Any) -> None:
        if not self._transport.is_closing():
            self._transport.writelines(frame(message))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport: asyncio.WriteTransport = transport  # type: ignore[assignment]

    def connection_lost(self, error: Exception | None) -> None:
        self.closed.set()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._target[self._filled :]

    def buffer_updated(self, nbytes: int) -> None:
        self._filled += nbytes
        if self._filled < len(self._target):
            return
        whole, self._target, self._filled = self._target, self._header, 0
        if whole is self._header:
            (length,) = HEADER.unpack(whole)
            self._target = self._kept[:length] if length <= len(self._kept) else memoryview(bytearray(length))
        else:
            self._on_message(self, pickle.loads(whole))


@dataclass(slots=True)
class _Pending:
    job: Any
    size: int
    result: asyncio.Future[Any]
    runs_alone: bool = False
    """As it must if it was in a batch whose worker died."""
    deaths: int = 0


class WorkerPool(Generic[_Job, _Result]):
    """Hands jobs to worker processes in batches, and replaces a worker that dies. Use it inside `running`."""

    def __init__(
        self,
        handler: Callable[[Sequence[_Job]], list[_Result]],
        size: int,
        *,
        preload: str = "",
        one_by_one: bool = False,
    ) -> None:
        """`handler` answers one or more of the jobs, from the first on.

        A worker is ready once it has imported `preload`, so a broken installation costs no job.
        With `one_by_one`, no job waits behind another while a worker is free.
        """
        self.size, self._handler, self._preload = size, handler, preload
        self._one_by_one = one_by_one
        self.pending = self.pending_bytes = 0
        self._waiting: deque[_Pending] = deque()
        self._waiting_bytes = 0
        self._spawned = asyncio.Event()
        self._given: dict[Channel, deque[list[_Pending]]] = {}

    @property
    def runs_short(self) -> bool:
        """There is less than one batch for each worker."""
        return self.pending < self.size * BATCH_JOBS and self.pending_bytes < self.size * _BATCH_BYTES

    async def run(self, job: _Job, size: int = 0) -> _Result:
        """Raises JobFailedError if the job raised, ran out of time, or kept crashing its process."""
        pending = _Pending(job, size, asyncio.get_running_loop().create_future(), runs_alone=self._one_by_one)
        self.pending += 1
        self.pending_bytes += size
        self._waiting.append(pending)
        self._waiting_bytes += size
        self._hand_out()
        try:
            result: _Result = await pending.result
            return result
        finally:
            self.pending -= 1
            self.pending_bytes -= size

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        async with asyncio.TaskGroup() as tasks:
            keepers = [tasks.create_task(self._keep_worker()) for _ in range(self.size)]
            await self._spawned.wait()
            yield self
            for keeper in keepers:
                keeper.cancel()

    def _hand_out(self) -> None:
        """An idle worker gets whatever waits. A busy one gets its next batch once that is full."""
        while self._waiting and self._given:
            channel, given = min(self._given.items(), key=lambda worker: len(worker[1]))
            is_full = len(self._waiting) >= BATCH_JOBS or self._waiting_bytes >= _BATCH_BYTES
            if len(given) >= (_BATCHES_PER_WORKER if is_full and not self._one_by_one else 1):
                return
            if self._waiting[0].result.cancelled():
                self._waiting_bytes -= self._waiting.popleft().size
                continue
            given.append(self._take_batch())
            channel.send([pending.job for pending in given[-1]])

    def _take_batch(self) -> list[_Pending]:
        batch = [self._waiting.popleft()]
        size = batch[0].size
        while self._waiting and len(batch) < BATCH_JOBS and size < _BATCH_BYTES and not batch[0].runs_alone:
            if self._waiting[0].runs_alone:
                break
            batch.append(self._waiting.popleft())
            size += batch[-1].size
        self._waiting_bytes -= size
        return batch

    def _answered(self, channel: Channel, answers: list[Any]) -> None:
        if channel in self._given:
            batch = self._given[channel].popleft()
            for pending, answer in zip(batch, answers, strict=False):
                _settle(pending, answer)
            self._put_back(batch[len(answers) :])
        else:
            self._given[channel] = deque()
        self._hand_out()

    async def _keep_worker(self) -> None:
        failed_starts = 0
        while failed_starts < _TRIES:
            with tempfile.TemporaryFile("w+", errors="replace") as frames:
                async with self._worker(frames) as (process, channel):
                    channel.send(self._handler)
                    self._spawned.set()
                    exit_status = await process.wait()
                    _kill_group(process)
                    await channel.closed.wait()
                    given = self._given.pop(channel, None)
                    failed_starts = failed_starts + 1 if given is None else 0
                    frames.seek(0)
                    self._recover(given or deque(), exit_status, frames.read())
        raise CorpusmithError("The worker processes do not start. Check the free memory and the installation.")

    @asynccontextmanager
    async def _worker(self, frames: IO[str]) -> AsyncIterator[tuple[asyncio.subprocess.Process, Channel]]:
        ours, theirs = socket.socketpair()
        for end in (ours, theirs):  # with room for a whole batch, a worker goes on while the event loop is busy
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)
        with theirs:
            loop = asyncio.get_running_loop()
            transport, channel = await loop.create_unix_connection(lambda: Channel(self._answered), sock=ours)
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "corpusmith.crawler.pipeline.worker", *self._preload.split()),
                stdin=theirs.fileno(),
                stdout=frames.fileno(),
                env=os.environ | _ENVIRONMENT,
                start_new_session=True,  # Ctrl-C is for the crawler, which then ends its workers
            )
        try:
            yield process, channel
        finally:
            transport.abort()
            _kill_group(process)
            await process.wait()

    def _recover(self, given: deque[list[_Pending]], exit_status: int, frames: str) -> None:
        """A worker takes its batches in order, so the suspects are in the first."""
        log.info("A worker process ended with status %d; another takes its place.", exit_status)
        suspects = given[0] if given else []
        for pending in suspects:
            pending.runs_alone = True
        if len(suspects) == 1:
            suspects[0].deaths += 1
            if exit_status == -signal.SIGPROF:
                _settle(suspects.pop(), JobFailedError(f"it took over {JOB_CPU_SECONDS} s of CPU time"))
            elif exit_status == -signal.SIGALRM:
                _settle(suspects.pop(), FilterHungError(frames))
            elif suspects[0].deaths >= _TRIES:
                _settle(suspects.pop(), JobFailedError(f"its process died {_TRIES} times"))
        self._put_back([pending for batch in given for pending in batch])
        self._hand_out()

    def _put_back(self, unanswered: list[_Pending]) -> None:
        self._waiting.extendleft(reversed(unanswered))
        self._waiting_bytes += sum(pending.size for pending in unanswered)


async def read_in_worker(pool: WorkerPool[Download, _Result | PageError], download: Download) -> _Result:
    """For a handler that answers with the PageError that it met. Raises that, or one for a job that failed."""
    try:
        answer = await pool.run(download, len(download.body))
    except JobFailedError as error:
        raise PageError(Outcome.PARSER_FAILED, str(error)) from None
    if isinstance(answer, PageError):
        raise answer
    return answer


def _kill_group(worker: asyncio.subprocess.Process) -> None:
    """With the programs that a filter has started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(worker.pid, signal.SIGKILL)


def _settle(pending: _Pending, value: Any) -> None:
    if not pending.result.done():
        (pending.result.set_exception if isinstance(value, JobFailedError) else pending.result.set_result)(value)


_KEPT_BUFFER_BYTES = 8 << 20
