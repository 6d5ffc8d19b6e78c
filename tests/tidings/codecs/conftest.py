import asyncio
import json
import time

import pytest

from tests.support.registry import mock_registry
from tidings.brokers.broker import PlainRecord
from tidings.brokers.settings import KafkaSettings, Topic
from tidings.codecs.codec import Codec
from tidings.errors import BadEventError


class Reading:
    """One source. Of all pages, only `https://news.example/ferry` is an article."""

    def __init__(self, name, source, **settings):
        settings = KafkaSettings.load({"sources": {name: {"topic": "theirs"} | source}} | settings)
        self.topic, self.codec = Topic[name.upper()], Codec(settings)
        self.codec.use(settings.sources)

    def __call__(self, value, **record):
        """The event, the cause for which it is refused, or None."""

        async def find(urls):
            return {url: "ferry" for url in urls if url == "https://news.example/ferry"}

        value = value if value is None or isinstance(value, bytes) else json.dumps(value).encode()
        record = PlainRecord(value, topic="theirs", timestamp=int(time.time() * 1000), **record)
        (event,), _, self.dropped = asyncio.run(self.codec.decode(self.topic, [record], find))
        return str(event) if isinstance(event, BadEventError) else event


@pytest.fixture
def reading():
    return Reading
