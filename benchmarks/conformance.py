"""Checks the robots.txt and URL code against public conformance cases.

FOLDER holds robots.jsonl (from google/robotstxt-spec-test) and urls.jsonl (from web-platform-tests).
"""

import argparse
import json
import sys
from base64 import b64decode
from pathlib import Path

from corpusmith.core.urls import normalise, resolve
from corpusmith.fetch.robots import RobotsRules


def robots_agree(case: dict) -> bool:
    return RobotsRules(b64decode(case["robots_b64"]), case["agent"]).allows(case["url"]) == case["allowed"]


def robots_agree_on_normal_form(case: dict) -> bool:
    """The crawler asks about a URL's normal form, which must not change the answer."""
    return robots_agree(case | {"url": normalise(case["url"]) or case["url"]})


def resolves(case: dict) -> bool:
    return resolve(case["input"], case["base"]) == case["href"]


def normalises(case: dict) -> bool:
    """A link has the normal form of the URL that a browser makes of it, and only a web address has one."""
    normal, href = normalise(case["input"], case["base"]), case["href"]
    if href is None or not href.startswith(("http://", "https://")):
        return normal is None
    return normal is not None and normal == normalise(href) == normalise(normal)


CHECKS = (
    ("robots.txt", "robots.jsonl", robots_agree),
    ("robots.txt, asked about the normal form", "robots.jsonl", robots_agree_on_normal_form),
    ("resolving links", "urls.jsonl", resolves),
    ("normal form", "urls.jsonl", normalises),
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="or a folder with data/conformance inside")
    folder = parser.parse_args().folder
    if (folder / "data/conformance").is_dir():
        folder /= "data/conformance"
    failures = 0
    for name, file, check in CHECKS:
        cases = [json.loads(line) for line in (folder / file).read_bytes().splitlines()]
        failed = [case for case in cases if not check(case)]
        print(f"{name}: {len(cases) - len(failed)} of {len(cases)}")
        for case in failed:
            print(f"  differs: {json.dumps(case)}")
        failures += len(failed)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
