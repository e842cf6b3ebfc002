"""Settings as the options of a command, checked as their XML would be."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import click
from lxml import etree

from corpusmith.core.errors import UsageError
from corpusmith.settings.elements import elements_of
from corpusmith.settings.model import Settings
from corpusmith.settings.xml import Configuration, interpret

# A password has no place on a command line.
_ELEMENTS = {element.python_name: element for element in elements_of(Settings) if not element.children}
_FLAGS = {element.name: f"--{name.replace('_', '-')}" for name, element in _ELEMENTS.items()}
_FLAGS |= {"URL": "URL", "Filter": "--filter"}


def setting_options(only: Collection[str] = ()) -> list[click.Parameter]:
    """All but the start URLs, or those with these Python names."""
    options: list[click.Parameter] = []
    for name, element in _ELEMENTS.items():
        if name != "urls" and (not only or name in only):
            default = "required with URLs" if element.is_required else f"default: {element.default}"
            meaning = f"{element.meaning}  [{default}]".replace("`", "")
            options.append(
                click.Option([name, _FLAGS[element.name]], metavar=element.kind.metavar, multiple=True, help=meaning)
            )
    return options


def from_options(given: Mapping[str, Sequence[str]], *, needs_urls: bool = True) -> Configuration:
    root = etree.Element("Crawler")
    for name, values in given.items():
        for value in values:
            try:
                etree.SubElement(root, _ELEMENTS[name].name).text = value
            except ValueError:
                raise UsageError(f"{_FLAGS[_ELEMENTS[name].name]} holds a control character or is not UTF-8.") from None
    return interpret(
        root, Path.cwd(), "The command", lambda node: _FLAGS.get(str(node.tag), "options"), needs_urls=needs_urls
    )
