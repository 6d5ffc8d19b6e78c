"""Finds an event's fields in someone else's record."""

import re
from collections.abc import Callable, Mapping
from typing import Any, get_args

from tidings.codecs.expressions import Expression
from tidings.codecs.presets import OTHER_WORDS
from tidings.codecs.sources import Source
from tidings.errors import BadEventError, TidingsError
from tidings.events import IDENTITY_KINDS, Article, Interaction, Kind, label_of
from tidings.files.text import NO_READER
from tidings.words import KINDS, SKIP, plain_word

Document = dict[str, Any]
URL = "url"  # of an interaction: its article's, in place of an id
_TABLES = ("attributes", "context")
_JSON_KEY = re.compile(r'''\{\s*".*\}|".*"''')
_USUAL_KINDS = KINDS | {kind: kind for kind in IDENTITY_KINDS}


class FieldMapping:
    """`place` is the source's table in the settings file. Without `fields`, a record has Tidings' own names."""

    def __init__(self, source: Source, event_type: type[Article | Interaction], place: str) -> None:
        self._place, self._is_article = place, event_type is Article
        _check(source, event_type, place)
        wanted = source.fields or {name: name for name in event_type.__struct_fields__}
        self._fields = {name: _finder(each, f"{place}.fields.{name}") for name, each in wanted.items() if each}
        self._skip = Expression(source.skip, f"{place}.skip") if source.skip else None
        self._deleted_id = Expression(source.deleted_id, f"{place}.deleted_id") if source.deleted_id else None
        self._kinds = {plain_word(word): kind for word, kind in source.kinds.items()}
        self._has_kind = bool(source.fields.get("kind"))

    def fields_in(self, document: Document) -> Document | None:
        """Under Tidings' names, and not checked yet. None passes the record over."""
        if self._skip and self._skip.holds(document):
            return None
        if self._is_article:
            return self._found(document)
        if (kind := self._kind(document)) == SKIP:
            return None
        fields = self._found(document) | {"kind": kind}
        if str(fields.get("user_id", 0)) in NO_READER:
            return None
        if kind != "identify":
            fields.pop("previous_id", None)
        elif str(fields.get("previous_id", fields.get("user_id"))) == str(fields.get("user_id")):
            return None  # trackers also call it to set traits
        if kind in IDENTITY_KINDS or "article_id" in fields:
            fields.pop(URL, None)
        elif URL in self._fields and not isinstance(fields.get(URL), str):
            return None
        return fields

    def reader_in(self, document: Document) -> str | None:
        """Even of a record that is passed over."""
        user_id = self._fields["user_id"](document)
        return None if user_id is None else str(user_id)

    def deleted_in(self, tombstone: Document) -> str | None:
        article_id = self._deleted_id(tombstone) if self._is_article and self._deleted_id else None
        if article_id is None:
            return None
        text = str(article_id)
        # Deleting an id that no article has would leave the story up, in silence.
        if type(article_id) not in (str, int) or not text.isprintable() or _JSON_KEY.fullmatch(text):
            raise BadEventError(
                f"a tombstone's {article_id!r:.100} is no id; say where that is in `{self._place}.deleted_id`, "
                "as in `_key.id` for Avro or `from_json(_key).id` for JSON"
            )
        return text

    def _found(self, document: Document) -> Document:
        """Many producers write an empty text for a value that they lack."""
        found = ((name, find(document)) for name, find in self._fields.items())
        return {name: value for name, value in found if value is not None and value != ""}

    def _kind(self, document: Document) -> str:
        value = self._fields["kind"](document) if "kind" in self._fields else None
        if value is None and not self._has_kind:
            return "click"
        word = "" if value is None else plain_word(str(label_of(value)))
        if kind := self._kinds.get(word) or self._kinds.get(OTHER_WORDS) or _USUAL_KINDS.get(word):
            return kind
        raise BadEventError(f"{value!r:.100} is no kind; give it one, or {SKIP!r}, in `{self._place}.kinds`")


def _finder(setting: str | Mapping[str, str], place: str) -> Callable[[Document], Any]:
    if isinstance(setting, str):
        return Expression(setting, place)
    parts = {name: Expression(text, f"{place}.{name}") for name, text in setting.items() if text}

    def table(document: Document) -> Document | None:
        """An attribute that is not found is left as it was, like any other field of an update."""
        found = ((name, part(document)) for name, part in parts.items())
        return {name: value for name, value in found if value is not None and value != ""} or None

    return table


def _check(source: Source, event_type: type[Article | Interaction], place: str) -> None:
    is_article, fields = event_type is Article, source.fields
    names, kinds = (
        (*event_type.__struct_fields__, *[URL] * (not is_article)),
        (*get_args(Kind), *sorted(IDENTITY_KINDS)),
    )
    required = "article_id" if is_article else "user_id"
    if is_article and (source.preset or source.kinds):
        problem = f"`{place}` takes no `preset` or `kinds`, which are for interactions"
    elif unknown := sorted(fields.keys() - names):
        problem = f"`{place}.fields` has {unknown[0]!r}, which is none of {', '.join(names)}"
    elif tables := [name for name in fields if isinstance(fields[name], dict) and name not in _TABLES]:
        problem = f"`{place}.fields.{tables[0]}` takes one expression, and not a table"
    elif fields and not fields.get(required):
        problem = f"`{place}.fields` must say where `{required}` is"
    elif fields and not (fields.get("article_id") or fields.get(URL)):
        problem = f"`{place}.fields` must say where `article_id` or `url` is"
    elif wrong := sorted(set(source.kinds.values()) - {*kinds, SKIP}):
        problem = f"`{place}.kinds` has {wrong[0]!r}, which is none of {', '.join(kinds)}, {SKIP}"
    elif fields and source.kinds and not fields.get("kind"):
        problem = f"`{place}.fields` must say where `kind` is, or every record would count as a click"
    else:
        return
    raise TidingsError(f"bad setting: {problem}")
