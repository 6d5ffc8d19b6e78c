"""The fields of a record that Tidings does nothing with."""

from itertools import islice

import msgspec

from tidings.errors import BadEventError
from tidings.events import Article, Interaction, decode

MOST_IGNORED, _LONGEST_NAME = 100, 100
_CAUSES = {Article: "no such field; put the site's own fields in `attributes`", Interaction: "no such field"}
_KNOWN = {kind: {"type", *kind.__struct_fields__} for kind in _CAUSES}  # with `type`, as an event file's lines have it
_fields_of = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def unknown_fields(value: bytes, event_type: type[Article | Interaction]) -> dict[str, str]:
    """Each one's cause, by its name. The value is an event's JSON."""
    try:
        unknown = _fields_of(value).keys() - _KNOWN[event_type]
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):  # decoding the event only skips such a name
        return {"(unreadable)": "a field's name is not UTF-8"}
    return {name[:_LONGEST_NAME]: _CAUSES[event_type] for name in islice(unknown, MOST_IGNORED)}


def ignored_fields(value: bytes, event_type: type[Article | Interaction]) -> dict[str, str]:
    """The unknown ones and the ill-formed. A record that is refused whole has none."""
    dropped: dict[str, str] = {}
    try:
        decode(value, event_type, dropped)
    except BadEventError:
        return {}
    return dropped | unknown_fields(value, event_type)
