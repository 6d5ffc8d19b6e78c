"""Changing the serving model: every article is embedded beside the old embeddings, and then one write switches.

The *wanted* model is a decision, kept in Kafka. The *serving* model is a fact of the store, and follows it.
"""

import asyncio
import contextlib
import time
from collections.abc import Sequence

from tidings.engine.serving import check_servable
from tidings.errors import TidingsError
from tidings.models import Model
from tidings.registry.decisions import keep_decision
from tidings.registry.models import load_model
from tidings.state.articles import count_articles, scan_article_ids
from tidings.state.control import Control
from tidings.state.decisions import DEMOTIONS, Decision
from tidings.state.embeddings import (
    StoredEmbeddings,
    SwapView,
    announcement,
    drops_embeddings,
    is_anyone_preparing,
    switch,
)
from tidings.state.leases import Lease
from tidings.state.models import UnknownModelError, Wanted, list_models, manifest_of, serving_model_id, wanted_records
from tidings.stores.store import Change, ConflictError, Store

REMEMBERED_MODELS = 20
CHANGING_MODELS = "changing the models"  # the lease under which the wanted models are read and written again
NOTICE_SECONDS = 0.3  # for processes to see an announcement
_ARTICLES_PER_NOTICE_SECOND = 50_000  # the more there is to load, the dearer it is to miss one
_PREPARING_SECONDS = 8  # the longest wait for them, since one may have died
_POLL_SECONDS = 0.05
_EMBEDDED_AT_ONCE = 256


class OvertakenError(TidingsError):
    """The active model is no longer the one that a decision was about."""


async def rollback_target(store: Store) -> str | None:
    published = {manifest.id for manifest in await list_models(store)}
    return next((model_id for model_id in (await Wanted.read(store)).history[-2::-1] if model_id in published), None)


async def activate(control: Control, model: Model, decision: Decision | None = None) -> None:
    """Make a published model serve. Without a decision, it is an operator's, and holds whatever is active."""
    await _embed_all(control.store, model)  # first, so that workers who see the decision find little left to do
    await _decide(control, model.id, decision)
    await finish_swap(control.store, model)


async def choose(control: Control, model_id: str, decision: Decision | None = None) -> None:
    """As `activate`, but it leaves the embedding and the switch to the workers."""
    await asyncio.to_thread(check_servable, await load_model(control.store, model_id))
    await _decide(control, model_id, decision)


async def rollback_decision(control: Control) -> Decision | None:
    """What a rollback would do now. None if there is nothing to go back to."""
    await control.sync()
    target, active = await rollback_target(control.store), (await Wanted.read(control.store)).latest
    return Decision("rolled back", "by an operator", target, active) if target else None


async def roll_back(control: Control) -> Decision:
    """Go back to the model that was active before this one, which leaves the history."""
    if not ((decision := await rollback_decision(control)) and decision.model):
        raise TidingsError("no earlier model is left to go back to; choose one with `tidings models activate`")
    await activate(control, await load_model(control.store, decision.model), decision)
    return decision


async def finish_swap(store: Store, at_hand: Model | None = None) -> None:
    """Make the wanted model the serving one, if it is not. Any process may, and several at once."""
    while (wanted := await Wanted.read(store)).latest and wanted.latest != await serving_model_id(store):
        if not at_hand or at_hand.id != wanted.latest:
            at_hand = await load_model(store, wanted.latest)
        await _switch(store, at_hand, wanted)


async def _decide(control: Control, model_id: str, decision: Decision | None) -> None:
    async with Lease(control.store, CHANGING_MODELS).held():
        await control.sync()
        await _want(control, model_id, decision)


async def _want(control: Control, model_id: str, decision: Decision | None) -> None:
    history = (await Wanted.read(control.store)).history
    active = history[-1] if history else None
    overrules = decision is None and bool(await DEMOTIONS.some(control.store, [model_id]))
    if active == model_id and not overrules:
        return
    if not await manifest_of(control.store, model_id):
        raise UnknownModelError(model_id)
    if decision is None:
        reason = "by an operator, who overruled its demotion" if overrules else "by an operator"
        decision = Decision("rolled back" if model_id in history[:-1] else "activated", reason, model_id, active)
    elif decision.previous != active:
        raise OvertakenError(f"model {active} was activated meanwhile; see `tidings models list`")
    elif decision.outcome == "rolled back":
        history = history[: history.index(model_id)]
    wanted = [*(earlier for earlier in history if earlier != model_id), model_id][-REMEMBERED_MODELS:]
    restored = DEMOTIONS.records({model_id: None} if overrules else {})
    await keep_decision(control, decision, {**restored, **wanted_records(wanted)})


async def _switch(store: Store, model: Model, wanted: Wanted) -> None:
    """Returns without switching if embeddings may have been dropped meanwhile, or another model is wanted."""
    view = await SwapView.read(store)
    serving = view.serving

    async def commit_when_complete(change: Change) -> bool:
        """Embed the articles that have changed, until the change can be written with none left."""
        nonlocal view
        while serving != model.id and await Wanted.read(store) == wanted:
            view = await SwapView.read(store, view.head)
            if view.entries is None or view.serving != serving or any(map(drops_embeddings, view.entries)):
                break
            await _embed(store, model, list({name for entry in view.entries for name in entry.article_ids}))
            with contextlib.suppress(ConflictError):
                await store.commit(view.unchanged() | wanted.unchanged() | change)
                return True
        return False

    # 1. Embed every article, and announce that, so that each process can load the result while the old model serves.
    await _embed_all(store, model)
    if articles := await count_articles(store):
        if not await commit_when_complete(announcement(model.id)):
            return
        await _wait_for_standbys(store, articles)

    # 2. Switch.
    await commit_when_complete(switch(serving, model.id))


async def _wait_for_standbys(store: Store, articles: int) -> None:
    deadline = time.monotonic() + _PREPARING_SECONDS
    await asyncio.sleep(min(NOTICE_SECONDS + articles / _ARTICLES_PER_NOTICE_SECOND, _PREPARING_SECONDS))
    while await is_anyone_preparing(store) and time.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS)


async def _embed_all(store: Store, model: Model) -> None:
    await asyncio.to_thread(check_servable, model)  # it must fail before it is wanted, and before it serves
    async for article_ids in scan_article_ids(store):
        await _embed(store, model, article_ids)


async def _embed(store: Store, model: Model, article_ids: Sequence[str]) -> None:
    """Those of these articles that the model has not embedded as they now stand."""
    stored = StoredEmbeddings(store, model.id)
    for start in range(0, len(article_ids), _EMBEDDED_AT_ONCE):
        while (stale := await stored.stale(article_ids[start : start + _EMBEDDED_AT_ONCE])).found:
            whole = [each.article for each in stale.found.values()]
            if await stored.fill(stale, await asyncio.to_thread(model.embed_articles, whole)):
                break
