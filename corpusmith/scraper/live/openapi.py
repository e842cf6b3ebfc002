"""The OpenAPI document of the live service."""

from importlib.metadata import version
from typing import Any

from corpusmith.scraper.live.protocol import ENDPOINTS, Endpoint, Question
from corpusmith.scraper.live.service import MAX_BATCH

_QUESTION = {"$ref": "#/components/schemas/Question"}
_ERROR = {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}
_ITEM = {
    "type": "object",
    "description": "In the shape of JSON-LD: @type, @id, and a value or a list for each property.",
}
_REFUSALS = {
    "400": "The request is malformed.",
    "403": "The origin is not listed. For single-uri also: robots.txt or the address rule forbids the URL.",
    "413": f"The batch has over {MAX_BATCH} entries. For single-uri: the source is too large.",
    "429": "The caller is over the rate. Retry-After says for how long.",
    "default": "For single-uri: the source's own 4xx, 415 or 422 if it cannot be read, 502 or 504 if it fails.",
}


def document() -> dict[str, Any]:
    paths = {}
    for name, endpoint in ENDPOINTS.items():
        batch = {"type": "array", "items": _QUESTION, "maxItems": MAX_BATCH}
        paths[f"/api/{name}/single-uri"] = _operation(f"{name}OfOne", endpoint, _QUESTION, endpoint.schema)
        paths[f"/api/{name}/multi-uri"] = _operation(
            f"{name}OfMany", endpoint, batch, {"type": "array", "items": _entry(endpoint)}
        )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Corpusmith: live structured data", "version": version("corpusmith")},
        "paths": paths,
        "components": {"schemas": {"Question": Question.model_json_schema(), "Item": _ITEM, "Error": _ERROR}},
    }


def _entry(endpoint: Endpoint) -> dict[str, Any]:
    properties = {
        "Url": {"type": ["string", "null"]},
        "StatusCode": {"type": "integer", "description": "200, or the status that single-uri would give."},
        "ErrorMessage": {"type": ["string", "null"]},
        endpoint.key: {"anyOf": [endpoint.schema, {"type": "null"}]},
    }
    metadata = ENDPOINTS["metadata"].schema | {"description": "If the entry asked for MetaNames."}
    optional = {"Metadata": metadata, "FinalUrl": {"type": "string", "description": "If the source redirected."}}
    return {"type": "object", "properties": optional | properties, "required": list(properties)}


def _operation(name: str, endpoint: Endpoint, request: dict[str, Any], answer: dict[str, Any]) -> dict[str, Any]:
    error = _json({"$ref": "#/components/schemas/Error"})
    refusals = {status: {"description": text, **error} for status, text in _REFUSALS.items()}
    return {
        "post": {
            "operationId": name,
            "summary": endpoint.summary,
            "requestBody": {"required": True, **_json(request)},
            "responses": {"200": {"description": "What was found.", **_json(answer)}, **refusals},
        }
    }


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
