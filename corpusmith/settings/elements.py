"""The settings as XML elements: what the loader, the options, the XSD and the reference page need of each."""

from dataclasses import dataclass
from typing import get_origin

from pydantic import BaseModel

from corpusmith.settings.kinds import Kind, kind_of, parts_of

OTHER_SPELLINGS = {"RegExp": "RexExp"}


@dataclass(frozen=True, slots=True)
class SettingElement:
    name: str
    meaning: str
    default: str
    kind: Kind
    is_required: bool
    repeats: bool
    children: "tuple[SettingElement, ...]"


def elements_of(model: type[BaseModel]) -> tuple[SettingElement, ...]:
    elements = []
    for field in model.model_fields.values():
        inner = [part for part in parts_of(field.annotation) if isinstance(part, type) and issubclass(part, BaseModel)]
        assert isinstance(field.json_schema_extra, dict)
        default = field.json_schema_extra["default"] or ("required" if field.is_required() else field.default or "none")
        elements.append(
            SettingElement(
                name=str(field.alias),
                meaning=str(field.description),
                default=str(default),
                kind=kind_of(field),
                is_required=field.is_required(),
                repeats=get_origin(field.annotation) is tuple,
                children=elements_of(inner[0]) if inner else (),
            )
        )
    return tuple(elements)
