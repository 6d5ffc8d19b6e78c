"""Checks of what the store holds: its format, the model, the articles, and how far it is behind the topics."""

import asyncio
import time
from datetime import UTC, datetime

from tidings.brokers.broker import Broker
from tidings.codecs.records import sent_at
from tidings.doctor.findings import Finding
from tidings.engine import lookups
from tidings.engine.serving import check_servable
from tidings.engine.settings import DAY, HOUR, MINUTE
from tidings.registry.decisions import list_decisions
from tidings.registry.models import load_model
from tidings.state import format as formats
from tidings.state.clock import HELD_BACK
from tidings.state.models import UnknownModelError, Wanted, manifest_of, serving_model_id
from tidings.state.offsets import lag, read_losses
from tidings.state.replica import Replica
from tidings.state.settings import SharedSettings, stored_settings
from tidings.state.trainers import trainer_activity
from tidings.stores.store import Store

OLD_MODEL_SECONDS = 14 * DAY
SLOW_SECONDS, STUCK_SECONDS = 30, 10 * MINUTE


async def check_format(store: Store) -> Finding:
    await formats.check_format(store)
    return Finding("ok", "format", (await formats.stored_format(store) or b"nothing is stored yet").decode())


async def check_losses(store: Store) -> Finding:
    if not (losses := await read_losses(store)):
        return Finding("ok", "losses", "no record was dropped before Redis had it")
    text = f"Kafka dropped {sum(losses.values()):,} records of {len(losses)} partition(s) that Redis lacked"
    return Finding("warn", "losses", f"{text}; send them again from your own logs, and raise the topics' retention.ms")


async def check_model(store: Store) -> Finding:
    wanted, serving = (await Wanted.read(store)).latest, await serving_model_id(store)
    if wanted and wanted != serving:
        text = f"{wanted} is active but {serving or 'none'} serves; run `tidings models activate {wanted}`"
        return Finding("FAIL", "model", text)
    if not serving:
        return Finding("warn", "model", "none yet, so lists are only fresh and trending; run `tidings trainer`")
    if not (manifest := await manifest_of(store, serving)):
        raise UnknownModelError(serving)
    await asyncio.to_thread(check_servable, await load_model(store, serving))
    age = time.time() - manifest.published_at
    text = f"{serving} serves, can embed, and is {age / HOUR:,.1f} hours old"
    if age > OLD_MODEL_SECONDS:
        return Finding("warn", "model", f"{text}; run `tidings trainer`, or see `tidings models list` for its reasons")
    return Finding("ok", "model", text)


async def check_settings(store: Store, shared: SharedSettings) -> Finding:
    """Raises if this process was given another value than the stored one, as a worker would."""
    await shared.refresh(store)
    is_stored = bool(await stored_settings(store))
    return Finding(
        "ok", "settings", "stored; `tidings settings` shows them" if is_stored else "the first worker stores them"
    )


async def check_articles(store: Store, shared: SharedSettings) -> Finding:
    replica = Replica(store, shared)
    await replica.catch_up()
    engine, now = replica.engine, replica.now()
    known, offered = lookups.count_titled(engine), lookups.count_recommendable(engine, now)
    text = f"{offered:,} of {known:,} can be recommended at {datetime.fromtimestamp(now, UTC):%F %T} UTC"
    if replica.era.held_since and not replica.clock.is_live:
        return Finding("warn", "articles", f"{text}; {HELD_BACK}")
    if replica.unembedded:
        text += f", and {len(replica.unembedded):,} wait to be embedded"
    if offered or not known:
        return Finding("ok", "articles", text)
    cause = f"each is over {engine.settings.retention_days:g} days old, embargoed, expired, withdrawn or blocked"
    return Finding("warn", "articles", f"{text}: {cause}; `tidings clock` shows the time")


async def check_trainer(store: Store) -> Finding:
    if (activity := await trainer_activity(store)) == "absent":
        return Finding("warn", "trainer", "none is running; start `tidings trainer`, unless cron runs it with --once")
    return Finding("ok", "trainer", "training now" if activity == "training" else "running")


async def check_training(store: Store) -> Finding:
    if not (decisions := [decision for decision in await list_decisions(store) if not decision.is_operators]):
        return Finding("ok", "training", "no trainer has trained yet")
    latest = decisions[-1]
    text = f"{latest.outcome} {(time.time() - latest.at) / HOUR:,.1f} hours ago: {latest.reason}"
    return Finding("warn" if latest.outcome in ("failed", "demoted") else "ok", "training", text)


async def check_lag(broker: Broker, store: Store) -> Finding:
    behind, waited = 0, 0.0
    for partition, offsets in (await lag(broker, store)).items():
        behind, wall = behind + len(offsets), time.time()
        async for records in broker.read(partition, offsets.start, min(offsets.start + 1, offsets.stop)):
            waited = max([waited, *(wall - sent_at(record, wall) for record in records)])
    text = f"{behind:,} records wait" + (f", the oldest for {waited:,.1f} s" if behind else "")
    if waited < SLOW_SECONDS:
        return Finding("ok", "lag", text)
    remedy = "unless this is a replay or a rebuild, see the workers' logs or add workers"
    return Finding("FAIL" if waited > STUCK_SECONDS else "warn", "lag", f"{text}; {remedy}")
