"""How fast wrappers are, and how they bear change: wrappers.py DATA.jsonl.gz...

Each line of the data is a page: {"site", "html", "fields": {name: [values]}}. A wrapper is learnt on a site's first
page. It is timed on the others, and then run on changed copies of the first, for each field that has one value.
"""

import asyncio
import gc
import gzip
import json
import re
import sys
from collections import Counter, defaultdict
from statistics import fmean, median
from time import perf_counter

from selectolax.lexbor import LexborHTMLParser

from corpusmith.scraper.learning.examples import picks_for
from corpusmith.scraper.learning.learner import learn
from corpusmith.scraper.locating.finder import DomScope
from corpusmith.scraper.locating.page import HtmlPage
from corpusmith.scraper.rules.elements import Wrapper
from corpusmith.scraper.running.runner import rows_on

URL = "http://site.test/"


def remove(element):
    """With its label, if the two make a row."""
    row = element.parent if len(element.siblings) <= 2 and element.parent.depth > 2 else element
    row.node.decompose()


def rename_its_class(element):
    named = next((one for one in element.upwards() if one.get("class")), element)
    named.node.attrs["class"] = "x-renamed"


def rename_every_class(element):
    for node in element.page.root.node.css("[class]"):
        node.attrs["class"] = re.sub(r"\S+", lambda name: f"z{name[0][::-1]}", node.attrs.sget("class"))


def insert_adverts(element):
    """Before it and each of its ancestors, with their own tags."""
    for one in element.upwards():
        if one.depth > 1 and one.tag not in ("td", "tr", "tbody", "h1"):
            advert = LexborHTMLParser(f'<{one.tag} class="promo">Win 500 Kč today</{one.tag}>')
            one.node.insert_before(advert.css_first(".promo"))


def wrap_in_a_div(element):
    block = next(one for one in element.upwards() if one.tag in ("div", "section", "article", "main", "body"))
    block.node.inner_html = f'<div class="new-layout">{block.node.inner_html}</div>'


CHANGES = (remove, rename_its_class, rename_every_class, insert_adverts, wrap_in_a_div)


async def values_on(wrapper, html):
    rows = await rows_on(wrapper, HtmlPage(URL, html))
    return rows[-1].values if rows else {}


async def study(pages, times, results):
    first, *others = pages
    examples = {name: list(dict.fromkeys(found))[: None if others else 2] for name, found in first["fields"].items()}
    page = HtmlPage(URL, first["html"])
    picks, _ = picks_for(page, examples)
    wrapper = Wrapper(children=tuple(learn(DomScope(page.root), picks)))
    gc.collect()  # the changed copies of the last site
    for other in others or [first]:
        source, began = other["html"].encode(errors="replace"), perf_counter()
        await values_on(wrapper, source)
        times.append(1000 * (perf_counter() - began))
    right = await values_on(wrapper, first["html"])
    for name in (name for name in right if len(examples[name]) == 1 and others):
        for change in CHANGES:
            page = HtmlPage(URL, first["html"])
            [pick] = (pick for pick in picks_for(page, examples)[0] if pick.name == name)
            change(pick.elements[0])
            found = (await values_on(wrapper, page.root.node.html)).get(name, "")
            results[change.__name__]["same" if found == right[name] else "wrong" if found else "empty"] += 1


async def main(paths):
    results, every_time = defaultdict(Counter), []
    for path in paths:
        sites, times = defaultdict(list), []
        with gzip.open(path) as lines:
            for page in map(json.loads, lines):
                sites[page["site"]].append(page)
        for pages in sites.values():
            await study(pages, times, results)
        print(f"{path}: {len(times)} pages, ms: mean {fmean(times):.1f}, most {max(times):.0f}")
        every_time += times
    print(f"All {len(every_time)} pages, ms: mean {fmean(every_time):.1f}, median {median(every_time):.1f}")
    for change, counts in results.items():
        shares = ", ".join(f"{result} {counts[result] / counts.total():.0%}" for result in ("same", "empty", "wrong"))
        print(f"{change}, {counts.total()} fields: {shares}")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
