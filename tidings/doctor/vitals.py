"""The checks that are light enough to repeat every few seconds: is everything there that should be running?"""

import asyncio

from tidings.brokers.settings import KafkaSettings
from tidings.doctor import state
from tidings.doctor.findings import Finding, attempted
from tidings.doctor.kafka import check_brokers, check_workers
from tidings.state.control import Control


async def check_kafka_side(control: Control, kafka: KafkaSettings | None) -> list[Finding]:
    """Without `kafka`, the broker is the embedded one, which has no group to ask."""
    findings = [await attempted("kafka", asyncio.to_thread(check_brokers, kafka))] if kafka else []
    if findings and findings[0].status == "FAIL":
        return findings
    if kafka:
        findings.append(await attempted("workers", asyncio.to_thread(check_workers, kafka)))
    return [*findings, await attempted("lag", state.check_lag(control.broker, control.store))]


async def check_redis_side(control: Control, expects_trainer: bool) -> list[Finding]:
    findings = [await attempted("trainer", state.check_trainer(control.store))] if expects_trainer else []
    return [*findings, await attempted("training", state.check_training(control.store))]
