"""Published models in the control topic and the store, and which of them is wanted and which serves.

A model is written as an inventory, its parts and a manifest, in that order and on one partition, and is deleted in the
reverse. So one that has a manifest is whole, and whatever a killed process leaves behind is named by an inventory.
"""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import msgspec

from tidings.errors import TidingsError
from tidings.models.info import ModelInfo
from tidings.state import layout
from tidings.state.tables import ControlRecords, ControlTable
from tidings.stores.store import Change, Store, get, get_all

SEEDS = ControlTable(layout.SEEDS, float)
_PART_BYTES = 900_000  # brokers take records of 1 MiB unless told otherwise
_INVENTORY = "/inventory"
_WANTED_FIELD = "model"
_ANY_MANIFEST = b"{"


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


class Wanted(NamedTuple):
    """The models that have been activated, oldest first. The latest is the one that should serve."""

    history: list[str]
    stored: bytes | None

    @classmethod
    async def read(cls, store: Store) -> Self:
        stored = await get(store, layout.WANTED, _WANTED_FIELD.encode())
        return cls(msgspec.json.decode(stored or b"[]", type=list[str]), stored)

    @property
    def latest(self) -> str | None:
        return self.history[-1] if self.history else None

    def unchanged(self) -> Change:
        return Change({layout.WANTED: {_WANTED_FIELD.encode(): self.stored}})


def wanted_records(history: Sequence[str]) -> ControlRecords:
    return {(layout.WANTED, _WANTED_FIELD): msgspec.json.encode(history)}


async def serving_model_id(store: Store) -> str | None:
    serving = await get(store, layout.META, layout.SERVING)
    return serving.decode() if serving else None


def model_records(model_id: str, data: bytes, info: ModelInfo) -> ControlRecords:
    parts = [data[start : start + _PART_BYTES] for start in range(0, len(data), _PART_BYTES)]
    inventory = Inventory(model_id, len(parts), time.time())
    manifest = Manifest(model_id, len(parts), inventory.published_at, len(data), info)
    return {
        (layout.MODELS, inventory.name): msgspec.json.encode(inventory),
        **{(layout.MODEL_PARTS, name): part for name, part in zip(inventory.part_names(), parts, strict=True)},
        (layout.MODELS, model_id): msgspec.json.encode(manifest),
    }


def manifest_tombstones(model_ids: Iterable[str]) -> ControlRecords:
    return {(layout.MODELS, model_id): None for model_id in model_ids}


def part_tombstones(inventories: Sequence[Inventory]) -> ControlRecords:
    parts = [(layout.MODEL_PARTS, name) for each in inventories for name in each.part_names()]
    return dict.fromkeys([*parts, *((layout.MODELS, each.name) for each in inventories)])


def still_published(model_id: str) -> Change:
    return Change({layout.MODELS: {model_id.encode(): _ANY_MANIFEST}})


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


async def model_age(store: Store, model_id: str) -> float:
    """Seconds since it was published; NaN if it is not."""
    manifest = await manifest_of(store, model_id)
    return time.time() - manifest.published_at if manifest else float("nan")


async def model_bytes(store: Store, model_id: str) -> bytes:
    if not (manifest := await manifest_of(store, model_id)):
        raise UnknownModelError(model_id)
    return b"".join([await get(store, layout.MODEL_PARTS, name.encode()) or b"" for name in manifest.part_names()])


def _is_inventory(name: bytes) -> bool:
    return name.endswith(_INVENTORY.encode())
