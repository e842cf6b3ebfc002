"""Junk and duplicates. Real pages and changed copies of them go into a WARC file, and that through `reprocess`."""

import json
import random
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from benchmarks.cleaning.common import read_rows, run_corpusmith, share, web_sentences
from benchmarks.cleaning.copies import Original, jaccard
from corpusmith.core.exchanges import Exchange

COPIED_PAGES = 400
NEAR = 0.8
JUNK = ("empty", "too-short", "soft-404", "parked-domain", "challenge", "repetitive", "garbled")
DUPLICATES = ("duplicate", "near-duplicate")
_HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\n\r\n"


def report(data: Path) -> None:
    rows = {f"http://real.invalid/{n}": row for n, row in enumerate(read_rows(data, "wcxb", "trafilatura"))}
    pages = {url: row["html"] for url, row in rows.items()}
    copies = _copies(pages, web_sentences(data)["en"])
    statuses = _fates(pages | {f"{url}/{kind}": html for kind, made in copies.items() for url, html in made.items()})

    junk = [url for url in pages if statuses[url][0] in JUNK]
    print(f"Real pages lost as junk: {share(len(junk), len(pages))} {dict(Counter(statuses[url][0] for url in junk))}")
    for url in junk:
        print(f"  {statuses[url][0]:<15}{rows[url]['url'] or rows[url]['id']}  [{statuses[url][1][:50]}]")

    kept = {url: statuses[url][1] for url in pages if statuses[url][0] in DUPLICATES}
    likeness = {url: jaccard(pages[url], pages[other]) for url, other in kept.items()}
    distinct = sum(index < NEAR for index in likeness.values())
    print(f"Real pages dropped as duplicates: {len(kept)}; distinct ones among them: {share(distinct, len(pages))}")
    for url, other in kept.items():
        print(f"  Jaccard {likeness[url]:.2f}  {rows[url]['url']}  kept: {rows[other]['url']}")

    print("Copies of stored pages that are dropped as duplicates, of those that get as far as that test")
    for kind, made in copies.items():
        outcomes = {url: statuses[f"{url}/{kind}"][0] for url in made if statuses[url][0] == "stored"}
        found = sum(outcome in DUPLICATES for outcome in outcomes.values())
        missed = [jaccard(pages[url], made[url]) for url, outcome in outcomes.items() if outcome == "stored"]
        near = sum(index >= NEAR for index in missed)
        print(f"  other {kind:<10}{share(found, found + len(missed))}; missed with a Jaccard index over {NEAR}: {near}")


def _copies(pages: Mapping[str, str], sentences: list[str]) -> dict[str, dict[str, str]]:
    chance = random.Random(0)
    drawn = {url: Original(pages[url]) for url in chance.sample(list(pages), COPIED_PAGES)}
    originals = {url: page for url, page in drawn.items() if page.has_prose}
    templates = list(originals.values())
    return {
        "date": {url: page.with_other_date() for url, page in originals.items()},
        "sentence": {
            url: page.with_other_sentence(chance.choice(sentences), chance) for url, page in originals.items()
        },
        "template": {url: page.in_template_of(templates[n - 1]) for n, (url, page) in enumerate(originals.items())},
    }


def _fates(pages: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """The outcome and detail of each URL."""
    with tempfile.TemporaryDirectory() as temporary:
        archive, corpus = Path(temporary, "pages.warc.gz"), Path(temporary, "corpus")
        with archive.open("wb") as file:
            for url, html in pages.items():
                body = html.encode(errors="replace")
                file.write(Exchange(url, "127.0.0.1", "2026-01-01T00:00:00Z", _HEAD, body, False, True).record())
        run_corpusmith("reprocess", archive, "--to", corpus, "--keep-reserved", "on")
        statuses: dict[str, tuple[str, str]] = {}
        for outcome in json.loads(run_corpusmith("stats", corpus, "--json"))["outcomes"]:
            lines = run_corpusmith("sample", corpus, "--outcome", outcome, "--json", "-n", len(pages))
            statuses |= {
                status["url"]: (outcome, status["detail"]) for status in map(json.loads, lines.split("\n")[:-1])
            }
        return statuses
