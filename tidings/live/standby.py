"""Getting ready for a swap in the background, so that the switch itself is a copy in memory.

A swap announces, in the journal, the moment at which the next model's embeddings are complete. Each process then loads
the model and those embeddings, and notes the articles that change afterwards. One that missed it loads late.
"""

import asyncio
import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from tidings.engine.engine import Engine
from tidings.errors import TidingsError
from tidings.live import layout
from tidings.live.layout import Entry
from tidings.live.models import load_model
from tidings.live.swap import PREPARING, announced_model, drops_embeddings, serving_model_id, wanted_models
from tidings.models import Model
from tidings.stores.store import Change, Store, get_all


class Loaded(NamedTuple):
    model: Model
    rows: dict[bytes, bytes]
    """Its embeddings as the store has them."""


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
        is_usable = model_id == self._model_id and sum(map(drops_embeddings, entries)) == 1
        prepared = await asyncio.shield(self._preparing) if self._preparing and is_usable else None
        model, rows = prepared or await self._load(model_id)
        if prepared:
            late = list(map(str.encode, self._changed))
            values = (await self._store.read(layout.embeddings_table(model_id), late)).values
            rows.update((name, row) for name, row in zip(late, values, strict=True) if row)
        engine.use(model, list(map(bytes.decode, rows)), layout.unpack_embeddings(rows.values()))

    async def _load(self, model_id: str) -> Loaded:
        model = await load_model(self._store, model_id)
        return Loaded(model, await get_all(self._store, layout.embeddings_table(model_id)))

    async def _prepare(self, model_id: str) -> Loaded | None:
        """Whatever fails here is tried again at the switch, and reported there."""
        store, name, loaded = self._store, layout.new_token(), None
        with contextlib.suppress(TidingsError):
            if (await wanted_models(store))[-1:] != [model_id] or await serving_model_id(store) == model_id:
                return None  # an old announcement, met while catching up
            await store.commit(Change(write={PREPARING: {name: model_id.encode()}}))
            loaded = await self._load(model_id)
            await asyncio.to_thread(loaded.model.embed, ["first use loads the encoder and its kernels"])
            await store.commit(Change(write={PREPARING: {name: None}}))
        return loaded
