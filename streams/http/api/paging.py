"""A cursor is the keys of the articles on the pages so far, so none repeats however the ranking moves meanwhile."""

import base64
from collections.abc import Sequence

import numpy as np

from streams.http.serving.problems import ProblemError
from tidings.engine.catalogue.catalogue import Catalogue
from tidings.engine.catalogue.index import MISSING, find_all, keys_of
from tidings.events import Item

MAX_PAGED_ITEMS = 500  # keeps a cursor within the 8 KB that proxies allow a request line
_KEY_BYTES = 8


def next_cursor(cursor: str, items: Sequence[Item], wanted: int) -> str | None:
    keys = (_keys_in(cursor) if cursor else b"") + keys_of([item.article_id for item in items]).tobytes()
    if len(items) < wanted or len(keys) > MAX_PAGED_ITEMS * _KEY_BYTES:
        return None
    return base64.urlsafe_b64encode(keys).rstrip(b"=").decode()


def ids_in(cursor: str, catalogue: Catalogue) -> list[str]:
    rows = find_all(catalogue.tables.keys, np.frombuffer(bytearray(_keys_in(cursor)), np.int64))
    return list(filter(None, catalogue.ids[rows[rows != MISSING]]))


def _keys_in(cursor: str) -> bytes:
    try:
        keys = base64.b64decode(cursor + "=" * (-len(cursor) % 4), b"-_", validate=True)
    except ValueError:
        keys = b""
    if not 0 < len(keys) <= MAX_PAGED_ITEMS * _KEY_BYTES or len(keys) % _KEY_BYTES:
        raise ProblemError(400, "cursor: not the `next` of an earlier page", "cursor")
    return keys
