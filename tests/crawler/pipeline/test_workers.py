import asyncio
import gzip
import os
from pathlib import Path

from corpusmith.crawler.pipeline.policy import Policy
from corpusmith.crawler.pipeline.workers import JobFailedError, WorkerPool
from corpusmith.page.download import Download
from tests.support.pages import article

# Python runs this at start-up. It stands in for a parser that crashes in native code.
CRASHING_PARSER = """
import os, pickle, sys
if "corpusmith.crawler.pipeline.worker" in sys.orig_argv:
    loads = pickle.loads
    pickle.loads = lambda job: os.kill(os.getpid(), 9) if b"<crash>" in job else loads(job)
"""


def evaluate_all(jobs):
    return [eval(job) for job in jobs]


async def test_a_job_that_raises_crashes_or_hangs_costs_that_job_alone(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
    # The hanging job shortens its own allowance of CPU time, if the worker gave it one.
    hang = (
        "(s := __import__('signal')).getitimer(s.ITIMER_PROF)[0]"
        " and s.setitimer(s.ITIMER_PROF, 0.05) and sum(range(10**12))"
    )
    jobs = ["1", "1 / 0", "2", "__import__('os')._exit(1)", "3", hang, "print('noise', flush=True) or 4"]
    pool = WorkerPool(evaluate_all, 1)
    async with pool.running():
        results = await asyncio.gather(*map(pool.run, jobs), return_exceptions=True)

    assert results[::2] == [1, 2, 3, 4]
    for error, cause in zip(results[1::2], ("ZeroDivisionError", "died 3 times", "CPU time"), strict=True):
        assert isinstance(error, JobFailedError) and cause in str(error)


def test_a_page_that_kills_its_parser_fails_alone_and_a_resume_goes_on(site, crawler):
    (crawler.home / "sitecustomize.py").write_text(CRASHING_PARSER)
    crawler.environment["PYTHONPATH"] += f"{os.pathsep}{crawler.home}"
    urls = site.tree(8, fan_out=7)
    deadly = site.page("/p2", body="<crash>")

    crawler.crawl(site.url(), MaxPages=5, Workers=2)
    crawler.resume(MaxPages=None)

    assert crawler.outcome(deadly) == "parser-failed"
    assert sorted([*crawler.stored(), deadly]) == sorted(urls)
    assert len(site.hits("/p2")) == 1 and not crawler.processes()


async def test_pages_that_swell_are_judged_a_few_at_a_time_and_all_in_the_end():
    pages = [article(number, head=f"<!--{' ' * 5_000_000}-->") for number in range(7)]
    downloads = [
        Download(f"http://a.test/{n}", gzip.compress(page.encode(), 1), "", "gzip") for n, page in enumerate(pages)
    ]

    async with WorkerPool(Policy(), 1, preload="corpusmith.crawler.pipeline.stages").running() as workers:
        judgements = await asyncio.gather(*map(workers.run, downloads))

    assert len(Policy()(downloads)) == 2
    assert [result.document.url for result in judgements] == [download.url for download in downloads]
