"""Writes this folder from the event types: `make schemas`."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from tidings.brokers.kafka.topics import topic_config
from tidings.brokers.settings import AnyTopic, KafkaSettings, PlacementTopic, Topic
from tidings.codecs.lenient import DEFINITIONS, Json, lenient_schema
from tidings.events import Article, Interaction, Item, RankedList, Request

DIALECT = "http://json-schema.org/draft-07/schema#"  # the one that AsyncAPI 3 builds on
_REF = "#/definitions/{name}"
_STREAMED = PlacementTopic("{name}")
INPUTS: dict[str, type[msgspec.Struct]] = {"article": Article, "interaction": Interaction, "request": Request}

EXAMPLES: dict[str, list[Any]] = {
    "article": [
        {
            "article_id": "a1",
            "title": "Ferry strike ends after nine days",
            "published_at": "2026-03-02T07:30:00+01:00",
            "body": "Crews return to work on Tuesday.",
            "section": "transport",
            "url": "https://news.example/a1",
            "tags": ["ferries", "strikes"],
            "expires_at": 1773000000,
            "attributes": {"author": "Transport desk", "premium": False, "words": 640, "regions": ["north", "coast"]},
        },
        {"article_id": 2, "title": "Harbour bridge to close for repairs", "published_at": 1772433600000},
        {"article_id": "a1", "title": "Ferry strike ends as crews accept offer"},
        {"article_id": 2, "withdrawn": True},
    ],
    "interaction": [
        {"user_id": "ada", "article_id": "a1"},
        {"user_id": 17, "article_id": "a1", "kind": "impression", "at": 1772434000.25, "request_id": "r1"},
        {"user_id": "ada", "kind": "identify", "previous_id": "cookie-7"},
        {"user_id": "ada", "kind": "preferences", "follow": [{"section": "transport"}], "mute": [{"tags": "betting"}]},
    ],
    "request": [
        {"request_id": "r2", "user_id": "ada", "at": "2026-03-02T08:00:00Z", "n": 10},
        {"request_id": "r3", "user_id": 17, "at": 1772438400, "candidates": ["a1", 2]},
    ],
    "list": [
        msgspec.to_builtins(
            RankedList("17", "r1", 1772433990000000, 1772433990, 1772437590, "m1", [Item("a1", 2.5), Item("2", 0.75)])
        )
    ],
}

DESCRIPTIONS = {
    "article_id": "The article's id.",
    "user_id": "The reader's id.",
    "request_id": "The id of a list.",
    "title": "The headline. A new article needs one.",
    "published_at": "The article is not recommended before this time. By default, the Kafka record's time.",
    "body": "Plain text.",
    "section": "The article's section.",
    "embedding": "The site's own vector, which a model trained with `--encoder given` reads in place of the text.",
    "url": "Where the article can be read.",
    "tags": "Labels to filter by.",
    "expires_at": "The article is not recommended after this time.",
    "withdrawn": "True takes the article out of every list.",
    "clear": "The names of fields to unset.",
    "priority": "The desk's news value. The default, 3, changes nothing.",
    "context": "A few labels, such as the reader's region and device.",
    "dwell_seconds": "The time spent reading. It may come in a later event for the same read.",
    "kind": "Impression and dislike are not reads. Identify and preferences are about no article.",
    "at": "When it happened.",
    "n": "The length of the list.",
    "candidates": "Order these articles, all of them.",
    "version": "Rises from each of a reader's lists to the next.",
    "valid_until": "Do not show the list after this time, in Unix seconds.",
    "model": "The model that ranked the list.",
    "items": "Best first.",
    "attributes": "The site's own fields. An update merges them by key, and null deletes a key.",
    "refreshed_at": "The time of a substantial update. The story is fresh again, also for those who read it before.",
    "evergreen": "True keeps the article from ageing out.",
    "position": "The article's place in that list, from 1. By default, the order in which impressions arrive.",
    "previous_id": "With the kind `identify`: the id to merge into `user_id`.",
    "follow": "With the kind `preferences`: selectors of what to lift.",
    "mute": "With the kind `preferences`: selectors of what to leave out.",
    "placement": "The name of a kind of list.",
    "variant": "The reader's variant, while the placement has an experiment.",
    "where": "A selector: only these articles.",
    "related": "How closely the list keeps to `article_id`.",
}

_DEAD_LETTER_HEADERS = {
    "cause": "What is wrong with the record.",
    "topic": "The topic that it came from.",
    "partition": "Its partition, in decimal.",
    "offset": "Its offset, in decimal.",
    "truncated": "Present if the record was too large to keep whole.",
}


def files() -> dict[str, str]:
    schemas = {name: _input_schema(event_type) for name, event_type in INPUTS.items()} | {"list": _schema(RankedList)}
    lines = [{"type": name} | example for name in INPUTS for example in EXAMPLES[name]]
    documents = {f"{name}.schema.json": schema for name, schema in schemas.items()}
    documents |= {"event-file.schema.json": _event_file_schema(), "asyncapi.json": _asyncapi()}
    examples = {f"examples/{name}.jsonl": records for name, records in (EXAMPLES | {"event-file": lines}).items()}
    return {name: json.dumps(document, indent=2) + "\n" for name, document in documents.items()} | {
        name: "".join(json.dumps(record) + "\n" for record in records) for name, records in examples.items()
    }


def _schema(event_type: type[msgspec.Struct]) -> Json:
    _, definitions = msgspec.json.schema_components([event_type], ref_template=_REF)
    schema: Json = definitions.pop(event_type.__name__)
    for name, field in schema["properties"].items():
        field["description"] = DESCRIPTIONS[name]
    return {"$schema": DIALECT, **schema, "definitions": definitions}


def _input_schema(event_type: type[msgspec.Struct]) -> Json:
    return lenient_schema(_schema(event_type), _REF) | {"definitions": DEFINITIONS}


def _event_file_schema() -> Json:
    return {
        "$schema": DIALECT,
        "title": "A line of an event file",
        "required": ["type"],
        "oneOf": [
            {"properties": {"type": {"const": name}}, "allOf": [{"$ref": f"{name}.schema.json"}]} for name in INPUTS
        ],
    }


def _asyncapi() -> Json:
    deletion = _tombstone("article_id", "It deletes the article. A later record with a title publishes it anew.")
    erasure = _tombstone("user_id", "The reader was erased: delete their list.")
    dead_letter = {
        "summary": "A record that was refused, with the key and bytes that it came with.",
        "contentType": "application/octet-stream",
        "payload": {"type": "string", "format": "binary"},
        "headers": {
            "type": "object",
            "properties": {
                name: {"type": "string", "description": text} for name, text in _DEAD_LETTER_HEADERS.items()
            },
            "required": [name for name in _DEAD_LETTER_HEADERS if name != "truncated"],
        },
    }
    channels: dict[AnyTopic, tuple[str, Json]] = {
        Topic.ARTICLES: ("receive", {"article": _message("article", "article_id"), "deletion": deletion}),
        Topic.INTERACTIONS: ("receive", {"interaction": _message("interaction", "user_id")}),
        Topic.RECOMMENDATIONS: ("send", {"list": _message("list", "user_id"), "erasure": erasure}),
        _STREAMED: ("send", {"list": _message("list", "user_id"), "erasure": erasure}),
        Topic.DEAD_LETTER: ("send", {"deadLetter": dead_letter}),
    }
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "Tidings",
            "version": version("tidings"),
            "description": "With a namespace, each topic's name starts with the namespace and a dot.",
        },
        "defaultContentType": "application/json",
        "servers": {"local": {"host": KafkaSettings().kafka, "protocol": "kafka"}},
        "channels": {_name(topic): _channel(topic, messages) for topic, (_, messages) in channels.items()},
        "operations": {
            f"{action}-{_name(topic)}": {"action": action, "channel": {"$ref": f"#/channels/{_name(topic)}"}}
            for topic, (action, _) in channels.items()
        },
    }


def _name(topic: AnyTopic) -> str:
    return "placement" if topic == _STREAMED else topic.value


def _channel(topic: AnyTopic, messages: Json) -> Json:
    config = topic_config(KafkaSettings(), topic)
    stated = {"cleanup.policy": config["cleanup.policy"].split(","), "retention.ms": int(config["retention.ms"])}
    channel = {"address": topic.value, "messages": messages, "bindings": {"kafka": {"topicConfiguration": stated}}}
    return channel | (
        {"parameters": {"name": {"description": "A streamed placement's."}}} if topic == _STREAMED else {}
    )


def _message(name: str, key: str) -> Json:
    examples = [{"payload": example} for example in EXAMPLES[name]]
    return {"payload": {"$ref": f"./{name}.schema.json"}, "examples": examples, **_keyed_by(key)}


def _tombstone(key: str, summary: str) -> Json:
    return {"summary": f"A record with no value. {summary}", "payload": {"type": "null"}, **_keyed_by(key)}


def _keyed_by(key: str) -> Json:
    return {"bindings": {"kafka": {"key": {"type": "string", "description": f"`{key}`, in UTF-8."}}}}


if __name__ == "__main__":
    for name, text in files().items():
        path = Path(__file__).parent / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
