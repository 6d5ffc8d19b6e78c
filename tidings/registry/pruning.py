"""Deleting old models, and what killed processes left of models and embeddings."""

import time

from tidings.engine.settings import HOUR
from tidings.registry.swap import CHANGING_MODELS, rollback_target
from tidings.state.control import Control
from tidings.state.decisions import DEMOTIONS
from tidings.state.embeddings import drop_embeddings
from tidings.state.leases import Lease
from tidings.state.models import (
    Wanted,
    list_inventories,
    list_models,
    manifest_tombstones,
    part_tombstones,
    serving_model_id,
)

ABANDONED_SECONDS = HOUR  # until then, a model with no manifest may be on its way


async def prune_models(control: Control, spare: int) -> list[str]:
    """Keep the serving model, the wanted one, the one for a rollback, and the newest `spare` others.

    Returns the ids of those deleted.
    """
    store = control.store
    async with Lease(store, CHANGING_MODELS).held():
        await control.sync()
        needed = {await serving_model_id(store), (await Wanted.read(store)).latest, await rollback_target(store)}
        whole = [manifest.id for manifest in await list_models(store)]
        old = [model_id for model_id in reversed(whole) if model_id not in needed][spare:]
        if old:
            await control.write({**manifest_tombstones(old), **DEMOTIONS.records(dict.fromkeys(old))})
        inventories, horizon = await list_inventories(store), time.time() - ABANDONED_SECONDS
        await drop_embeddings(store, [each.id for each in inventories])
        gone = [
            each for each in inventories if each.id in old or (each.id not in whole and each.published_at < horizon)
        ]
        if gone:
            await control.write(part_tombstones(gone))
    return [each.id for each in gone]
