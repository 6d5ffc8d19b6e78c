import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator
from referencing import Registry, Resource

from schemas import generate
from tidings.errors import BadEventError
from tidings.events import EARLIEST_TIME, LATEST_TIME, decode

FOLDER = Path(generate.__file__).parent
SCHEMAS = {path.name: json.loads(path.read_text()) for path in FOLDER.glob("*.schema.json")}
REGISTRY = Registry().with_resources((name, Resource.from_contents(schema)) for name, schema in SCHEMAS.items())

TIMES = [bound * unit + step for bound in (EARLIEST_TIME, LATEST_TIME) for unit in (1, 1000) for step in (-0.5, 0.5)]
TEXTS = ["", "a", "like", "2026-03-02", "2026-03-02T08:00:00", "2026-03-02T08:00:00.5-05:00", "1772438400"]
TEXTS += ["x" * (limit + over) for limit in (256, 512, 2000, 4096) for over in (0, 1)]
VALUES = [None, True, 0, -3, 7, 10_001, 1772438400, 1772438400000, {}, [], ["a"], [5], [""], [None], ["a"] * 101]


def validator(name):
    return Draft7Validator(SCHEMAS[f"{name}.schema.json"], registry=REGISTRY)


def accepted(fields, event_type):
    try:
        decode(json.dumps(fields).encode(), event_type)
    except BadEventError:
        return False
    return True


def test_the_files_are_current():
    on_disk = {path.relative_to(FOLDER).as_posix(): path.read_text() for path in FOLDER.rglob("*.json*")}
    assert on_disk == generate.files(), "run `make schemas`"


@pytest.mark.parametrize("name", [*generate.EXAMPLES, "event-file"])
def test_the_examples_fit_their_schema(name):
    Draft7Validator.check_schema(SCHEMAS[f"{name}.schema.json"])
    for line in (FOLDER / f"examples/{name}.jsonl").read_text().splitlines():
        validator(name).validate(json.loads(line))
    assert not validator(name).is_valid({"type": "article"})


@pytest.mark.parametrize("name", generate.INPUTS)
@settings(max_examples=300)
@given(data=st.data())
def test_the_schema_accepts_what_the_decoder_accepts(name, data):
    event_type = generate.INPUTS[name]
    fields = dict(data.draw(st.sampled_from(generate.EXAMPLES[name])))
    field = data.draw(st.sampled_from([*event_type.__struct_fields__, "unknown"]))
    fields[field] = data.draw(st.sampled_from([*TIMES, *TEXTS, *VALUES, ...]))
    if fields[field] is ...:
        del fields[field]
    assert validator(name).is_valid(fields) == accepted(fields, event_type)
