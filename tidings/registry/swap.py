"""Changing the serving model: every article is embedded beside the old embeddings, and then one write switches.

The *wanted* model is a decision, kept in Kafka. The *serving* model is a fact of the store, and follows it.
"""

import asyncio
import contextlib
import time
from collections.abc import Sequence

import msgspec

from tidings.errors import TidingsError
from tidings.models import Model
from tidings.registry.decisions import Decision, keep_decision
from tidings.registry.models import UnknownModelError, list_models, load_model, manifest_of
from tidings.state import layout
from tidings.state.articles import texts_of
from tidings.state.control import Control
from tidings.state.layout import Entry
from tidings.state.leases import Lease
from tidings.stores.store import Change, ConflictError, Fields, Store, get

REMEMBERED_MODELS = 20
CHANGING_MODELS = "changing the models"  # the lease under which the wanted models are read and written again
PREPARING = "preparing"  # a field for each process that is loading the next model
NOTICE_SECONDS = 0.3  # for processes to see an announcement
_ARTICLES_PER_NOTICE_SECOND = 50_000  # the more there is to load, the dearer it is to miss one
_PREPARING_SECONDS = 8  # the longest wait for them, since one may have died
_POLL_SECONDS = 0.05
_EMBEDDED_AT_ONCE = 256
_SWITCH_FIELDS = (layout.SERVING, layout.ARTICLES_TOKEN)
_FIELD = "model"
_ANY_MANIFEST = b"{"


class OvertakenError(TidingsError):
    """The active model is no longer the one that a decision was about."""


async def wanted_models(store: Store) -> list[str]:
    """The models that have been activated, oldest first. The last is the one that should serve."""
    return _history(await get(store, layout.WANTED, _FIELD.encode()))


async def serving_model_id(store: Store) -> str | None:
    serving = await get(store, layout.META, layout.SERVING)
    return serving.decode() if serving else None


async def rollback_target(store: Store) -> str | None:
    published = {manifest.id for manifest in await list_models(store)}
    return next((model_id for model_id in (await wanted_models(store))[-2::-1] if model_id in published), None)


async def activate(control: Control, model: Model, decision: Decision | None = None) -> None:
    """Make a published model serve. Without a decision, it is an operator's, and holds whatever is active."""
    await _embed_all(control.store, model)  # first, so that workers who see the decision find little left to do
    async with Lease(control.store, CHANGING_MODELS).held():
        await control.sync()
        await _want(control, model.id, decision)
    await finish_swap(control.store, model)


async def roll_back(control: Control) -> Decision:
    """Go back to the model that was active before this one, which leaves the history."""
    await control.sync()
    if not (target := await rollback_target(control.store)):
        raise TidingsError("no earlier model is left to go back to; choose one with `tidings models activate`")
    decision = Decision("rolled back", "by an operator", target, (await wanted_models(control.store))[-1])
    await activate(control, await load_model(control.store, target), decision)
    return decision


async def finish_swap(store: Store, at_hand: Model | None = None) -> None:
    """Make the wanted model the serving one, if it is not. Any process may, and several at once."""
    while True:
        stored = await get(store, layout.WANTED, _FIELD.encode())
        if not stored or (wanted := _history(stored)[-1]) == await serving_model_id(store):
            return
        if not at_hand or at_hand.id != wanted:
            at_hand = await load_model(store, wanted)
        await _switch(store, at_hand, stored)


async def drop_embeddings(store: Store, model_ids: Sequence[str]) -> None:
    """Of those that neither serve nor are wanted. A swap that was counting on them starts again."""
    while True:
        serving = await get(store, layout.META, layout.SERVING)
        wanted = await get(store, layout.WANTED, _FIELD.encode())
        in_use = {(serving or b"").decode(), *_history(wanted)[-1:]}
        tables = [layout.embeddings_table(model_id) for model_id in model_ids if model_id not in in_use]
        if not (tables := [table for table in tables if await store.count(table)]):
            return
        change = Change(
            expect={layout.META: {layout.SERVING: serving}, layout.WANTED: {_FIELD.encode(): wanted}},
            write={layout.META: {layout.ARTICLES_TOKEN: layout.new_token()}},
            drop=tables,
            entry=layout.pack(Entry(control=[layout.META])),
        )
        with contextlib.suppress(ConflictError):
            await store.commit(change)
            return


def announced_model(entry: Entry) -> str | None:
    """The model, if any, whose embeddings this entry declares complete."""
    prefix = layout.embeddings_table("")
    return next((table.removeprefix(prefix) for table in entry.control if table.startswith(prefix)), None)


def drops_embeddings(entry: Entry) -> bool:
    """Whether it may be a switch or a pruning."""
    return entry.control == [layout.META]


