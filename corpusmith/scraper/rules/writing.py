"""A wrapper as XML."""

import re

from lxml import etree

from corpusmith.core.xml_file import serialised
from corpusmith.scraper.rules.attributes import attributes_of, text_of
from corpusmith.scraper.rules.elements import Rule, Wrapper

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_of(wrapper: Wrapper) -> bytes:
    xml = serialised(_node(wrapper))
    # Paths read better, and XML allows it. No other text stands between spaces in a tag.
    return xml.replace(b" &gt; ", b" > ")


def _node(rule: Rule) -> etree._Element:
    node = etree.Element(rule.tag())
    for name, attribute in attributes_of(type(rule)).items():
        if (value := getattr(rule, attribute.field)) != attribute.default or name == "version":
            node.set(name, _NOT_IN_XML.sub("", text_of(value)))
    node.extend(map(_node, rule.children))
    return node
