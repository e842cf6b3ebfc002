"""What the side panel shows of learnt rules: their tables, and the elements to highlight."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from corpusmith.fetch.rendering.annotations import NUMBER
from corpusmith.scraper.locating.page import Element, HtmlPage
from corpusmith.scraper.pointing.building import LearntSteps, ResolvedDraft, WantedField
from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.running.paging import Paging
from corpusmith.scraper.running.rows import Row, kinds_of
from corpusmith.scraper.running.runner import rows_on
from corpusmith.scraper.running.scopes import Records, RecordScopeRef, ScopeRef, matches_of
from corpusmith.scraper.values import ValueType, parse

_ROWS_SHOWN, _MOST_HIGHLIGHTS, _LONGEST_CELL = 50, 2000, 300


class Preview(NamedTuple):
    """The tables that learnt steps give, as the side panel shows them, and all their values."""

    tables: list[dict[str, Any]]
    values: Counter[tuple[str, str]]
    """All of them, each with its field's name."""


def preview_of(resolved: ResolvedDraft, built: LearntSteps) -> Preview:
    preview = Preview([], Counter())
    for steps, page, on_detail in (
        (built.steps, built.pages.main, False),
        (built.detail_steps, built.pages.detail, True),
    ):
        by_name = {one.pick.name: one for one in resolved.wanted_fields if one.clicked.on_detail == on_detail}
        wrapper = rules.Wrapper(children=tuple(steps))
        rows = asyncio.run(rows_on(wrapper, page)) if page else []
        for record, kind in kinds_of(wrapper).items():
            if names := [name for name in kind.own_fields if name in by_name]:
                own = [row for row in rows if row.kind == record]
                preview.values.update((name, text) for row in own for name in names for text in row.texts_of(name))
                fields = [_described(by_name[name], kind.fields[name]) for name in names]
                cells = [[_cell(row, kind.fields[name]) for name in names] for row in own[:_ROWS_SHOWN]]
                table = {"record": record, "on_detail": on_detail, "fields": fields, "rows": cells, "total": len(own)}
                preview.tables.append(table)
    return preview


def _described(wanted: WantedField, field: rules.Field) -> dict[str, Any]:
    learnt = {"name": field.name, "type": field.type, "types": list(ValueType), "is_list": field.is_list}
    return {"id": wanted.clicked.id, "readings": wanted.readings, "reads": wanted.reads, **learnt}


def _cell(row: Row, field: rules.Field) -> dict[str, Any]:
    """`typed` is None for a text that is not of its field's type."""
    texts = row.texts_of(field.name)
    parts = list(parse(texts[0], field.format).values()) if texts else []
    typed = None if parts[:1] == [None] else " ".join(str(part) for part in parts if part is not None)
    return {"text": " · ".join(texts)[:_LONGEST_CELL], "typed": typed}


def highlights_of(resolved: ResolvedDraft, steps: Sequence[rules.Rule], page: HtmlPage) -> dict[str, list[int]]:
    """Returns the numbers of the elements to highlight, by field id and under `record`, `detail` and `next`."""
    ids = {wanted.pick.name: str(wanted.clicked.id) for wanted in resolved.wanted_fields}
    lights: dict[str, list[int]] = {}
    for key, element in islice(_matches(steps, ScopeRef(), page, ids), _MOST_HIGHLIGHTS):
        if element.get(NUMBER).isdecimal():
            lights.setdefault(key, []).append(int(element.get(NUMBER)))
    return lights


def _matches(
    steps: Sequence[rules.Rule], scope_ref: ScopeRef, page: HtmlPage, ids: dict[str, str]
) -> Iterator[tuple[str, Element]]:
    scope = scope_ref.scope_on(page)
    for rule in steps if scope else ():
        if isinstance(rule, rules.Pages):
            if control := Paging(rule, {}).next_control(page):
                yield "next", control
            yield from _matches(rule.children, scope_ref, page, ids)
        elif isinstance(rule, rules.RecordRule):
            records = Records(rule, scope_ref, {})
            for index, record in enumerate(records.on(page)):
                yield "record", record.root
                yield from _matches(rule.children, RecordScopeRef(records, index), page, ids)
        elif scope and isinstance(rule, rules.Field | rules.Follow):
            key = ids[rule.name] if isinstance(rule, rules.Field) else "detail"
            yield from ((key, element) for element in matches_of(rule, scope, {}))
