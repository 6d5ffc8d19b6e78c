"""Migrating the store. Every step can be run again, so a migration that was killed is simply started over."""

import asyncio
import contextlib
import logging

from tidings.brokers.settings import Topic
from tidings.errors import TidingsError
from tidings.state.articles import count_articles
from tidings.state.changelog import sync_articles
from tidings.state.control import Control
from tidings.state.format import (
    MigrationNeededError,
    check_format,
    earlier_format,
    format_change,
    migrating_from,
    stored_format,
)
from tidings.state.leases import Lease, LeaseError
from tidings.state.migrations.steps import STEPS
from tidings.state.readers import count_readers
from tidings.state.upgrade import upgrade_cutoff
from tidings.stores.store import ConflictError

# A worker migrates up to this many by itself. More could outlast its start-up probe.
QUICK_ARTICLES, QUICK_READERS, QUICK_INTERACTIONS = 100_000, 2_000_000, 10_000_000
_POLL_SECONDS = 0.5
log = logging.getLogger(__name__)


async def migrate(control: Control) -> bool:
    """Returns whether there was anything to do. While another process is migrating, it waits for that one."""
    was_needed = False
    while await _is_needed(control):
        was_needed = True
        with contextlib.suppress(LeaseError, ConflictError):
            async with Lease(control.store, "migrating the state").held():
                await _run_steps(control)
    if was_needed:  # a worker does these too, so they are not lost if we are killed here
        await upgrade_cutoff(control)
        await sync_articles(control)
    return was_needed


async def migrate_if_quick(control: Control) -> None:
    if not await _is_needed(control):
        return
    articles, readers = await count_articles(control.store), await count_readers(control.store)
    _, starts, ends = await control.broker.offsets(Topic.INTERACTIONS)
    if articles > QUICK_ARTICLES or readers > QUICK_READERS or sum(ends) - sum(starts) > QUICK_INTERACTIONS:
        raise TidingsError(
            f"Redis holds {articles:,} articles and {readers:,} readers in an earlier format, "
            f"from {sum(ends) - sum(starts):,} interactions: too many for a worker "
            "to migrate as it starts; run `tidings migrate`, and start the worker again"
        )
    await migrate(control)


async def await_migration(control: Control) -> None:
    """For a process that is started together with the workers."""
    if await _is_needed(control):
        log.warning("waiting: Redis holds an earlier release's state; a worker or `tidings migrate` upgrades it")
    while await _is_needed(control):
        await asyncio.sleep(_POLL_SECONDS)


async def _is_needed(control: Control) -> bool:
    try:
        await check_format(control.store)
    except MigrationNeededError:
        return True
    return False


async def _run_steps(control: Control) -> None:
    """Taking the lease was a write in this release's format, so the store already refuses the old release's."""
    store = control.store
    while number := earlier_format(found := await stored_format(store)):
        await store.commit(format_change(found, migrating_from(number)))
        for name, step in STEPS[number].items():
            log.info("migrating: %s", name)
            await step(control)
        await store.commit(format_change(migrating_from(number), b"%d" % (number + 1)))
        log.info("migrated", extra={"format": number + 1})
