"""Reads the XML configuration into Settings, with all its mistakes reported at once, and writes Settings as XML."""

import difflib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lxml import etree
from pydantic import BaseModel, SecretStr, ValidationError
from pydantic_core import ErrorDetails

from corpusmith.core.errors import UsageError
from corpusmith.core.xml_file import holds_text, mistakes_in, mysql_directives, name_of, read_xml
from corpusmith.settings import start_urls
from corpusmith.settings.elements import OTHER_SPELLINGS, SettingElement, elements_of
from corpusmith.settings.model import MySQLDirectives, Settings

Place = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Configuration:
    """Settings, with the file that they came from, if any, and the warnings that reading it gave."""

    settings: Settings
    warnings: Sequence[str] = ()
    path: Path | None = None


def load(path: Path) -> Configuration:
    return replace(interpret(read_xml(path), path.absolute().parent, path.name, _line_of), path=path.absolute())


def interpret(
    root: etree._Element,
    folder: Path,
    source: str,
    place_of: Callable[[etree._Element], str],
    *,
    needs_urls: bool = True,
) -> Configuration:
    """Relative paths start at `folder`. `place_of` tells the user where an element came from."""
    reading = _Reading(place_of)
    values = reading.children(root, elements_of(Settings), ())
    settings = None
    try:
        settings = Settings.model_validate(values, context={"folder": folder})
    except ValidationError as error:
        for details in error.errors():
            reading.invalid(details, root)
    if needs_urls and not values.get("URL") and not values.get("URLFile"):
        reading.mistakes += reading.bad_urls or [(root, "there is no start URL. Add a <URL> or a <URLFile>")]
    elif needs_urls and settings and not settings.urls and (cause := _why_no_url(settings.url_file)):
        reading.mistakes.append((reading.nodes["URLFile", 0][0], cause))
    if settings is None or reading.mistakes:
        found = sorted(dict.fromkeys(reading.mistakes + reading.bad_urls), key=lambda item: item[0].sourceline or 0)
        raise mistakes_in(source, [(place_of(node), text) for node, text in found])
    return Configuration(settings, [f"{source}, {place_of(node)}: {text}." for node, text in reading.bad_urls])


def load_some(path: Path, names: Collection[str]) -> dict[str, Any]:
    """The settings with these Python names, whatever mistakes the file's others have."""
    root, wanted = read_xml(path), [element for element in elements_of(Settings) if element.python_name in names]
    for node in list(root):
        if name_of(node).lower() not in (element.name.lower() for element in wanted):
            root.remove(node)
    etree.SubElement(root, "TargetPath").text = "."
    settings = interpret(root, path.absolute().parent, path.name, _line_of, needs_urls=False).settings
    return {name: getattr(settings, name) for name in names if name in settings.model_fields_set}


def load_mysql(path: Path) -> MySQLDirectives:
    """From a file that is a <MySQLDirectives>, or holds one as a crawl's does."""
    if (root := mysql_directives(read_xml(path))) is None:
        raise UsageError(f"{path.name} holds no <MySQLDirectives>.")
    reading = _Reading(_line_of)
    values = reading.children(root, elements_of(MySQLDirectives), ())
    try:
        directives = MySQLDirectives.model_validate(values, context={"folder": path.absolute().parent})
    except ValidationError as error:
        for details in error.errors():
            reading.invalid(details, root)
    if reading.mistakes:
        raise mistakes_in(path.name, [(_line_of(node), text) for node, text in reading.mistakes])
    return directives


def as_element(tag: str, model: BaseModel) -> etree._Element:
    """The values that were set. Raises UsageError for one that XML cannot hold."""
    root = etree.Element(tag)
    for element in elements_of(type(model)):
        value = getattr(model, element.python_name)
        if element.python_name not in model.model_fields_set or value in (None, SecretStr("")):
            continue
        if element.children:
            root.append(as_element(element.name, value))
            continue
        for item in value if element.repeats else [value]:
            try:
                etree.SubElement(root, element.name).text = as_text(item)
            except ValueError:
                raise UsageError(f"{element.python_name} holds a control character or is not UTF-8.") from None
    return root


