"""Which format the store's state is in, and refusing any other than this release's."""

import contextlib

from tidings.errors import TidingsError
from tidings.state import layout
from tidings.state.journal import Entry
from tidings.stores.store import Change, ConflictError, Store, get

CURRENT = b"%d" % layout.FORMAT
_MIGRATING = b"migrating from "  # expectations match by prefix, so this must not start like a format


class MigrationNeededError(TidingsError):
    """An earlier release wrote the state, and this one can open it."""


async def stored_format(store: Store) -> bytes | None:
    return await get(store, layout.META, layout.FORMAT_FIELD)


def migrating_from(number: int) -> bytes:
    return _MIGRATING + b"%d" % number


def earlier_format(found: bytes | None) -> int | None:
    """Its number, if the state is in one or is being migrated from one."""
    return next((each for each in range(1, layout.FORMAT) if found in (b"%d" % each, migrating_from(each))), None)


async def check_format(store: Store, create: bool = False) -> None:
    """An empty store passes. With `create`, it is marked as this release's."""
    found = await stored_format(store)
    if found is None and create:
        with contextlib.suppress(ConflictError):
            await store.commit(format_change(None, CURRENT))
        await check_format(store)
    elif earlier_format(found):
        raise MigrationNeededError(
            "Redis holds the state of an earlier release; stop that release's processes, "
            "and then start `tidings worker` or run `tidings migrate`"
        )
    elif found not in (None, CURRENT):
        raise TidingsError(
            f"Redis holds Tidings state of format {found.decode(errors='replace')}, and this release reads format "
            f"{layout.FORMAT}; it was left untouched. Use the release that wrote it, or another --namespace"
        )


def same_format(found: bytes | None = CURRENT) -> Change:
    return Change({layout.META: {layout.FORMAT_FIELD: found}})


def format_change(old: bytes | None, new: bytes) -> Change:
    entry = Entry(control=[layout.META]).packed()
    return same_format(old) | Change(write={layout.META: {layout.FORMAT_FIELD: new}}, entry=entry)