def _history(stored: bytes | None) -> list[str]:
    return msgspec.json.decode(stored or b"[]", type=list[str])


async def _want(control: Control, model_id: str, decision: Decision | None) -> None:
    history = await wanted_models(control.store)
    active = history[-1] if history else None
    if active == model_id:
        return
    if not await manifest_of(control.store, model_id):
        raise UnknownModelError(model_id)
    if decision is None:
        decision = Decision("rolled back" if model_id in history else "activated", "by an operator", model_id, active)
    elif decision.previous != active:
        raise OvertakenError(f"model {active} was activated meanwhile; see `tidings models list`")
    elif decision.outcome == "rolled back":
        history = history[: history.index(model_id)]
    wanted = [*(earlier for earlier in history if earlier != model_id), model_id][-REMEMBERED_MODELS:]
    await keep_decision(control, decision, {(layout.WANTED, _FIELD): msgspec.json.encode(wanted)})


async def _switch(store: Store, model: Model, wanted: bytes) -> None:
    """Returns without switching if embeddings may have been dropped meanwhile, or another model is wanted."""
    (serving,), head, _ = await store.read(layout.META, [layout.SERVING])

    async def commit_when_complete(change: Change) -> bool:
        """Embed the articles that have changed, until the change can be written with none left."""
        nonlocal head
        while serving != model.id.encode() and await get(store, layout.WANTED, _FIELD.encode()) == wanted:
            (now_serving, token), head, packed = await store.read(layout.META, _SWITCH_FIELDS, head)
            entries = [layout.unpack(entry, Entry) for _, entry in packed or () if entry]
            if packed is None or now_serving != serving or any(map(drops_embeddings, entries)):
                break
            await _embed(store, model, list({name.encode() for entry in entries for name in entry.article_ids}))
            change.expect = {
                layout.META: {layout.SERVING: serving, layout.ARTICLES_TOKEN: token},
                layout.WANTED: {_FIELD.encode(): wanted},
            }
            with contextlib.suppress(ConflictError):
                await store.commit(change)
                return True
        return False

    # 1. Embed every article, and announce that, so that each process can load the result while the old model serves.
    await _embed_all(store, model)
    if articles := await store.count(layout.ARTICLES):
        announcement = Entry(control=[layout.embeddings_table(model.id)])
        if not await commit_when_complete(Change(entry=layout.pack(announcement))):
            return
        await _wait_for_standbys(store, articles)

    # 2. Switch.
    await commit_when_complete(
        Change(
            write={layout.META: {layout.SERVING: model.id.encode()}},
            drop=[PREPARING, *([layout.embeddings_table(serving.decode())] if serving else [])],
            entry=layout.pack(Entry(control=[layout.META])),
        )
    )


async def _wait_for_standbys(store: Store, articles: int) -> None:
    deadline = time.monotonic() + _PREPARING_SECONDS
    await asyncio.sleep(min(NOTICE_SECONDS + articles / _ARTICLES_PER_NOTICE_SECOND, _PREPARING_SECONDS))
    while await store.count(PREPARING) and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)


async def _embed_all(store: Store, model: Model) -> None:
    await asyncio.to_thread(model.embed, [""])  # a model that cannot embed must fail before it is wanted
    async for part in store.scan(layout.ARTICLES):
        await _embed(store, model, list(part))


async def _embed(store: Store, model: Model, names: Sequence[bytes]) -> None:
    for start in range(0, len(names), _EMBEDDED_AT_ONCE):
        await _embed_stale(store, model, names[start : start + _EMBEDDED_AT_ONCE])


async def _embed_stale(store: Store, model: Model, names: Sequence[bytes]) -> None:
    """Those of these articles that the model has not embedded as they now stand."""
    table = layout.embeddings_table(model.id)
    while True:
        values = dict(zip(names, (await store.read(layout.ARTICLES, names)).values, strict=True))
        rows = dict(zip(names, (await store.read(table, names)).values, strict=True))
        stored = {name: layout.stored_article(value) for name, value in values.items() if value}
        if not (stale := [name for name in stored if not (rows[name] or b"").startswith(stored[name].text)]):
            return
        texts = await texts_of(store, [stored[name].article for name in stale])
        fresh = layout.pack_embeddings(texts, await asyncio.to_thread(model.embed, texts))
        tokens = dict(zip(stale, layout.tokens_of(map(values.get, stale)), strict=True))
        expect: Fields = {layout.MODELS: {model.id.encode(): _ANY_MANIFEST}, layout.ARTICLES: tokens}
        try:
            await store.commit(Change(expect, {table: dict(zip(stale, fresh, strict=True))}))
        except ConflictError as conflict:
            if conflict.table == layout.MODELS:  # nothing would ever delete these rows
                raise UnknownModelError(model.id) from None
        else:
            return
