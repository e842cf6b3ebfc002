"""Settings as options of `start`. They become an XML file in the corpus folder, so that `resume` has one to read."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
from lxml import etree

from corpusmith.core.errors import UsageError
from corpusmith.core.xml_file import serialised
from corpusmith.settings.elements import SettingElement, elements_of
from corpusmith.settings.model import Settings
from corpusmith.settings.xml import Configuration, interpret

_FLAGS = {"TargetPath": "--to", "RexExp": "--regexp", "URL": "URL"}


def _flag(name: str) -> str:
    return _FLAGS.get(name) or "--" + re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", name).lower()


def _with_option() -> list[SettingElement]:
    # A password has no place on a command line.
    return [element for element in elements_of(Settings) if element.name != "URL" and not element.children]


def _default_of(element: SettingElement) -> str:
    return "required with URLs" if element.is_required else f"default: {element.default}"


def options(only: Collection[str] = ()) -> list[click.Parameter]:
    return [
        click.Option(
            [element.name.lower(), _flag(element.name)],
            metavar=element.kind.metavar,
            multiple=True,
            help=f"{element.meaning}  [{_default_of(element)}]".replace("`", ""),
        )
        for element in _with_option()
        if not only or element.name in only
    ]


def from_options(urls: Sequence[str], given: Mapping[str, Any]) -> tuple[Configuration, bytes]:
    """The configuration, and the XML that says the same from inside the corpus folder's SESSION."""
    root = etree.Element("Crawler")
    named = [("URL", url) for url in urls]
    named += [(element.name, value) for element in _with_option() for value in given.get(element.name.lower(), ())]
    for name, value in named:
        try:
            etree.SubElement(root, name).text = value
        except ValueError:
            raise UsageError(f"{_flag(name)} holds a control character or is not UTF-8.") from None
    configuration = interpret(root, Path.cwd(), "The command", lambda node: _flag(str(node.tag)))
    for node in root.iter("TargetPath"):
        node.text = ".."
    for node, path in zip(root.iter("URLFile"), configuration.settings.url_file, strict=True):
        node.text = str(path)
    return configuration, serialised(root)