def as_text(value: object) -> str:
    """One value as it is written in XML."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return value.get_secret_value() if isinstance(value, SecretStr) else str(value)


def _line_of(node: etree._Element) -> str:
    return f"line {node.sourceline}"


def _why_no_url(files: Sequence[Path]) -> str:
    first_fault = ""
    for path in files:
        for line, found in start_urls.read_file(path):
            if isinstance(found, str):
                return ""
            first_fault = first_fault or f" (line {line}: {found})"
    return f"{files[0].name} holds no usable URL{first_fault}"


@dataclass(slots=True)
class _Reading:
    place_of: Callable[[etree._Element], str]
    mistakes: list[tuple[etree._Element, str]] = field(default_factory=list)
    bad_urls: list[tuple[etree._Element, str]] = field(default_factory=list)
    nodes: dict[Place, tuple[etree._Element, SettingElement]] = field(default_factory=dict)

    def children(self, parent: etree._Element, known: Sequence[SettingElement], place: Place) -> dict[str, Any]:
        by_name = {element.name.lower(): element for element in known}
        by_name |= {
            other.lower(): by_name[own.lower()] for other, own in OTHER_SPELLINGS.items() if own.lower() in by_name
        }
        if holds_text(parent):
            stray = next((node for node in parent if node.tail and node.tail.strip()), parent)
            self.mistakes.append((stray, "there is text outside any element here. Make it a <!-- comment -->"))
        values: dict[str, Any] = {}
        for node in parent:
            name = name_of(node)
            if (element := by_name.get(name.lower())) is None:
                self.mistakes.append((node, _unknown(name, known)))
            elif element.repeats:
                for value in self._values(node, element):
                    items = values.setdefault(element.name, [])
                    self.nodes[*place, element.name, len(items)] = node, element
                    items.append(value)
            elif earlier := self.nodes.get((*place, element.name)):
                self.mistakes.append((node, f"<{name}> is already set at {self.place_of(earlier[0])}. Keep one"))
            else:
                self.nodes[*place, element.name] = node, element
                if element.children:
                    values[element.name] = self.children(node, element.children, (*place, element.name))
                else:
                    for value in self._values(node, element):
                        values[element.name] = value
        return values

    def _values(self, node: etree._Element, element: SettingElement) -> list[str]:
        text = (node.text or "").strip()
        if len(node):
            self.mistakes.append((node, f"<{element.name}> may hold only text: no element and no entity"))
        elif node.attrib:
            self.mistakes.append((node, f"<{element.name}> takes no attributes. Put the value between its tags"))
        elif not text and element.name != "password":
            self.mistakes.append((node, f"<{element.name}> is empty. Give it {element.kind.expects}, or remove it"))
        elif element.name == "URL":
            return self._urls(node)
        else:
            return element.kind.values_in(text)
        return []

    def _urls(self, node: etree._Element) -> list[str]:
        urls = []
        for offset, line in enumerate((node.text or "").split("\n")):
            for found in start_urls.parse_line(line):
                if isinstance(found, str):
                    urls.append(found)
                else:
                    marker = etree.Element(node.tag)
                    marker.sourceline = (node.sourceline or 0) + offset  # type: ignore[misc]
                    self.bad_urls.append((marker, str(found)))
        return urls

    def invalid(self, details: ErrorDetails, root: etree._Element) -> None:
        place = details["loc"]
        if details["type"] == "missing":
            if place not in self.nodes:
                parent = self.nodes[place[:-1]][0] if place[:-1] else root
                self.mistakes.append((parent, f"<{place[-1]}> is missing. Add it inside <{name_of(parent)}>"))
            return
        node, element = self.nodes[place]
        shown = details["input"] if element.kind.splits else (node.text or "").strip()
        self.mistakes.append((node, f'<{element.name}> is "{shown}", but {element.kind.demand(details)}'))


def _unknown(name: str, known: Sequence[SettingElement]) -> str:
    for element in known:
        if name.lower() in (child.name.lower() for child in element.children):
            return f"<{name}> belongs inside <{element.name}>"
    names = {element.name.lower(): element.name for element in known}
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0)[0]
    return f"<{name}> is no setting. The nearest known name is <{names[nearest]}>"
