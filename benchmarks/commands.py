"""Whole commands, timed as a user would run them."""

import time
from pathlib import Path

from benchmarks.figures import Figures
from benchmarks.rig import fresh_rig
from tidings.files import read_events


async def time_commands(figures: Figures, data: Path | None, runs: int) -> None:
    for _ in range(runs):
        async with fresh_rig() as rig:
            figures.add("tidings --help", "s", rig.seconds_to_run("--help"))
            if data:
                started = time.monotonic()
                events = sum(1 for _ in read_events([data]))
                figures.add("Reading the log", "events/s", events / (time.monotonic() - started))
                figures.add("tidings replay, flat out", "events/s", events / rig.seconds_to_run("replay", data))
