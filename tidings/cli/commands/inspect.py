"""`tidings inspect`"""

import json
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import click

from tidings.brokers.settings import KafkaSettings
from tidings.cli.options import Given, with_settings
from tidings.engine.settings import EngineSettings
from tidings.stores.settings import RedisSettings

if TYPE_CHECKING:
    from tidings.state.replica import Replica


@click.group("inspect")
def command() -> None:
    """Show what Redis holds about readers and articles."""


@command.command("reader")
@click.argument("user_ids", metavar="ID...", nargs=-1, required=True)
@with_settings(kafka=KafkaSettings, redis=RedisSettings, engine=Given(EngineSettings))
def reader(user_ids: tuple[str, ...], kafka: KafkaSettings, redis: RedisSettings, engine: dict[str, Any]) -> None:
    """One JSON line each: distinct articles read, and ln(count + 1) by cluster."""
    from tidings.engine import lookups

    async def show(replica: "Replica") -> None:
        readers = await replica.readers(user_ids)
        for position, user_id in enumerate(user_ids):
            reads, membership, _ = lookups.reader_facts(replica.engine, readers, replica.now(), position)
            click.echo(
                json.dumps({"user_id": user_id, "reads": reads, "membership": membership, "model": readers.model_id})
            )

    _with_replica(show, kafka, redis, engine)


@command.command("article")
@click.argument("article_ids", metavar="ID...", nargs=-1, required=True)
@with_settings(kafka=KafkaSettings, redis=RedisSettings, engine=Given(EngineSettings))
def article(article_ids: tuple[str, ...], kafka: KafkaSettings, redis: RedisSettings, engine: dict[str, Any]) -> None:
    """One JSON line each: its fields, cluster and counts, and whether it can be recommended now."""
    from tidings.engine import lookups

    async def show(replica: "Replica") -> None:
        await replica.catch_up()
        for article_id in article_ids:
            line: dict[str, object] = {"article_id": article_id, "recommendable": False}
            if facts := lookups.article_facts(replica.engine, article_id, replica.now()):
                line |= {"recommendable": facts.recommendable} | (facts.article.given() if facts.article else {})
                line |= {"cluster": facts.cluster} | facts.counts
            click.echo(json.dumps(line))

    _with_replica(show, kafka, redis, engine)


def _with_replica(
    use: Callable[["Replica"], Awaitable[None]], kafka: KafkaSettings, redis: RedisSettings, engine: dict[str, Any]
) -> None:
    import asyncio

    from tidings.state.backend import open_store
    from tidings.state.replica import Replica
    from tidings.state.settings import SharedSettings

    async def run() -> None:
        store = open_store(redis, kafka.namespace)
        try:
            await use(Replica(store, SharedSettings(engine)))
        finally:
            await store.close()

    asyncio.run(run())
