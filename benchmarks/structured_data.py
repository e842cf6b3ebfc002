"""Compares the reading of structured data with extruct's: structured_data.py PAGES.jsonl.gz...

An item of extruct's counts as found if one of ours, at any depth, has its types and all its property names.
"""

import gzip
import json
import sys
import time
from collections import Counter

import extruct

from corpusmith.page.download import Download
from corpusmith.page.structured.items import every_item, listed, short_name
from corpusmith.page.structured.reading import describe


def outer_json_ld(items):
    for item in items:
        if isinstance(item, list):
            yield from outer_json_ld(item)
        elif isinstance(item, dict) and "@graph" in item:
            yield from outer_json_ld(listed(item["@graph"]))
        elif isinstance(item, dict) and item:
            yield item


def missed_json_ld(theirs, ours):
    return [item for item in theirs if not any(item.items() <= own.items() for own in ours)]


def microdata_shapes(items):
    for item in items:
        if isinstance(item, dict) and item.keys() & {"type", "properties", "value"}:
            properties = item.get("properties", {})
            yield frozenset(map(short_name, listed(item.get("type")))), frozenset(map(short_name, properties))
            yield from microdata_shapes(value for values in properties.values() for value in listed(values))


def missed_microdata(theirs, ours):
    """Each of ours stands for one of theirs."""
    unused = sorted(
        ((frozenset(listed(item.get("@type"))), set(item)) for item in every_item(ours)), key=lambda s: len(s[1])
    )
    missed = []
    for types, names in sorted(theirs, key=lambda shape: -len(shape[1])):
        if match := next((own for own in unused if own[0] == types and names <= own[1]), None):
            unused.remove(match)
        else:
            missed.append((sorted(types), sorted(names)))
    return missed


def main(*paths):
    counts, seconds = Counter(), Counter()
    for path in paths:
        with gzip.open(path) as lines:
            for page in map(json.loads, lines):
                if "html" in page:
                    compare(page, counts, seconds)
    for name, count in counts.items():
        print(f"{name}: {count:,}")
    for name, total in seconds.items():
        print(f"{name}: {1000 * total / counts['pages']:.2f} ms a page, {total / seconds['extruct']:.2f} of extruct's")


def compare(page, counts, seconds):
    url, source = page.get("url") or "", page["html"].encode(errors="replace")
    url = url if url.startswith("http") and url.count("/") > 2 else "http://example.test/"
    began = time.process_time()
    ours = describe(Download(url, source, "text/html; charset=utf-8"))
    between = time.process_time()
    theirs = extruct.extract(source, url, syntaxes=["json-ld", "microdata"], errors="ignore")
    seconds.update({"corpusmith, all formats": between - began, "extruct": time.process_time() - between})
    json_ld, microdata = (
        list(outer_json_ld(theirs.get("json-ld", []))),
        list(microdata_shapes(theirs.get("microdata", []))),
    )
    missed = {
        "JSON-LD": missed_json_ld(json_ld, ours.json_ld),
        "microdata": missed_microdata(microdata, ours.microdata),
    }
    counts.update({"pages": 1, "JSON-LD items, extruct": len(json_ld), "JSON-LD items, ours": len(ours.json_ld)})
    counts.update(
        {"microdata items, extruct": len(microdata), "microdata items, ours": len(list(every_item(ours.microdata)))}
    )
    counts.update({f"pages with {name}": bool(value) for name, value in ours.declared._asdict().items()})
    for syntax, items in missed.items():
        counts[f"{syntax} items missed"] += len(items)
        if items:
            print(
                f"{page.get('id')} {url}: {len(items)} of {syntax} missed, such as {items[0]!s:.200}", file=sys.stderr
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
