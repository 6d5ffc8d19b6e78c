"""The OpenAPI document: Litestar's spec classes around msgspec's schemas of the types that the endpoints use.

Litestar's own generator misdescribes those types. It drops limits inside unions and `forbid_unknown_fields`, and its
schema for a tuple of ids rejects every id.
"""

import inspect
import re
from collections.abc import Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any, cast, get_args, get_origin

import msgspec
from litestar.openapi import spec

from streams.http.serving.access import Role
from streams.http.serving.endpoints import JSON, PROBLEM_JSON, Endpoint
from streams.http.serving.inputs import MAX_BATCH, MAX_BODY_BYTES, MAX_QUERY_BYTES
from streams.http.serving.problems import Problem
from tidings.codecs.lenient import DEFINITIONS, Json, lenient_schema
from tidings.events import Id
from tidings.words import kinds_pattern

_REF = "#/components/schemas/{name}"
_ABOUT = "A server without keys needs none. Percent-encode ids in paths, slashes too."
_SECURITY: dict[str, spec.SecurityScheme | spec.Reference] = {
    "bearer": spec.SecurityScheme("http", scheme="bearer"),
    "header": spec.SecurityScheme("apiKey", name="X-API-Key", security_scheme_in="header"),
    "public": spec.SecurityScheme("apiKey", name="key", security_scheme_in="query"),
}


def document(endpoints: Sequence[Endpoint]) -> Json:
    paths: dict[str, spec.PathItem] = {}
    for each in endpoints:
        setattr(paths.setdefault(each.path, spec.PathItem()), each.method.lower(), _operation(each))
    schemas = {name: _as_spec(schema) for name, schema in _schemas(endpoints).items()}
    return spec.OpenAPI(
        spec.Info("Tidings", version("tidings"), description=_ABOUT),
        servers=[],
        paths=paths,
        components=spec.Components(schemas, security_schemes=_SECURITY),
    ).to_schema()


def _schemas(endpoints: Sequence[Endpoint]) -> dict[str, Json]:
    named = [Problem, *(each.types.get(part) for each in endpoints for part in ("body", "return"))]
    structs = [kind for kind in named if isinstance(kind, msgspec.StructMeta)]
    _, schemas = msgspec.json.schema_components(structs, ref_template=_REF)
    for each in endpoints:
        if "records" in each.types:
            name, event = _event_of(each)
            schemas[name] = lenient_schema(_schema(event), _REF) | {"title": name}
            if kind := schemas[name]["properties"].get("kind"):
                kind["anyOf"].append({"title": "The words of files", "type": "string", "pattern": kinds_pattern()})
    return schemas | DEFINITIONS


def _operation(endpoint: Endpoint) -> spec.Operation:
    is_open, keys = endpoint.role is Role.ANYONE, " or ".join(role.value for role in (endpoint.role, *endpoint.also))
    summary, *more = re.split(r"(?<=\.) ", inspect.getdoc(endpoint.function) or "", maxsplit=1)
    problem = _content(PROBLEM_JSON, _reference("Problem"))
    errors = {str(status): spec.OpenAPIResponse(cause, content=problem) for status, cause in _errors(endpoint)}
    return spec.Operation(
        operation_id=endpoint.name,
        tags=[endpoint.function.__module__.rpartition(".")[2]],
        summary=summary,
        description=" ".join([*more, "Needs no key." if is_open else f"Needs the {keys} key."]),
        security=[]
        if is_open
        else [{name: []} for name in _SECURITY if (name == "public") == (endpoint.role is Role.PUBLIC)],
        parameters=[*_parameters(endpoint)],
        request_body=_request_body(endpoint),
        responses={str(endpoint.status): _success(endpoint), **errors},
    )


def _parameters(endpoint: Endpoint) -> list[spec.Parameter]:
    path_id = _as_spec(msgspec.json.schema(Id))
    query = _schema(endpoint.types["query"])["properties"] if "query" in endpoint.types else {}
    in_path = [spec.Parameter(name, "path", path_id, required=True) for name in endpoint.path_ids]
    return in_path + [_query_parameter(name, field, "default" not in field) for name, field in query.items()]


def _query_parameter(name: str, field: Json, required: bool) -> spec.Parameter:
    """An object is written as JSON."""
    description, form = field.pop("description"), _in_query(field)
    if form.get("type") == "object":
        return spec.Parameter(name, "query", description=description, content=_content(JSON, _as_spec(form)))
    return spec.Parameter(name, "query", description=description, schema=_as_spec(form), required=required)


def _in_query(field: Json) -> Json:
    """A query has no null, and its ids are always strings."""
    form: Json = field.get("anyOf", [field])[0]
    return form | ({"items": _in_query(form["items"])} if "items" in form else {})


def _request_body(endpoint: Endpoint) -> spec.RequestBody | None:
    if "body" in endpoint.types:
        return spec.RequestBody(_content(JSON, _reference(endpoint.types["body"].__name__)), required=True)
    if "records" in endpoint.types:
        one = _reference(_event_of(endpoint)[0])
        schema = spec.Schema(one_of=[one, spec.Schema(type=spec.OpenAPIType.ARRAY, items=one, max_items=MAX_BATCH)])
        return spec.RequestBody(_content(JSON, schema), "One event or an array. JSON Lines is taken too.", True)
    return None


def _success(endpoint: Endpoint) -> spec.OpenAPIResponse:
    result, response = endpoint.types["return"], spec.OpenAPIResponse(HTTPStatus(endpoint.status).phrase)
    if get_origin(result):  # a ready reply, annotated with its media type
        response.content = {get_args(result)[1]: spec.OpenAPIMediaType()}
    elif result is not type(None):
        response.content = _content(JSON, _reference(result.__name__))
    return response


def _errors(endpoint: Endpoint) -> list[tuple[int, str]]:
    errors = {403: "The key is for another role; or, without keys, the request is not from this machine's own."}
    takes_body = bool(endpoint.types.keys() & {"body", "records"})
    if endpoint.role is not Role.ANYONE:
        errors |= {401: "The key is missing or wrong.", 503: "Kafka or Redis is out of reach; try again."}
    if endpoint.role is Role.PUBLIC:
        errors |= {403: "The origin is not listed, or the token is refused.", 429: "This address asks too often."}
    if takes_body or endpoint.path_ids or "query" in endpoint.types:
        errors[400] = "Bad input; `field` names it."
    if "query" in endpoint.types:
        errors[414] = f"The query is over {MAX_QUERY_BYTES:,} bytes."
    if takes_body:
        errors |= {413: f"Over {MAX_BODY_BYTES:,} bytes or {MAX_BATCH:,} events.", 415: "The body is compressed."}
    return sorted((errors | endpoint.errors).items())


def _event_of(endpoint: Endpoint) -> tuple[str, Any]:
    """The name of its events' schema, and their type."""
    event = get_args(endpoint.types["records"])[1]
    return f"{event.__name__}Event", event


def _schema(kind: Any) -> Json:
    schema: Json = msgspec.json.schema_components([kind], ref_template=_REF)[1][kind.__name__]
    return schema


def _as_spec(schema: Json) -> spec.Schema:
    """The spec classes write out a dict as they would a `Schema`."""
    return cast(spec.Schema, schema)


def _reference(name: str) -> spec.Reference:
    return spec.Reference(_REF.format(name=name))


def _content(media_type: bytes, schema: spec.Schema | spec.Reference) -> dict[str, spec.OpenAPIMediaType]:
    return {media_type.decode(): spec.OpenAPIMediaType(schema)}
