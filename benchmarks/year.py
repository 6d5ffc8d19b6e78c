"""`python -m benchmarks.year`: one worker's and Redis's memory over a simulated year, on servers of its own."""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import uvloop

from benchmarks.loads import headline, user_id
from benchmarks.rig import Process, Rig, encode, fresh_rig, until
from offline.content import fit_content
from offline.settings import TrainSettings
from streams.services.session import running_services
from tidings.engine.settings import DAY
from tidings.events import Article, Event, Interaction
from tidings.state.articles import count_articles
from tidings.state.readers import count_readers

START, MONTHS, DAYS_A_MONTH = 1_609_459_200, 12, 30
ARTICLES, NEW_READERS, CLICKS = 500, 1000, 5000  # each day
REGULARS = 2000
MOST_GROWTH = 1.1


class Month(NamedTuple):
    """The highest of its daily figures."""

    worker_mb: float
    redis_mb: float
    readers: float
    articles: float


def day_of_events(day: int) -> list[Event]:
    """Half of the clicks come from regulars, and half from readers who are never seen again. Some hit the archive."""
    rng, start = np.random.default_rng(day), START + day * DAY
    numbers = range(day * ARTICLES, (day + 1) * ARTICLES)
    articles = [Article(f"a{number}", headline(number), start + number % ARTICLES) for number in numbers]
    passers_by = REGULARS + day * NEW_READERS + rng.integers(NEW_READERS, size=CLICKS)
    readers = np.where(rng.random(CLICKS) < 0.5, rng.integers(REGULARS, size=CLICKS), passers_by)
    read = np.maximum(0, numbers[-1] - rng.lognormal(4.5, 1.2, CLICKS).astype(int))
    times = start + np.sort(rng.uniform(ARTICLES, DAY, CLICKS))
    clicks = zip(readers.tolist(), read.tolist(), times.tolist(), strict=True)
    return [*articles, *(Interaction(user_id(reader), f"a{number}", at=at) for reader, number, at in clicks)]


async def live_a_day(rig: Rig, worker: Process, day: int) -> Month:
    await rig.send(encode(day_of_events(day)))
    await until(lambda: worker.metric("tidings_events_total", type="interaction") >= (day + 1) * CLICKS, 0.1)
    counts = await count_readers(rig.control.store), await count_articles(rig.control.store)
    return Month(worker.megabytes(), rig.redis.info("memory")["used_memory"] / 1e6, *counts)


async def live_a_year(model: Path) -> list[Month]:
    months = []
    click.echo("month  worker MB  Redis MB   readers  articles")
    async with fresh_rig() as rig:
        with rig.worker("--model", model, "--push-rate", "2000") as worker:
            for number in range(MONTHS):
                days = [await live_a_day(rig, worker, number * DAYS_A_MONTH + day) for day in range(DAYS_A_MONTH)]
                months.append(Month(*np.max(days, axis=0)))
                click.echo("{:5} {:10.0f} {:9.0f} {:9,.0f} {:9,.0f}".format(number + 1, *months[-1]))
    return months


@click.command()
def main() -> None:
    """Fails if the last quarter's peak is more than a tenth above the second's, by when retention has set in."""
    with tempfile.TemporaryDirectory() as folder, running_services(None, None, None) as services:
        os.environ.update(services.variables)
        articles = [Article(f"a{number}", headline(number)) for number in range(1000)]
        fit_content(articles, [], TrainSettings(encoder="ngrams")).save(model := Path(folder, "model"))
        months = uvloop.run(live_a_year(model))
    growth = Month(*np.max(months[9:], axis=0) / np.max(months[3:6], axis=0))
    click.echo(f"Last quarter over second: worker {growth.worker_mb:.2f}, Redis {growth.redis_mb:.2f}")
    if max(growth) > MOST_GROWTH:
        raise click.ClickException("memory has not levelled off")


if __name__ == "__main__":
    main()
