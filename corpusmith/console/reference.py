"""Derives the XSDs in config/ and the reference tables in docs/ from the settings, the outcomes and the wrapper rules.

After changing one of those, run `python -m corpusmith.console.reference` in the project's root.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lxml import etree

from corpusmith.core.outcomes import Outcome
from corpusmith.core.xml_file import serialised
from corpusmith.scraper.rules.elements import ELEMENTS, TargetRule
from corpusmith.scraper.rules.xml import attributes_of, text_of
from corpusmith.settings.elements import OTHER_SPELLINGS, SettingElement, elements_of
from corpusmith.settings.kinds import Kind
from corpusmith.settings.model import MySQLDirectives, Settings

_XS = "http://www.w3.org/2001/XMLSchema"


def xsd() -> str:
    schema = _new_schema()
    _declare_children(_add(schema, "element", name="Crawler"), elements_of(Settings))
    return _as_text(schema)


def wrapper_xsd() -> str:
    schema = _new_schema()
    _add(schema, "element", name="wrapper", type="wrapper")
    for tag, rule in ELEMENTS.items():
        kind = _documented(_add(schema, "complexType", name=tag), str(rule.__doc__))
        if rule.holds:
            choice = _add(kind, "choice", minOccurs="0", maxOccurs="unbounded")
            for child in rule.holds:
                _add(choice, "element", name=child, type=child)
        for name, attribute in attributes_of(rule).items():
            node = _add(kind, "attribute", name=name, use="required" if attribute.is_required else "optional")
            _restrict(_documented(node, attribute.meaning), attribute.kind)
    return _as_text(schema)


def _new_schema() -> etree._Element:
    schema = etree.Element(f"{{{_XS}}}schema", nsmap={"xs": _XS})
    schema.append(etree.Comment(" For editors. Corpusmith itself checks more, and takes names in any letter case. "))
    return schema


def _documented(node: etree._Element, text: str) -> etree._Element:
    _add(_add(node, "annotation"), "documentation").text = text
    return node


def _restrict(node: etree._Element, kind: Kind) -> None:
    _add(_add(_add(node, "simpleType"), "restriction", base="xs:token"), "pattern", value=kind.xsd_pattern)


def _as_text(schema: etree._Element) -> str:
    return serialised(schema).decode()


def _declare_children(parent: etree._Element, elements: Sequence[SettingElement]) -> None:
    choice = _add(_add(parent, "complexType"), "choice", maxOccurs="unbounded")
    for element in elements:
        for name in (element.name, *(other for other, own in OTHER_SPELLINGS.items() if own == element.name)):
            node = _documented(_add(choice, "element", name=name), f"{element.meaning} Default: {element.default}.")
            if element.children:
                _declare_children(node, element.children)
            else:
                _restrict(node, element.kind)


def _add(parent: etree._Element, tag: str, **attributes: str) -> etree._Element:
    return etree.SubElement(parent, f"{{{_XS}}}{tag}", attributes)


def with_tables(page: str) -> str:
    """The page with the table after each of our `<!-- markers -->` written anew."""
    for marker, table in _tables().items():
        before, found, after = page.partition(f"<!-- {marker} -->\n")
        if found:
            page = before + found + table + re.sub(r"\A(\|.*\n)*", "", after)
    return page


def _tables() -> dict[str, str]:
    outcomes = "".join(f"| `{outcome}` | {outcome.meaning} |\n" for outcome in Outcome)
    tables = {"outcomes": f"| Outcome | The URL |\n| --- | --- |\n{outcomes}"}
    for model in (Settings, MySQLDirectives):
        rows = "".join(
            f"| `{element.name}` | {element.meaning}{' May repeat.' if element.repeats else ''} | {element.default} |\n"
            for element in elements_of(model)
        )
        tables[f"elements of {model.__name__}"] = f"| Element | Meaning | Default |\n| --- | --- | --- |\n{rows}"
    return tables | {"rules": "| Element | Attribute | Meaning |\n| --- | --- | --- |\n" + "".join(_rule_rows())}


def _rule_rows() -> Iterator[str]:
    for tag, rule in ELEMENTS.items():
        yield f"| **`{tag}`** | {'a target' if issubclass(rule, TargetRule) else ''} | {rule.__doc__} |\n"
        for name, attribute in attributes_of(rule).items():
            if not (issubclass(rule, TargetRule) and name in TargetRule.model_fields):
                usual = f" Default: {text_of(attribute.default)}." if attribute.default else ""
                yield f"| | `{name}` | {attribute.meaning}{' Required.' if attribute.is_required else usual} |\n"


if __name__ == "__main__":
    Path("config/crawler.xsd").write_text(xsd())
    Path("config/wrapper.xsd").write_text(wrapper_xsd())
    for path in Path("docs").glob("*.md"):
        path.write_text(with_tables(path.read_text()))
