"""Deleting old models, and what killed processes left of models and embeddings."""

import time

from tidings.engine.settings import HOUR
from tidings.registry.models import list_inventories, list_models
from tidings.registry.swap import CHANGING_MODELS, drop_embeddings, rollback_target, serving_model_id, wanted_models
from tidings.state import layout
from tidings.state.control import Control
from tidings.state.leases import Lease

ABANDONED_SECONDS = HOUR  # until then, a model with no manifest may be on its way


async def prune_models(control: Control, spare: int) -> list[str]:
    """Keep the serving model, the wanted one, the one for a rollback, and the newest `spare` others.

    Returns the ids of those deleted.
    """
    store = control.store
    async with Lease(store, CHANGING_MODELS).held():
        await control.sync()
        needed = {await serving_model_id(store), *(await wanted_models(store))[-1:], await rollback_target(store)}
        whole = [manifest.id for manifest in await list_models(store)]
        old = [model_id for model_id in reversed(whole) if model_id not in needed][spare:]
        if old:
            await control.write({(layout.MODELS, model_id): None for model_id in old})
        inventories, horizon = await list_inventories(store), time.time() - ABANDONED_SECONDS
        await drop_embeddings(store, [each.id for each in inventories])
        gone = [
            each for each in inventories if each.id in old or (each.id not in whole and each.published_at < horizon)
        ]
        if gone:
            parts = [(layout.MODEL_PARTS, name) for each in gone for name in each.part_names()]
            await control.write(dict.fromkeys([*parts, *((layout.MODELS, each.name) for each in gone)]))
    return [each.id for each in gone]
