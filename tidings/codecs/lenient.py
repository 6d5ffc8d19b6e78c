"""JSON Schemas of events as they may be sent, with the other spellings that `events.convert` accepts."""

from typing import Any

import msgspec

from tidings.events import IDENTITY_KINDS, MAX_RECORD_BYTES, Id, Label, Time

Json = dict[str, Any]

_ID, _LABEL, _TIME = map(msgspec.json.schema, (Id, Label, Time))
_NULL = {"type": "null"}

DEFINITIONS: dict[str, Json] = {
    "Id": {"description": "An integer means its decimal string.", "anyOf": [_ID, {"type": "integer"}]},
    "Time": {
        "description": "A time from 1980 to 2100.",
        "anyOf": [
            _TIME | {"title": "Unix seconds"},
            _TIME | {"title": "Unix milliseconds"} | {bound: _TIME[bound] * 1000 for bound in ("minimum", "maximum")},
            {
                "title": "RFC 3339, with a zone",
                "type": "string",
                "format": "date-time",
                "pattern": r"^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:?\d\d)$",
            },
        ],
    },
}


def _having(name: str, schema: Json) -> Json:
    return {"required": [name], "properties": {name: schema}}


_NEEDED_BY_KIND = [
    {"if": _having("kind", {"enum": sorted(IDENTITY_KINDS)}), "else": _having("article_id", {"not": _NULL})},
    {"if": _having("kind", {"const": "identify"}), "then": _having("previous_id", {"not": _NULL})},
]


def lenient_schema(strict: Json, ref_template: str) -> Json:
    """Widen msgspec's schema of an event type. The caller puts `DEFINITIONS` where `ref_template` points."""
    properties = {}
    for name, field in strict["properties"].items():
        notes = {key: field[key] for key in ("description", "default") if key in field}
        forms = field.get("anyOf", [{key: value for key, value in field.items() if key not in notes}])
        widened = [_widened(form, ref_template) for form in forms if form != _NULL]
        properties[name] = notes | {"anyOf": widened if name in strict["required"] else [*widened, _NULL]}
    rules = f"Null means omitted, unknown fields are ignored, and a record has at most {MAX_RECORD_BYTES:,} bytes."
    lenient = strict | {"description": f"{strict['description']} {rules}", "properties": properties}
    return lenient | {"allOf": _NEEDED_BY_KIND} if "kind" in properties else lenient


def _widened(form: Json, ref_template: str) -> Json:
    if "items" in form:
        return form | {"items": _widened(form["items"], ref_template)}
    if form.get("additionalProperties") == _LABEL:
        return form | {"additionalProperties": {"anyOf": [_LABEL, {"type": ["integer", "boolean", "null"]}]}}
    name = "Id" if form == _ID else "Time" if form == _TIME else None
    return {"$ref": ref_template.format(name=name)} if name else form
