"""A cursor is the keys of the articles on the pages so far, so none repeats however the ranking moves meanwhile."""

import base64
from collections.abc import Sequence

from streams.http.serving.problems import ProblemError
from tidings.engine.engine import Engine
from tidings.engine.lookups import PACKED_ID_BYTES, pack_ids, unpack_ids
from tidings.events import Item

MAX_PAGED_ITEMS = 500  # keeps a cursor within the 8 KB that proxies allow a request line


def next_cursor(cursor: str, items: Sequence[Item], wanted: int) -> str | None:
    keys = (_keys_in(cursor) if cursor else b"") + pack_ids([item.article_id for item in items])
    if len(items) < wanted or len(keys) > MAX_PAGED_ITEMS * PACKED_ID_BYTES:
        return None
    return base64.urlsafe_b64encode(keys).rstrip(b"=").decode()


def ids_in(cursor: str, engine: Engine) -> list[str]:
    return unpack_ids(engine, _keys_in(cursor))


def _keys_in(cursor: str) -> bytes:
    try:
        keys = base64.b64decode(cursor + "=" * (-len(cursor) % 4), b"-_", validate=True)
    except ValueError:
        keys = b""
    if not 0 < len(keys) <= MAX_PAGED_ITEMS * PACKED_ID_BYTES or len(keys) % PACKED_ID_BYTES:
        raise ProblemError(400, "cursor: not the `next` of an earlier page", "cursor")
    return keys
