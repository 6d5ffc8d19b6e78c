"""Getting ready for a swap in the background, so that the switch itself is a copy in memory.

A swap announces, in the journal, the moment at which the next model's embeddings are complete. Each process then loads
the model and those embeddings, and notes the articles that change afterwards. One that missed it loads late.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Sequence
from typing import NamedTuple

from tidings.engine.engine import Engine
from tidings.errors import TidingsError
from tidings.models import Model
from tidings.registry.models import load_model
from tidings.state.embeddings import EmbeddingRows, StoredEmbeddings, announced_model, drops_embeddings, preparing
from tidings.state.journal import Entry
from tidings.state.models import Wanted, serving_model_id
from tidings.stores.store import Store

log = logging.getLogger(__name__)


class Loaded(NamedTuple):
    model: Model
    rows: EmbeddingRows


class Standby:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._model_id: str | None = None
        self._preparing: asyncio.Task[Loaded | None] | None = None
        self._changed: set[str] = set()

    def note(self, version: int, entry: Entry) -> None:
        """To be given every entry of the journal, or else to be told to `discard`."""
        if self._preparing:
            self._changed.update(entry.article_ids)
        if drops_embeddings(entry):
            self.discard()
        elif (model_id := announced_model(entry)) and model_id != self._model_id:
            self.discard()
            self._model_id, self._preparing = model_id, asyncio.create_task(self._prepare(model_id))

    def discard(self) -> None:
        if self._preparing:
            self._preparing.cancel()
        self._model_id, self._preparing, self._changed = None, None, set()

    async def switch(self, engine: Engine, entries: Sequence[Entry]) -> None:
        """Give the engine the serving model, if it has another. `entries` are those not yet noted."""
        model_id = await serving_model_id(self._store)
        if model_id is None or model_id == engine.model.id:
            return
        started, is_usable = time.monotonic(), model_id == self._model_id and sum(map(drops_embeddings, entries)) == 1
        was_ready = bool(is_usable and self._preparing and self._preparing.done())
        prepared = await asyncio.shield(self._preparing) if self._preparing and is_usable else None
        loaded = prepared or await self._load(model_id)
        if prepared:
            loaded.rows.extend(await StoredEmbeddings(self._store, model_id).read(self._changed))
        engine.use(loaded.model, loaded.rows.ids, loaded.rows.embeddings())
        seconds = round(time.monotonic() - started, 3)
        log.info("switched", extra={"model": model_id, "seconds": seconds, "was_ready": was_ready})

    async def _load(self, model_id: str) -> Loaded:
        loaded = Loaded(await load_model(self._store, model_id), EmbeddingRows())
        async for rows in StoredEmbeddings(self._store, model_id).scan():
            loaded.rows.extend(rows)
        return loaded

    async def _prepare(self, model_id: str) -> Loaded | None:
        """Whatever fails here is tried again at the switch, and reported there."""
        store, loaded = self._store, None
        with contextlib.suppress(TidingsError):
            if (await Wanted.read(store)).latest != model_id or await serving_model_id(store) == model_id:
                return None  # an old announcement, met while catching up
            async with preparing(store, model_id):
                loaded = await self._load(model_id)
                await asyncio.to_thread(loaded.model.embed, ["first use loads the encoder and its kernels"])
        return loaded
