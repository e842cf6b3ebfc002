"""What a model of settings declares of each, and how it checks values that come from Python."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Self, get_origin

from pydantic import BaseModel, ConfigDict, ModelWrapValidatorHandler, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from corpusmith.core.xml_file import mistakes_in
from corpusmith.settings.kinds import Kind, kind_of, parts_of

OTHER_SPELLINGS = {"RegExp": "RexExp"}


@dataclass(frozen=True, slots=True)
class SettingElement:
    """One setting, as the XML loader, the options, the XSD and the reference page need it."""

    name: str
    python_name: str
    meaning: str
    default: str
    kind: Kind
    is_required: bool
    repeats: bool
    children: "tuple[SettingElement, ...]"


@cache
def elements_of(model: type[BaseModel]) -> tuple[SettingElement, ...]:
    elements = []
    for python_name, field in model.model_fields.items():
        inner = [part for part in parts_of(field.annotation) if isinstance(part, type) and issubclass(part, BaseModel)]
        assert isinstance(field.json_schema_extra, dict)
        default = field.json_schema_extra["default"] or ("required" if field.is_required() else field.default or "none")
        elements.append(
            SettingElement(
                name=str(field.alias),
                python_name=python_name,
                meaning=str(field.description),
                default=str(default),
                kind=kind_of(field),
                is_required=field.is_required(),
                repeats=get_origin(field.annotation) is tuple,
                children=elements_of(inner[0]) if inner else (),
            )
        )
    return tuple(elements)


class CheckedModel(BaseModel):
    """Takes values by their Python names, and words its mistakes as the XML loader does."""

    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True)

    @model_validator(mode="wrap")
    @classmethod
    def _check(cls, given: Any, validate: ModelWrapValidatorHandler[Self], info: ValidationInfo) -> Self:
        if info.context or not isinstance(given, dict):  # the XML loader reports by line
            return validate(given)
        known = {element.python_name: element for element in elements_of(cls)}
        values = {name: _as_declared(value, known.get(name)) for name, value in given.items()}
        try:
            return validate(values)
        except ValidationError as error:
            raise mistakes_in(cls.__name__, [_mistake(details, known) for details in error.errors()]) from None


def _as_declared(value: Any, element: SettingElement | None) -> Any:
    """A setting that repeats may be given as one value, or as any iterable."""
    if not (element and element.repeats):
        return value
    if isinstance(value, str):
        return element.kind.values_in(value)
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not callable(value) else [value]


def _mistake(details: ErrorDetails, known: Mapping[str, SettingElement]) -> tuple[str, str]:
    name = str(details["loc"][0])
    element = known.get(name) or next((element for element in known.values() if element.name == name), None)
    if element is None:
        spellings = {spelling.lower(): own for own, one in known.items() for spelling in (own, one.name)}
        nearest = spellings[difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=0)[0]]
        return name, f"it is no setting. The nearest known name is {nearest}"
    if details["type"] == "missing":
        return element.python_name, "it is missing"
    if element.children or element.name == "password":  # a password is never shown
        return element.python_name, f"it must be {'a dict' if element.children else 'text'}"
    return element.python_name, f"it is {details['input']!r:.200}, but {element.kind.demand(details)}"
