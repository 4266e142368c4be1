"""The parts of the OpenAPI document that FastAPI cannot infer."""

from collections.abc import Callable, Mapping
from typing import Any

from fastapi.routing import RouteContext
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from costline.server.api.docs.examples import BY_SCHEMA
from costline.server.api.middleware.access import TOKEN_IN_QUERY
from costline.server.api.permissions import Permission, permission_of
from costline.server.api.responses import JSON, PROBLEM, XLSX
from costline.server.schemas.jobs import Job
from costline.server.schemas.problems import Problem

Json = dict[str, Any]

DESCRIPTION = """Cost estimating relationships from past projects.

The examples run in order: upload a dataset, paste its `id` in place of `DATASET_ID` to fit a model or
compare several, then give the model's `id` to get an estimate. If the service has keys, press
**Authorize** first.
"""

_BYTES = "application/octet-stream"
_FILE = {"type": "string", "format": "binary"}

QUEUED: dict[int | str, Json] = {202: {"model": Job, "description": "Queued, after `Prefer: respond-async`"}}
# Client generators know no spreadsheet types, and drop an answer unless it is also described as plain bytes.
EXPORT: dict[int | str, Json] = {200: {"content": {JSON: {"schema": {"type": "object"}}}}}
EXPORTED_FILE: Json = {
    "requestBody": {
        "required": True,
        "content": {
            _BYTES: {"schema": _FILE},
            "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}},
        },
    }
}
WORKBOOK: dict[int | str, Json] = {200: {"content": {XLSX: {"schema": _FILE}, _BYTES: {"schema": _FILE}}}}
INPUTS_IN_QUERY: Json = {
    "parameters": [
        {"name": name, "in": "query", "description": description, "schema": schema}
        for name, description, schema in (
            ("inputs", "Each input as a parameter of its own: `?cap=900&date=69`", {"type": "object"}),
            ("level", "Of `lower` and `upper`. Left out: 0.8", {"type": "number"}),
            (TOKEN_IN_QUERY, "From /v1/spreadsheet-token, for a caller that can send no header", {"type": "string"}),
        )
    ]
}
# Each model has inputs of its own, so the query is a free-form object.
ITEM_TO_REPORT_ON: Json = {
    "parameters": [
        {
            "name": "inputs",
            "in": "query",
            "description": "Every input of the model by name, as in `?cap=900&date=69`, or none",
            "style": "form",
            "explode": True,
            "schema": {"type": "object", "additionalProperties": {"type": "string"}},
            "example": {},
        }
    ]
}
WORKBOOK_QUERY: Json = {
    "parameters": [
        *ITEM_TO_REPORT_ON["parameters"],
        {
            "name": "data",
            "in": "query",
            "description": "`false` leaves out the past projects and their names",
            "schema": {"type": "boolean", "default": True},
        },
    ]
}

_REFERENCE = "#/components/schemas/{model}"
# The schemas that FastAPI does not see, noted as the routes are declared.
_BODIES: dict[type[BaseModel], None] = {Problem: None}


def json_or_file_body(
    schema: type[BaseModel], examples: Mapping[str, Json], options: type[BaseModel], csv: str
) -> Json:
    """For a route that reads its own body, which may be a file with its options in the query."""
    content = {
        JSON: {"schema": _refer(schema), "examples": _titled(examples)},
        "text/csv": {"schema": {"type": "string"}, "example": csv},
        "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}},
        _BYTES: {"schema": _FILE},
    }
    parameters = [
        # With no default shown, the docs page sends only the options that its user fills in.
        {"name": name, "in": "query", "description": _described(field), "schema": field}
        for name, field in options.model_json_schema()["properties"].items()
    ]
    return {"requestBody": {"required": True, "content": content}, "parameters": parameters}


def optional_body(schema: type[BaseModel], examples: Mapping[str, Json]) -> Json:
    """For a route that reads its own body, which may be left out."""
    return {"requestBody": {"content": {JSON: {"schema": _refer(schema), "examples": _titled(examples)}}}}


def completed(inferred: Callable[[], Json], routes: list[RouteContext]) -> Json:
    document = inferred()
    components = document["components"]
    _, bodies = models_json_schema([(schema, "validation") for schema in _BODIES], ref_template=_REFERENCE)
    components["schemas"] |= bodies["$defs"]
    for unused in ("HTTPValidationError", "ValidationError"):
        del components["schemas"][unused]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    problem = {PROBLEM: {"schema": _refer(Problem)}}
    public = {(route.path, route.name) for route in routes if permission_of(route) == Permission("anyone")}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            body = operation.get("requestBody", {}).get("content", {}).get(JSON)
            if body and "examples" not in body:
                body["examples"] = _titled(BY_SCHEMA[body["schema"]["$ref"].rpartition("/")[2]])
            operation["responses"].pop("422", None)
            operation["responses"]["4XX"] = {"description": "Refused, with the cause", "content": problem}
            operation["responses"]["503"] = {"description": "Busy: see `Retry-After`", "content": problem}
            if (path, operation["operationId"]) not in public:
                operation["security"] = [{"key": []}]
    _simplify_unions(components["schemas"])
    return document


def _simplify_unions(node: Any) -> None:
    """Says the same in the ways that client generators can follow."""
    if isinstance(node, list):
        for item in node:
            _simplify_unions(item)
    elif isinstance(node, dict):
        _simplify_unions(list(node.values()))
        if "oneOf" in node:
            # OpenAPI Generator's TypeScript does not compile with one inside another.
            node["oneOf"] = [inner for member in node["oneOf"] for inner in member.get("oneOf", [member])]
        for member in [*node.get("anyOf", ()), *node.get("oneOf", ())]:
            # Given `const`, openapi-python-client raises on a union's other members.
            if "const" in member:
                member["enum"] = [member.pop("const")]
            # Without a format, OpenAPI Generator's Java cannot read a list of numbers in a union.
            items = member.get("items", {})
            for item in items.get("anyOf", [items]):
                if item.get("type") == "number":
                    item["format"] = "double"


def _titled(examples: Mapping[str, Json]) -> Json:
    return {title: {"summary": title, "value": value} for title, value in examples.items()}


def _refer(schema: type[BaseModel]) -> Json:
    _BODIES.setdefault(schema)
    return {"$ref": _REFERENCE.format(model=schema.__name__)}


def _described(field: Json) -> str:
    default = field.pop("default", None)
    return field.pop("description", "") + (f" Left out: {default}" if default else "")
