"""Checks a whole wrapper for the mistakes that no single attribute shows."""

import math
from collections.abc import Iterator

from corpusmith.scraper.rules import elements as rules
from corpusmith.scraper.rules.elements import PAGE, Rule, Wrapper
from corpusmith.scraper.rules.templates import filled_url, names_in

MOST_STARTS = 1_000_000
_Mistake = tuple[Rule, str]
_NEED_A_TARGET = (rules.RecordRule, rules.Next, rules.Fill, rules.Click)


def mistakes_of(wrapper: Wrapper) -> Iterator[_Mistake]:
    if not any(isinstance(rule, rules.Field) for rule in wrapper.descendants()):
        yield wrapper, "there is no <field>, so nothing would be read"
    names: set[str] = set()
    for parameter in wrapper.all_of(rules.Parameter):
        if parameter.name in names:
            yield parameter, f'there is already a parameter "{parameter.name}"'
        if wrapper.refresh and parameter.default is None:
            yield parameter, 'this parameter needs a "default", as the wrapper is refreshed on an interval'
        names.add(parameter.name)
    starts = wrapper.all_of(rules.Start)
    for start in starts:
        yield from _of_start(start, names)
    names.update(series.name for start in starts for series in series_of(start))
    yield from _of_steps(wrapper, names, [PAGE], {})


def series_of(start: rules.Start) -> list[rules.Range | rules.List]:
    return [child for child in start.children if isinstance(child, rules.Range | rules.List)]


def numbers_of(series: rules.Range) -> range:
    return range(series.from_, series.to + (1 if series.step > 0 else -1), series.step or 1)


def _of_start(start: rules.Start, parameters: set[str]) -> Iterator[_Mistake]:
    if bool(start.url) == bool(start.corpus):
        yield start, '<start> needs either "url" or "corpus"'
    elif start.match and start.url:
        yield start, '"match" goes with "corpus", and not with "url"'
    elif start.url:
        names = parameters | {series.name for series in series_of(start)}
        yield from _of_template(start, start.url, names)
        if names_in(start.url) != [start.url[1:-1]] and not filled_url(start.url, dict.fromkeys(names, "1")):
            yield start, f'"{start.url[:200]}" is no URL. It must begin with http:// or https://'
    sizes = []
    for series in series_of(start):
        if isinstance(series, rules.List):
            sizes.append(len(series.children))
        else:
            sizes.append(len(numbers_of(series)[: MOST_STARTS + 1]) if series.step else 0)
            if series.digits > 20:
                yield series, '"digits" may be 20 at most'
        if not sizes[-1]:
            yield series, f"this <{series.tag()}> gives no value"
    if math.prod(sizes) > MOST_STARTS:
        yield start, f"this gives over {MOST_STARTS:,} starts"


def _of_steps(
    parent: Rule, names: set[str], records: list[str], fields: dict[tuple[str, str], rules.Field]
) -> Iterator[_Mistake]:
    """`names` is what templates may use. Each field adds its name, for the steps after it."""
    for single in (rules.Next, rules.Else):
        if len(found := parent.all_of(single)) > 1:
            yield found[1], f"<{parent.tag()}> may hold only one <{single.tag()}>"
    for rule in parent.children:
        if isinstance(rule, rules.TargetRule):
            yield from _of_target(rule)
            yield from _of_template(rule, rule.text, names)
        if isinstance(rule, rules.Open | rules.Follow | rules.Fill):
            yield from _of_template(rule, rule.value if isinstance(rule, rules.Fill) else rule.url, names)
        elif isinstance(rule, rules.If) and rule.field and rule.field not in names:
            yield rule, f'"{rule.field}" is no parameter, nor a field that is read before'
        elif isinstance(rule, rules.Field):
            first = fields.setdefault((records[-1], rule.name), rule)
            if any((outer, rule.name) in fields for outer in records[1:-1]):
                yield rule, f'the record around this one has a field "{rule.name}" too. Rename one'
            elif (first.format, first.is_list) != (rule.format, rule.is_list):
                yield rule, f'the field "{rule.name}" has another type in line {first.source_line}'
            names.add(rule.name)
        if isinstance(rule, rules.RecordRule):
            if rule.name in records:
                yield rule, f'"{rule.name}" is the name of what lies around this record. Choose another'
            if not any(isinstance(inner, rules.Field) for inner in rule.descendants()):
                yield rule, "this <record> has no <field>"
            yield from _of_steps(rule, set(names), [*records, rule.name], fields)
        else:
            yield from _of_steps(rule, names, records, fields)


def _of_target(rule: rules.TargetRule) -> Iterator[_Mistake]:
    if rule.finds and (rule.css or rule.text):
        yield rule, f"<{rule.tag()}> has a <find> and a css or text too. Keep one"
    elif rule.label and not rule.css:
        yield rule, '"label" needs a "css" for the element that follows it, such as css="dd"'
    elif isinstance(rule, _NEED_A_TARGET) and not rule.has_target:
        yield rule, f'<{rule.tag()}> needs "css" or "text"'
    elif isinstance(rule, rules.Follow) and rule.url and rule.has_target:
        yield rule, "<follow> has a url and a link too. Keep one"
    elif isinstance(rule, rules.If) and bool(rule.field) == rule.has_target:
        yield rule, '<if> needs either "field" or a target, such as "css"'


def _of_template(rule: Rule, template: str, names: set[str]) -> Iterator[_Mistake]:
    for name in names_in(template):
        if name not in names:
            yield rule, f"{{{name}}} is no parameter, range or list, nor a field that is read before"
