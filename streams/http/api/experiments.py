"""Starting experiments, reading their verdicts, and stopping them."""

import time
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from streams.http.serving.access import Caller, Role
from streams.http.serving.endpoints import endpoint
from streams.http.serving.problems import ProblemError
from streams.http.state.service import Service
from tidings.experiments import EXTERNAL, MAX_EXPERIMENTS, Experiment, Plan
from tidings.placements import checked_name
from tidings.results.counts import Group
from tidings.results.verdict import VariantResult, Verdict, judged
from tidings.state.placements import EXPERIMENTS, OUTCOMES
from tidings.state.tables import ControlRecords

_UNKNOWN = {404: "No experiment has this name."}
_BUSY = {404: "There is no such placement.", 409: "Another experiment runs on the placement, or under the name."}


class ExperimentState(Struct):
    name: str
    placement: str
    started_at: float
    stopped_at: float | None
    adopted: Annotated[str | None, Meta(description="The variant that became the placement when it was stopped.")]
    plan: Annotated[Plan, Meta(description="As it was started.")]
    variants: list[VariantResult]
    verdict: Verdict


class Experiments(Struct):
    """Newest first."""

    experiments: list[ExperimentState]


class Stop(Struct, forbid_unknown_fields=True):
    adopt: Annotated[str | None, Meta(description="The variant whose fields become the placement's.")] = None


@endpoint("GET", "/v1/experiments", Role.EDITOR)
async def list_experiments(service: Service) -> Experiments:
    """Those that run, and those that were stopped."""
    experiments = sorted((await _experiments(service)).values(), key=lambda each: -each.started_at)
    return Experiments([await _state(service, each) for each in experiments])


@endpoint("GET", "/v1/experiments/{name}", Role.EDITOR, errors=_UNKNOWN)
async def get_experiment(service: Service, name: str) -> ExperimentState:
    """Its figures and its verdict, which may be looked at as often as you like."""
    return await _state(service, await _known(service, name))


@endpoint("PUT", "/v1/experiments/{name}", Role.EDITOR, errors=_BUSY)
async def start_experiment(service: Service, caller: Caller, name: str, body: Plan) -> ExperimentState:
    """Start an experiment. The same call again changes nothing. It takes the place of a stopped one of this name."""
    async with service.control_lock:
        experiments, placements = await _experiments(service), service.replica.engine.placements
        if body.placement not in placements:
            raise ProblemError(404, "placement: no placement has this name", "placement")
        body.checked(placements[body.placement])
        for other in experiments.values():
            if not other.stopped_at and (other.name == name or other.placement == body.placement):
                if (other.name, _plan(other)) == (name, body):
                    return await _state(service, other)
                raise ProblemError(409, f"the experiment {other.name} runs on {other.placement}; stop it first")
        new = Experiment(
            name=checked_name(name), placement=body.placement, variants=body.variants, started_at=time.time()
        )
        stopped = sorted((each for each in experiments.values() if each.stopped_at), key=lambda each: each.started_at)
        gone = [
            each
            for place, each in enumerate(stopped)
            if each.name == name or place <= len(experiments) - MAX_EXPERIMENTS
        ]
        records = {**_deleted(gone), **EXPERIMENTS.records({name: new})}
        await service.change(caller, f"Started the experiment {name} on {body.placement}", records)
    return await _state(service, new)


@endpoint("POST", "/v1/experiments/{name}/stop", Role.EDITOR, errors=_UNKNOWN | {409: "It was stopped another way."})
async def stop_experiment(service: Service, caller: Caller, name: str, body: Stop) -> ExperimentState:
    """Stop it and keep its figures as they are, adopting a variant or not. The same call again changes nothing."""
    async with service.control_lock:
        experiment = await _known(service, name)
        if experiment.stopped_at and body.adopt not in (None, experiment.adopted):
            raise ProblemError(409, "it is stopped already; change the placement itself")
        if not experiment.stopped_at:
            records = {
                **await _adoption(service, experiment, body.adopt),
                **OUTCOMES.records({experiment.run: await _groups(service, experiment)}),
            }
            experiment = replace(experiment, stopped_at=time.time(), adopted=body.adopt)
            text = f"Stopped the experiment {name}{f', and adopted “{body.adopt}”' if body.adopt else ''}"
            await service.change(caller, text, {**records, **EXPERIMENTS.records({name: experiment})})
    return await _state(service, experiment)


async def _adoption(service: Service, experiment: Experiment, name: str | None) -> ControlRecords:
    if name is None:
        return {}
    variant = next((each for each in experiment.variants if each.name == name), None)
    if variant is None or variant.ranker == EXTERNAL:
        cause = (
            "that is the site's own box; stop without it, and go on showing that box"
            if variant
            else "there is no such variant"
        )
        raise ProblemError(400, f"adopt: {cause}", "adopt")
    placement = variant.applied_to(service.replica.engine.placements[experiment.placement]).checked()
    return await service.control.placement_records(experiment.placement, placement)


async def _experiments(service: Service) -> dict[str, Experiment]:
    await service.current_engine()
    return {each.name: each for each in service.replica.known.experiments.values()}


async def _known(service: Service, name: str) -> Experiment:
    if not (experiment := (await _experiments(service)).get(name)):
        raise ProblemError(404, "name: no experiment has this name", "name")
    return experiment


async def _groups(service: Service, experiment: Experiment) -> list[Group]:
    if experiment.stopped_at:
        return (await OUTCOMES.some(service.control.store, [experiment.run])).get(experiment.run, [])
    return list(service.replica.counts.groups.get(experiment.run, {}).values())


async def _state(service: Service, of: Experiment) -> ExperimentState:
    variants, verdict = judged(of, await _groups(service, of), time.time())
    return ExperimentState(
        of.name, of.placement, of.started_at, of.stopped_at, of.adopted, _plan(of), variants, verdict
    )


def _plan(experiment: Experiment) -> Plan:
    return Plan(placement=experiment.placement, variants=experiment.variants)


def _deleted(experiments: list[Experiment]) -> ControlRecords:
    names, runs = (dict.fromkeys(getattr(each, field) for each in experiments) for field in ("name", "run"))
    return {**EXPERIMENTS.records(names), **OUTCOMES.records(runs)}
