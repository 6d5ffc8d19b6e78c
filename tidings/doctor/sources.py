"""Tries a source's mapping on its latest records."""

from collections import Counter
from typing import NamedTuple

from tidings.brokers.broker import Broker, Partition, Record
from tidings.brokers.settings import AnyTopic
from tidings.doctor.findings import Finding
from tidings.errors import BadEventError
from tidings.events import Article, Interaction
from tidings.state.inputs import Inputs

SAMPLED = 1000


class Sample(NamedTuple):
    name: str
    events: list[Article | Interaction]
    passed_over: int
    refused: Counter[str]
    """By cause."""
    dropped: dict[str, str]

    def summary(self) -> str:
        kinds = Counter(event.kind if isinstance(event, Interaction) else "article" for event in self.events)
        parts = [f"{count:,} {kind}" for kind, count in kinds.most_common()]
        parts += [f"{self.passed_over:,} passed over", f"{self.refused.total():,} refused"]
        total = len(self.events) + self.passed_over + self.refused.total()
        return f"{self.name}: of the latest {total:,} records, {', '.join(parts)}"


async def sample_source(broker: Broker, inputs: Inputs, topic: AnyTopic) -> Sample:
    name, (_, starts, ends) = broker.sources[topic], await broker.offsets(topic)
    records: list[Record] = []
    for number, (start, end) in enumerate(zip(starts, ends, strict=True)):
        async for part in broker.read(Partition(topic, number), max(start, end - SAMPLED), end):
            records += [record for record in part if record.topic == name]
        records = sorted(records, key=lambda record: record.timestamp)[-SAMPLED:]
    found, _, dropped = await inputs.decode(topic, records)
    refused = Counter(str(each) for each in found if isinstance(each, BadEventError))
    events = [each for each in found if isinstance(each, Article | Interaction)]
    return Sample(name, events, found.count(None), refused, dropped)


async def check_source(broker: Broker, inputs: Inputs, topic: AnyTopic) -> Finding:
    inputs.codec.check()
    sample = await sample_source(broker, inputs, topic)
    if sample.refused:
        return Finding("warn", "source", f"{sample.summary()}; `tidings sources` gives the causes")
    if sample.passed_over and not sample.events:
        return Finding("warn", "source", f"{sample.summary()}; check its mapping, and the articles' URLs")
    return Finding("ok", "source", sample.summary())
