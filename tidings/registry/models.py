"""Models as they travel: through the control topic to the store, and from there to every process.

A model is written as an inventory, its parts and a manifest, in that order and on one partition, and is deleted in the
reverse. So one that has a manifest is whole, and whatever a killed process leaves behind is named by an inventory.
"""

import asyncio
import time

import msgspec

from tidings.errors import TidingsError
from tidings.models import Model
from tidings.models.info import ModelInfo
from tidings.state import layout
from tidings.state.control import Control
from tidings.stores.store import Store, get, get_all

_PART_BYTES = 900_000  # brokers take records of 1 MiB unless told otherwise
_INVENTORY = "/inventory"


class UnknownModelError(TidingsError):
    def __init__(self, model_id: str) -> None:
        super().__init__(f"there is no published model {model_id!r}; `tidings models list` shows them")


class Inventory(msgspec.Struct):
    id: str
    parts: int
    published_at: float

    @property
    def name(self) -> str:
        return self.id + _INVENTORY

    def part_names(self) -> list[str]:
        return [f"{self.id}/{part}" for part in range(self.parts)]


class Manifest(Inventory):
    size: int
    info: ModelInfo


async def publish_model(control: Control, model: Model) -> None:
    await control.sync()
    if await manifest_of(control.store, model.id):
        return
    data = await asyncio.to_thread(model.to_bytes)
    parts = [data[start : start + _PART_BYTES] for start in range(0, len(data), _PART_BYTES)]
    inventory = Inventory(model.id, len(parts), time.time())
    manifest = Manifest(model.id, len(parts), inventory.published_at, len(data), model.info)
    await control.write(
        {
            (layout.MODELS, inventory.name): msgspec.json.encode(inventory),
            **{(layout.MODEL_PARTS, name): part for name, part in zip(inventory.part_names(), parts, strict=True)},
            (layout.MODELS, model.id): msgspec.json.encode(manifest),
        }
    )


async def list_models(store: Store) -> list[Manifest]:
    """The whole ones, oldest first."""
    stored = (await get_all(store, layout.MODELS)).items()
    manifests = [msgspec.json.decode(value, type=Manifest) for name, value in stored if not _is_inventory(name)]
    return sorted(manifests, key=lambda manifest: manifest.published_at)


async def list_inventories(store: Store) -> list[Inventory]:
    """Every model of which anything may be stored."""
    stored = (await get_all(store, layout.MODELS)).items()
    return [msgspec.json.decode(value, type=Inventory) for name, value in stored if _is_inventory(name)]


async def manifest_of(store: Store, model_id: str) -> Manifest | None:
    name = model_id.encode(errors="replace")
    stored = None if _is_inventory(name) else await get(store, layout.MODELS, name)
    return msgspec.json.decode(stored, type=Manifest) if stored else None


async def load_model(store: Store, model_id: str) -> Model:
    if not (manifest := await manifest_of(store, model_id)):
        raise UnknownModelError(model_id)
    parts = [await get(store, layout.MODEL_PARTS, name.encode()) or b"" for name in manifest.part_names()]
    return await asyncio.to_thread(Model.from_bytes, b"".join(parts))


def _is_inventory(name: bytes) -> bool:
    return name.endswith(_INVENTORY.encode())
