"""What placements, selectors, pages, `batch` and `audience` cost, on the generated site."""

import asyncio
import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import httpx
import numpy as np
from msgspec.structs import replace

from benchmarks.figures import Figures
from benchmarks.http import Connection, get, latencies, post
from benchmarks.loads import Site, user_id
from benchmarks.rig import fresh_rig
from tidings.events import Article, Event

AUTHORS, NEWSLETTER = 2000, 100_000
_QUOTAS = [{"by": "section", "max": 2}, {"where": {"attributes.premium": True}, "min": 1, "max": 2}]
PLACEMENTS = {
    "front": {"where": {"not": {"section": "s3"}}, "limits": _QUOTAS, "related": 0},
    "sport": {"where": {"section": ["s1", "s2"]}, "related": 0},
    "popular": {"ranker": "trending"},
    "next": {},
}


def with_attributes(site: Site) -> Iterator[list[Event]]:
    def own(article: Article) -> Article:
        number = int(article.article_id[1:])
        return replace(article, attributes={"author": f"desk {number % AUTHORS}", "premium": number % 7 == 0})

    return ([own(event) if isinstance(event, Article) else event for event in part] for part in site.history())


async def time_pages(figures: Figures, site: Site, model: Path, runs: int) -> None:
    rng = np.random.default_rng(0)
    readers = [user_id(reader) for reader in rng.integers(site.readers, size=20_000)]
    plain, boxes = "/v1/users/{}/recommendations?", ["front", "sport", "popular"]
    narrow = [
        quote(json.dumps({"attributes.author": f"desk {n % AUTHORS}", "attributes.premium": False}))
        for n in range(20_000)
    ]
    anchors = site.articles - 1 - rng.lognormal(4, 1.5, 20_000).astype(int) % site.articles
    requests = {
        "A plain list": [get(plain.format(reader)) for reader in readers],
        "A selector and two quotas": [get(plain.format(reader) + "placement=front") for reader in readers],
        "A narrow selector, another each time": [
            get(f"{plain.format(r)}where={w}") for r, w in zip(readers, narrow, strict=True)
        ],
        "Read next": [
            get(f"{plain.format(r)}placement=next&article_id=a{a}") for r, a in zip(readers, anchors, strict=True)
        ],
        "A page of three": [post("/v1/page", {"user_id": reader, "placements": boxes}) for reader in readers],
    }
    async with fresh_rig() as rig:
        await rig.load(with_attributes(site), model)
        with rig.server() as server, tempfile.NamedTemporaryFile("w") as file:
            for name, placement in PLACEMENTS.items():
                httpx.put(f"{server.url}/v1/placements/{name}", json=placement, trust_env=False).raise_for_status()
            file.write("\n".join(map(user_id, range(min(NEWSLETTER, site.readers)))))
            file.flush()
            for _ in range(runs):
                for name, some in requests.items():
                    figures.add(f"{name}, p50", "ms", np.median(await latencies(server.url, some, 1, 1.5)) * 1000)
                figures.add(
                    "A newsletter", "s", rig.seconds_to_run("batch", "--placement", "front", "--readers", file.name)
                )
                await _time_audience(figures, server.url, f"a{site.articles - 1}", requests["A plain list"])
    for name in ("A selector and two quotas", "A page of three"):
        figures.ratio(f"{name} / a plain list", (f"{name}, p50", "ms"), ("A plain list, p50", "ms"))


async def _time_audience(figures: Figures, url: str, article_id: str, live: list[bytes]) -> None:
    async def search() -> float:
        async with Connection(url) as connection:
            started = time.monotonic()
            await connection.ask(get(f"/v1/articles/{article_id}/audience?n=10000"))
            return time.monotonic() - started

    seconds, beside = await asyncio.gather(search(), latencies(url, live, 1, 2))
    figures.add("An audience", "s", seconds)
    for name, taken in (("beside an audience", beside), ("alone", await latencies(url, live, 1, 2))):
        for percentile in (50, 99):
            figures.add(f"A plain list {name}, p{percentile}", "ms", np.percentile(taken, percentile) * 1000)
