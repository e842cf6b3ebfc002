"""Reads and writes a wrapper's XML. Reading reports all mistakes at once."""

import difflib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree
from pydantic import ValidationError

from corpusmith.core.errors import UsageError
from corpusmith.core.xml_file import holds_text, mistakes_in, name_of, parse_xml, serialised, xml_bytes
from corpusmith.scraper.rules.checks import mistakes_of
from corpusmith.scraper.rules.elements import ELEMENTS, VERSION, Find, Rule, TargetRule, Wrapper
from corpusmith.settings.kinds import Kind, kind_of

_MOST_DEPTH, _MOST_SHOWN = 30, 50
# Attributes whose leading and trailing spaces are kept.
_VERBATIM = ("value", "default", "pattern", "match", "matches", "split")
_Mistakes = list[tuple[int, str]]
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Attribute(NamedTuple):
    """One XML attribute of a rule: the model's field behind it, its documentation, kind and default."""

    field: str
    meaning: str
    kind: Kind
    is_required: bool
    default: Any


@cache
def attributes_of(rule: type[Rule]) -> dict[str, Attribute]:
    """Returns a rule's attributes by their XML names, with `name` and those of the target first."""
    names = sorted(
        rule.model_fields, key=lambda name: (name != "name", name not in TargetRule.model_fields or rule is Find)
    )
    return {
        str(field.alias): Attribute(name, field.description or "", kind_of(field), field.is_required(), field.default)
        for name in names
        if name not in Rule.model_fields and (field := rule.model_fields[name])
    }


def text_of(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def load_wrapper(path: Path) -> Wrapper:
    return read_wrapper(xml_bytes(path), path.name)


def read_wrapper(content: bytes, source: str) -> Wrapper:
    root = parse_xml(content, source, "wrapper")
    if name_of(root).lower() != "wrapper":
        raise UsageError(f"{source} is no wrapper: it begins with <{name_of(root)}>, and not with <wrapper>.")
    if (version := root.get("version", "").strip()).isdecimal() and len(version) < 9 and int(version) > VERSION:
        raise UsageError(f"{source} is of version {version}, which needs a newer Corpusmith.")
    mistakes: _Mistakes = []
    wrapper = _rule(root, Wrapper, mistakes, 0)
    if isinstance(wrapper, Wrapper) and not mistakes:
        mistakes += [(rule.source_line, text) for rule, text in mistakes_of(wrapper)]
        if not mistakes:
            return wrapper
    raise mistakes_in(source, [(f"line {line}", text) for line, text in sorted(set(mistakes))[:_MOST_SHOWN]])


def _rule(node: etree._Element, kind: type[Rule], mistakes: _Mistakes, depth: int) -> Rule | None:
    line, tag, known = node.sourceline or 0, kind.tag(), attributes_of(kind)
    values: dict[str, Any] = {}
    for given, text in node.items():
        if (name := given.lower().replace("_", "-")) in known:
            values[name] = text if name in _VERBATIM else text.strip()
        elif not given.startswith("{"):  # such as xsi:noNamespaceSchemaLocation
            mistakes.append((line, f'<{tag}> has no attribute "{given}"{_nearest(name, known, "{}")}'))
    if holds_text(node):
        usual = [name for name in known if known[name].is_required] or list(known)
        example = f', as in <{tag} {usual[0]}="...">' if usual else ""
        mistakes.append((line, f"<{tag}> holds text. Values go in attributes{example}"))
    children = []
    for child in node:
        if (name := name_of(child).lower()) not in kind.holds:
            cause = f"<{name}> cannot stand in <{tag}>" if name in ELEMENTS else f"<{name_of(child)}> is no rule"
            mistakes.append((child.sourceline or line, cause + _nearest(name, ELEMENTS, "<{}>")))
        elif depth == _MOST_DEPTH:
            mistakes.append((line, f"rules are nested over {_MOST_DEPTH} deep"))
        elif rule := _rule(child, ELEMENTS[name], mistakes, depth + 1):
            children.append(rule)
    try:
        return kind.model_validate({**values, "children": children, "source_line": line})
    except ValidationError as error:
        for details in error.errors():
            name = str(details["loc"][0])
            if details["type"] == "missing":
                mistakes.append((line, f'<{tag}> needs the attribute "{name}"'))
            else:
                demand = known[name].kind.demand(details)
                mistakes.append((line, f'{name} is "{values[name][:200]}", but {demand}'))
        return None


def _nearest(name: str, known: Iterable[str], form: str) -> str:
    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0)
    return f". The nearest known name is {form.format(nearest[0])}" if nearest and nearest[0] != name else ""


def xml_of(wrapper: Wrapper) -> bytes:
    xml = serialised(_node(wrapper))
    # XML allows a bare > in attributes, and paths read better with it.
    return xml.replace(b" &gt; ", b" > ")


def _node(rule: Rule) -> etree._Element:
    node = etree.Element(rule.tag())
    for name, attribute in attributes_of(type(rule)).items():
        if (value := getattr(rule, attribute.field)) != attribute.default or name == "version":
            node.set(name, _NOT_IN_XML.sub("", text_of(value)))
    node.extend(map(_node, rule.children))
    return node
