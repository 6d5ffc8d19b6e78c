"""One retraining, in a process of its own, which `run_attempt` starts."""

import asyncio
import functools
import logging
import os
import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from offline.child_process import serve_parent
from offline.retraining.job import Decided, Failed, Interrupted, Job, Result, TooFewArticles
from offline.retraining.promotion import Active, judge_candidate
from offline.retraining.schedule import measure_site
from offline.retraining.window import read_window
from offline.training import train
from offline.tuning.search import tune
from tidings.engine.ranking.weights import with_weighting
from tidings.errors import TidingsError, UnavailableError
from tidings.events import Event, time_of
from tidings.models import Model
from tidings.registry.decisions import keep_decision, list_decisions
from tidings.registry.models import load_model, publish_model
from tidings.registry.swap import OvertakenError, activate, finish_swap
from tidings.state.backend import connect
from tidings.state.control import Control
from tidings.state.decisions import DEMOTIONS, Decision, Training
from tidings.state.models import Wanted, manifest_of, serving_model_id
from tidings.status import start_logging
from tidings.stores.store import Store

PATIENCE_SECONDS = 600  # how long a finished candidate waits out an outage
_RETRY_SECONDS = 2
_NICENESS = 5  # workers on the same machine come first
log = logging.getLogger("offline.retraining.attempt")


async def attempt(control: Control, job: Job) -> Decided | TooFewArticles:
    started, settings = time.monotonic(), job.retraining

    # 1. Read the window.
    sizes, window = await measure_site(control), await read_window(control, settings)
    events, articles = window.events, window.articles
    if articles < settings.min_articles:
        return TooFewArticles(articles)
    log.info("training", extra={"articles": articles, "interactions": len(events) - articles})

    # 2. Train a candidate, and compare it with the model that serves.
    previous = (await Wanted.read(control.store)).latest
    active, fit = await _active(control.store), functools.partial(_fit, job)
    candidate, decision = await asyncio.to_thread(
        judge_candidate, events, active, fit, job.engine, settings.min_articles, settings.min_test_reads
    )
    training = Training(
        start=time_of(events[0]) or 0,
        end=time_of(events[-1]) or 0,
        articles=articles,
        interactions=len(events) - articles,
        bad_records=window.bad_records,
        erased_records=window.erased_records,
        sizes=sizes,
        seconds=round(time.monotonic() - started, 1),
    )
    decision = replace(decision, previous=previous, training=training)

    # 3. Publish it, and make it serve if it has earned that. Each step can be repeated.
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return Decided(await carry_out(control, candidate, decision))
        except UnavailableError as error:
            if time.monotonic() > deadline:
                raise
            log.warning("waiting to publish: %s", error)
            await asyncio.sleep(_RETRY_SECONDS)


async def _active(store: Store) -> Active | None:
    try:
        await finish_swap(store)
    except UnavailableError:
        raise
    except TidingsError as error:
        log.warning("the wanted model cannot serve: %s", error)
    if not (model_id := await serving_model_id(store)) or not (manifest := await manifest_of(store, model_id)):
        return None
    # An article under embargo dates a model's data later than the model itself.
    model = with_weighting(await load_model(store, model_id), (await DEMOTIONS.all(store)).get(model_id, "learned"))
    return Active(model, min(manifest.info.trained_until or 0, manifest.published_at))


def _fit(job: Job, events: Sequence[Event]) -> Model:
    settings = job.training
    if job.retraining.tune:
        try:
            tuning = tune(events, settings, job.tuning)
        except TidingsError as error:
            log.warning("training with the settings as given: %s", error)
        else:
            settings = tuning.best
            log.info("tuned", extra={"trials": len(tuning.trials)})
    return train(events, settings, job.engine)


async def carry_out(control: Control, candidate: Model, decision: Decision) -> Decision:
    """A declined candidate is published too, so that an operator can overrule us."""
    await publish_model(control, candidate)
    earlier = await list_decisions(control.store)
    if candidate.id == decision.previous:
        decision = replace(decision, outcome="declined", reason="the candidate is the active model")
    elif any(each.outcome == "rolled back" and each.previous == candidate.id for each in earlier):
        decision = replace(decision, outcome="declined", reason="an operator rolled this very model back")
    if decision.outcome == "promoted":
        try:
            await activate(control, candidate, decision)
        except OvertakenError:
            decision = replace(decision, outcome="declined", reason="another model was activated during training")
        else:
            return decision
    await keep_decision(control, decision)
    return decision


async def _result_of(job: Job) -> Result:
    try:
        async with connect(job.kafka, job.redis) as control:
            return await attempt(control, job)
    except UnavailableError as error:
        return Interrupted(str(error))
    except TidingsError as error:
        return Failed(str(error))
    except Exception as error:
        log.exception("training raised")
        return Failed(f"training raised {error!r:.300}; the trainer's log has the traceback")


def _work(job: Job) -> Iterator[Result]:
    start_logging(job.logs)
    logging.captureWarnings(True)
    os.nice(_NICENESS)
    yield asyncio.run(_result_of(job))


if __name__ == "__main__":
    serve_parent(Job, _work)
