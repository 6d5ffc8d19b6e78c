"""A real worker on the embedded broker and store, and the ways to send to it and hear from it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence

import msgspec

from streams.worker.settings import WorkerSettings
from streams.worker.worker import Worker
from tidings.brokers.broker import Partition
from tidings.brokers.settings import Topic
from tidings.events import Article, Event, Interaction, RankedList
from tidings.models import Model
from tidings.registry.models import publish_model
from tidings.registry.swap import activate
from tidings.state.backend import embedded
from tidings.state.control import Control
from tidings.state.replica import Replica
from tidings.state.settings import SharedSettings

_QUIET_SECONDS = 0.3


class Stage:
    def __init__(self, control: Control) -> None:
        self.control = control
        self.replica = Replica(control.store)

    async def send(self, events: Sequence[Event]) -> None:
        articles = [event for event in events if isinstance(event, Article)]
        interactions = [event for event in events if isinstance(event, Interaction)]
        for topic, group in ((Topic.ARTICLES, articles), (Topic.INTERACTIONS, interactions)):
            await self.control.broker.send(topic, [None] * len(group), list(map(msgspec.json.encode, group)))

    async def settle(self) -> None:
        """Wait until the worker has read everything, and has stopped sending lists."""
        progress = self.control.broker.subscribe()
        while any((claim.committed or 0) < claim.end for claim in (await progress.claim()).values()):
            await asyncio.sleep(_QUIET_SECONDS / 10)
        sent = -1
        while sent < (sent := await self.lists_sent()):
            await asyncio.sleep(_QUIET_SECONDS)
        await self.replica.catch_up()

    async def lists_sent(self) -> int:
        return (await self.control.broker.offsets(Topic.RECOMMENDATIONS)).ends[0]

    async def lists_from(self, offset: int) -> list[tuple[float, RankedList]]:
        """Each list on the output topic, after the wall time at which it got there."""
        batches = self.control.broker.read(Partition(Topic.RECOMMENDATIONS, 0), offset, await self.lists_sent())
        return [
            (record.timestamp / 1000, msgspec.json.decode(record.value, type=RankedList))
            async for records in batches
            for record in records
            if record.value
        ]


@contextlib.asynccontextmanager
async def running_stage(model: Model) -> AsyncIterator[Stage]:
    control = embedded()
    await publish_model(control, model)
    await activate(control, model)
    worker = Worker(control, SharedSettings(), WorkerSettings())
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(worker.run())
        try:
            yield Stage(control)
        finally:
            worker.stop()
