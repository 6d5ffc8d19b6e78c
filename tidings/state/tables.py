"""A table of JSON values that is written through the control topic, and read from the store's copy."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from tidings.stores.store import Store, get_all

T = TypeVar("T")
ControlRecords = Mapping[tuple[str, str], bytes | None]
"""For `Control.write`: by table and field, the new value, or None to delete it."""


@dataclass(frozen=True)
class ControlTable(Generic[T]):
    name: str
    kind: type[T]

    async def all(self, store: Store) -> dict[str, T]:
        return self._decoded((await get_all(store, self.name)).items())

    async def some(self, store: Store, names: Iterable[str]) -> dict[str, T]:
        fields = list(map(str.encode, names))
        return self._decoded(zip(fields, (await store.read(self.name, fields)).values, strict=True))

    def records(self, values: Mapping[str, T | None]) -> ControlRecords:
        return {(self.name, name): None if each is None else msgspec.json.encode(each) for name, each in values.items()}

    def _decoded(self, fields: Iterable[tuple[bytes, bytes | None]]) -> dict[str, T]:
        return {name.decode(): msgspec.json.decode(value, type=self.kind) for name, value in fields if value}
