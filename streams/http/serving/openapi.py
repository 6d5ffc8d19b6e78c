"""The OpenAPI document, from the very types that the endpoints decode and encode."""

import inspect
import re
from collections.abc import Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any, get_args, get_origin

import msgspec

from streams.http.serving.access import Role
from streams.http.serving.endpoints import JSON, PROBLEM_JSON, Endpoint
from streams.http.serving.inputs import MAX_BATCH, MAX_BODY_BYTES, MAX_QUERY_BYTES
from streams.http.serving.problems import Problem
from tidings.events import EARLIEST_TIME, LATEST_TIME, MAX_RECORD_BYTES, Id

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_ID = msgspec.json.schema(Id)
_OTHER_TIMES = [
    {"type": "number", "minimum": EARLIEST_TIME * 1000, "maximum": LATEST_TIME * 1000, "title": "Unix milliseconds"},
    {"type": "string", "format": "date-time"},
]


def document(endpoints: Sequence[Endpoint]) -> Json:
    named = [Problem, *(each.types.get(part) for each in endpoints for part in ("body", "return"))]
    structs = [kind for kind in named if isinstance(kind, msgspec.StructMeta)]
    _, schemas = msgspec.json.schema_components(structs, ref_template=_SCHEMAS + "{name}")
    paths: dict[str, Json] = {}
    for each in endpoints:
        paths.setdefault(each.path, {})[each.method.lower()] = _operation(each)
        if "records" in each.types:
            event = get_args(each.types["records"])[1]
            schemas[f"{event.__name__}Event"] = _as_sent(_schema(event))
    security = {"bearer": {"type": "http", "scheme": "bearer"}}
    security["header"] = {"type": "apiKey", "in": "header", "name": "X-API-Key"}
    about = "A server without keys needs none. Percent-encode ids in paths, slashes too."
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tidings", "version": version("tidings"), "description": about},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": security},
    }


def _operation(endpoint: Endpoint) -> Json:
    types, is_open = endpoint.types, endpoint.role is Role.ANYONE
    summary, *more = re.split(r"(?<=\.) ", inspect.getdoc(endpoint.function) or "", maxsplit=1)
    operation: Json = {
        "operationId": endpoint.name,
        "tags": [endpoint.function.__module__.rpartition(".")[2]],
        "summary": summary,
        "description": " ".join([*more, "Needs no key." if is_open else f"Needs the {endpoint.role.value} key."]),
        "security": [] if is_open else [{"bearer": []}, {"header": []}],
        "parameters": [{"name": name, "in": "path", "required": True, "schema": _ID} for name in endpoint.path_ids],
        "responses": {str(endpoint.status): _success(endpoint)},
    }
    if "query" in types:
        operation["parameters"] += [_parameter(*field) for field in _schema(types["query"])["properties"].items()]
    if "body" in types:
        operation["requestBody"] = {"required": True, "content": _content(JSON, _reference(types["body"].__name__))}
    if "records" in types:
        one = _reference(f"{get_args(types['records'])[1].__name__}Event")
        schema = {"oneOf": [one, {"type": "array", "items": one, "maxItems": MAX_BATCH}]}
        about = "One event or an array. JSON Lines is taken too."
        operation["requestBody"] = {"required": True, "description": about, "content": _content(JSON, schema)}
    for status, cause in sorted(_errors(endpoint).items()):
        problem = _content(PROBLEM_JSON, _reference("Problem"))
        operation["responses"][str(status)] = {"description": cause, "content": problem}
    return operation


def _success(endpoint: Endpoint) -> Json:
    result, response = endpoint.types["return"], {"description": HTTPStatus(endpoint.status).phrase}
    if result is type(None):
        return response
    if get_origin(result):  # a ready reply, annotated with its media type
        return response | {"content": {get_args(result)[1]: {}}}
    return response | {"content": _content(JSON, _reference(result.__name__))}


def _errors(endpoint: Endpoint) -> dict[int, str]:
    errors = {403: "The key is for another role; or, without keys, the request is not from this machine's own."}
    takes_body = bool(endpoint.types.keys() & {"body", "records"})
    if endpoint.role is not Role.ANYONE:
        errors |= {401: "The key is missing or wrong.", 503: "Kafka or Redis is out of reach; try again."}
    if takes_body or endpoint.path_ids or "query" in endpoint.types:
        errors[400] = "Bad input; `field` names it."
    if "query" in endpoint.types:
        errors[414] = f"The query is over {MAX_QUERY_BYTES:,} bytes."
    if takes_body:
        errors |= {413: f"Over {MAX_BODY_BYTES:,} bytes or {MAX_BATCH:,} events.", 415: "The body is compressed."}
    return errors | endpoint.errors


def _parameter(name: str, field: Json) -> Json:
    """A query has no null, and its ids are always strings."""

    def plain(schema: Json) -> Json:
        form: Json = schema.get("anyOf", [schema])[0]
        return form | ({"items": plain(form["items"])} if "items" in form else {})

    return {"name": name, "in": "query", "description": field.pop("description"), "schema": plain(field)}


def _as_sent(event: Json) -> Json:
    """With the other spellings that `events.convert` takes."""
    for name, field in event["properties"].items():
        notes = {"default": field.pop("default")} if "default" in field else {}
        forms = [form for form in field.get("anyOf", [field]) if form != {"type": "null"}]
        forms += [{"type": "integer"}] if _ID in forms else []
        forms += _OTHER_TIMES if forms[0].get("minimum") == EARLIEST_TIME else []
        event["properties"][name] = notes | {"anyOf": forms + ([] if name in event["required"] else [{"type": "null"}])}
    description = f"{event['description']} At most {MAX_RECORD_BYTES:,} bytes; unknown fields are ignored."
    return event | {"title": f"{event['title']}Event", "description": description}


def _schema(kind: Any) -> Json:
    schema: Json = msgspec.json.schema_components([kind])[1][kind.__name__]
    return schema


def _reference(name: str) -> Json:
    return {"$ref": _SCHEMAS + name}


def _content(media_type: bytes, schema: Json) -> Json:
    return {media_type.decode(): {"schema": schema}}
