"""Changing the serving model: every article is embedded beside the old embeddings, and then one write switches."""

import asyncio
import contextlib
from collections.abc import Sequence

import msgspec

from tidings.live import layout
from tidings.live.articles import texts_of
from tidings.live.control import Control
from tidings.live.layout import Entry
from tidings.live.models import load_model
from tidings.models import Model
from tidings.stores.store import Change, ConflictError, Store, get

REMEMBERED_MODELS = 20
_EMBEDDED_AT_ONCE = 256
_FIELD = "model"


async def wanted_models(store: Store) -> list[str]:
    """The models that have been activated, oldest first. The last is the one that should serve."""
    return msgspec.json.decode(await get(store, layout.WANTED, _FIELD.encode()) or b"[]", type=list[str])


async def serving_model_id(store: Store) -> str | None:
    serving = await get(store, layout.META, layout.SERVING)
    return serving.decode() if serving else None


async def activate(control: Control, model: Model, history: Sequence[str] | None = None) -> None:
    """Make a published model serve. `history` is what a rollback would go back through; by default, all so far."""
    await _embed_all(control.store, model)  # first, so that workers who see the decision find little left to do
    history = await wanted_models(control.store) if history is None else history
    wanted = [*(model_id for model_id in history if model_id != model.id), model.id][-REMEMBERED_MODELS:]
    await control.write({(layout.WANTED, _FIELD): msgspec.json.encode(wanted)})
    await finish_swap(control.store, model)


async def finish_swap(store: Store, at_hand: Model | None = None) -> None:
    """Make the wanted model the serving one, if it is not. Any process may, and several at once."""
    while (wanted := await wanted_models(store)) and wanted[-1] != await serving_model_id(store):
        model = at_hand if at_hand and at_hand.id == wanted[-1] else await load_model(store, wanted[-1])
        await _switch(store, model, msgspec.json.encode(wanted))


async def _switch(store: Store, model: Model, wanted: bytes) -> None:
    """Returns without switching if something other than an article changes first."""
    _, head, _ = await store.read(layout.META, ())
    await _embed_all(store, model)
    while await get(store, layout.WANTED, _FIELD.encode()) == wanted:
        (serving, token), head, packed = await store.read(layout.META, [layout.SERVING, layout.ARTICLES_TOKEN], head)
        entries = [layout.unpack(entry, Entry) for _, entry in packed or () if entry]
        if packed is None or serving == model.id.encode() or any(layout.META in entry.control for entry in entries):
            return
        await _embed(store, model, list({name.encode() for entry in entries for name in entry.article_ids}))
        change = Change(
            expect={
                layout.META: {layout.SERVING: serving, layout.ARTICLES_TOKEN: token},
                layout.WANTED: {_FIELD.encode(): wanted},
            },
            write={layout.META: {layout.SERVING: model.id.encode()}},
            drop=[layout.embeddings_table(serving.decode())] if serving else [],
            entry=layout.pack(Entry(control=[layout.META])),
        )
        with contextlib.suppress(ConflictError):
            await store.commit(change)
            return


async def _embed_all(store: Store, model: Model) -> None:
    await asyncio.to_thread(model.embed, [""])  # a model that cannot embed must fail before it is wanted
    async for part in store.scan(layout.ARTICLES):
        await _embed(store, model, list(part))


async def _embed(store: Store, model: Model, names: Sequence[bytes]) -> None:
    """Those of these articles that the model has not embedded as they now stand."""
    table = layout.embeddings_table(model.id)
    for start in range(0, len(names), _EMBEDDED_AT_ONCE):
        chunk = names[start : start + _EMBEDDED_AT_ONCE]
        while True:
            values = dict(zip(chunk, (await store.read(layout.ARTICLES, chunk)).values, strict=True))
            embedded = dict(zip(chunk, (await store.read(table, chunk)).values, strict=True))
            stored = {name: layout.stored_article(value) for name, value in values.items() if value}
            stale = [name for name in stored if not (embedded[name] or b"").startswith(stored[name].text)]
            if not stale:
                break
            texts = await texts_of(store, [stored[name].article for name in stale])
            rows = layout.pack_embeddings(texts, await asyncio.to_thread(model.embed, texts))
            expect = {layout.ARTICLES: dict(zip(stale, layout.tokens_of(map(values.get, stale)), strict=True))}
            with contextlib.suppress(ConflictError):
                await store.commit(Change(expect, {table: dict(zip(stale, rows, strict=True))}))
                break
