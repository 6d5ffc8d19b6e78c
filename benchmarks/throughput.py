"""Interactions in, lists confirmed: Tidings, plain Faust and the limit, on the same traffic."""

from collections.abc import Sequence

from benchmarks.figures import Figures
from benchmarks.rig import Process, Rig, encode, fresh_rig
from tidings.brokers.broker import Partition
from tidings.brokers.settings import Topic
from tidings.events import Event, Interaction

WARM_UP = 3000
PLAIN_FAUST_EVENTS = 15_000


async def time_tidings(figures: Figures, load: str, rig: Rig, worker: Process, runs: Sequence[Sequence[Event]]) -> None:
    """Lists are counted as well as events, since one reader's events in one batch share a list. Pushes are not."""
    for events in runs:
        before = worker.metric("tidings_lists_total", cause="interaction")
        seconds = await rig.drain(encode(events))
        figures.add(f"Tidings, {load}", "events/s", _interactions(events) / seconds)
        lists = worker.metric("tidings_lists_total", cause="interaction") - before
        figures.add(f"Tidings, {load}", "lists/s", lists / seconds)


async def list_bytes(rig: Rig) -> int:
    end = (await rig.broker.offsets(Topic.RECOMMENDATIONS)).ends[0]
    latest = rig.broker.read(Partition(Topic.RECOMMENDATIONS, 0), end - 100, end)
    return sum([len(record.value or b"") async for records in latest for record in records]) // 100


async def time_peers(
    figures: Figures, load: str, before: Sequence[Event], runs: Sequence[Sequence[Event]], message_bytes: int
) -> None:
    """Each emits one list an event. Plain Faust gets only the end of each run, or it would take minutes."""
    for name, arguments, most in (
        ("Plain Faust", ["benchmarks.plain_faust"], PLAIN_FAUST_EVENTS),
        ("The limit", ["benchmarks.limit", str(message_bytes)], max(map(len, runs))),
    ):
        async with fresh_rig() as rig:
            with rig.running(*arguments):
                await rig.drain(encode(before[-WARM_UP:]))
                for events in runs:
                    seconds = await rig.drain(encode(events[-most:]))
                    figures.add(f"{name}, {load}", "lists/s", _interactions(events[-most:]) / seconds)
        figures.ratio(
            f"Tidings / {name.lower()}, {load}", (f"Tidings, {load}", "lists/s"), (f"{name}, {load}", "lists/s")
        )


def _interactions(events: Sequence[Event]) -> int:
    return sum(isinstance(event, Interaction) for event in events)
