"""Readers' ledgers in the store. Only a reader who has sent an interaction with a `request_id` has one."""

import contextlib
from collections.abc import Container, Iterable
from typing import NamedTuple, Self

import msgspec

from tidings.results.ledger import KEPT_SECONDS, Ledger
from tidings.state import layout
from tidings.state.format import same_format
from tidings.state.readers import reader_keys
from tidings.stores.store import Change, ConflictError, Store

_decode = msgspec.msgpack.Decoder(Ledger).decode


class StoredLedgers(NamedTuple):
    """Some ledgers as they were read. Change `found`, and then commit `written()`."""

    found: dict[str, Ledger]
    keys: dict[str, bytes]
    tokens: list[bytes | None]

    @classmethod
    async def read(cls, store: Store, user_ids: Iterable[str]) -> Self:
        keys = dict(zip(unique := list(set(user_ids)), reader_keys(unique), strict=True))
        values = (await store.read(layout.LEDGERS, list(keys.values()))).values if keys else []
        found = {name: _decode(value[layout.TOKEN_BYTES :]) for name, value in zip(keys, values, strict=True) if value}
        return cls(found, keys, layout.tokens_of(values))

    def written(self) -> Change:
        """Unless another process has written one of them since."""
        token, found = layout.new_token(), self.found
        values = {key: token + layout.pack(found[name]) if name in found else None for name, key in self.keys.items()}
        expected = dict(zip(values, self.tokens, strict=True))
        return Change({layout.LEDGERS: expected}, {layout.LEDGERS: values}) if values else Change()


async def sweep_ledgers(store: Store, now: float, running: Container[str]) -> None:
    """Of a reader who has been away, keep only their sums in the experiments that still run."""
    async for part in store.scan(layout.LEDGERS):
        token, swept = layout.new_token(), {}
        for key, value in part.items():
            ledger = _decode(value[layout.TOKEN_BYTES :])
            trials = {run: trial for run, trial in ledger.trials.items() if run in running}
            if ledger.at < now - KEPT_SECONDS and (not trials or ledger != Ledger(trials=trials)):
                swept[key] = token + layout.pack(Ledger(trials=trials)) if trials else None
        if swept:
            with contextlib.suppress(ConflictError):  # one came back; the others go next time
                tokens = {key: part[key][: layout.TOKEN_BYTES] for key in swept}
                await store.commit(same_format() | Change({layout.LEDGERS: tokens}, {layout.LEDGERS: swept}))
