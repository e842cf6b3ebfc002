"""What the side panel shows of learnt rules: their tables, and the elements to light up."""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from corpusmith.crawler.rendering.marks import NUMBER
from corpusmith.scraper.locating.page import Element, Page
from corpusmith.scraper.pointing.building import Built, Intent
from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.rules.outline import kinds_of
from corpusmith.scraper.running.paging import Paging
from corpusmith.scraper.running.places import Place, RecordPlace, Records, matches_of
from corpusmith.scraper.running.runner import rows_on

_ROWS_SHOWN, _MOST_LIT, _LONGEST_CELL = 50, 2000, 300


def tables_of(intent: Intent, built: Built) -> list[dict[str, Any]]:
    wishes = {wish.pick.name: wish for wish in intent.wishes}
    tables = []
    for steps, page, on_detail in (
        (built.steps, built.pages.main, False),
        (built.detail_steps, built.pages.detail, True),
    ):
        wrapper = rules.Wrapper(children=tuple(steps))
        rows = asyncio.run(rows_on(wrapper, page)) if page else []
        for name, kind in kinds_of(wrapper).items():
            own = [wishes[field] for field in kind.own_fields if wishes[field].marked.on_detail == on_detail]
            fields = [
                {"id": wish.marked.id, "name": wish.pick.name, "readings": wish.readings, "reads": wish.reads}
                | {"type": kind.fields[wish.pick.name].type, "is_list": kind.fields[wish.pick.name].is_list}
                for wish in own
            ]
            found = [row for row in rows if row.kind == name]
            cells = [
                [" · ".join(row.texts_of(wish.pick.name))[:_LONGEST_CELL] for wish in own]
                for row in found[:_ROWS_SHOWN]
            ]
            if own:
                tables.append(
                    {"record": name, "on_detail": on_detail, "fields": fields, "rows": cells, "total": len(found)}
                )
    return tables


def lights_of(intent: Intent, steps: Sequence[rules.Rule], page: Page) -> dict[str, list[int]]:
    """The numbers of elements: under each field's id, and under `record`, `detail` and `next`."""
    ids = {wish.pick.name: str(wish.marked.id) for wish in intent.wishes}
    lights: dict[str, list[int]] = {}
    for key, element in islice(_matches(steps, Place(), page, ids), _MOST_LIT):
        if element.get(NUMBER).isdecimal():
            lights.setdefault(key, []).append(int(element.get(NUMBER)))
    return lights


def _matches(
    steps: Sequence[rules.Rule], place: Place, page: Page, ids: dict[str, str]
) -> Iterator[tuple[str, Element]]:
    scope = place.scope_on(page)
    for rule in steps if scope else ():
        if isinstance(rule, rules.Pages):
            if control := Paging(rule, {}).next_control(page):
                yield "next", control
            yield from _matches(rule.children, place, page, ids)
        elif isinstance(rule, rules.Record):
            records = Records(rule, place, {})
            for index, record in enumerate(records.on(page)):
                yield "record", record.root
                yield from _matches(rule.children, RecordPlace(records, index), page, ids)
        elif scope and isinstance(rule, rules.Field | rules.Follow):
            key = ids[rule.name] if isinstance(rule, rules.Field) else "detail"
            yield from ((key, element) for element in matches_of(rule, scope, {}))
