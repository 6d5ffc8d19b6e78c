"""The Faust agents. They consume channels of batches, which we acknowledge ourselves.

Faust's own acknowledgement commits past a batch whose agent raised, and costs more per record than ranking does.
"""

import contextlib
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from typing import Any, NamedTuple

import faust

from streams.worker.articles import ArticleSteps
from streams.worker.batch import Batch, E
from streams.worker.interactions import InteractionSteps
from tidings.brokers.broker import RebalanceError
from tidings.events import Article, Interaction
from tidings.state.offsets import is_about_offsets
from tidings.stores.store import ConflictError

_MOST_CONFLICTS = 100


class Channels(NamedTuple):
    articles: Any
    interactions: Any


@contextlib.asynccontextmanager
async def running_agents(articles: ArticleSteps, interactions: InteractionSteps) -> AsyncIterator[Channels]:
    """Only the agents are started, so Faust opens no port, topic or data folder of its own."""
    app = faust.App("tidings", web_enabled=False, topic_disable_leader=True)
    channels = Channels(app.channel(), app.channel())

    @app.agent(channels.articles)
    async def article_agent(batches: AsyncIterable[Batch[Article]]) -> None:
        async for batch in batches:
            await _settle(batch, articles.apply)

    @app.agent(channels.interactions)
    async def interaction_agent(batches: AsyncIterable[Batch[Interaction]]) -> None:
        async for batch in batches:
            await _settle(batch, interactions.apply)

    app.finalize()
    app.flow_control.resume()
    async with article_agent, interaction_agent:
        yield channels


async def deliver(batch: Batch[E], channel: Any) -> None:
    """Returns once the agent has applied the batch, and raises what stopped it."""
    await channel.put(batch)
    await batch.done


async def _settle(batch: Batch[E], apply: Callable[[Batch[E]], Awaitable[None]]) -> None:
    """Never raises: Faust would restart the agent, and the batch would be lost. Its sender hears of any failure."""
    try:
        await _apply_until_unopposed(batch, apply)
    except Exception as error:
        if not batch.done.done():
            batch.done.set_exception(error)
    else:
        for run in batch.runs:
            run.finish()
        if not batch.done.done():
            batch.done.set_result(None)
    finally:
        batch.next_may_write.set()


async def _apply_until_unopposed(batch: Batch[E], apply: Callable[[Batch[E]], Awaitable[None]]) -> None:
    for _ in range(_MOST_CONFLICTS):
        try:
            return await apply(batch)
        except ConflictError as conflict:
            if is_about_offsets(conflict):
                break
    raise RebalanceError("Redis is not as this worker left it")
