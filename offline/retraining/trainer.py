"""Starts a training when one is due. Any number of trainers may run: the one with the lease does the work."""

import asyncio
import logging
import time

import msgspec
from msgspec.structs import replace

from offline.retraining import metrics
from offline.retraining.job import Decided, Failed, Interrupted, Job, TooFewArticles, run_attempt
from offline.retraining.schedule import due_at, held_until, measure_site
from tidings.engine.settings import HOUR
from tidings.errors import SettingsConflictError, TidingsError, UnavailableError
from tidings.registry.decisions import keep_decision, list_decisions
from tidings.registry.pruning import prune_models
from tidings.state.control import Control
from tidings.state.decisions import Decision
from tidings.state.leases import Lease, LeaseError
from tidings.state.settings import SharedSettings
from tidings.state.trainers import TRAINING, show_presence

log = logging.getLogger(__name__)


class NotYetError(TidingsError):
    """There is nothing wrong, and nothing to train."""


class Trainer:
    def __init__(self, control: Control, job: Job, shared: SharedSettings, spare_models: int) -> None:
        self.is_ready = False
        self.is_training = False
        self.checked_at = time.monotonic()
        self._control, self._job, self._settings, self._spare_models = control, job, job.retraining, spare_models
        self._shared = shared
        self._too_few_records = range(job.retraining.min_articles)  # counts at which an attempt would be in vain
        self._last_said = ""

    async def run(self) -> None:
        presence = asyncio.create_task(show_presence(self._control.store))
        try:
            await self._keep_checking()
        finally:
            presence.cancel()

    async def _keep_checking(self) -> None:
        while True:
            try:
                await self._check()
            except SettingsConflictError:
                raise
            except (LeaseError, NotYetError) as error:
                self._say(logging.INFO, str(error))
            except TidingsError as error:
                self.is_ready = False
                self._say(logging.WARNING, str(error))
            self.checked_at = time.monotonic()
            await asyncio.sleep(self._settings.check_seconds)

    async def train_now(self) -> Decision:
        """Whatever the schedule says; but a rollback is respected, since cron may be the one asking."""
        self.is_ready = True
        async with Lease(self._control.store, TRAINING).held():
            await self._control.sync()
            hours = (held_until(await list_decisions(self._control.store), self._settings) - time.time()) / HOUR
            if hours > 0:
                raise NotYetError(f"a rollback holds training for {hours:.1f} more hours; --hold-hours 0 overrides it")
            return await self._train()

    async def _check(self) -> None:
        if not self.is_ready:
            await self._control.broker.create_topics()
        if await self._is_due():
            async with Lease(self._control.store, TRAINING).held(wait=False):
                if await self._is_due():  # another trainer may just have finished
                    await self._train()

    async def _is_due(self) -> bool:
        await self._control.sync()
        await self._shared.refresh(self._control.store)
        decisions, sizes = await list_decisions(self._control.store), await measure_site(self._control)
        self.is_ready = True
        metrics.show_latest(decisions)
        metrics.DUE.set(due := due_at(decisions, sizes, self._settings))
        if due > time.time():
            self._say(logging.INFO, time.strftime("the next training is due by %F %R UTC", time.gmtime(due)))
            return False
        if sizes.article_records not in self._too_few_records:
            return True
        self._say(logging.INFO, f"training begins once there are {self._settings.min_articles:,} articles")
        return False

    async def _train(self) -> Decision:
        control, records = self._control, (await measure_site(self._control)).article_records
        engine = await self._shared.refresh(control.store)
        kafka = replace(self._job.kafka, sources=control.inputs.codec.sources)  # they may have changed since we began
        self.is_training, self._last_said = True, ""
        try:
            with metrics.IS_TRAINING.track_inprogress():
                result = await run_attempt(replace(self._job, kafka=kafka, engine=engine))
        finally:
            self.is_training, self.checked_at = False, time.monotonic()
        match result:
            case Interrupted(cause):
                raise UnavailableError(cause)
            case TooFewArticles(found):
                wanted = self._settings.min_articles
                self._too_few_records = range(records, records + wanted - found)
                raise NotYetError(f"there are {found:,} of {wanted:,} articles; send more, or lower --min-articles")
            case Failed(cause):
                await keep_decision(control, decision := Decision("failed", cause))
            case Decided():
                decision = result.decision
        metrics.TRAININGS.labels(decision.outcome).inc()
        figures = {name: value for name, value in msgspec.to_builtins(decision).items() if name != "at"}
        level = logging.ERROR if decision.outcome == "failed" else logging.INFO
        log.log(level, decision.outcome, extra=figures)
        if pruned := await prune_models(control, self._spare_models):
            log.info("pruned", extra={"models": pruned})
        return decision

    def _say(self, level: int, message: str) -> None:
        if message != self._last_said:
            log.log(level, "waiting: %s", message)
        self._last_said = message
