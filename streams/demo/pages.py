"""The demo's two placements, and its experiment against trending."""

import time

from streams.demo.display import Display
from streams.demo.script import Script
from streams.demo.stage import Stage
from tidings.engine import lookups, placing
from tidings.engine.query import Query
from tidings.engine.readers import Readers
from tidings.experiments import Experiment, Variant
from tidings.placements import Limit, Placement
from tidings.results.verdict import judged
from tidings.state.placements import EXPERIMENTS

FRONT, READ_NEXT = "front", "read-next"
_PAYWALL = Limit(where={"attributes.premium": True}, max=2)
_VARIANTS = (Variant(name="trending", ranker="trending"), Variant(name="personal"))
_VISITS_AT_ONCE, _MOST_ROUNDS = 200, 10


async def show_pages(stage: Stage, script: Script, reader: Readers, display: Display) -> None:
    has_paywall = any("premium" in (getattr(event, "attributes", None) or ()) for event in script.history)
    placements = {
        FRONT: Placement(n=6, limits=(_PAYWALL,) if has_paywall else (), related=0),
        READ_NEXT: Placement(n=4),
    }
    for name, placement in placements.items():
        await stage.control.write(await stage.control.placement_records(name, placement))
    await stage.replica.catch_up()
    engine, now = stage.replica.engine, stage.replica.now()
    quota = ", of which at most two are premium" if has_paywall else ""
    display.say(
        f"Two placements: “{FRONT}” has six stories{quota}, and “{READ_NEXT}” has four about the page's article."
    )
    for lead in placing.lists(engine, reader, now, Query(placement=FRONT))[0].items[:1]:
        (following,) = placing.lists(engine, reader, now, Query(placement=READ_NEXT, article_id=lead.article_id))
        title, *titles = lookups.titles(engine, [item.article_id for item in (lead, *following.items)])
        display.say(f"Under “{title}”, {reader.user_ids[0]} is offered:")
        for each in titles:
            display.say(f"    {each}", "dim")


async def show_experiment(stage: Stage, script: Script, display: Display) -> None:
    """It goes on running afterwards, for the console."""
    if not script.visit:
        return
    experiment = Experiment(name="simulated-readers", placement=FRONT, variants=_VARIANTS, started_at=time.time())
    await stage.control.write(EXPERIMENTS.records({experiment.name: experiment}))
    display.say("")
    display.say(
        "An experiment: half of the simulated readers get the most read on the front page, and half their own list."
    )
    for _ in range(_MOST_ROUNDS):
        await script.visit(stage, _VISITS_AT_ONCE)
        await stage.settle()
        groups = stage.replica.counts.groups.get(experiment.run, {})
        variants, verdict = judged(experiment, list(groups.values()), time.time())
        if verdict.winner:
            break
    for each in variants:
        display.say(f"    {each.name:9} {each.readers:,} readers, {each.clicks:,} clicks")
    display.say(verdict.sentence, "bold")
    display.say("That is a simulation's result. Only an experiment on your own readers can say what they do.", "dim")
