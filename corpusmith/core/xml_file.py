"""Reads an XML file that a person wrote. Entities are never expanded, and nothing is fetched."""

import re
from collections.abc import Sequence
from pathlib import Path

from lxml import etree

from corpusmith.core.errors import UsageError

_MAX_BYTES = 8_000_000
_SYNTAX_HINTS = {
    "ERR_ENTITYREF_SEMICOL_MISSING": "an & must be written as &amp;",
    "ERR_UNDECLARED_ENTITY": "an & must be written as &amp;",
    "ERR_NAME_REQUIRED": "an & must be written as &amp;, and a < as &lt;",
    "ERR_INVALID_ENCODING": "the file is not in the encoding it declares. Save it as UTF-8, or declare its encoding, "
    'as in <?xml version="1.0" encoding="windows-1250"?>',
    "ERR_DOCUMENT_EMPTY": "the file does not begin with an XML element, such as <ROOT>",
}


def read_xml(path: Path) -> etree._Element:
    return parse_xml(xml_bytes(path, " Put a long list of URLs in a <URLFile>."), path.name, "Crawler")


def xml_bytes(path: Path, advice_if_large: str = "") -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > _MAX_BYTES:
        raise UsageError(f"{path} is over {_MAX_BYTES // 10**6} MB.{advice_if_large}")
    return content


def parse_xml(content: bytes, source: str, usual_root: str) -> etree._Element:
    # XML forbids blank lines before its declaration. Moved behind it, they keep the line numbers right.
    content = re.sub(rb"\A(\xef\xbb\xbf|)(\s+)(<\?xml[^>]*>)", rb"\1\3\2", content)
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        first = next(iter(parser.error_log), None)
        line, cause = (first.line, _SYNTAX_HINTS.get(first.type_name, first.message)) if first else (1, error.msg)
        cause = cause.strip().replace("<ROOT>", f"<{usual_root}>")
        raise UsageError(f"{source}, line {line}: this is not valid XML: {cause}") from None


def serialised(root: etree._Element) -> bytes:
    """A whole file, laid out for a person to edit."""
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def name_of(node: etree._Element) -> str:
    return etree.QName(node).localname if isinstance(node.tag, str) else "&entity;"


def holds_text(node: etree._Element) -> bool:
    """Whether the element has text of its own, outside its children."""
    return any(text and text.strip() for text in (node.text, *(child.tail for child in node)))


def target_path(config: Path) -> Path:
    """The folder that a configuration names. `stop` and `stats` must work even if its other settings are wrong."""
    for node in read_xml(config):
        if name_of(node).lower() == "targetpath" and (text := (node.text or "").strip()):
            return config.absolute().parent / Path(text).expanduser()
    raise UsageError(f"{config.name} names no corpus folder. Add a <TargetPath>.")


def mysql_directives(root: etree._Element) -> etree._Element | None:
    """The root itself, or the one that it holds."""
    return next((node for node in root.iter() if name_of(node).lower() == "mysqldirectives"), None)


def mysql_value(config: Path, name: str) -> str:
    """The text of one element of a file's <MySQLDirectives>, whatever mistakes the others have."""
    directives = mysql_directives(read_xml(config))
    nodes = () if directives is None else directives
    return next(((node.text or "").strip() for node in nodes if name_of(node).lower() == name), "")


def mistakes_in(source: str, mistakes: Sequence[tuple[str, str]]) -> UsageError:
    """Each mistake is a place and what is wrong there."""
    lines = "".join(f"\n  {place}: {text}." for place, text in mistakes)
    return UsageError(f"{source} has {'a mistake' if len(mistakes) == 1 else f'{len(mistakes)} mistakes'}:{lines}")
