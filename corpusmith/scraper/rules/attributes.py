"""An element's attributes, as the reader, the writer and the XSD need them."""

from functools import cache
from typing import Any, NamedTuple

from corpusmith.scraper.rules.elements import Find, Rule, Target
from corpusmith.settings.kinds import Kind, kind_of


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
        rule.model_fields, key=lambda name: (name != "name", name not in Target.model_fields or rule is Find)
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
