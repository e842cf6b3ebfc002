"""Kills a crawl, or another command, again and again at random moments."""

import os
import random
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from tests.support.crawler import Crawler, Running
from tests.support.waiting import PATIENCE_SECONDS, wait_until

_ORPHAN_SECONDS = 30


def crawl_with_kills(crawler: Crawler, kills: int, pages: int, seed: int) -> int:
    """Runs the configured crawl of about `pages` pages to its end. Returns how many kills hit a live process.

    A quarter of the kills come during start-up and recovery; the rest are spread over the growth of the corpus.
    """
    chance = random.Random(seed)
    start_up_seconds, hits = 0.5, 0
    for number in range(kills):
        began = time.monotonic()
        running = _go_on(crawler)
        if number % 4 == 3:
            time.sleep(chance.uniform(0.3, 1) * start_up_seconds)
        else:
            running.until(lambda run=running: _is_crawling(crawler, run), "crawling")
            start_up_seconds = time.monotonic() - began
            _wait_for_writing(crawler, running, goal=int(0.8 * pages * number / kills))
            # Short waits hit the commit that has just begun, and long ones the fetching after it.
            time.sleep(chance.choice([0, 0.005, 0.05]) * chance.random())
        status = running.signal(signal.SIGKILL).wait(None).status
        assert status in (0, -signal.SIGKILL), f"Run {number + 1} failed:\n{running.err}"
        hits += status != 0
        wait_until(lambda: not crawler.processes(), "the workers to end with their parent", _ORPHAN_SECONDS)
    _go_on(crawler).wait(seconds=600)
    return hits


def steps_of(crawler: Crawler, *arguments: object) -> int:
    """Runs a command to its end. Returns at how many points a kill could have left something different."""
    done = _run_killed(crawler, 0, arguments)
    assert done.returncode == 0, done.stderr
    return int(done.stderr.split()[-1])


def kill_at(step: int, crawler: Crawler, *arguments: object) -> bool:
    """False if the command ended before that step."""
    done = _run_killed(crawler, step, arguments)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return done.returncode != 0


def random_steps(steps: int, kills: int, seed: object) -> list[int]:
    """One from each of as many equal parts of a command's steps. `CORPUSMITH_TEST_KILLS` asks for more of them."""
    kills = min(int(os.environ.get("CORPUSMITH_TEST_KILLS", kills)), steps)
    chance = random.Random(str(seed))
    return [chance.randint(steps * part // kills + 1, steps * (part + 1) // kills) for part in range(kills)]


def _run_killed(crawler: Crawler, step: int, arguments: Sequence[object]) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-P", Path(__file__).with_name("killed.py"), str(step), *map(str, arguments)]
    return subprocess.run(
        command, cwd=crawler.home, env=crawler.environment, capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )


def _go_on(crawler: Crawler) -> Running:
    return crawler.spawn("resume" if crawler.stats() else "start", crawler.config)


def _is_crawling(crawler: Crawler, running: Running) -> bool:
    stats = crawler.stats()
    return stats.get("pid") == running.process.pid and stats["state"] != "starting"


def _wait_for_writing(crawler: Crawler, running: Running, goal: int) -> None:
    """Returns as the corpus files grow, once `goal` pages are visited; or when the crawl has ended."""
    wait_until(lambda: running.process.poll() is not None or crawler.stats()["visited"] >= goal, "progress")
    deadline, size = time.monotonic() + 5, _written(crawler)
    while running.process.poll() is None and _written(crawler) == size and time.monotonic() < deadline:
        time.sleep(0.001)


def _written(crawler: Crawler) -> int:
    return sum(path.stat().st_size for path in crawler.folder.glob("ODFILTROVANO/*"))
