"""Train, run the agents, show readers and their lists, break a story, run an experiment, and open the console."""

import asyncio
import signal
import socket
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import NamedTuple

import uvloop
from msgspec.structs import replace

from streams.demo.casting import breaking_article, featured_readers
from streams.demo.display import SHOWN_ITEMS, Display
from streams.demo.pages import show_experiment, show_pages
from streams.demo.script import Script, Train
from streams.demo.stage import Stage, running_stage
from streams.http.server import Server, url_of
from streams.http.serving.metrics import RequestMetrics
from streams.http.settings import ServerSettings
from streams.http.state.service import Service
from tidings.engine.lookups import trending
from tidings.engine.query import Query
from tidings.engine.readers import Readers
from tidings.engine.serving import warm_kernels
from tidings.events import Article, Interaction, Item
from tidings.state.replica import Replica
from tidings.state.settings import SharedSettings


class _Push(NamedTuple):
    """A list that came with the breaking article in it."""

    seconds: float
    place: int
    items: list[Item]


def run_demo(script: Script, train: Train, listener: socket.socket | None, settings: ServerSettings) -> None:
    """With a listener, it goes on serving the console until it is interrupted."""
    display, counts = Display(), Counter(map(type, script.history))
    readers = len({event.user_id for event in script.history if isinstance(event, Interaction)})
    display.heading("1. Training")
    display.say(script.about)
    display.say(f"{counts[Article]:,} articles, {readers:,} readers, {counts[Interaction]:,} interactions.")
    display.say("The first run on a machine also compiles the kernels, which can take a minute.", "dim")
    warm_kernels()
    started = time.monotonic()
    model = train(script.history)
    display.say(f"Found {model.cluster_count} clusters and learned a ranker in {time.monotonic() - started:.0f} s.")

    async def play() -> None:
        async with running_stage(model) as stage:
            featured = await _show_readers(stage, script, display)
            await _break_a_story(stage, script, featured, display)
            display.heading("4. Pages, and proof")
            await show_pages(stage, script, featured.only([0]), display)
            await show_experiment(stage, script, display)
            if listener:
                await _serve_console(stage, script, listener, settings, display)
            else:
                display.say("In a terminal, or with --serve, the demo goes on to open its console.", "dim")

    uvloop.run(play())


async def _show_readers(stage: Stage, script: Script, display: Display) -> Readers:
    display.heading("2. Readers' interests, and their lists")
    await stage.send(script.history)
    await stage.settle()
    display.say("The history has gone through the Faust agents, on in-memory topics.")
    featured = await featured_readers(stage.replica)
    engine = stage.replica.engine
    for position, ranking in enumerate(engine.rank(featured, stage.replica.now(), Query(explain=True))):
        display.reader(engine, featured.only([position]), ranking.items)
    if script.reader_beats:
        display.say("")
        display.say(await _share_on_beat(stage.replica, script))
    return featured


async def _share_on_beat(replica: Replica, script: Script) -> str:
    everyone, now = await replica.readers(list(script.reader_beats)), replica.now()
    personal = [ranking.items[:SHOWN_ITEMS] for ranking in replica.engine.rank(everyone, now)]
    popular = [trending(replica.engine, now)[:SHOWN_ITEMS]] * len(personal)

    def share(lists: list[list[Item]]) -> float:
        followed = zip(script.reader_beats.values(), lists, strict=True)
        return fmean(script.article_beats.get(item.article_id) == beat for beat, items in followed for item in items)

    return (
        f"Over all {len(personal):,} readers, {share(personal):.0%} of the top {SHOWN_ITEMS} is on the reader's own "
        f"beat. With a list of the most read, {share(popular):.0%} would be."
    )


async def _break_a_story(stage: Stage, script: Script, featured: Readers, display: Display) -> None:
    replica = stage.replica
    story = breaking_article(replica.engine, featured, script.unpublished)
    script.unpublished.remove(story)
    display.heading("3. Breaking news")
    display.say("We publish an article that the model has never seen and nobody has read:")
    display.say(story.title or "", "bold yellow")
    offset, sent_at = await stage.lists_sent(), time.time()
    await stage.send([replace(story, published_at=replica.now(), expires_at=None)])
    await stage.settle()
    pushes: dict[str, _Push] = {}
    for at, pushed in await stage.lists_from(offset):
        if story.article_id in (ids := [item.article_id for item in pushed.items]):
            pushes.setdefault(pushed.user_id, _Push(at - sent_at, ids.index(story.article_id), pushed.items))
    if not pushes:
        display.say("It is in the catalogue, but outranks nothing in any active reader's list, so none was pushed.")
        return
    first, last = (max(1, round(end(push.seconds for push in pushes.values()) * 1000)) for end in (min, max))
    display.say(
        f"No reader did anything. It was pushed into the lists of {len(pushes):,} of {len(replica.active):,} active "
        f"readers: the first after {first:,} ms, the last after {last:,} ms."
    )
    if script.reader_beats:
        display.say(_reach_by_beat(script.reader_beats, pushes))
    keenest = min(pushes, key=lambda user_id: pushes[user_id].place)
    for user_id in [each for each in featured.user_ids if each in pushes] or [keenest]:
        reader = await replica.readers([user_id])
        display.reader(replica.engine, reader, pushes[user_id].items, breaking=story.article_id)
    display.say("")
    if passed_over := [user_id for user_id in featured.user_ids if user_id not in pushes]:
        display.say(f"It was not sent to {' or '.join(passed_over)}.")


def _reach_by_beat(beats: Mapping[str, str], reached: Iterable[str]) -> str:
    everyone, given = Counter(beats.values()), Counter(beats[user_id] for user_id in reached)
    beat = max(given, key=lambda name: given[name] / everyone[name])
    others = (given.total() - given[beat]) / max(1, everyone.total() - everyone[beat])
    return f"That is {given[beat] / everyone[beat]:.0%} of those who follow {beat}, and {others:.0%} of the rest."


async def _serve_console(
    stage: Stage, script: Script, listener: socket.socket, settings: ServerSettings, display: Display
) -> None:
    server = Server(Service(stage.control, SharedSettings(), RequestMetrics(), script.about), settings)
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, setattr, server, "should_exit", True)
    display.heading("5. The console")
    display.say(f"Open {url_of(listener)} to watch the traffic, be a reader, and write a headline.", "bold")
    display.say(f"The API is there too: curl '{url_of(listener)}/v1/trending?n=3&details'")
    display.say("Ctrl-C ends the demo.", "dim")

    async def send_traffic() -> None:
        await script.traffic(stage)
        display.say("The files have been played to their end; the console stays open.", "dim")

    async with asyncio.TaskGroup() as tasks:
        traffic = tasks.create_task(send_traffic())
        await server.run_on(listener)
        traffic.cancel()
