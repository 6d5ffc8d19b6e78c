"""Publishing a model, and loading a published one."""

import asyncio

from tidings.models import Model
from tidings.state.control import Control
from tidings.state.models import manifest_of, model_bytes, model_records
from tidings.stores.store import Store


async def publish_model(control: Control, model: Model) -> None:
    await control.sync()
    if not await manifest_of(control.store, model.id):
        await control.write(model_records(model.id, await asyncio.to_thread(model.to_bytes), model.info))


async def load_model(store: Store, model_id: str) -> Model:
    return await asyncio.to_thread(Model.from_bytes, await model_bytes(store, model_id))
