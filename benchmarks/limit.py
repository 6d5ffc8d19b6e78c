"""The limit: batches consumed, and a message of a list's size produced for each record, with no work between."""

import sys
import time

import uvloop

from streams.worker.worker import COMMIT_SECONDS
from tidings.brokers.kafka.broker import KafkaBroker
from tidings.brokers.settings import KafkaSettings, Topic


async def relay(message: bytes) -> None:
    broker = KafkaBroker(KafkaSettings.load())
    subscription = broker.subscribe()
    offsets, committed_at = dict.fromkeys(await subscription.claim(), 0), 0.0
    for partition in offsets:
        subscription.seek(partition, 0)
    while True:
        fetched = await subscription.fetch(set(offsets), 0.05)
        keys = [record.key for records in fetched.values() for record in records]
        await broker.send(Topic.RECOMMENDATIONS, keys, [message] * len(keys))
        offsets |= {partition: records[-1].offset + 1 for partition, records in fetched.items()}
        if not fetched or time.monotonic() - committed_at > COMMIT_SECONDS:
            await subscription.commit(offsets)
            committed_at = time.monotonic()


if __name__ == "__main__":
    uvloop.run(relay(b"x" * int(sys.argv[1])))
