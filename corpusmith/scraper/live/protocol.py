"""The requests and answers of the live service, in StructScraper's terms."""

from collections.abc import Callable
from itertools import islice
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from corpusmith.core.outcomes import Outcome, PageError
from corpusmith.core.urls import MAX_URL_LENGTH, as_requested
from corpusmith.page.structured.description import Description
from corpusmith.page.structured.items import named_types, select
from corpusmith.page.structured.metadata import split_names

MAX_ITEMS = 1000
_STATUSES: dict[str, int] = {
    **dict.fromkeys((Outcome.ROBOTS, Outcome.NON_PUBLIC_ADDRESS), 403),
    Outcome.TOO_LARGE: 413,
    Outcome.MEDIA_TYPE: 415,
    Outcome.TIMEOUT: 504,
    **dict.fromkeys((Outcome.BAD_DOCUMENT, Outcome.PARSER_FAILED), 422),
}


def _split(names: Any) -> Any:
    return split_names(names) if isinstance(names, str) else names


def _joined(types: Any) -> Any:
    return ", ".join(types) if isinstance(types, list) and all(isinstance(name, str) for name in types) else types


class Question(BaseModel):
    """What to read of one URL. The names of the properties may have any letter case."""

    url: str = Field(alias="Url", max_length=MAX_URL_LENGTH, description="An http or https URL.")
    names: Annotated[list[Annotated[str, Field(max_length=200)]] | None, BeforeValidator(_split)] = Field(
        None, alias="MetaNames", max_length=100, description="The metadata to return; all if there are none."
    )
    types: Annotated[str | None, BeforeValidator(_joined)] = Field(
        None, alias="SchemaType", max_length=2000, description="Types, such as `Product, Offer`; any if there are none."
    )

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        aliases = {str(field.alias).lower(): field.alias for field in cls.model_fields.values()}
        return {aliases.get(key.lower()): value for key, value in given.items()} if isinstance(given, dict) else given

    @property
    def target(self) -> str | None:
        return as_requested(self.url) if self.url.isprintable() else None

    @property
    def wanted_types(self) -> frozenset[str]:
        return named_types([self.types or ""])


class Endpoint(NamedTuple):
    """One kind of answer that the service offers: its JSON key and schema, and how it is taken from a description."""

    key: str
    """The payload's name in an entry of a batch."""
    summary: str
    schema: dict[str, Any]
    payload: Callable[[Description, Question], Any]


_ITEM = {"$ref": "#/components/schemas/Item"}
_VALUES = {"type": ["string", "array", "null"], "items": {"type": "string"}}
ENDPOINTS = {
    "metadata": Endpoint(
        "Metadata",
        "The <title> and <meta> tags of a page, or the properties of a PDF or Word file",
        {"type": "object", "additionalProperties": _VALUES},
        lambda found, asked: found.named(asked.names or ()),
    ),
    "microdata": Endpoint(
        "Microdata",
        "The microdata items of these types",
        {"type": "array", "items": _ITEM},
        lambda found, asked: list(islice(select(found.microdata, asked.wanted_types), MAX_ITEMS)),
    ),
    "jsonld": Endpoint(
        "JsonLd",
        "The JSON-LD items of these types",
        {"type": "array", "items": _ITEM},
        lambda found, asked: list(islice(select(found.json_ld, asked.wanted_types), MAX_ITEMS)),
    ),
    "struct": Endpoint(
        "Struct",
        "The first microdata item of these types, or else the first JSON-LD item, or else {}",
        _ITEM,
        lambda found, asked: next(found.items(asked.wanted_types), {}),
    ),
}


def failed_entry(endpoint: Endpoint, url: Any, status: int, message: str) -> dict[str, Any]:
    return {"Url": url, "StatusCode": status, "ErrorMessage": message, endpoint.key: None}


def entry_for(endpoint: Endpoint, question: Question, answer: Description | PageError) -> dict[str, Any]:
    if isinstance(answer, PageError):
        return failed_entry(endpoint, question.url, *_explained(answer))
    # With metadata in any batch, a page that shows both kinds of fact needs one request.
    endpoints = [endpoint, ENDPOINTS["metadata"]] if question.names is not None else [endpoint]
    try:
        payloads = {one.key: one.payload(answer, question) for one in endpoints}
    except PageError as error:
        return failed_entry(endpoint, question.url, *_explained(PageError(error.outcome, error.detail)))
    moved = {"FinalUrl": answer.url} if answer.url != question.target else {}
    return {"Url": question.url, "StatusCode": 200, "ErrorMessage": None, **payloads, **moved}


def _explained(error: PageError) -> tuple[int, str]:
    """Returns a status and a message. A source's 4xx is passed on; what an internal name resolves to is not."""
    if error.outcome == Outcome.NON_PUBLIC_ADDRESS:
        return 403, "The source has an address that is not public."
    status = int(error.outcome[5:]) if error.outcome.startswith("http-4") else _STATUSES.get(error.outcome, 502)
    return status, f"The source {error.in_words()}."
