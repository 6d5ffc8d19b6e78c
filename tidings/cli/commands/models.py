"""`tidings models`"""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from offline.retraining.settings import PruneSettings
from tidings.brokers.settings import KafkaSettings
from tidings.cli.control import with_control
from tidings.cli.options import with_settings
from tidings.stores.settings import RedisSettings
from tidings.terminal import printable

if TYPE_CHECKING:
    from tidings.state.control import Control
    from tidings.state.decisions import Decision
    from tidings.state.models import Manifest

_SHOWN_DECISIONS = 10


@click.group("models")
def command() -> None:
    """List, publish, activate, roll back and prune the models that workers can use."""


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="One JSON object, with every kept decision and its figures.")
@with_settings(kafka=KafkaSettings, redis=RedisSettings)
def list_(as_json: bool, kafka: KafkaSettings, redis: RedisSettings) -> None:
    """Show the published models, oldest first, and the latest decisions about them."""
    from tidings.registry.decisions import list_decisions
    from tidings.registry.swap import rollback_target
    from tidings.state.models import Wanted, list_models, serving_model_id

    async def show(control: "Control") -> None:
        store = control.store
        models, decisions = await list_models(store), await list_decisions(store)
        roles = {
            "rollback": await rollback_target(store),
            "wanted": (await Wanted.read(store)).latest,
            "serving": await serving_model_id(store),
        }
        if as_json:
            click.echo(msgspec.json.encode(roles | {"models": models, "decisions": decisions}))
        else:
            _show_tables(models, {model_id: role for role, model_id in roles.items()}, decisions)

    with_control(show, kafka, redis)


@command.command("publish")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--activate", "and_activate", is_flag=True, help="Make it serve, too.")
@with_settings(kafka=KafkaSettings, redis=RedisSettings)
def publish(folder: Path, and_activate: bool, kafka: KafkaSettings, redis: RedisSettings) -> None:
    """Send a folder made by `tidings train` to every worker."""
    from tidings.models import Model
    from tidings.registry.models import publish_model

    model = Model.load(folder)

    async def send(control: "Control") -> None:
        await publish_model(control, model)
        click.echo(printable(f"Published model {model.id}."))
        if and_activate:
            await _activate(control, model.id)

    with_control(send, kafka, redis)


@command.command("activate")
@click.argument("model_id", metavar="ID")
@with_settings(kafka=KafkaSettings, redis=RedisSettings)
def activate(model_id: str, kafka: KafkaSettings, redis: RedisSettings) -> None:
    """Embed every article with a published model, and then switch to it."""
    with_control(lambda control: _activate(control, model_id), kafka, redis)


@command.command("rollback")
@with_settings(kafka=KafkaSettings, redis=RedisSettings)
def rollback(kafka: KafkaSettings, redis: RedisSettings) -> None:
    """Go back to the model that was active before this one. Trainers then pause for their --hold-hours."""
    from tidings.registry.swap import roll_back

    async def go_back(control: "Control") -> None:
        decision = await roll_back(control)
        click.echo(printable(f"Rolled back from model {decision.previous}; model {decision.model} is serving."))

    with_control(go_back, kafka, redis)


@command.command("prune")
@with_settings(settings=PruneSettings, kafka=KafkaSettings, redis=RedisSettings)
def prune(settings: PruneSettings, kafka: KafkaSettings, redis: RedisSettings) -> None:
    """Delete old models: never the active one, nor the one that a rollback needs."""
    from tidings.registry.pruning import prune_models

    async def delete(control: "Control") -> None:
        pruned = await prune_models(control, settings.spare_models)
        click.echo(printable(f"Deleted {', '.join(pruned)}.") if pruned else "There was nothing to delete.")

    with_control(delete, kafka, redis)


async def _activate(control: "Control", model_id: str) -> None:
    from tidings.registry import swap
    from tidings.registry.models import load_model
    from tidings.state.articles import count_articles
    from tidings.state.models import serving_model_id

    model = await load_model(control.store, model_id)
    click.echo(f"Embedding {await count_articles(control.store):,} articles.", err=True)
    await swap.activate(control, model)
    click.echo(printable(f"Model {await serving_model_id(control.store)} is serving."))


def _show_tables(models: list["Manifest"], roles: dict[str | None, str], decisions: list["Decision"]) -> None:
    row = "{:<12}  {:<8}  {:<16}  {:<7}  {:<16}  {:>8}  {:>12}  {:>6}".format
    heading = row("Model", "Role", "Published (UTC)", "Recipe", "Pair", "Articles", "Interactions", "MB")
    click.echo(heading if models else "No model is published; run `tidings trainer`, or `tidings models publish DIR`.")
    for model in models:
        info = model.info
        kind = info.settings.get("recipe", ""), f"{info.encoder}+{info.clusterer}"
        sizes = f"{info.articles:,}", f"{info.interactions:,}", f"{model.size / 1e6:.1f}"
        click.echo(printable(row(model.id, roles.get(model.id, ""), _minute(model.published_at), *kind, *sizes)))
    if decisions:
        click.echo("\nLatest decisions")
    for each in decisions[-_SHOWN_DECISIONS:]:
        verb = "rolled back to" if each.outcome == "rolled back" else each.outcome
        click.echo(printable(f"{_minute(each.at)}  {f'{verb} {each.model}' if each.model else verb}: {each.reason}"))


def _minute(at: float) -> str:
    return time.strftime("%F %R", time.gmtime(at))
