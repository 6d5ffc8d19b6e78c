"""The settings that shape shared state. A deployment stores them once, so that its processes cannot disagree."""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import asdict

from tidings.codecs.sources import Sources
from tidings.engine.settings import EngineSettings
from tidings.errors import SettingsConflictError
from tidings.settings import variable_name
from tidings.state import layout
from tidings.state.control import Control
from tidings.state.inputs import records_of
from tidings.state.leases import Lease
from tidings.state.tables import ControlRecords, ControlTable
from tidings.stores.store import Store

_SETTINGS = ControlTable(layout.SETTINGS, object)
_STORING = "storing the settings"
# Whether lists carry reasons is each process's own affair.
SHARED = tuple(name for name in EngineSettings.__struct_fields__ if name != "explain")


class SharedSettings:
    """One process's view. `given` holds what its flags, variables and file name, which serve until values are stored.

    Each given value is compared once, with the first stored one. After that, the process follows what is stored.
    """

    def __init__(self, given: Mapping[str, Any] | None = None) -> None:
        self._unchecked = dict(given or {})
        self.current = EngineSettings(**self._unchecked)

    async def refresh(self, store: Store) -> EngineSettings:
        stored = await stored_settings(store)
        for name in sorted(self._unchecked.keys() & stored.keys()):
            if self._unchecked[name] != stored[name]:
                raise _conflict(name, self._unchecked[name], stored[name])
            del self._unchecked[name]
        self.current = msgspec.convert(asdict(self.current) | stored, EngineSettings)
        return self.current

    async def store_missing(self, control: Control) -> None:
        """For workers alone: the first one's values become the deployment's."""
        if await self._missing(control):
            async with Lease(control.store, _STORING).held():
                if missing := await self._missing(control):
                    await control.write(missing)
                    await self.refresh(control.store)

    async def _missing(self, control: Control) -> ControlRecords:
        await control.sync()
        stored = await stored_settings(control.store)
        current = await self.refresh(control.store)
        missing = _SETTINGS.records({name: getattr(current, name) for name in SHARED if name not in stored})
        if await control.inputs.refresh():
            return missing
        control.inputs.codec.check()
        await _check_topics(control)
        return {**missing, **records_of(control.inputs.codec.sources)}


async def stored_settings(store: Store) -> dict[str, object]:
    return {name: each for name, each in (await _SETTINGS.all(store)).items() if name in SHARED}


async def change_settings(control: Control, values: Mapping[str, object]) -> None:
    async with Lease(control.store, _STORING).held():
        await control.write(_SETTINGS.records(values))


async def change_sources(control: Control, sources: Sources) -> None:
    async with Lease(control.store, _STORING).held():
        control.inputs.use(sources)
        await _check_topics(control)
        await control.write(records_of(sources))


async def _check_topics(control: Control) -> None:
    """Before sources are stored, since a misspelt name would leave every worker waiting."""
    for topic in control.broker.sources:
        await control.broker.offsets(topic)


def as_typed(value: object) -> str:
    """As an operator would write it."""
    return json.dumps(value).removesuffix(".0")


def _conflict(name: str, given: object, stored: object) -> SettingsConflictError:
    return SettingsConflictError(
        f"this deployment's {name} is {as_typed(stored)}, and this process was given {as_typed(given)}; "
        f"leave out --{name.replace('_', '-')}, {variable_name(name)} or the line in the settings file, "
        f"or change it for every process with `tidings settings set {name} {as_typed(given)}`"
    )
