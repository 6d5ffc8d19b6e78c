"""Checks of what the store holds: its format, the model, the articles, and how far it is behind the topics."""

import asyncio
import time
from datetime import UTC, datetime

from tidings.brokers.broker import INPUTS, Broker, Partition
from tidings.codecs.records import sent_at
from tidings.doctor.findings import Finding
from tidings.engine.settings import DAY, HOUR, MINUTE, EngineSettings
from tidings.registry.decisions import list_decisions
from tidings.registry.models import UnknownModelError, load_model, manifest_of
from tidings.registry.swap import serving_model_id, wanted_models
from tidings.state import layout
from tidings.state.layout import Position
from tidings.state.replica import Replica
from tidings.stores.store import Store, get, get_all

OLD_MODEL_SECONDS = 14 * DAY
SLOW_SECONDS, STUCK_SECONDS = 30, 10 * MINUTE


async def check_format(store: Store) -> Finding:
    await layout.check_format(store)
    is_empty = await get(store, layout.META, layout.FORMAT_FIELD) is None
    return Finding("ok", "format", "nothing is stored yet" if is_empty else layout.FORMAT.decode())


async def check_losses(store: Store) -> Finding:
    if not (losses := await get_all(store, layout.LOSSES)):
        return Finding("ok", "losses", "no record was dropped before Redis had it")
    text = f"Kafka dropped {sum(map(int, losses.values())):,} records of {len(losses)} partition(s) that Redis lacked"
    return Finding("warn", "losses", f"{text}; send them again from your own logs, and raise the topics' retention.ms")


async def check_model(store: Store) -> Finding:
    wanted, serving = await wanted_models(store), await serving_model_id(store)
    if wanted and wanted[-1] != serving:
        text = f"{wanted[-1]} is active but {serving or 'none'} serves; run `tidings models activate {wanted[-1]}`"
        return Finding("FAIL", "model", text)
    if not serving:
        return Finding("warn", "model", "none yet, so lists are only fresh and trending; run `tidings trainer`")
    if not (manifest := await manifest_of(store, serving)):
        raise UnknownModelError(serving)
    model = await load_model(store, serving)
    await asyncio.to_thread(model.embed, [" ".join(word for words in model.keywords[:1] for word in words)])
    age = time.time() - manifest.published_at
    text = f"{serving} serves, can embed, and is {age / HOUR:,.1f} hours old"
    if age > OLD_MODEL_SECONDS:
        return Finding("warn", "model", f"{text}; run `tidings trainer`, or see `tidings models list` for its reasons")
    return Finding("ok", "model", text)


async def check_articles(store: Store, settings: EngineSettings) -> Finding:
    """The usual cause of empty lists is old articles under a clock that one live event has moved to the present."""
    replica = Replica(store, settings)
    await replica.catch_up()
    engine, now = replica.engine, replica.now()
    known = sum(1 for article in engine.catalogue.articles[: engine.catalogue.size] if article and article.title)
    offered = int(engine.offered(now).sum())
    text = f"{offered:,} of {known:,} can be recommended at {datetime.fromtimestamp(now, UTC):%F %T} UTC"
    if offered or not known:
        return Finding("ok", "articles", text)
    cause = f"each is over {settings.retention / DAY:g} days old, embargoed, expired, withdrawn or blocked"
    return Finding("warn", "articles", f"{text}: {cause}; keep old and live events in separate namespaces")


async def check_training(store: Store) -> Finding:
    if not (decisions := [decision for decision in await list_decisions(store) if not decision.is_operators]):
        return Finding("ok", "training", "no trainer has trained yet")
    latest = decisions[-1]
    text = f"{latest.outcome} {(time.time() - latest.at) / HOUR:,.1f} hours ago: {latest.reason}"
    return Finding("warn" if latest.outcome == "failed" else "ok", "training", text)


async def check_lag(broker: Broker, store: Store) -> Finding:
    behind, waited = 0, 0.0
    for topic in INPUTS:
        topic_id, starts, ends = await broker.offsets(topic)
        positions = await get_all(store, layout.POSITIONS)
        for number, (start, end) in enumerate(zip(starts, ends, strict=True)):
            stored = positions.get(layout.partition_name(partition := Partition(topic, number)).encode())
            if stored and (position := layout.unpack(stored, Position)).topic_id == topic_id:
                start = max(start, position.applied)
            behind += max(0, end - start)
            wall = time.time()
            async for records in broker.read(partition, start, min(start + 1, end)):
                waited = max([waited, *(wall - sent_at(record, wall) for record in records)])
    text = f"{behind:,} records wait" + (f", the oldest for {waited:,.1f} s" if behind else "")
    if waited < SLOW_SECONDS:
        return Finding("ok", "lag", text)
    remedy = "unless this is a replay or a rebuild, see the workers' logs or add workers"
    return Finding("FAIL" if waited > STUCK_SECONDS else "warn", "lag", f"{text}; {remedy}")
