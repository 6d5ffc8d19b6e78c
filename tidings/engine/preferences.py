"""What a reader follows and mutes."""

import functools
from typing import NamedTuple

import msgspec

from tidings.selectors import Selector, Where, parse


class Preferences(NamedTuple):
    followed: tuple[Selector, ...]
    muted: tuple[Selector, ...]

    @classmethod
    def of(cls, follow: list[Where], mute: list[Where]) -> "Preferences | None":
        if not (follow or mute):
            return None
        return cls(*(tuple(map(_parsed, map(msgspec.msgpack.encode, each))) for each in (follow, mute)))


@functools.lru_cache(20_000)  # readers choose among the same sections and authors
def _parsed(where: bytes) -> Selector:
    return parse(msgspec.msgpack.decode(where))
