"""Models as they travel: through the control topic to the store, and from there to every process."""

import asyncio
import time
from typing import Any

import msgspec

from tidings.errors import TidingsError
from tidings.live import layout
from tidings.live.control import Control
from tidings.models import Model
from tidings.stores.store import Store, get, get_all

_PART_BYTES = 900_000  # brokers take records of 1 MiB unless told otherwise


class Manifest(msgspec.Struct):
    id: str
    parts: int
    size: int
    published_at: float
    info: dict[str, Any]

    def part_names(self) -> list[str]:
        return [f"{self.id}/{part}" for part in range(self.parts)]


async def publish_model(control: Control, model: Model) -> None:
    """The manifest goes last, on the same partition, so a model is either whole or not there."""
    if await get(control.store, layout.MODELS, model.id.encode()):
        return
    data = await asyncio.to_thread(model.to_bytes)
    parts = [data[start : start + _PART_BYTES] for start in range(0, len(data), _PART_BYTES)]
    manifest = Manifest(model.id, len(parts), len(data), time.time(), model.info)
    records = {(layout.MODEL_PARTS, name): part for name, part in zip(manifest.part_names(), parts, strict=True)}
    await control.write(records | {(layout.MODELS, model.id): msgspec.json.encode(manifest)})


async def list_models(store: Store) -> list[Manifest]:
    """Oldest first."""
    manifests = [msgspec.json.decode(value, type=Manifest) for value in (await get_all(store, layout.MODELS)).values()]
    return sorted(manifests, key=lambda manifest: manifest.published_at)


async def load_model(store: Store, model_id: str) -> Model:
    stored = await get(store, layout.MODELS, model_id.encode())
    names = msgspec.json.decode(stored, type=Manifest).part_names() if stored else []
    parts = (await store.read(layout.MODEL_PARTS, [name.encode() for name in names])).values
    if not parts or None in parts:
        raise TidingsError(f"there is no published model {model_id!r}; `tidings models list` shows them")
    return await asyncio.to_thread(Model.from_bytes, b"".join(filter(None, parts)))
