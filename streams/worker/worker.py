"""Runs the agents, and finds its place again after any failure of Kafka or Redis.

There is one way to recover, and it is the way to start: from what the two of them hold, never from memory.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable
from typing import TypeVar

from streams.worker import metrics
from streams.worker.agents import Channels, deliver, running_agents
from streams.worker.articles import ArticleSteps
from streams.worker.batch import Batch
from streams.worker.embedding import BackgroundEmbedder
from streams.worker.feed import Feed
from streams.worker.interactions import InteractionSteps
from streams.worker.lists import ListMaker
from streams.worker.maintenance import Maintenance
from streams.worker.markers import Markers
from streams.worker.outbox import Outbox
from streams.worker.pushes import Pushes
from streams.worker.resuming import resume
from streams.worker.retractions import Retractions
from streams.worker.settings import WorkerSettings
from streams.worker.timekeeping import Timekeeping
from streams.worker.watch import Watch
from tidings.brokers.broker import Partition, RebalanceError
from tidings.brokers.settings import Topic
from tidings.errors import TidingsError, UnavailableError
from tidings.events import Interaction
from tidings.registry.swap import finish_swap
from tidings.state.articles import count_articles
from tidings.state.changelog import sync_articles
from tidings.state.control import Control
from tidings.state.holds import Lookahead
from tidings.state.identities import restore_identities
from tidings.state.migrations.runner import migrate_if_quick
from tidings.state.models import model_age
from tidings.state.offsets import read_losses
from tidings.state.replica import ReloadNeededError, Replica
from tidings.state.settings import SharedSettings
from tidings.state.upgrade import upgrade_cutoff
from tidings.stores.store import Change, StoreUnavailableError

IDLE_SECONDS = 0.05  # how often an idle worker looks at the store
COMMIT_SECONDS = 0.25
CONTROL_SECONDS = 10.0
RETRY_SECONDS = 0.5
REBUILD_QUIET_SECONDS = 1.0
BUSY_LAG = 500  # with more records than this to read, pushes wait
T = TypeVar("T")
log = logging.getLogger(__name__)


class Worker:
    def __init__(self, control: Control, shared: SharedSettings, settings: WorkerSettings) -> None:
        self.replica = Replica(control.store, shared)
        self.is_ready = False
        self.progressed_at = time.monotonic()
        self._control, self._settings = control, settings
        self._outbox = Outbox(control.broker, self.replica)
        self._lists = ListMaker(self.replica, self._outbox)
        self._maintenance = Maintenance(self.replica, control)
        self._subscription = control.broker.subscribe()
        self._markers = Markers(self._subscription, control.store)
        self._timekeeping = Timekeeping(self.replica, control)
        self._watch = Watch(self.replica, control)
        self._articles = ArticleSteps(self.replica, self._outbox, self._timekeeping, control)
        self._is_stopping, self._warning = False, ""

    def stop(self) -> None:
        """Finish the batch under way, commit, and return from `run`."""
        self._is_stopping = True

    async def run(self) -> None:
        interactions = InteractionSteps(
            self.replica, self._outbox, self._timekeeping, self._watch, self._control.broker
        )
        async with running_agents(self._articles, interactions) as channels:
            try:
                while not self._is_stopping:
                    await self._run_until_failure(channels)
            finally:
                await self._subscription.close()

    async def _run_until_failure(self, channels: Channels) -> None:
        try:
            await self._work(channels)
            return
        except (RebalanceError, UnavailableError) as error:
            failure = error
        finally:
            self.is_ready, self.progressed_at = False, time.monotonic()
        metrics.RECOVERIES.inc()
        if not isinstance(failure, StoreUnavailableError | ReloadNeededError):
            self._outbox.last_sent.clear()  # a worker that has gone may have been the last to write to our readers
        if isinstance(failure, RebalanceError):
            log.info("finding our place again: %s", failure)
            return
        if str(failure) != self._warning:
            self._warning = str(failure)
            log.warning("waiting: %s", failure)
        if not isinstance(failure, StoreUnavailableError):
            await self._subscription.close()
        await asyncio.sleep(RETRY_SECONDS)

    async def _prepare(self) -> None:
        """Whatever the store has lost of erasures, rules, the model, articles and identities comes back first."""
        replica, control = self.replica, self._control
        await control.broker.create_topics()
        self._outbox.created.clear()
        await migrate_if_quick(control)  # a snapshot that was restored may be an earlier release's
        await control.sync()
        await replica.shared_settings.store_missing(control)
        await control.store.commit(Change())  # a store that is full, or read-only, must not pass for ready
        self._articles.upgrade = await upgrade_cutoff(control)
        replica.may_load = True
        await replica.catch_up()
        replica.may_load = False  # from here on, a store that went back makes us start over
        await control.sync()
        if not await count_articles(control.store):
            await self._finish_swap()
        await sync_articles(control)
        await restore_identities(control.broker, control.store, may_fill=True)
        await replica.catch_up()
        await asyncio.to_thread(replica.engine.model.embed, [""])  # or the first article would wait for the encoder
        await self._timekeeping.start()

    async def _work(self, channels: Channels) -> None:
        replica, control, maintenance = self.replica, self._control, self._maintenance
        await self._prepare()
        cursors = await resume(self._subscription, control)
        feed = Feed(
            self._subscription, control.inputs, cursors, self._settings.batch_size, lambda: replica.clock.is_live
        )
        owned, of_articles = (
            {cursor.partition.number for cursor in cursors if cursor.partition.topic is topic}
            for topic in (Topic.INTERACTIONS, Topic.ARTICLES)
        )
        partitions = len((await control.broker.offsets(Topic.INTERACTIONS)).ends)
        pushes = Pushes(replica, self._lists, self._settings.push_rate, owned, partitions)
        retractions = Retractions(replica, self._outbox, self._lists)
        await (lookahead := Lookahead(control, of_articles)).catch_up()
        chores = [
            self._follow_control(),
            self._commit_offsets(feed),
            self._watch.run(),
            BackgroundEmbedder(replica, owned, partitions).run(),
            retractions.search_topic(control.broker, owned, partitions),
        ]
        if of_articles:
            chores.append(lookahead.run())
        if 0 in owned:
            chores += [
                maintenance.keep_journal_short(),
                maintenance.sweep_daily(),
                maintenance.follow_changelog(),
                maintenance.keep_days(),
            ]
        tasks = [asyncio.create_task(chore) for chore in chores]
        log.info("ready", extra={"partitions": len(cursors), "model": replica.engine.model.id})
        self.is_ready, self._warning = True, ""
        try:
            ahead = None
            while not self._is_stopping:
                ahead = await self._turn(feed, pushes, retractions, channels, ahead)
                for task in tasks:
                    if task.done():
                        task.result()
            await self._subscription.commit(_sent(feed))
        finally:
            await end_tasks(*tasks)

    async def _turn(
        self, feed: Feed, pushes: Pushes, retractions: Retractions, channels: Channels, ahead: Batch[Interaction] | None
    ) -> Batch[Interaction] | None:
        """A batch of articles, a batch of interactions, and a slice of pushes if that leaves us idle.

        In a backlog, the next turn's articles are embedded while these interactions wait for Redis and Kafka. Its
        interactions are returned, to be given back as `ahead`. Nothing is pushed until they too are applied.
        """
        is_idle = feed.lag <= BUSY_LAG and not self._is_rebuilding(feed)
        wait = 0 if retractions.are_due else min(IDLE_SECONDS, pushes.wait()) if is_idle else IDLE_SECONDS
        interactions, ahead = ahead or await _apply_articles(feed, channels, wait), None
        if not interactions:
            await self.replica.catch_up()
        elif feed.lag > BUSY_LAG and not self._outbox.owed and not retractions.are_due:
            looking_ahead = _apply_articles(feed, channels, 0, follows=interactions)
            ahead = await _beside(looking_ahead, deliver(interactions, channels.interactions))
        else:
            await deliver(interactions, channels.interactions)
        await self._markers.skip(feed, ahead)
        metrics.LAG.set(lag := feed.lag + (len(ahead) if ahead else 0))
        if not ahead:
            await retractions.step()
        if not ahead and not self._is_rebuilding(feed):
            await self._lists.repair()
            if lag <= BUSY_LAG:
                await pushes.step(has_traffic=bool(interactions))
        self._outbox.tidy()
        self.progressed_at = time.monotonic()
        return ahead

    def _is_rebuilding(self, feed: Feed) -> bool:
        """We or another worker. A list made from half of a reader's history could hold what they have read."""
        return feed.is_rebuilding or time.monotonic() < self.replica.rebuild_seen_at + REBUILD_QUIET_SECONDS

    async def _commit_offsets(self, feed: Feed) -> None:
        """Off the batches' path: the store's offsets say where to resume, and these only spare lists a resending."""
        committed: dict[Partition, int] = {}
        while True:
            if (sent := _sent(feed)) != committed:
                await self._subscription.commit(sent)
                committed = sent
            await asyncio.sleep(COMMIT_SECONDS)

    async def _follow_control(self) -> None:
        """Finish what a trainer, a server or a command began and did not live to finish."""
        store = self._control.store
        while True:
            await self._finish_swap()
            metrics.MODEL_AGE.set(await model_age(store, self.replica.engine.model.id))
            metrics.LOST.set(sum((await read_losses(store)).values()))
            metrics.ARTICLES.set(self.replica.engine.catalogue.size)
            await asyncio.sleep(CONTROL_SECONDS)
            await self._control.sync()

    async def _finish_swap(self) -> None:
        try:
            await finish_swap(self._control.store)
        except UnavailableError:
            raise
        except TidingsError as error:
            log.error("the wanted model cannot serve, so the one before it goes on: %s", error)


async def _apply_articles(
    feed: Feed, channels: Channels, wait: float, follows: Batch[Interaction] | None = None
) -> Batch[Interaction]:
    """Returns the interactions that come after them."""
    articles, interactions = await feed.next(wait)
    if articles:
        articles.follows = follows
        await deliver(articles, channels.articles)
    return interactions


async def _beside(main: Awaitable[T], other: Awaitable[None]) -> T:
    """Both are left to end, whichever fails: an agent must be done with its batch before the worker starts over."""
    result, other_result = await asyncio.gather(main, other, return_exceptions=True)
    if isinstance(other_result, BaseException):
        raise other_result
    if isinstance(result, BaseException):
        raise result
    return result


async def end_tasks(*tasks: asyncio.Task[None]) -> None:
    """Cancel until it takes: before Python 3.12, the libraries' `wait_for` can swallow a cancellation."""
    while running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running, timeout=1)
    await asyncio.gather(*tasks, return_exceptions=True)


def _sent(feed: Feed) -> dict[Partition, int]:
    return {cursor.partition: cursor.sent for cursor in feed.cursors}
