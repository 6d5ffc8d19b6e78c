"""The catalogue's articles by their URLs, for the browser script."""

import asyncio
from collections.abc import Iterable

from tidings.engine import lookups
from tidings.state.journal import Entry
from tidings.state.replica import Replica
from tidings.urls import UrlIndex

_NOTED_AT_ONCE = 200  # between two turns of the event loop


class Addresses:
    """It costs nothing until a URL is first asked for."""

    def __init__(self, replica: Replica) -> None:
        self._replica, self._index, self._lock = replica, UrlIndex(), asyncio.Lock()
        self._engine: object = None  # whose articles it has, but for the `_edited`
        self._edited: dict[str, None] = {}
        replica.listeners.append(self._note_edits)

    async def find(self, urls: Iterable[str]) -> dict[str, str]:
        async with self._lock:
            if self._engine is not (engine := self._replica.engine):
                self._engine, self._edited = engine, dict.fromkeys(reversed(lookups.all_ids(engine)))
            while self._edited:
                article_ids = [self._edited.popitem()[0] for _ in range(min(_NOTED_AT_ONCE, len(self._edited)))]
                self._index.note(filter(None, lookups.articles(engine, article_ids)))
                await asyncio.sleep(0)
        return self._index.find(urls)

    def _note_edits(self, _: int, entry: Entry) -> None:
        if self._engine:
            self._edited.update(dict.fromkeys(entry.article_ids))
