"""Whole commands and the other endpoints, timed as a user would call them."""

import time
from pathlib import Path
from statistics import median

from benchmarks.figures import Figures
from benchmarks.http import get, latencies, post
from benchmarks.loads import user_id
from benchmarks.rig import Rig, fresh_rig
from tidings.files import read_events

_READERS = [user_id(reader) for reader in range(0, 1000, 10)]
_ARTICLES = [f"a{number}" for number in range(0, 1000, 10)]
_ENDPOINTS = {
    "recommendations, explained": [get(f"/v1/users/{reader}/recommendations?explain=true") for reader in _READERS],
    "recommendations, one section": [get(f"/v1/users/{reader}/recommendations?section=s3") for reader in _READERS],
    "recommendations, n=100": [get(f"/v1/users/{reader}/recommendations?n=100") for reader in _READERS],
    "anonymous visit": [get(f"/v1/recommendations?read={article}&read=a7") for article in _ARTICLES],
    "similar": [get(f"/v1/articles/{article}/similar") for article in _ARTICLES],
    "trending": [get("/v1/trending")],
    "article": [get(f"/v1/articles/{article}") for article in _ARTICLES],
    "interests": [get(f"/v1/users/{reader}/interests") for reader in _READERS],
    "clusters": [get("/v1/clusters")],
    "status": [get("/v1/status")],
    "models": [get("/v1/models")],
    "dead letters": [get("/v1/dead-letters")],
    "post an interaction": [post("/v1/interactions", {"user_id": reader, "article_id": "a7"}) for reader in _READERS],
    "post 1,000": [post("/v1/interactions", [{"user_id": reader, "article_id": "a7"} for reader in _READERS] * 10)],
}
_COMMANDS = (("inspect", "reader", _READERS[0]), ("models", "list"), ("forget", _READERS[1]), ("doctor",))


async def time_the_rest(figures: Figures, load: str, rig: Rig) -> None:
    """In a namespace that holds a generated site of at least a thousand readers and articles."""
    with rig.worker():
        with rig.server() as server:
            for name, requests in _ENDPOINTS.items():
                figures.add(f"HTTP {name}, {load}", "ms", median(await latencies(server.url, requests, 1, 0.5)) * 1000)
        for command in _COMMANDS:
            figures.add(f"tidings {command[0]}, {load}", "s", rig.seconds_to_run(*command))


async def time_commands(figures: Figures, data: Path | None, runs: int) -> None:
    for _ in range(runs):
        async with fresh_rig() as rig:
            figures.add("tidings --help", "s", rig.seconds_to_run("--help"))
            if data:
                started = time.monotonic()
                events = sum(1 for _ in read_events([data]))
                figures.add("Reading the log", "events/s", events / (time.monotonic() - started))
                figures.add("tidings replay, flat out", "events/s", events / rig.seconds_to_run("replay", data))
