"""The fields that workers have lately applied records without, from the journal."""

from typing import Literal

from msgspec import Struct

from tidings.codecs.ignored import MOST_IGNORED
from tidings.state.journal import Entry


class IgnoredField(Struct):
    name: str
    type: Literal["article", "interaction"]
    cause: str
    last_seen: float


class IgnoredLately:
    def __init__(self) -> None:
        self._fields: dict[tuple[str, str], IgnoredField] = {}

    def note(self, version: int, entry: Entry) -> None:
        for name, cause in entry.traffic.ignored.items() if entry.traffic else ():
            field = IgnoredField(
                name, "article" if entry.traffic and entry.traffic.articles else "interaction", cause, version / 1e6
            )
            self._fields.pop((name, field.type), None)
            self._fields[name, field.type] = field
            if len(self._fields) > MOST_IGNORED:
                del self._fields[next(iter(self._fields))]

    def latest_first(self) -> list[IgnoredField]:
        return list(reversed(self._fields.values()))
