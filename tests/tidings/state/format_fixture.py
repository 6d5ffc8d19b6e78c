"""Writes the fixture of this release's stored format: `python -m tests.tidings.state.format_fixture`.

A released format's fixture is never written again. It is what later releases must still open.
"""

import asyncio
import contextlib
from pathlib import Path

import msgspec
import pyzstd
import redis

from streams.services.session import running_services
from tests.support.desk import Desk, act, article, small_model
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.engine.settings import EngineSettings
from tidings.rules import Rule
from tidings.state import layout
from tidings.state.backend import connect
from tidings.stores.settings import RedisSettings

THEN = 1_630_000_000
FOR_EVER = EngineSettings(retention_days=36_500)
PREFIX = "{tidings}:"


class Fixture(msgspec.Struct):
    hashes: dict[str, dict[bytes, bytes]]
    journal: list[tuple[bytes, dict[bytes, bytes]]]
    control: list[tuple[bytes, bytes | None]]


def path_of(number):
    return Path(__file__).with_name(f"format-{number}.msgpack.zst")


def load(number):
    return msgspec.msgpack.decode(pyzstd.decompress(path_of(number).read_bytes()), type=Fixture)


def play(desk):
    desk.engine = FOR_EVER
    desk.use(small_model())
    desk.start()
    desk.tell(*(article(n, published_at=THEN + n, section="news", body="more words") for n in range(5)))
    desk.tell(*(act(user_id, 0, at=THEN + 10) for user_id in ("ada", "eve")), act("ada", 1, "like", at=THEN + 20))
    desk.run(desk.control.forget("eve"))
    desk.run(desk.control.set_rule(Rule(rule_id="r", action="block", article_id="a3", until=4_000_000_000)))
    desk.settle()
    desk.run(desk.worker.replica.checkpoint())
    desk.tell({"article_id": "a4", "withdrawn": True}, act("ada", 2, "impression", at=THEN + 30))
    desk.stop()


def main():
    with running_services(None, None, None) as services, asyncio.Runner() as runner:
        stack = contextlib.AsyncExitStack()
        connecting = connect(KafkaSettings(kafka=services.kafka.address), RedisSettings(redis=services.redis.url))
        desk = Desk(runner, runner.run(stack.enter_async_context(connecting)))
        try:
            play(desk)
        finally:
            desk.kill()
        control = [(record.key, record.value) for record in desk.records(Topic.CONTROL)]
        runner.run(stack.aclose())
        client = redis.Redis.from_url(services.redis.url)
        hashes = {key.decode().removeprefix(PREFIX): client.hgetall(key) for key in client.scan_iter(_type="hash")}
        fixture = Fixture(hashes, client.xrange(f"{PREFIX}journal"), control)
    path_of(layout.FORMAT.decode()).write_bytes(pyzstd.compress(msgspec.msgpack.encode(fixture), 19))


if __name__ == "__main__":
    main()
