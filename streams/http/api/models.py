"""The published models, and choosing the one that serves. Workers do the embedding, so that lists stay quick."""

from typing import Annotated

from msgspec import Meta, Struct

from streams.http.serving.access import Caller, Role
from streams.http.serving.endpoints import endpoint
from streams.http.serving.problems import ProblemError
from streams.http.state.service import Service
from tidings.errors import TidingsError, UnavailableError
from tidings.models.info import ModelInfo
from tidings.registry.decisions import list_decisions
from tidings.registry.swap import choose, rollback_decision, rollback_target
from tidings.state.decisions import Decision
from tidings.state.models import Wanted, list_models, manifest_of
from tidings.state.trainers import TrainerActivity, trainer_activity

_SHOWN_DECISIONS = 50


class Feedback(Struct):
    """Of a model's lists in the last few days: their impressions, and their clicks."""

    impressions: int
    reads: int


class PublishedModel(Struct):
    id: str
    serving: bool
    published_at: float
    size: Annotated[int, Meta(description="In bytes.")]
    info: ModelInfo
    feedback: Feedback


class Models(Struct):
    """Newest first."""

    models: list[PublishedModel]
    decisions: list[Decision]
    wanted: Annotated[str | None, Meta(description="It serves, or will once a worker has embedded every article.")]
    rollback: Annotated[str | None, Meta(description="The one that a rollback would restore.")]
    trainer: TrainerActivity


class Rollback(Struct, forbid_unknown_fields=True):
    leaving: Annotated[
        str | None, Meta(description="Go back only from this model, so that a repeated call goes no further.")
    ] = None


class Chosen(Struct):
    wanted: Annotated[str, Meta(description="It serves once a worker has embedded every article with it.")]


@endpoint("GET", "/v1/models", Role.ADMIN)
async def models(service: Service) -> Models:
    """The published models, and the decisions that put them in service or kept them out."""
    serving, store = (await service.current_engine()).model.id, service.control.store
    published = [
        PublishedModel(
            each.id, each.id == serving, each.published_at, each.size, each.info, _feedback(service, each.id)
        )
        for each in reversed(await list_models(store))
    ]
    decisions, wanted = (await list_decisions(store))[::-1][:_SHOWN_DECISIONS], (await Wanted.read(store)).latest
    return Models(published, decisions, wanted, await rollback_target(store), await trainer_activity(store))


@endpoint(
    "POST",
    "/v1/models/{model_id}/activate",
    Role.ADMIN,
    202,
    {404: "No published model has this id.", 409: "It cannot serve."},
)
async def activate_model(service: Service, caller: Caller, model_id: str) -> Chosen:
    """Make a published model serve, as `tidings models activate` does. The same call again changes nothing."""
    service.check_store()
    async with service.model_lock:
        if not await manifest_of(service.control.store, model_id):
            raise ProblemError(404, "model_id: no published model has this id", "model_id")
        return await _choose(service, caller, model_id, None, f"Activated the model {model_id}")


@endpoint("POST", "/v1/models/rollback", Role.ADMIN, 202, {409: "There is nothing to go back to, or from."})
async def roll_back_model(service: Service, caller: Caller, body: Rollback) -> Chosen:
    """Go back to the model that was active before, as `tidings models rollback` does. Trainers then pause."""
    service.check_store()
    async with service.model_lock:
        decision = await rollback_decision(service.control)
        if not (decision and decision.model):
            raise ProblemError(409, "no earlier model is left to go back to")
        if body.leaving not in (None, decision.previous):
            raise ProblemError(409, f"leaving: the active model is {decision.previous} by now", "leaving")
        text = f"Rolled back from the model {decision.previous} to {decision.model}"
        return await _choose(service, caller, decision.model, decision, text)


async def _choose(service: Service, caller: Caller, model_id: str, decision: Decision | None, text: str) -> Chosen:
    before = await Wanted.read(service.control.store)
    try:
        await choose(service.control, model_id, decision)
    except UnavailableError:
        raise
    except TidingsError as error:
        raise ProblemError(409, str(error)) from None
    if before.latest != model_id:
        await service.change(caller, text)
    return Chosen(model_id)


def _feedback(service: Service, model_id: str) -> Feedback:
    days = service.replica.counts.days.values()
    rows = [each for day in days for row, each in day.rows.items() if row.model == model_id]
    return Feedback(sum(sum(each.impressions) for each in rows), sum(sum(each.clicks) for each in rows))
