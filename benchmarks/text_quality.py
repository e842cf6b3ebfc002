"""Main-text quality and speed beside trafilatura and Resiliparse: python -m benchmarks.text_quality SHARED_FOLDER

The folder holds data/text and tools/score_text.py. Needs the `train` and `bench` extras.
"""

import argparse
import runpy
import time
import zlib
from collections import deque
from collections.abc import Callable
from pathlib import Path

import trafilatura
from resiliparse.extract.html2text import extract_plain_text

from corpusmith.crawler.pipeline.workers import BATCH_JOBS
from corpusmith.page.main_text import main_paragraphs, outline_page
from corpusmith.page.main_text.model import Model
from corpusmith.page.tree import parse_html
from training.examples import SETS, LabelledPage, read_pages, real_examples, site_of
from training.fit import fit

FOLDS = 3
LEFT_OUT_LANGUAGE = "de"
PEERS: dict[str, Callable[[str], str]] = {
    "trafilatura": lambda html: trafilatura.extract(html) or "",
    "trafilatura, no comments": lambda html: trafilatura.extract(html, include_comments=False) or "",
    "Resiliparse": lambda html: extract_plain_text(html, main_content=True),
}


def extract(pages: list[LabelledPage], model: Model | None = None) -> list[str]:
    return ["\n".join(text) for text in main_paragraphs([outline_page(parse_html(p["html"])) for p in pages], model)]


def fold_of(page: LabelledPage) -> int:
    return zlib.crc32(site_of(page).encode()) % FOLDS


def extract_unseen(pages: list[LabelledPage], tested: list[LabelledPage]) -> dict[str, str]:
    """The texts of `tested`, by a model that saw no page of their sites."""
    sites = set(map(site_of, tested))
    model = fit(real_examples(page for page in pages if site_of(page) not in sites))
    return {page["id"]: text for page, text in zip(tested, extract(tested, model), strict=True)}


def report_speed(pages: list[LabelledPage]) -> None:
    """The tools take turns, so that a change in the machine's load falls on all of them."""

    def one_by_one(tool: Callable[[str], object]) -> Callable[[list[LabelledPage]], object]:
        return lambda some: deque((tool(page["html"]) for page in some), maxlen=0)

    tools = {"parse alone": one_by_one(parse_html), "Corpusmith": extract}
    tools |= {name: one_by_one(tool) for name, tool in PEERS.items()}
    seconds = dict.fromkeys(tools, 0.0)
    for start in range(0, len(pages), BATCH_JOBS):
        for name, tool in tools.items():
            began = time.process_time()
            tool(pages[start : start + BATCH_JOBS])
            seconds[name] += time.process_time() - began
    print("CPU time a page of the snippet set, parse included")
    for name, spent in seconds.items():
        print(f"  {name:<26}{spent / len(pages) * 1000:6.2f} ms {seconds['trafilatura'] / spent:5.1f}x trafilatura")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared_folder", type=Path)
    folder = parser.parse_args().shared_folder
    evaluate = runpy.run_path(str(folder / "tools" / "score_text.py"))["evaluate"]
    sets = {name: read_pages(folder / "data" / "text", name) for name in SETS}
    pages = [page for members in sets.values() for page in members]

    def report(title: str, tested: list[LabelledPage], texts: dict[str, str]) -> None:
        print(title)
        for kind, (count, score) in evaluate(tested, texts).items():
            if kind != "unknown":
                print(
                    f"  {kind:<14}{count:>5} pages  P {score[0]:.3f}  R {score[1]:.3f}  F1 {score[2]:.3f}", flush=True
                )

    report_speed(sets["trafilatura"])
    ours: dict[str, str] = {}
    for fold in range(FOLDS):
        ours |= extract_unseen(pages, [page for page in pages if fold_of(page) == fold])
    for name, members in sets.items():
        report(f"{name} set: Corpusmith, cross-validated by site", members, ours)

    foreign = [page for page in pages if page["lang"] == LEFT_OUT_LANGUAGE]
    # Many pages of the snippet set declare no language, or the wrong one.
    suspects = [page for page in pages if page["lang"] == "und" or page["html"].count(" und ") >= 5]
    report(f"'{LEFT_OUT_LANGUAGE}' pages: cross-validated", foreign, ours)
    report(f"'{LEFT_OUT_LANGUAGE}' pages: language left out", foreign, extract_unseen(pages, foreign + suspects))

    for peer, tool in PEERS.items():
        texts = {page["id"]: tool(page["html"]) for page in pages}
        for name, members in sets.items():
            report(f"{name} set: {peer}", members, texts)
        report(f"'{LEFT_OUT_LANGUAGE}' pages: {peer}", foreign, texts)


if __name__ == "__main__":
    main()
