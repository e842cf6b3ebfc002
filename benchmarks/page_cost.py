"""The CPU time of a page by stage, in one worker: python -m benchmarks.page_cost SHARED"""

import argparse
import os
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from benchmarks import webs
from corpusmith.core.records import Document
from corpusmith.crawler.pipeline import stages
from corpusmith.crawler.pipeline.policy import Policy
from corpusmith.crawler.pipeline.workers import BATCH_JOBS
from corpusmith.page import parsing
from corpusmith.page.download import Download
from corpusmith.page.links import LinkFinder
from corpusmith.settings.scope import Scope, StartSites

STAGES = {
    "decompress and decode": [(parsing, "decode")],
    "parse": [(parsing, "parse_html")],
    "links": [(LinkFinder, "links")],
    "main text: the walk": [(parsing, "outline_page")],
    "main text: the model": [(parsing, "main_paragraphs")],
    "language": [(parsing, "identify")],
    "fingerprints and junk": [(stages, "shingles_of"), (stages, "fingerprint"), (stages, "junk_outcome")],
    "records": [(Document, "encode")],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, metavar="SHARED")
    with tempfile.TemporaryDirectory() as scratch:
        webs.build(parser.parse_args().shared, web := Path(scratch, "web"), webs.Shape(pages=10))
        files = sorted((web / "sites").rglob("*.html.gz"), key=lambda file: file.name)
        urls = (f"http://{file.relative_to(web / 'sites').with_suffix('')}" for file in files)
        downloads = [
            Download(url, file.read_bytes(), "text/html", "gzip") for url, file in zip(urls, files, strict=True)
        ]
    seconds = Counter[str]()

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **keywords: Any) -> Any:
            began = time.process_time()
            result = function(*arguments, **keywords)
            seconds[stage] += time.process_time() - began
            return result

        return run

    for stage, places in STAGES.items():
        for owner, name in places:
            setattr(owner, name, timed(stage, getattr(owner, name)))
    policy = timed("all", Policy(Scope([r"^http://127\."], [], StartSites())))
    done = 0
    while done < len(downloads):
        done += len(policy(downloads[done : done + BATCH_JOBS]))
    seconds["the rest"] = 2 * seconds["all"] - sum(seconds.values())
    for stage in (*STAGES, "the rest", "all"):
        print(f"{stage:<24}{1000 * seconds[stage] / len(downloads):.2f} ms")


if __name__ == "__main__":
    main()
